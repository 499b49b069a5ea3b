"""Columns that give the outcome away. A rule on one would be true, and of no use."""

from dataclasses import dataclass, field

import numpy as np
import scipy

from fifa_dash.arrays import Floats, Ints, thinned
from fifa_dash.data.outcomes import Outcome
from fifa_dash.data.roles import name_words
from fifa_dash.data.variables import Columns, Variable

#: The share of the error's variance that a column explains, if it is a copy or a suspect.
COPY, SUSPECT = 0.99, 0.6
#: A gain error follows its input very closely too, so only these names lower the bar.
ERROR_WORDS = {"error", "err", "residual", "resid", "res", "loss", "deviation", "ape"}


@dataclass(frozen=True)
class Leaks:
    #: What each column is, such as "a copy of the truth".
    copies: dict[str, str] = field(default_factory=dict)
    suspects: list[str] = field(default_factory=list)


def find_leaks(inputs: Columns, outcome: Outcome) -> Leaks:
    leaks = Leaks()
    if np.ptp(outcome.error) <= 1e-6 * np.abs(outcome.error).max():
        return leaks
    # Errors may be rare, so the worst rows join the sample.
    worst = np.argpartition(-outcome.loss, min(50, inputs.size - 1))[:50]
    rows = np.union1d(thinned(np.arange(inputs.size), 1_500), worst)
    examine = _RegressionLeaks(outcome, rows) if outcome.signed else _ClassLeaks(outcome, rows)
    for variable, values in zip(inputs.variables, inputs.values[:, rows], strict=True):
        if np.isnan(values).mean() > 0.5 or np.nanmin(values) == np.nanmax(values):
            continue
        what, share = examine(variable, values)
        if what:
            leaks.copies[variable.name] = what
        elif share >= SUSPECT:
            leaks.suspects.append(variable.name)
    return leaks


class _RegressionLeaks:
    def __init__(self, outcome: Outcome, rows: Ints) -> None:
        self.error, self.truth = outcome.error[rows], outcome.truth[rows]
        self.prediction = outcome.prediction[rows]
        relative = self.error / np.where(self.truth == 0, 1, np.abs(self.truth))
        self.forms = np.array([self.error, relative, np.abs(self.error), np.abs(relative)])
        self.ranks = scipy.stats.rankdata(self.forms, axis=1)

    def __call__(self, variable: Variable, values: Floats) -> tuple[str | None, float]:
        seen = ~np.isnan(values)
        values, error = values[seen], self.error[seen]
        if len(np.unique(values)) == 2:
            high = values == values.max()
            if any(_is_cut_at_a_limit(form[seen], high) for form in self.forms):
                return "a flag set from the error", 1
            return None, 0
        if variable.kind == "category":
            return None, 0
        by_rank = _explained(self.ranks[:, seen], scipy.stats.rankdata(values)).max()
        if by_rank >= (SUSPECT if name_words(variable.name) & ERROR_WORDS else 0.9995):
            return "a measure of the error itself", 1
        # What the truth has beyond the prediction, a copy of it has too.
        truth, prediction = self.truth[seen], self.prediction[seen]
        if _left_over(truth, values).var() < (1 - COPY) * _left_over(truth, prediction).var():
            return "a copy of the truth", 1
        beyond = _explained(_left_over(error, prediction)[None], _left_over(values, prediction))
        return None, float(max(by_rank, beyond[0]))


class _ClassLeaks:
    def __init__(self, outcome: Outcome, rows: Ints) -> None:
        self.wrong, self.truth = outcome.error[rows], outcome.truth[rows]
        self.prediction = outcome.prediction[rows]

    def __call__(self, variable: Variable, values: Floats) -> tuple[str | None, float]:
        seen = ~np.isnan(values)
        values, wrong, truth = values[seen], self.wrong[seen], self.truth[seen]
        distinct, codes = np.unique(values, return_inverse=True)
        if len(distinct) == 2 and _explained(wrong[None], values)[0] >= 0.98:
            return "a flag for the wrong predictions", 1
        classes = np.unique(truth)
        if len(distinct) == len(classes) == len(np.unique(codes + truth * len(distinct))):
            return "a copy of the truth", 1
        if len(distinct) > max(20, len(classes)):
            if variable.kind == "category":
                return None, 0
            codes = (scipy.stats.rankdata(values) * 20 // (len(values) + 1)).astype(int)
        cells = np.unique(codes + self.prediction[seen] * (codes.max() + 1), return_inverse=True)[1]
        # Each row is told from the others of its cell, or many small cells would explain anything.
        others = (np.bincount(cells, wrong)[cells] - wrong + wrong.mean()) / np.bincount(cells)[
            cells
        ]
        by_class = np.unique(self.prediction[seen], return_inverse=True)[1]
        usual = (np.bincount(by_class, wrong) / np.bincount(by_class))[by_class]
        baseline = ((wrong - usual) ** 2).mean()
        return None, float(1 - ((wrong - others) ** 2).mean() / baseline) if baseline else 0


def _explained(targets: Floats, values: Floats) -> Floats:
    """The squared correlation of each target with the values."""
    targets, values = targets - targets.mean(axis=1, keepdims=True), values - values.mean()
    return (targets @ values) ** 2 / ((targets**2).sum(axis=1) * (values @ values) + 1e-300)


def _left_over(target: Floats, values: Floats) -> Floats:
    target, values = target - target.mean(), values - values.mean()
    return target - values * (target @ values) / (values @ values or 1)


def _is_cut_at_a_limit(form: Floats, high: np.ndarray) -> bool:
    """A flag parts the errors with no room between. A real cause leaves a gap, or an overlap."""
    below, above = sorted((np.sort(form[high]), np.sort(form[~high])), key=np.mean)
    if min(len(below), len(above)) < 5 or below[-1] > above[0]:
        return False
    return bool(above[0] - below[-1] <= (above[4] - below[-5]) / 2)
