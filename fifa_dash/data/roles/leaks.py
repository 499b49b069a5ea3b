"""Detect target leakage: columns that give the outcome away, so that a rule on one is useless.

A strong cause looks much like a leak, and dropping it would hide the finding. So a column counts
as a copy only if it is exact, or if its name says so. Otherwise it is a suspect, and the user is
asked.
"""

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Ints, Mask, magnitude, std, subsample
from fifa_dash.data.outcome.tasks import Outcome, Regression
from fifa_dash.data.roles.guessing import TRUTH_WORDS
from fifa_dash.data.variables import Columns, Variable
from fifa_dash.io.column_names import name_words

#: A column that explains this share of the error's variance is a suspect.
SUSPECT = 0.6
#: The rows that are examined. Errors may be rare, so the worst rows join the sample.
SAMPLE, WORST = 1_500, 50
ERROR_WORDS = {"error", "errors", "err", "residual", "residuals", "resid", "ape", "mape", "mae"}
#: These may accompany such a word. Any other, as in `sensor_error`, names another error.
_QUALIFIERS = {
    *("abs", "absolute", "sq", "squared", "pct", "percent", "percentage", "rel", "relative", "log"),
    *("std", "standardized", "signed", "model", "prediction", "pred", "forecast", "is", "has"),
    *("large", "big", "high", "flag", "class", "band"),
}
_FLAG_WORDS = ERROR_WORDS | {
    *("true", "yes", "y", "1", "ja", "ok", "right", "correct", "wrong", "hit", "miss", "match"),
    *("mistake", "misclassified", "pass", "fail", "good", "bad", "agree", "flag", "richtig"),
}
#: Factor and offset from one unit to another, beside powers of ten: Kelvin, Fahrenheit, MJ, time.
_CONVERSIONS = [(1, 273.15), (1.8, 32), (3.6, 0), (60, 0), (3_600, 0), (24, 0)]
#: A column with no more values than this may be a flag, or a band of the error.
MOST_BANDS = 6
#: For a classifier, a numeric column with more values is cut into this many quantiles.
QUANTILES = 20
#: What a column is a copy of, if anything, and the share of the error that it explains.
_Evidence = tuple[str | None, float]


def find_leaks(inputs: Columns, outcome: Outcome) -> tuple[dict[str, str], list[str]]:
    """Return the copies, each with a phrase such as "a copy of the truth", and the suspects."""
    if np.ptp(outcome.error) <= 1e-6 * outcome.absolute_error.max():
        return {}, []
    worst = np.argpartition(-outcome.loss, min(WORST, inputs.size - 1))[:WORST]
    rows = np.union1d(subsample(np.arange(inputs.size), SAMPLE), worst)
    test = (_RegressionTest if isinstance(outcome, Regression) else _ClassTest)(outcome, rows)
    copies, suspects = {}, []
    for variable, values in zip(inputs.variables, inputs.values, strict=True):
        seen = ~np.isnan(values[rows])
        results = []
        if seen.any() and not seen.all():
            # A flag is often written only where it is set.
            results.append(test.as_flag(Variable(variable.name), np.isnan(values) * 1.0))
        if seen.sum() >= 10 and np.ptp(values[rows][seen]) > 0:
            results.append(test.as_values(variable, values))
        what, share = max(results, key=lambda each: (bool(each[0]), each[1]), default=(None, 0))
        if what:
            copies[variable.name] = what
        elif share >= SUSPECT:
            suspects.append(variable.name)
    return copies, suspects


class _RegressionTest:
    def __init__(self, outcome: Outcome, rows: Ints) -> None:
        self.outcome, self.rows = outcome, rows
        self.forms = _error_forms(outcome.take(rows))
        self.ranks = scipy.stats.rankdata(self.forms, axis=1)

    def as_values(self, variable: Variable, values: Floats) -> _Evidence:
        seen = ~np.isnan(values[self.rows])
        if len(np.unique(sample := values[self.rows][seen])) <= MOST_BANDS:
            return self.as_flag(variable, values)
        if variable.kind == "category":
            return None, 0
        outcome = self.outcome.take(self.rows[seen])
        by_rank = _r_squared(self.ranks[:, seen], scipy.stats.rankdata(sample)).max()
        if by_rank >= SUSPECT and (self._is_named(variable) or _is_the_error(sample, outcome)):
            return "a measure of the error itself", 1
        if _is_the_truth(variable, sample, outcome):
            return "a copy of the truth", 1
        # A near copy of the truth has a high partial correlation, given the prediction.
        error = _residuals(outcome.error, outcome.prediction)
        partial = _residuals(_centred(sample), outcome.prediction)
        return None, float(max(by_rank, _r_squared(error[None], partial)[0]))

    def as_flag(self, variable: Variable, values: Floats) -> _Evidence:
        """Test for a threshold on the error. A real cause leaves a margin, or an overlap."""
        sample = values[self.rows]
        for level in np.unique(sample[~np.isnan(sample)]):
            for place, form in enumerate(self.forms):
                if _are_adjacent(*_sides(form, sample, level)):
                    sides = _sides(_error_forms(self.outcome)[place], values, level)
                    if _are_adjacent(*sides) and (self._is_named(variable) or _is_a_tail(*sides)):
                        return "a flag set from the error", 1
                    return None, 1
        return None, 0

    def _is_named(self, variable: Variable) -> bool:
        words = name_words(variable.name) - _QUALIFIERS - name_words(self.outcome.variable.name)
        return bool(words) and words <= ERROR_WORDS


class _ClassTest:
    def __init__(self, outcome: Outcome, rows: Ints) -> None:
        self.outcome, self.rows = outcome, rows

    def as_values(self, variable: Variable, values: Floats) -> _Evidence:
        rows = self.rows[~np.isnan(values[self.rows])]
        outcome = self.outcome.take(rows)
        distinct, codes = np.unique(values[rows], return_inverse=True)
        if len(distinct) == 2 and (flag := self.as_flag(variable, values))[0]:
            return flag
        if _are_one_to_one(codes, outcome.truth):
            return "a copy of the truth", 1
        pairs = outcome.confusion_codes()
        if 2 < len(distinct) < len(rows) / 5 and _are_one_to_one(codes, pairs):
            return "a flag for the wrong predictions", 1
        if len(distinct) > max(QUANTILES, len(np.unique(outcome.truth))):
            if variable.kind == "category":
                return None, 0
            codes = (scipy.stats.rankdata(values[rows]) * QUANTILES // (len(rows) + 1)).astype(int)
        return None, _mistakes_explained(codes, outcome)

    def as_flag(self, variable: Variable, values: Floats) -> _Evidence:
        is_set = values[self.rows] == np.nanmax(values)
        share = _mistakes_explained(is_set.astype(int), self.outcome.take(self.rows))
        seen, wrong = ~np.isnan(values), self.outcome.error
        # Camera B may flip every label, as a real cause. A flag says "yes", "wrong" or the like.
        labels = {word for label in variable.categories for word in name_words(label)}
        is_a_flag = not labels or (labels | name_words(variable.name)) & _FLAG_WORDS
        if share >= SUSPECT and is_a_flag and _are_one_to_one(values[seen], wrong[seen]):
            return "a flag for the wrong predictions", 1
        return None, share


def _mistakes_explained(codes: Ints, outcome: Outcome) -> float:
    """Return the R² with which the codes predict mistakes, beyond the predicted class."""
    wrong = outcome.error
    cells = np.unique(codes + outcome.prediction * (codes.max() + 1), return_inverse=True)[1]
    # Leave-one-out means, or else many small cells would explain anything.
    others = (np.bincount(cells, wrong)[cells] - wrong + wrong.mean()) / np.bincount(cells)[cells]
    by_class = np.unique(outcome.prediction, return_inverse=True)[1]
    usual = (np.bincount(by_class, wrong) / np.bincount(by_class))[by_class]
    baseline = ((wrong - usual) ** 2).mean()
    return float(1 - ((wrong - others) ** 2).mean() / baseline) if baseline else 0


def _are_one_to_one(one: Floats | Ints, other: Floats) -> bool:
    counts = [len(np.unique(each)) for each in (one, other, one + 1j * other)]
    return counts[0] > 1 and min(counts) == max(counts)


def _error_forms(outcome: Outcome) -> Floats:
    error, size = outcome.error, np.abs(np.where(outcome.truth == 0, 1, outcome.truth))
    return np.array([error, error / size, np.abs(error), np.abs(error) / size])


def _is_the_error(values: Floats, outcome: Outcome) -> bool:
    """Whether the column is the error, a ratio or a square of it, to the last digit."""
    error, truth, prediction = outcome.error, outcome.truth, outcome.prediction
    with np.errstate(all="ignore"):
        ratios = [error / truth, error / np.abs(truth), error / prediction]
        signed = [error, *ratios, *(100 * each for each in ratios), np.log(prediction / truth)]
        forms = [*signed, *map(np.negative, signed), *map(np.abs, signed), error**2]
        forms += [prediction / truth, truth / prediction]
        # The column may stem from the truth and the prediction before those were rounded.
        rounding = _resolution(truth) + _resolution(prediction)
        relative, step = rounding / np.maximum(np.abs(error), 1e-300), _resolution(values)
        return any(_are_equal(values, form, step + relative * np.abs(form)) for form in forms)


def _is_the_truth(variable: Variable, values: Floats, outcome: Outcome) -> bool:
    """Whether the column is the truth in some unit. Any other factor may be physics."""
    truth = outcome.truth
    if not std(_residuals(truth, values)) < std(_residuals(truth, outcome.prediction)) / 10:
        return False
    words, own = name_words(variable.name), name_words(outcome.variable.name) - TRUTH_WORDS
    # `temp_F` is `temp` in another unit. `temp_setpoint` is not.
    if own <= words and all(word in TRUTH_WORDS or len(word) == 1 for word in words - own):
        return True
    conversions = [*_CONVERSIONS, *((10.0**power, 0) for power in range(7))]
    return any(
        _are_equal(other, factor * one + offset, _resolution(other) + factor * _resolution(one))
        for factor, offset in conversions
        for one, other in ((values, truth), (truth, values))
    )


def _are_equal(one: Floats, other: Floats, steps: Floats | float) -> bool:
    """Whether 98% of the values agree, apart from rounding to `steps`."""
    return bool(np.mean(np.abs(one - other) <= 0.55 * steps + 1e-6 * np.abs(one)) >= 0.98)


def _resolution(values: Floats) -> float:
    """Return the last decimal place that the values use, or 0 if they are not rounded."""
    steps = (10.0**-places for places in range(7))
    return next((s for s in steps if np.allclose(values / s, np.round(values / s), 0, 1e-4)), 0)


def _r_squared(targets: Floats, values: Floats) -> Floats:
    """Return the squared correlation of each target with the values."""
    targets, values = np.array(list(map(_centred, targets))), _centred(values)
    return (targets @ values) ** 2 / ((targets**2).sum(axis=1) * (values @ values) + 1e-300)


def _residuals(target: Floats, values: Floats) -> Floats:
    target, values = target - target.mean(), _centred(values)
    return target - values * (target @ values) / (values @ values or 1)


def _centred(values: Floats) -> Floats:
    values = values / magnitude(values)
    return values - values.mean()


def _sides(form: Floats, values: Floats, level: float) -> tuple[Floats, Floats]:
    """Return the sorted errors of the rows at `level` and of the others, lower side first."""
    is_set: Mask = values == level
    sides = np.sort(form[is_set]), np.sort(form[~is_set & ~np.isnan(values)])
    return sides if len(sides[1]) and sides[0][0] < sides[1][0] else sides[::-1]


def _are_adjacent(below: Floats, above: Floats) -> bool:
    """Whether the sides are disjoint, with a margin that is small beside their 5 nearest values."""
    if min(len(below), len(above)) < 5 or below[-1] >= above[0]:
        return False
    return bool(above[0] - below[-1] <= 0.8 * (above[4] - below[-5]))


def _is_a_tail(below: Floats, above: Floats) -> bool:
    """Whether the smaller side is densest at the threshold. A cause peaks further out."""
    distances = above - above[0] if len(above) < len(below) else below[-1] - below
    near, middle = np.quantile(distances, [0.15, 0.5])
    return bool(near <= middle / 3 and (len(distances) >= 30 or near <= middle / 5))
