"""Complete the user's settings, and fit an `Indecision` with them."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import union
from fifa_dash._utils.errors import InputError, check_between
from fifa_dash._utils.formatting import count, names, percent
from fifa_dash.data.outcome.tasks import Classification, Outcome
from fifa_dash.explain.tsne import RowMap
from fifa_dash.features.indecision.result import Indecision
from fifa_dash.features.indecision.thresholds import (
    DEFAULT_PERCENTILE,
    Thresholds,
    checked_percentile,
)
from fifa_dash.features.indecision.validation import CrossValidation
from fifa_dash.groups.findings import SearchContext
from fifa_dash.groups.regions.shapes import Definition
from fifa_dash.io.column_names import name_words
from fifa_dash.stats.splits import blocked_folds, quarters

CATCH_ALL_WORDS = {"other", "others", "unknown", "misc", "miscellaneous", "unclassified", "rest"}
#: A catch-all class is guessed from this many rows on, since a typo is never predicted either.
FEWEST_CATCH_ALL = 10
ROUND_PRECISIONS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.999)


def fit_indecision(
    context: SearchContext,
    earlier: Thresholds | None,
    catch_all: object,
    percentile: float | None,
    precision: float | None,
    groups: Mapping[str, Definition] | None,
    row_map: Callable[[], RowMap],
) -> Indecision:
    """Set the thresholds. A setting that is None stays as in `earlier`, or takes its default."""
    dataset, split, frame = context.dataset, context.split, context.dataset.frame
    refusal = "An indecision class is for classifiers, and this is a regression."
    outcome = dataset.outcome.as_classification(refusal)
    is_unchanged = all(each is None for each in (catch_all, percentile, precision, groups))
    groups = dict((earlier.groups if earlier else {}) if groups is None else groups)
    grouped = union((each.contains(dataset) for each in groups.values()), dataset.size)
    if earlier and earlier.is_carried and is_unchanged:
        # A short table would set poor thresholds anew, and is a fair test of the old.
        label, split = earlier.catch_all, quarters(dataset)
        code = None if label is None else int(outcome.variable.encode(pd.Series([label]))[0])
        validation = CrossValidation(outcome, code, grouped, blocked_folds(dataset, split), split)
        note = "These thresholds were set on an earlier table. "
        note += "Change a setting to set them on this one."
        return Indecision(dataset, earlier, validation, row_map, frame.title, frame.files, (note,))
    if outcome.confidence is None and not groups:
        raise InputError(
            "Thresholds need the model's probabilities. Without them, only confirmed groups can be "
            "left undecided.",
            "Name their columns with probabilities= (--probabilities).",
            option="probabilities",
        )
    guess = guess_catch_all(outcome, has_columns=len(dataset.roles.probabilities) > 1)
    label, level, notes = resolve_level(outcome, guess, earlier, catch_all, percentile, precision)
    labels = outcome.variable.categories
    # The groups were found on the other rows, which would flatter them.
    folds = [split.held_out] if groups and split.held_out.any() else blocked_folds(dataset, split)
    code = None if label is None else labels.index(label)
    validation = CrossValidation(outcome, code, grouped, folds, split)
    limits = dict(zip(labels, validation.limits([level])[0].tolist(), strict=True))
    if outcome.confidence is None:
        limits, notes = {}, ["The table has no probabilities, so the groups alone decide."]
    elif gaps := int(np.isnan(outcome.confidence).sum()):
        notes.append(f"Without a probability, and so below any threshold: {count(gaps, 'row')}.")
    thresholds = Thresholds(label, level, limits, groups)
    return Indecision(
        dataset, thresholds, validation, row_map, frame.title, frame.files, tuple(notes)
    )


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
