"""The settings of an indecision class: the thresholds, and what they were set from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Self

import numpy as np

from fifa_dash._utils.arrays import Floats
from fifa_dash._utils.errors import InputError
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.variables import label_index
from fifa_dash.groups.regions.shapes import Definition
from fifa_dash.render.result import Settings

UNDECIDED, DEFAULT_PERCENTILE = "undecided", 30.0
#: The thresholds of a class that is always decided, and of one that never is.
ALWAYS, NEVER = 0.0, np.inf


@dataclass(frozen=True)
class Thresholds(Settings):
    """The fitted thresholds, as an analysis keeps and saves them."""

    #: With a catch-all class, `level` is a percentile of its rows' confidence, else a precision.
    catch_all: str | None
    level: float
    #: The threshold per predicted class. A model without probabilities has none.
    limits: dict[str, float] = field(default_factory=dict)
    #: Failure modes, whose rows are undecided however confident the model is.
    groups: dict[str, Definition] = field(default_factory=dict)
    #: Whether the thresholds were set on an earlier table.
    is_carried: bool = False

    feature = "indecision"

    def carried(self, then: Dataset, now: Dataset) -> Self | None:
        if now.outcome.task != then.outcome.task:
            return None
        return self if now.frame.has_the_table_of(then.frame) else replace(self, is_carried=True)

    def by_code(self, labels: Sequence[str]) -> Floats:
        """Return a threshold per label, and one more at the end for any other class."""
        limits = list(self.limits.values())
        places = (label_index(each, list(self.limits)) for each in labels)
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
