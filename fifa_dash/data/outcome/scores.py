"""Turn a classifier's scores into probabilities: from percents, logits, or the other class."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import scipy

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import exact, listing, names, number
from fifa_dash.data.variables import Variable

Form = Literal["probability", "percent", "logit", "log"]
#: More distinct whole numbers than this are taken for amounts or scores, not for labels.
MOST_GUESSED_CLASSES = 20
#: How far rounding may take a probability beyond 0 or 1.
SLACK = 1e-3
#: The z-score by which scores must go with one class, to be taken for the probability of that.
CLEAR_Z_SCORE = 3
_IN_WORDS = {
    "probability": "probabilities",
    "percent": "probabilities in percent",
    "logit": "logits",
    "log": "logarithms of probabilities",
}


@dataclass(frozen=True)
class Link:
    """The inverse link function that turns a column's scores into probabilities."""

    column: str
    form: Form = "probability"
    #: Whether they are of the first of two classes. They are then turned into those of the second.
    is_reversed: bool = False
    #: Values that stand for no answer, such as -1.
    placeholders: tuple[float, ...] = ()

    def applied(self, cells: pd.Series) -> pd.Series:
        probabilities = self.of_values(Variable("").encode(cells))
        return pd.Series(probabilities, cells.index, name=cells.name)

    def of_values(self, scores: Floats) -> Floats:
        scores = np.where(np.isin(scores, self.placeholders), np.nan, scores)
        match self.form:
            case "logit":
                probabilities = scipy.special.expit(scores)
            case "log":
                probabilities = np.exp(np.minimum(scores, 0))
            case _:
                probabilities = scores / 100 if self.form == "percent" else scores
                # A linear model overshoots a little. Scores on another scale must still show.
                probabilities = np.where(
                    np.abs(probabilities - 0.5) < 1.5, np.clip(probabilities, 0, 1), probabilities
                )
        return 1 - probabilities if self.is_reversed else probabilities

    def note(self, classes: Variable) -> str:
        sentence = f"Read {self.column!r} as {_IN_WORDS[self.form]}"
        if self.is_reversed:
            sentence += (
                f" of the class {classes.categories[0]!r}, since they are higher in that class"
            )
        if self.placeholders:
            sentence += f", and {listing(map(exact, self.placeholders))} as gaps"
        return f"{sentence}."


def holds_scores(cells: pd.Series) -> bool:
    """Tell whether a column's numbers cannot be labels: fractions, or many, or whole percents."""
    if Variable.of("", cells).kind != "number":
        return False
    values = pd.Series(Variable("").encode(cells)).dropna()
    if (values % 1).any() or (distinct := values.nunique()) > MOST_GUESSED_CLASSES:
        return True
    return bool(distinct > 4 and values.between(0, 100).all() and values.max() > 50)


def link_of_prediction(cells: pd.Series, truth: pd.Series) -> Link:
    """Find the link with the least Brier score, for scores in place of binary predictions."""
    name, classes = str(cells.name), Variable.of_labels("", truth)
    scores, codes = Variable("").encode(cells), classes.encode(truth)
    placeholders = _placeholders(scores)
    seen = ~(np.isnan(scores + codes) | np.isin(scores, placeholders))
    scores, is_second = scores[seen], codes[seen] == 1
    z_score = _rank_z_score(scores, is_second)
    if abs(z_score) < CLEAR_Z_SCORE and not classes.is_zero_and_one and z_score <= 0:
        raise InputError(
            f"{name!r} holds scores, and it is unclear of which class: "
            f"{names(classes.categories)}.",
            "Give a column of predicted classes as prediction=.",
            option="prediction",
            column=name,
        )
    links = [Link(name, form, z_score < -CLEAR_Z_SCORE, placeholders) for form in _forms(scores)]
    briers = {each: np.mean((each.of_values(scores) - is_second) ** 2) for each in links}
    best = min(links, key=briers.__getitem__, default=None)
    if best is None or not _is_plausible(best, scores, is_second):
        raise InputError(
            f"{name!r} holds scores from {number(scores.min())} to {number(scores.max())}, which "
            "are no probabilities, percents or logits, so they do not tell the predicted class.",
            "Give a column of predicted classes as prediction= (--prediction).",
            option="prediction",
            column=name,
        )
    return best


def links_of_probabilities(columns: pd.DataFrame) -> list[Link]:
    """Find the links of columns beside the predicted classes. Plain probabilities need none."""
    if columns.empty:
        return []
    scores = np.column_stack([Variable("").encode(columns[name]) for name in columns])
    placeholders = _placeholders(scores)
    seen = scores[~(np.isnan(scores) | np.isin(scores, placeholders))]
    forms = _forms(seen) if len(seen) else []
    if forms == ["probability"] and not ((scores < 0) | (scores > 1)).any():
        return []
    # Only a softmax of all could turn several logits into probabilities.
    unfit = {"logit"} if columns.shape[1] > 1 else {"log"}
    forms = [
        each for each in forms if each not in unfit and (each != "probability" or len(forms) == 1)
    ]
    if not forms:
        raise InputError(
            f"{names(columns)} must hold probabilities, from 0 to 1 or in percent, and not scores "
            "or a logit per class."
        )
    return [Link(str(name), forms[0], False, placeholders) for name in columns]


def _placeholders(scores: Floats) -> tuple[float, ...]:
    """Find the few values, such as -1, that lie outside a column of probabilities or percents."""
    distinct = np.unique(scores[~np.isnan(scores)])
    for top in (1, 100):
        outside = distinct[(distinct < -SLACK) | (distinct > top * (1 + SLACK))]
        if len(outside) <= 3 and len(distinct) - len(outside) > 10:
            return tuple(outside[(outside % 1 == 0) | (np.abs(outside) > 10 * top)].tolist())
    return ()


def _forms(scores: Floats) -> list[Form]:
    """List the forms that the range of the scores allows."""
    low, high = (scores.min(), scores.max()) if len(scores) else (0, 1)
    if low >= -SLACK and high <= 1 + SLACK:
        return ["probability"]
    allowed: dict[Form, bool] = {
        "probability": low > -1 and high < 2,
        "percent": low >= 0 and 2 <= high <= 100 * (1 + SLACK),
        "logit": low < 0,
        "log": high <= SLACK,
    }
    return [form for form, fits in allowed.items() if fits]


def _is_plausible(link: Link, scores: Floats, is_second: Mask) -> bool:
    """Scores that never cross 0.5 must at least match the prevalence, within a factor of two."""
    probabilities = link.of_values(scores)
    if link.form == "probability" or probabilities.min() < 0.5 <= probabilities.max():
        return True
    expected, observed = (min(each, 1 - each) for each in (probabilities.mean(), is_second.mean()))
    return bool(observed / 2 <= expected <= 2 * observed)


def _rank_z_score(scores: Floats, is_second: Mask) -> float:
    """Return the z-score of the Mann-Whitney test for higher scores in the second class."""
    if is_second.all() or not is_second.any() or np.ptp(scores) == 0:
        return 0.0
    return float(np.corrcoef(scipy.stats.rankdata(scores), is_second)[0, 1] * len(scores) ** 0.5)
