"""Try thresholds on other rows than those that set them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash.data.outcome.tasks import Classification
from fifa_dash.features.indecision.thresholds import ALWAYS, Answers, are_below
from fifa_dash.stats.dependence import Sample
from fifa_dash.stats.intervals import Estimate, wilson_interval
from fifa_dash.stats.splits import Split


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Thresholds that are set without each fold in turn, and scored on it."""

    outcome: Classification
    #: The code of the catch-all class, if thresholds come from one.
    catch_all: int | None
    #: The rows of the failure modes that are undecided in any case.
    grouped: Mask
    #: Each is scored with thresholds from the rows outside it.
    folds: Sequence[Mask]
    split: Split

    @cached_property
    def answers(self) -> Answers:
        outcome = self.outcome
        unknown = np.full(len(outcome.truth), np.nan)
        return Answers(
            outcome.prediction.astype(int),
            unknown if outcome.confidence is None else outcome.confidence,
            outcome.error == 0,
            len(outcome.variable.categories),
        )

    @cached_property
    def is_known(self) -> Mask:
        """The rows of the classes that the model has learnt."""
        return self.outcome.truth != self.catch_all

    @cached_property
    def setting(self) -> Mask:
        """The rows that thresholds come from."""
        return ~self.grouped if self.catch_all is None else ~self.is_known

    @cached_property
    def scored(self) -> Mask:
        return np.any(self.folds, axis=0)

    def limits(self, levels: Sequence[float], without: Mask | None = None) -> Floats:
        answers, rows = self.answers, self.setting if without is None else self.setting & ~without
        if self.outcome.confidence is None:
            return np.full((len(levels), answers.classes), ALWAYS)
        fit = answers.by_precision if self.catch_all is None else answers.by_percentile
        return fit(rows, levels)

    def undecided_by(self, limits: Floats) -> Mask:
        return self.grouped | are_below(self.answers.confidence, limits[self.answers.predicted])

    def undecided_at(self, levels: Sequence[float]) -> Iterator[Mask]:
        """Per level. It holds for the `scored` rows."""
        by_fold = np.array([self.limits(levels, fold) for fold in self.folds])
        own = np.argmax(self.folds, axis=0)
        for limits in by_fold.transpose(1, 0, 2):
            yield self.grouped | are_below(
                self.answers.confidence, limits[own, self.answers.predicted]
            )

    def share_right(self, rows: Mask) -> Estimate:
        return wilson_interval(Sample.of(1 - self.outcome.error, rows, self.split))

    def scores(
        self,
        rows: Mask,
        undecided: Mask | None = None,
        tried: Mask | None = None,
        *,
        interval: bool = True,
    ) -> dict[str, Any]:
        """By default every row is decided. One that is not lowers the accuracy.

        The shares of rows are those that the thresholds in use leave `undecided`. Those would
        flatter the precision, so it is of the rows that are not undecided as `tried` in the folds.
        Its `interval` takes most of the time.
        """
        if undecided is None or tried is None:
            undecided = tried = np.zeros(len(rows), bool)
        known, strange = (rows & self.scored & each for each in (self.is_known, ~self.is_known))
        size, others = np.count_nonzero(known), np.count_nonzero(strange)
        decided, caught = map(np.count_nonzero, (known & ~undecided, strange & undecided))
        answered = known & ~tried if decided else known & False
        precision = self.outcome.mean(self.answers.is_right, answered)
        hits = decided * precision if decided else 0
        scores = {
            "rows": size,
            "decided": decided / (size or np.nan),
            "accuracy": hits / (size or np.nan),
            "precision": precision,
        }
        if interval:
            scores["low"], scores["high"] = self.share_right(answered).interval
        if self.catch_all is None:
            return scores
        return scores | {
            "catch_all_rows": others,
            "caught": caught / (others or np.nan),
            "precision_with_catch_all": hits / (decided + others - caught or np.nan),
        }
