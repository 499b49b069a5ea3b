"""Where each class's threshold lies: at a percentile of a catch-all class, or for a precision."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Self

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash._utils.errors import InputError, check_between
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.labels import place_among
from fifa_dash.groups.regions.shapes import Definition
from fifa_dash.render.result import Settings
from fifa_dash.stats.intervals import wilson_bound

UNDECIDED, USUAL_PERCENTILE = "undecided", 30.0
#: The thresholds of a class that is always decided, and of one that never is.
ALWAYS, NEVER = 0.0, np.inf


@dataclass(frozen=True)
class Thresholds(Settings):
    """What an analysis keeps, and its file holds."""

    #: With one, the level is a percentile of its rows' confidence. Otherwise it is a precision.
    catch_all: str | None
    level: float
    #: By predicted class. It is empty for a model without probabilities.
    limits: dict[str, float] = field(default_factory=dict)
    #: Failure modes, whose rows are undecided however confident the model is.
    groups: dict[str, Definition] = field(default_factory=dict)
    #: Whether they were set on an earlier table.
    is_carried: bool = False

    feature = "indecision"

    def carried(self, then: Dataset, now: Dataset) -> Self | None:
        if now.outcome.task != then.outcome.task:
            return None
        return self if now.frame.has_the_table_of(then.frame) else replace(self, is_carried=True)

    def by_code(self, labels: Sequence[str]) -> Floats:
        """With one more at the end, for a class that is none of these."""
        limits = list(self.limits.values())
        places = (place_among(each, list(self.limits)) for each in labels)
        # A precision cannot be promised for a class that was never measured.
        unknown = NEVER if limits and self.catch_all is None else ALWAYS
        return np.array([*(unknown if at is None else limits[at] for at in places), unknown])


def checked_percentile(given: object) -> float:
    if isinstance(given, bool) or not (isinstance(given, Real) and 0 <= float(given) <= 100):
        raise InputError(f"percentile must be a number from 0 to 100; got {given!r}.")
    if 0 < float(given) < 1:
        raise InputError(
            f"percentile runs from 0 to 100. For {given}, give {100 * float(given):g}."
        )
    return float(given)


def checked_precision(given: object) -> float:
    return check_between("precision", given, 0, 1)


@dataclass(frozen=True, eq=False)
class Answers:
    """A classifier's answers. Methods give levels by classes, from the rows that they are given."""

    predicted: Ints
    confidence: Floats
    is_right: Mask
    classes: int

    def by_percentile(self, rows: Mask, percentiles: Sequence[float]) -> Floats:
        """A class that none of the rows was taken for has no threshold."""
        limits = np.full((len(percentiles), self.classes), ALWAYS)
        for code, own in self._surest_first(rows):
            limits[:, code] = np.percentile(self.confidence[own], percentiles)
        return limits

    def by_precision(self, rows: Mask, precisions: Sequence[float]) -> Floats:
        """The lowest that reaches it with a standard error to spare, since new rows do worse."""
        limits = np.full((len(precisions), self.classes), NEVER)
        for code, own in self._surest_first(rows):
            # Rows of equal confidence are decided together.
            ends = np.flatnonzero(np.diff(self.confidence[own], append=-1))
            reached = wilson_bound(np.cumsum(self.is_right[own])[ends], ends + 1, z=1)
            cuts = np.concatenate([[NEVER], self.confidence[own[ends[:-1]]], [ALWAYS]])
            best_from_here = np.maximum.accumulate(reached[::-1])
            limits[:, code] = cuts[len(ends) - np.searchsorted(best_from_here, precisions)]
        return limits

    def _surest_first(self, rows: Mask) -> Iterator[tuple[int, Ints]]:
        order = self._order[rows[self._order]]
        codes, starts = np.unique(self.predicted[order], return_index=True)
        return zip(codes.tolist(), np.split(order, starts)[1:], strict=True)

    @cached_property
    def _order(self) -> Ints:
        order = np.lexsort((-self.confidence, self.predicted))
        return order[~np.isnan(self.confidence[order])]


def are_below(confidence: Floats, limits: Floats) -> Mask:
    """A row without a probability passes only where there is no threshold."""
    # Rounding, as in 1 - p, must not put a row on the wrong side of its own value.
    return np.nan_to_num(confidence) < limits - 1e-12
