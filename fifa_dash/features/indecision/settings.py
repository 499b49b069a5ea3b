"""The settings of an indecision class: its thresholds, their checks and their defaults."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Self

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats
from fifa_dash._utils.errors import InputError, check_between
from fifa_dash._utils.formatting import names, percent
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.tasks import Classification, Outcome
from fifa_dash.data.variables import label_index
from fifa_dash.groups.regions.shapes import Region
from fifa_dash.io.column_names import name_words
from fifa_dash.render.result import FeatureSettings

UNDECIDED, DEFAULT_PERCENTILE = "undecided", 30.0
#: The thresholds of a class that is always decided, and of one that never is.
ALWAYS, NEVER = 0.0, np.inf
CATCH_ALL_WORDS = {"other", "others", "unknown", "misc", "miscellaneous", "unclassified", "rest"}
#: A catch-all class is guessed from this many rows on, since a typo is never predicted either.
FEWEST_CATCH_ALL = 10
ROUND_PRECISIONS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.999)


@dataclass(frozen=True)
class Thresholds(FeatureSettings):
    """The fitted thresholds, as an analysis keeps and saves them."""

    #: With a catch-all class, `level` is a percentile of its rows' confidence, else a precision.
    catch_all: str | None
    level: float
    #: The threshold per predicted class. A model without probabilities has none.
    limits: dict[str, float] = field(default_factory=dict)
    #: Failure modes, whose rows are undecided however confident the model is.
    groups: dict[str, Region] = field(default_factory=dict)
    #: Whether the thresholds were set on an earlier table.
    is_carried: bool = False

    feature = "indecision"

    def transferred(self, then: Dataset, now: Dataset) -> Self | None:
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
        raise InputError(
            f"percentile must be a number from 0 to 100; got {given!r}.", option="percentile"
        )
    if 0 < float(given) < 1:
        raise InputError(
            f"percentile runs from 0 to 100. For {given}, give {100 * float(given):g}."
        )
    return float(given)


def never_predicted(outcome: Classification) -> list[str]:
    """Return the true classes that could be a catch-all."""
    return [outcome.variable.show(each) for each in np.setdiff1d(outcome.truth, outcome.prediction)]


def usual_precision(outcome: Outcome) -> float:
    """Return the default precision: the first round one that removes a third of the errors."""
    wanted = 1 - outcome.mean_error() * 2 / 3
    return next((each for each in ROUND_PRECISIONS if each > wanted), ROUND_PRECISIONS[-1])


def resolve_level(
    outcome: Classification,
    guess: str | None,
    earlier: Thresholds | None,
    catch_all: object,
    percentile: float | None,
    precision: float | None,
) -> tuple[str | None, float, list[str]]:
    """Return any catch-all class, the percentile or precision, and notes on defaults taken."""
    if precision is not None:
        if catch_all is not None or percentile is not None:
            raise InputError("Give a precision, or a catch-all class and its percentile; not both.")
        return None, check_between("precision", precision, 0, 1), []
    if earlier and earlier.catch_all is None and catch_all is None and percentile is None:
        return None, earlier.level, []
    notes, catch_all = [], (earlier and earlier.catch_all) if catch_all is None else catch_all
    if catch_all is None and (catch_all := guess):
        notes = [f"Took {catch_all!r} as the catch-all class."]
    if catch_all is None and percentile is not None:
        raise InputError(
            "A percentile is of a catch-all class, which the model was not trained on. Name it "
            "with catch_all= (--catch-all), or give a precision instead."
        )
    if catch_all is None:
        level = usual_precision(outcome)
        return None, level, [f"There is no catch-all class. Took {percent(level, 3)} as the aim."]
    if percentile is None:
        percentile = earlier.level if earlier and earlier.catch_all else DEFAULT_PERCENTILE
    return _checked_class(outcome, catch_all), checked_percentile(percentile), notes


def guess_catch_all(outcome: Classification, *, has_columns: bool) -> str | None:
    """Return the one unpredicted class with a name such as "other", or else with no probability.

    A class may also go unpredicted because the model is bad at it, but then it has a probability.
    """
    labels, unpredicted = outcome.variable.categories, never_predicted(outcome)
    found = [label for label in unpredicted if name_words(label) & CATCH_ALL_WORDS]
    if not found and has_columns and (columns := outcome.probabilities) is not None:
        found = [label for label in unpredicted if not np.nansum(columns[:, labels.index(label)])]
    if len(found) == 1 and (outcome.truth == labels.index(found[0])).sum() >= FEWEST_CATCH_ALL:
        return found[0]
    return None


def _checked_class(outcome: Classification, given: object) -> str:
    (code,) = outcome.variable.encode(pd.Series([given]))
    if not (outcome.truth == code).any():
        listed = names(map(outcome.variable.show, np.unique(outcome.truth)), most=20)
        raise InputError(f"No row has the true class {given!r}. The classes are {listed}.")
    if (label := outcome.variable.show(code)) not in never_predicted(outcome):
        raise InputError(
            f"The model predicts {label!r}, so it was trained on that class. Train it without "
            "those rows, or give a precision instead."
        )
    return label
