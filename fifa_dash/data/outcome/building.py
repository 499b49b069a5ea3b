"""Guess the task, and build an `Outcome` from the truth, prediction and probability columns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import scipy

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash._utils.errors import InputError, check_choice
from fifa_dash._utils.formatting import count, names, number
from fifa_dash.data.outcome.scores import (
    MOST_GUESSED_CLASSES,
    Link,
    holds_scores,
    link_of_prediction,
    links_of_probabilities,
)
from fifa_dash.data.outcome.tasks import LOSSES, TASKS, Classification, Outcome, Regression
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import LARGEST, UNSEEN, Variable, label_key
from fifa_dash.io.column_names import name_words
from fifa_dash.io.numbers import are_numbers
from fifa_dash.io.parsing import MISSING_MARKERS
from fifa_dash.io.units import unit_of

#: More different labels than this are amounts or free text, and no classes.
MOST_CLASSES = 2_000
#: If other names for the predicted classes raise the accuracy by this, the names are at fault.
RELABELLING_GAIN = 0.2
_NO_ANSWER = (
    r"#?(err|failed|-?inf|no (answer|prediction|response|result))|"
    r".*\b(\w*error|exception|timed? ?out)\b.*"
)
_LIST = r"(?s)\[.*\]|\{.*\}|\(['\"].*\)"


@dataclass(frozen=True)
class BuiltOutcome:
    """The outcome of the table's rows at `positions`, which have both truth and prediction."""

    outcome: Outcome
    positions: Ints
    notes: tuple[str, ...] = ()


def choose_task(truth: pd.Series, prediction: pd.Series, task: str | None) -> str:
    """Guess a classification for labels, few whole numbers, or a binary truth beside scores."""
    if task is not None:
        check_choice("task", task, TASKS)
        return task
    if Variable.of("", truth).kind != "number":
        _check_one_unit(truth)
        return Classification.task
    true, predicted = (pd.Series(Variable("").encode(c)).dropna() for c in (truth, prediction))
    both = pd.concat([true, predicted])
    is_named = name_words(f"{truth.name} {prediction.name}") & {"class", "label", "category"}
    most = MOST_CLASSES if is_named else MOST_GUESSED_CLASSES
    few_whole = len(both) and (both % 1 == 0).all() and both.nunique() <= most
    classes = set(true.unique())
    is_binary = classes in ({0, 1}, {-1, 1}) or (
        (classes in ({0}, {1}, {1, 2})) and predicted.between(0, 1).all()
    )
    return Classification.task if few_whole or is_binary else Regression.task


def _check_one_unit(truth: pd.Series) -> None:
    """Refuse amounts in several units, which stay text and would pass for so many classes."""
    cells = truth.iloc[:2_000].dropna().astype("str")
    if cells.nunique() > max(MOST_GUESSED_CLASSES, len(cells) / 2) and unit_of(cells, share=0):
        raise InputError(
            f"Column {truth.name!r} holds amounts in several units. Give them all in one.",
            column=truth.name,
        )


def check_single_values(truth: pd.Series, prediction: pd.Series) -> None:
    """Refuse lists of labels: as text, the same labels in another order would be a mistake."""
    texts = [
        each.iloc[:2_000].astype("str") for each in (truth, prediction) if each.dtype.kind == "O"
    ]
    listing = [each for each in texts if each.dropna().str.fullmatch(_LIST).mean() > 0.5]
    if len(texts) == 2 and not listing:
        pairs = pd.concat(texts, axis=1).dropna().drop_duplicates().to_numpy()
        parts = [[re.split(r" *[;,|] *", cell.strip()) for cell in pair] for pair in pairs]
        is_listed = any(one != other and sorted(one) == sorted(other) for one, other in parts)
        listing = texts[:1] if is_listed and not are_numbers(texts[0]) else []
    if listing:
        raise InputError(
            f"Column {listing[0].name!r} holds lists, such as {listing[0].dropna().iloc[0][:60]}. "
            "Give one value per row. For a multi-label model, analyse one label at a time, as a "
            "column of 0 and 1."
        )


def build_outcome(
    task: str, truth: pd.Series, prediction: pd.Series, probabilities: pd.DataFrame, setup: Setup
) -> BuiltOutcome:
    if task == Regression.task:
        return _build_regression(truth, prediction, setup)
    if setup.loss is not None or setup.tolerance is not None:
        raise InputError(
            "loss and tolerance are for regression.", "Set task='regression'.", option="task"
        )
    return _build_classification(truth, prediction, probabilities)


def restore_outcome(task: str, variable: Variable, arrays: dict[str, Any], setup: Setup) -> Outcome:
    """Build the outcome from its saved `Outcome.arrays`, which may lie among others."""
    pair = arrays["truth"], arrays["prediction"]
    if task == Regression.task:
        return Regression(variable, *pair, setup.loss or "absolute", setup.tolerance)
    return Classification(variable, *pair, arrays.get("confidence"), arrays.get("probabilities"))


def _build_regression(truth: pd.Series, prediction: pd.Series, setup: Setup) -> BuiltOutcome:
    if setup.probabilities:
        raise InputError(
            "probabilities are for classifiers.", "Set task='classification'.", option="task"
        )
    loss, tolerance = setup.loss or "absolute", setup.tolerance
    check_choice("loss", loss, LOSSES)
    if tolerance is not None and not (isinstance(tolerance, Real) and 0 <= tolerance < np.inf):
        raise InputError(
            f"tolerance must be a number of 0 or more; got {tolerance!r}.", option="tolerance"
        )
    variable = Variable(str(truth.name))
    true, predicted = variable.encode(truth), variable.encode(prediction)
    for column, values in ((truth, true), (prediction, predicted)):
        if column.notna().any() and np.isnan(values).all():
            raise InputError(
                f"Column {column.name!r} holds no numbers, so it cannot serve a regression.",
                "Choose another column, or set task='classification' (--task).",
                option="task",
                column=column.name,
            )
    rows = np.flatnonzero(~np.isnan(true + predicted))
    if loss == "squared":
        check_squares(predicted[rows] - true[rows])
    if loss == "percentage" and (zeros := int((true[rows] == 0).sum())):
        raise InputError(
            f"A percentage error needs a truth other than 0, and {truth.name!r} is 0 in "
            f"{count(zeros, 'row')}. Choose another loss, or leave those rows out."
        )
    return BuiltOutcome(Regression(variable, true[rows], predicted[rows], loss, tolerance), rows)


def check_squares(errors: Floats) -> None:
    """Refuse errors whose squares would underflow."""
    if 0 < (size := np.abs(errors).max(initial=0)) < 1 / LARGEST:
        raise InputError(
            f"Errors of {size:.0e} and less are too small to be squared. Give the truth and the "
            "prediction in a smaller unit."
        )


def outlier_notes(outcome: Outcome, positions: Ints) -> tuple[str, ...]:
    """Warn of outliers. A placeholder such as -9999 hides no group, but moves every mean."""
    if not (outliers := outcome.outliers).any():
        return ()
    row = (outcome.absolute_error * outliers).argmax()
    return (
        f"Found {count(int(outliers.sum()), 'error')} far beyond all others, as in row "
        f"{positions[row] + 1:,} (truth {number(outcome.truth[row])}, prediction "
        f"{number(outcome.prediction[row])}). Means include such rows. "
        "If the value is a placeholder, list it among the gaps.",
    )


def find_links(truth: pd.Series, given: pd.Series, probabilities: pd.DataFrame) -> tuple[Link, ...]:
    """Find a link for each of a classifier's columns of scores that are no plain probabilities."""
    truth, prediction = _mask_missing_pair(truth, given)
    if not (len(Variable.of_labels("", truth).categories) == 2 and holds_scores(prediction)):
        return tuple(links_of_probabilities(probabilities))
    link = link_of_prediction(prediction, truth)
    return () if link == Link(link.column) and are_probabilities(given) else (link,)


def _build_classification(
    truth: pd.Series, prediction: pd.Series, probabilities: pd.DataFrame
) -> BuiltOutcome:
    notes = []
    truth, prediction = _mask_missing_pair(truth, prediction)
    if are_probabilities(prediction):
        probabilities, prediction = prediction.to_frame(), _likelier_class(truth, prediction)
        notes.append(
            f"{prediction.name!r} holds probabilities; 0.5 or more was read as "
            f"{Variable.of_labels('', truth).categories[1]!r}."
        )
    variable = Variable.of_labels(str(truth.name), truth, prediction)
    true, predicted = variable.encode(truth), variable.encode(prediction)
    rows = np.flatnonzero(~np.isnan(true + predicted))
    true, predicted = true[rows], predicted[rows]
    _check_classes(variable, true, predicted)
    given = _read_probabilities(probabilities.iloc[rows], variable.categories, predicted)
    return BuiltOutcome(Classification(variable, true, predicted, *given), rows, tuple(notes))


def _mask_missing_pair(truth: pd.Series, prediction: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Turn a classifier's words for a missing value or for no answer into NaN."""
    truth, prediction = _mask_missing(truth, prediction), _mask_missing(prediction, truth)
    if pd.api.types.is_string_dtype(prediction):
        prediction = prediction.mask(
            are_no_answers(prediction, map(label_key, truth.dropna().unique()))
        )
    # Where the classes are numbers, infinity or a word such as "error" is no answer.
    if Variable.of("", truth).kind == "number" and prediction.dtype.kind in "fO":
        is_missing = np.isnan(Variable("").encode(prediction))
        if is_missing.sum() > prediction.isna().sum() and is_missing.mean() < 0.9:
            prediction = prediction.mask(is_missing)
    return truth, prediction


def _mask_missing(labels: pd.Series, other: pd.Series) -> pd.Series:
    """A word such as "NA" or "?" is missing, unless the other column has it as a class too."""
    if not pd.api.types.is_string_dtype(labels):
        return labels
    return labels.mask(are_missing_labels(labels, map(label_key, other.dropna().unique())))


def are_no_answers(labels: pd.Series, classes: Iterable[str] = ()) -> Mask:
    """Mark what a service writes when it fails, such as "timeout", unless it is a class."""
    codes, words = pd.factorize(labels.astype("str"))
    keys = pd.Series(list(map(label_key, words)), dtype="str")
    return np.append(keys.str.fullmatch(_NO_ANSWER) & ~keys.isin(set(classes)), False)[codes]


def has_truth(truth: pd.Series, outcome: Outcome) -> Mask:
    """Mark the cells that hold a truth, which may be of a class that the outcome lacks."""
    is_missing = np.isnan(codes := outcome.variable.encode(truth))
    if outcome.variable.categories:
        is_missing |= (codes == UNSEEN) & are_missing_labels(truth)
    return ~is_missing


def are_missing_labels(labels: pd.Series, classes: Iterable[str] = ()) -> Mask:
    words = labels.astype("str").str.strip().str.lower()
    return words.isin(set(MISSING_MARKERS) - {*classes, "none"}).to_numpy()


def are_probabilities(prediction: pd.Series) -> bool:
    if not pd.api.types.is_float_dtype(prediction):
        return False
    values = prediction.dropna()
    return bool(values.between(0, 1).all() and not values.isin([0, 1]).all())


def _likelier_class(truth: pd.Series, scores: pd.Series) -> pd.Series:
    """Cut the probability of the second of two classes at 0.5."""
    classes = Variable.of_labels("", truth)
    if len(classes.categories) != 2:
        raise InputError(
            f"{scores.name!r} holds probabilities, but {truth.name!r} does not have two classes.",
            "Give the column of predicted classes as prediction= (--prediction).",
            option="prediction",
            column=scores.name,
        )
    labels = np.where(scores.fillna(0) >= 0.5, classes.categories[1], classes.categories[0])
    return pd.Series(labels, name=scores.name).where(scores.notna())


def _check_classes(variable: Variable, true: Floats, predicted: Floats) -> None:
    if len(variable.categories) > MOST_CLASSES:
        raise InputError(
            f"Truth and prediction have {len(variable.categories):,} different values, and the "
            f"limit is {MOST_CLASSES:,} classes. If they are amounts, make them plain numbers."
        )
    shares_none = len(true) and not np.isin(predicted, true).any()
    if shares_none or _are_coded_differently(true, predicted):
        spelt = [names((variable.show(c) for c in np.unique(s)), most=4) for s in (true, predicted)]
        fault = "share no class" if shares_none else "name their classes differently"
        raise InputError(
            f"Truth and prediction {fault}: the truth has {spelt[0]}, the prediction "
            f"{spelt[1]}. Use the same labels in both."
        )


def _are_coded_differently(true: Floats, predicted: Floats) -> bool:
    """Tell whether relabelling would mend the predictions, as for 0 and 1 beside -1 and 1."""
    own, its = set(np.unique(true)), set(np.unique(predicted))
    if own <= its or its <= own:
        return False
    if len(own) == len(its) == 2:
        return True
    counts = pd.crosstab(true, predicted).to_numpy()
    best = counts[scipy.optimize.linear_sum_assignment(counts, maximize=True)].sum() / len(true)
    return bool(best > max(np.mean(true == predicted) + RELABELLING_GAIN, 0.5))


def outside_0_to_1(values: Floats) -> Mask:
    """Mark the values that are no probabilities, by more than rounding explains."""
    return (values < -1e-6) | (values > 1 + 1e-6)


def _read_probabilities(
    probabilities: pd.DataFrame, classes: Sequence[str], predicted: Floats
) -> tuple[Floats | None, Floats | None]:
    """Return the probability of the predicted class and of every class, as far as given."""
    if probabilities.empty:
        return None, None
    values = np.column_stack([Variable("").encode(probabilities[name]) for name in probabilities])
    if outside_0_to_1(values).any() or np.isnan(values).all():
        raise InputError(f"Probabilities must lie between 0 and 1. Check {names(probabilities)}.")
    if values.shape[1] == 1:
        # The truth may have further classes, which the model was not trained on.
        if len(pair := np.arange(len(classes)) if len(classes) <= 2 else np.unique(predicted)) > 2:
            return values[:, 0], None
        confidence = _binary_confidence(values[:, 0], predicted == pair[-1])
        is_chosen = predicted[:, None] == np.arange(len(classes))
        by_class = np.where(is_chosen, confidence[:, None], 1 - confidence[:, None])
        return confidence, by_class * np.isin(np.arange(len(classes)), pair)
    columns = _column_per_class(list(map(str, probabilities)), classes, values, predicted)
    values = np.pad(values, [(0, 0), (0, 1)])[:, columns]
    return values[np.arange(len(values)), predicted.astype(int)], values


def _binary_confidence(scores: Floats, is_second: Mask) -> Floats:
    """Read a lone column as the confidence itself, or as the probability of either class."""
    candidates = [np.where(each, scores, 1 - scores) for each in (is_second, ~is_second)]
    sides = [scores[each & ~np.isnan(scores)] for each in (is_second, ~is_second)]
    # A threshold on a class's probability gives the predictions, wherever it was set.
    if all(map(len, sides)) and np.nanmin(scores) < 0.5:
        for candidate, (own, other) in zip(candidates, (sides, sides[::-1]), strict=True):
            if np.quantile(own, 0.02) >= np.quantile(other, 0.98):
                return candidate
    candidates.insert(0, scores)
    return max(candidates, key=lambda candidate: float(np.nanmean(candidate)))


def _column_per_class(
    columns: list[str], classes: Sequence[str], values: Floats, predicted: Floats
) -> list[int]:
    """Match classes to columns by name, or else by linear assignment on the predicted classes.

    A class that is never predicted may have no column, and gets -1. A column may be of a class that
    does not occur.
    """
    keys = [label_key(re.sub(r"(?i)^\.?[a-z]*[_ (.]+|^[a-z]+(?=\d+$)|\)$", "", c)) for c in columns]
    named = [keys.index(key) if key in keys else -1 for key in map(label_key, classes)]
    used = np.unique(predicted).astype(int)
    if len(set(keys)) == len(keys) and min(named[code] for code in used) >= 0:
        return named
    if len(columns) < len(used):
        raise InputError(
            f"There are {len(columns)} columns of probabilities for {len(used)} predicted classes. "
            "Give one per class, named like 'p_<class>'."
        )
    votes = np.zeros((len(classes), len(columns)))
    np.add.at(votes, (predicted.astype(int), np.nan_to_num(values).argmax(axis=1)), 1)
    lines = used if len(columns) < len(classes) else np.arange(len(classes))
    matched = np.full(len(classes), -1)
    matched[lines] = scipy.optimize.linear_sum_assignment(
        votes[lines] + np.eye(len(lines), len(columns)) / 2, maximize=True
    )[1]
    return matched.tolist()
