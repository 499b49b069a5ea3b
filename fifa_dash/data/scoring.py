"""Turn the truth, prediction and probability columns into an Outcome."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd
import scipy

from fifa_dash.arrays import Floats, Ints, Mask
from fifa_dash.data.outcomes import LOSSES, Classification, Outcome, Regression
from fifa_dash.data.readings import GAP_WORDS
from fifa_dash.data.roles import name_words
from fifa_dash.data.variables import Variable, label_key
from fifa_dash.errors import InputError, check_choice
from fifa_dash.phrasing import count, names, number

MOST_GUESSED_CLASSES = 20
MOST_CLASSES = 2_000


@dataclass(frozen=True)
class Scored:
    """The outcome of the table's rows at `positions`, which have both truth and prediction."""

    outcome: Outcome
    positions: Ints
    notes: tuple[str, ...] = ()


def choose_task(truth: pd.Series, prediction: pd.Series, task: str | None) -> str:
    """Labels or a few whole numbers are classes, as is a 0/1 truth beside probabilities."""
    if task is not None:
        check_choice("task", task, (Regression.task, Classification.task))
        return task
    if Variable.of("", truth).kind != "number":
        return Classification.task
    true, predicted = (pd.Series(Variable("").encode(c)).dropna() for c in (truth, prediction))
    both = pd.concat([true, predicted])
    is_named = name_words(f"{truth.name} {prediction.name}") & {"class", "label", "category"}
    most = MOST_CLASSES if is_named else MOST_GUESSED_CLASSES
    few_whole = (both % 1 == 0).all() and both.nunique() <= most
    binary = true.isin([0, 1]).all() and predicted.between(0, 1).all()
    return Classification.task if few_whole or binary else Regression.task


def score_regression(
    truth: pd.Series, prediction: pd.Series, loss: str | None, tolerance: float | None
) -> Scored:
    loss = loss or "absolute"
    check_choice("loss", loss, LOSSES)
    if tolerance is not None and not (isinstance(tolerance, Real) and 0 <= tolerance < np.inf):
        raise InputError(f"tolerance must be a number of 0 or more; got {tolerance!r}.")
    variable = Variable(str(truth.name))
    true, predicted = variable.encode(truth), variable.encode(prediction)
    for column, values in ((truth, true), (prediction, predicted)):
        if column.notna().any() and np.isnan(values).all():
            raise InputError(
                f"Column {column.name!r} holds no numbers, so it cannot serve a regression. "
                "Choose another column, or set task='classification' (--task)."
            )
    rows = np.flatnonzero(~np.isnan(true + predicted))
    if loss == "percentage" and (zeros := int((true[rows] == 0).sum())):
        raise InputError(
            f"A percentage error needs a truth other than 0, and {truth.name!r} is 0 in "
            f"{count(zeros, 'row')}. Choose another loss, or leave those rows out."
        )
    return Scored(Regression(variable, true[rows], predicted[rows], loss, tolerance), rows)


def wild_errors(outcome: Outcome, positions: Ints) -> tuple[str, ...]:
    """A placeholder such as -9999 cannot hide a group, but it does move every mean."""
    size, wild = np.abs(outcome.error), outcome.outliers
    if not wild.any():
        return ()
    row = (size * wild).argmax()
    return (
        f"Found {count(int(wild.sum()), 'error')} far beyond all others, as in row "
        f"{positions[row] + 1:,} (truth {number(outcome.truth[row])}, prediction "
        f"{number(outcome.prediction[row])}). Means include such rows. "
        "If the value is a placeholder, list it in gaps= (--gaps).",
    )


def score_classification(
    truth: pd.Series, prediction: pd.Series, probabilities: pd.DataFrame
) -> Scored:
    notes = []
    truth, prediction = _without_gaps(truth, prediction), _without_gaps(prediction, truth)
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
    chances = _chances(probabilities.iloc[rows], variable.categories, predicted)
    return Scored(Classification(variable, true, predicted, *chances), rows, tuple(notes))


def _without_gaps(labels: pd.Series, other: pd.Series) -> pd.Series:
    """A word such as "NA" or "?" is a gap, unless the other column has it as a class too."""
    if not pd.api.types.is_string_dtype(labels):
        return labels
    return labels.mask(are_gap_labels(labels, map(label_key, other.dropna().unique())))


def are_gap_labels(labels: pd.Series, classes: Iterable[str] = ()) -> Mask:
    words = labels.astype("str").str.strip().str.lower()
    return words.isin(set(GAP_WORDS) - {*classes, "none"}).to_numpy()


def are_probabilities(prediction: pd.Series) -> bool:
    if not pd.api.types.is_float_dtype(prediction):
        return False
    values = prediction.dropna()
    return bool(values.between(0, 1).all() and not values.isin([0, 1]).all())


def _likelier_class(truth: pd.Series, chance: pd.Series) -> pd.Series:
    classes = Variable.of_labels("", truth)
    if len(classes.categories) != 2:
        raise InputError(
            f"{chance.name!r} holds probabilities, but {truth.name!r} does not have two classes. "
            "Give the column of predicted classes as prediction= (--prediction)."
        )
    codes = pd.Series(classes.encode(truth))
    # A model may be bad, but one worse than chance gives the probability of the other class.
    if list(map(label_key, classes.categories)) != ["0", "1"] and not (
        chance[codes == 1].mean() > chance[codes == 0].mean()
    ):
        raise InputError(
            f"{chance.name!r} holds probabilities, and it is unclear of which class: "
            f"{names(classes.categories)}. Give a column of predicted classes as prediction=."
        )
    labels = np.where(chance.fillna(0) >= 0.5, classes.categories[1], classes.categories[0])
    return pd.Series(labels, name=chance.name).where(chance.notna())


def _check_classes(variable: Variable, true: Floats, predicted: Floats) -> None:
    if len(variable.categories) > MOST_CLASSES:
        raise InputError(
            f"Truth and prediction have {len(variable.categories):,} different values, and the "
            f"limit is {MOST_CLASSES:,} classes. If they are amounts, make them plain numbers."
        )
    if len(true) and not np.isin(predicted, true).any():
        spelt = [names((variable.show(c) for c in np.unique(s)), most=4) for s in (true, predicted)]
        raise InputError(
            f"Truth and prediction share no class: the truth has {spelt[0]}, the prediction "
            f"{spelt[1]}. Use the same labels in both."
        )


def outside_0_to_1(values: Floats) -> Mask:
    """By more than rounding explains."""
    return (values < -1e-6) | (values > 1 + 1e-6)


def _chances(
    probabilities: pd.DataFrame, classes: Sequence[str], predicted: Floats
) -> tuple[Floats | None, Floats | None]:
    """The probability of the predicted class and of every class, as far as they are given."""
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
        chances = np.where(is_chosen, confidence[:, None], 1 - confidence[:, None])
        return confidence, chances * np.isin(np.arange(len(classes)), pair)
    columns = _column_per_class(list(map(str, probabilities)), classes, values, predicted)
    values = np.pad(values, [(0, 0), (0, 1)])[:, columns]
    return values[np.arange(len(values)), predicted.astype(int)], values


def _binary_confidence(chance: Floats, is_second: Mask) -> Floats:
    """One column may be the confidence itself, or the probability of either class."""
    readings = [chance, *(np.where(each, chance, 1 - chance) for each in (is_second, ~is_second))]
    return max(readings, key=lambda reading: float(np.nanmean(reading)))


def _column_per_class(
    columns: list[str], classes: Sequence[str], values: Floats, predicted: Floats
) -> list[int]:
    """Match by name, or else take the order that agrees with the predicted classes.

    A class that is never predicted may have no column, and gets -1.
    """
    keys = [label_key(re.sub(r"(?i)^[a-z]*[_ (]+|\)$", "", column)) for column in columns]
    named = [keys.index(key) if key in keys else -1 for key in map(label_key, classes)]
    used = np.unique(predicted).astype(int)
    if min(named) >= 0 or (min(named[code] for code in used) >= 0 and len({*named}) > len(keys)):
        return named
    if len(columns) not in (len(classes), len(used)):
        raise InputError(
            f"There are {len(columns)} columns of probabilities for {len(classes)} classes. "
            "Give one per class, named like 'p_<class>'."
        )
    votes = np.zeros((len(classes), len(columns)))
    np.add.at(votes, (predicted.astype(int), np.nan_to_num(values).argmax(axis=1)), 1)
    lines = used if len(columns) < len(classes) else np.arange(len(classes))
    matched = np.full(len(classes), -1)
    matched[lines] = scipy.optimize.linear_sum_assignment(
        votes[lines] + np.eye(len(lines)) / 2, maximize=True
    )[1]
    return matched.tolist()
