"""Set a confidence threshold per predicted class, and cross-validate the precision it gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.data.outcome.tasks import Classification
from fifa_dash.features.indecision.settings import ALWAYS, NEVER
from fifa_dash.stats.dependence import Sample
from fifa_dash.stats.intervals import Estimate, wilson_bound, wilson_interval
from fifa_dash.stats.splits import Split

#: The standard errors by which a threshold must exceed its precision, since new rows do worse.
MARGIN = 1


def are_below(confidence: Floats, limits: Floats) -> Mask:
    """Compare with the thresholds. A row without a probability is below any but `ALWAYS`."""
    # Rounding, as in 1 - p, must not put a row on the wrong side of its own value.
    return np.nan_to_num(confidence) < limits - 1e-12


@dataclass(frozen=True, eq=False)
class RankedPredictions:
    """A classifier's predictions. The methods return thresholds as levels by classes."""

    predicted: Ints
    confidence: Floats
    is_right: Mask
    classes: int

    def by_percentile(self, rows: Mask, percentiles: Sequence[float]) -> Floats:
        """Take percentiles of the confidence. A class predicted for no row is always decided."""
        limits = np.full((len(percentiles), self.classes), ALWAYS)
        for code, own in self._by_class(rows):
            limits[:, code] = np.percentile(self.confidence[own], percentiles)
        return limits

    def by_precision(self, rows: Mask, precisions: Sequence[float]) -> Floats:
        """Take the lowest confidence at which Wilson's lower bound reaches each precision."""
        limits = np.full((len(precisions), self.classes), NEVER)
        for code, own in self._by_class(rows):
            # Rows of equal confidence are decided together.
            ends = np.flatnonzero(np.diff(self.confidence[own], append=-1))
            reached = wilson_bound(np.cumsum(self.is_right[own])[ends], ends + 1, z=MARGIN)
            cuts = np.concatenate([[NEVER], self.confidence[own[ends[:-1]]], [ALWAYS]])
            best_from_here = np.maximum.accumulate(reached[::-1])
            limits[:, code] = cuts[len(ends) - np.searchsorted(best_from_here, precisions)]
        return limits

    def _by_class(self, rows: Mask) -> Iterator[tuple[int, Ints]]:
        """Yield each predicted class with its rows, the most confident first."""
        order = self._order[rows[self._order]]
        codes, starts = np.unique(self.predicted[order], return_index=True)
        return zip(codes.tolist(), np.split(order, starts)[1:], strict=True)

    @cached_property
    def _order(self) -> Ints:
        order = np.lexsort((-self.confidence, self.predicted))
        return order[~np.isnan(self.confidence[order])]


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Thresholds that are set without each fold in turn, and scored on it."""

    outcome: Classification
    #: The code of the catch-all class, if thresholds come from one.
    catch_all: int | None
    #: The rows of the failure modes that are undecided in any case.
    grouped: Mask
    folds: Sequence[Mask]
    split: Split

    @cached_property
    def ranked(self) -> RankedPredictions:
        outcome, classes = self.outcome, len(self.outcome.variable.categories)
        predicted, confidence = outcome.prediction.astype(int), outcome.confidence
        confidence = np.full(len(predicted), np.nan) if confidence is None else confidence
        return RankedPredictions(predicted, confidence, outcome.error == 0, classes)

    @cached_property
    def is_known(self) -> Mask:
        """The rows of the classes that the model has learnt."""
        return self.outcome.truth != self.catch_all

    @cached_property
    def calibration(self) -> Mask:
        """The rows that set the thresholds."""
        return ~self.grouped if self.catch_all is None else ~self.is_known

    @cached_property
    def scored(self) -> Mask:
        return np.any(self.folds, axis=0)

    def limits(self, levels: Sequence[float], training: Mask | bool = True) -> Floats:
        """Return thresholds, levels by classes, from the calibration rows among `training`."""
        if self.outcome.confidence is None:
            return np.full((len(levels), self.ranked.classes), ALWAYS)
        fit = self.ranked.by_precision if self.catch_all is None else self.ranked.by_percentile
        return fit(self.calibration & training, levels)

    def undecided(self, limits: Floats) -> Mask:
        return self.grouped | are_below(self.ranked.confidence, limits[self.ranked.predicted])

    def out_of_fold(self, levels: Sequence[float]) -> Iterator[Mask]:
        """Yield per level which `scored` rows the other folds' thresholds leave undecided."""
        by_fold = np.array([self.limits(levels, ~fold) for fold in self.folds])
        ranked, fold = self.ranked, np.argmax(self.folds, axis=0)
        for limits in by_fold.transpose(1, 0, 2):
            yield self.grouped | are_below(ranked.confidence, limits[fold, ranked.predicted])

    def precision(self, rows: Mask) -> Estimate:
        return wilson_interval(Sample.of(1 - self.outcome.error, rows, self.split))

    def scores(
        self, rows: Mask, undecided: Mask, out_of_fold: Mask, *, interval: bool = True
    ) -> dict[str, Any]:
        """Score these rows. An undecided one lowers the accuracy.

        The shares of rows follow `undecided`, from the thresholds in use. Those would flatter the
        precision, so it follows `out_of_fold`. Its `interval` takes most of the time.
        """
        known, unknown = (rows & self.scored & each for each in (self.is_known, ~self.is_known))
        size, others = np.count_nonzero(known), np.count_nonzero(unknown)
        decided, caught = map(np.count_nonzero, (known & ~undecided, unknown & undecided))
        answered = known & ~out_of_fold & (decided > 0)
        precision = self.outcome.mean(self.ranked.is_right, answered)
        hits = decided * precision if decided else 0
        scores = {
            "rows": size,
            "decided": decided / (size or np.nan),
            "accuracy": hits / (size or np.nan),
            "precision": precision,
        }
        if interval:
            scores["low"], scores["high"] = self.precision(answered).interval
        if self.catch_all is not None:
            scores["catch_all_rows"], scores["caught"] = others, caught / (others or np.nan)
            scores["precision_with_catch_all"] = hits / (decided + others - caught or np.nan)
        return scores
