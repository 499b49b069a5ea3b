"""Recognise a model's outputs among the columns. A rule on one only says where it is unsure.

A name is not enough, since `p1` may be a pressure and `forecast_wind` an input. The values must
confirm it.
"""

import re
from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, subsample
from fifa_dash.data.outcome.scores import SLACK
from fifa_dash.data.outcome.tasks import Outcome, Regression
from fifa_dash.data.roles.guessing import PREDICTION_WORDS, PROBABILITY_WORDS, Roles
from fifa_dash.data.variables import Variable
from fifa_dash.io.column_names import name_words

SCORE_WORDS = {*PROBABILITY_WORDS, "probs", "score", "scores", "conf", "pct", "percent"}
#: These name a score only if it sets the predicted class.
SCORE_WORDS |= {"risk", "propensity", "likelihood", "chance"}
_SURE_WORDS = PROBABILITY_WORDS - {"p"}
_RAW_WORDS = {"logit", "logits", "margin", "entropy", "decision", "function", "raw", "log", "odds"}
_FILLERS = {"y", "class", "label", "positive", "pos", "negative", "neg", "max", "of", "model"}
_BOUND = re.compile(r"(low|lower|lo|lwr|lb|high|hi|upper|upr|ub|[pq]|quantile|ci|pi|lcl|ucl)\d*")
_INTERVAL_WORDS = {"bound", "interval", "conf", "confidence", "y", "mean", "obs", "fit"}
_SPREAD_WORDS = {"std", "sd", "se", "stdev", "sigma", "var", "variance", "uncertainty"}
_SPREAD_WORDS |= {"min", "max"}
_MODEL_WORDS = {
    *("model", "baseline", "champion", "challenger", "ensemble", "xgb", "xgboost", "lgb", "lgbm"),
    *("lightgbm", "catboost", "rf", "gbm", "glm", "svm", "mlp", "nn", "arima", "prophet", "ols"),
}
_VERSION_WORDS = {"old", "new", "previous", "prev", "current", "v", "a", "b"}
#: A planner's estimate or a weather forecast is as often an input.
_WEAK_WORDS = {"estimate", "estimated", "forecast"}
#: Columns with no clear name are probabilities if they reproduce this share of the predictions.
AGREEMENT = 0.98
SAMPLE = 5_000
#: The columns on each side of the named ones that may belong to classes that do not occur.
MOST_ABSENT = 3
#: A bound must have this correlation with the prediction, and another model with the truth.
LEAST_CORRELATION = 0.3


def guess_probabilities(table: pd.DataFrame, free: Sequence[str], roles: Roles) -> tuple[str, ...]:
    """Return columns that sum to 1 or 100, one per class, or else one that is clearly named."""
    table = table.iloc[subsample(np.arange(len(table)), SAMPLE)]
    classes = Variable.of_labels("", table[roles.truth], table[roles.prediction])
    predicted, labels = classes.encode(table[roles.prediction]), _words_of(classes)
    own = labels | PREDICTION_WORDS
    named = [name for name in free if _stems(name) & SCORE_WORDS or name_words(name) <= own]
    named += _neighbours(named, free) if len(named) > 1 else []
    values = {name: Variable(name).encode(table[name]) for name in named}
    shares = [name for name in named if _lie_within(values[name], 100)]
    for candidates in _candidate_sets([name for name in free if name in shares]):
        columns = np.column_stack([values[name] for name in candidates])
        is_named = all(name_words(name) & PROBABILITY_WORDS for name in candidates)
        if _sum_to_a_whole(columns) and (is_named or _agreement(columns, predicted) >= AGREEMENT):
            return tuple(candidates)
    for name in shares:
        if _names_a_score(name, SCORE_WORDS | PREDICTION_WORDS, labels | name_words(roles.truth)):
            is_sure = name_words(name) & _SURE_WORDS and _lie_within(values[name], 1)
            if is_sure or _gives_the_class(values[name], predicted):
                return (name,)
    return ()


def other_outputs(
    table: pd.DataFrame, offered: Sequence[str], roles: Roles, outcome: Outcome
) -> list[str]:
    """Return further scores, the bounds of an interval, and the predictions of other models."""
    rows = subsample(np.arange(len(table)), SAMPLE)
    outcome = outcome.take(rows)
    own = name_words(roles.truth) | name_words(roles.prediction) | _words_of(outcome.variable)
    is_regression = isinstance(outcome, Regression)
    tests = (_is_a_bound, _is_a_regressor) if is_regression else (_is_a_score, _is_a_classifier)
    return [n for n in offered if any(test(table[n].iloc[rows], own, outcome) for test in tests)]


def _is_a_bound(cells: pd.Series, own: set[str], outcome: Outcome) -> bool:
    """Whether it is a bound or a spread, such as `yhat_lower`, `q90` or `pred_std`."""
    words = name_words(str(cells.name))
    extra = {w for w in words - own - PREDICTION_WORDS - _INTERVAL_WORDS if not w.isdecimal()}
    if extra and extra <= _SPREAD_WORDS:
        return bool(words & PREDICTION_WORDS)
    # Beside a truth `low_temp`, a `high_temp` is another measurement.
    if not (extra and all(map(_BOUND.fullmatch, extra))) or any(map(_BOUND.fullmatch, own)):
        return False
    values, prediction = _present(Variable("").encode(cells), outcome.prediction)
    if not _are_correlated(values, prediction):
        return False
    distance, spread = np.median(np.abs(values - prediction)), outcome.truth.std()
    is_one_sided = min(np.mean(values > prediction), np.mean(values < prediction)) <= 1 - AGREEMENT
    if is_one_sided:
        return bool(distance < 3 * spread)
    # A forecast's median lies on both sides, but so do a stock's high and low, which are inputs.
    return bool("50" in str(cells.name) and distance < outcome.mean(outcome.absolute_error))


def _is_a_score(cells: pd.Series, own: set[str], outcome: Outcome) -> bool:
    """Whether it is a further score, such as a `confidence` or a `logit`."""
    if not _names_a_score(name := str(cells.name), SCORE_WORDS | _RAW_WORDS, own):
        return False
    is_sure = _stems(name) & {*_SURE_WORDS, "logit", "logits"}
    return bool(is_sure) or _gives_the_class(Variable("").encode(cells), outcome.prediction)


def _is_a_classifier(cells: pd.Series, own: set[str], outcome: Outcome) -> bool:
    is_named, is_clear = _names_a_model(str(cells.name), own)
    if not is_named:
        return False
    values = outcome.variable.encode(cells)
    are_labels = np.mean(values >= 0) > 0.9 * np.mean(~np.isnan(values))
    is_output = are_labels or _lie_within(Variable("").encode(cells), 1)
    return bool(is_output and (is_clear or np.mean(values == outcome.prediction) > 0.75))


def _is_a_regressor(cells: pd.Series, own: set[str], outcome: Outcome) -> bool:
    is_named, is_clear = _names_a_model(str(cells.name), own)
    if not is_named:
        return False
    values, truth = _present(outcome.variable.encode(cells), outcome.truth)
    if not _are_correlated(values, truth):
        return False
    usual = max(truth.std(), outcome.mean(outcome.absolute_error))
    return bool(np.abs(values - truth).mean() < usual * (3 if is_clear else 0.7))


def _names_a_model(name: str, own: set[str]) -> tuple[bool, bool]:
    """Return whether the name may be a model's, and clearly so, unlike `predicted_rain`."""
    stems = _stems(name)
    others = stems - _MODEL_WORDS - _VERSION_WORDS - PREDICTION_WORDS - SCORE_WORDS - _FILLERS
    # A patient's baseline weight is an input, and a column called just `baseline` a model.
    is_clear = not others - (set() if "baseline" in stems else own)
    is_named = stems & (PREDICTION_WORDS - (_WEAK_WORDS - own))
    return bool(is_named or (is_clear and stems & _MODEL_WORDS)), is_clear


def _names_a_score(name: str, words: set[str], own: set[str]) -> bool:
    stems = _stems(name)
    return bool(stems & words) and stems <= {*words, *own, *PREDICTION_WORDS, *_FILLERS}


def _stems(name: str) -> set[str]:
    """Return the words of a name without their numbers: `p0` gives `p`."""
    return {word.rstrip("0123456789") for word in name_words(name)} - {""}


def _words_of(classes: Variable) -> set[str]:
    return {word for label in classes.categories for word in name_words(label)}


def _neighbours(named: Sequence[str], columns: Sequence[str]) -> list[str]:
    """Return the columns among or next to the `named`, which may be of an absent class."""
    places = [columns.index(name) for name in named]
    near = columns[max(min(places) - MOST_ABSENT, 0) : max(places) + 1 + MOST_ABSENT]
    return [name for name in near[: 2 * len(named) + 2 * MOST_ABSENT] if name not in named]


def _candidate_sets(columns: Sequence[str]) -> list[list[str]]:
    """Return the sets of names that begin or end alike, and then runs of adjacent columns."""
    alike: dict[tuple[str, str], list[str]] = {}
    for name in columns:
        if len(parts := re.findall(r"[^\W\d_]+|\d+", name)) > 1:
            alike.setdefault((parts[0], ""), []).append(name)
            alike.setdefault(("", parts[-1]), []).append(name)
    cuts = product(range(MOST_ABSENT + 1), repeat=2)
    runs = [list(columns[start : len(columns) - end]) for start, end in cuts]
    return [candidates for candidates in (*alike.values(), *runs) if len(candidates) > 1]


def _lie_within(values: Floats, most: float) -> bool:
    (values,) = _present(values)
    return bool(len(values) and values.min() >= -SLACK and values.max() <= most * (1 + SLACK))


def _sum_to_a_whole(columns: Floats) -> bool:
    (totals,) = _present(columns.sum(axis=1))
    return bool(len(totals)) and any(np.allclose(totals, each, rtol=0.03) for each in (1, 100))


def _agreement(columns: Floats, predicted: Floats) -> float:
    """Return the share of predictions that the argmax gives. Two classes may use any cut."""
    if columns.shape[1] == 2 and _gives_the_class(columns[:, 0], predicted):
        return 1.0
    seen = ~np.isnan(columns.sum(axis=1) + predicted)
    votes = pd.crosstab(columns[seen].argmax(axis=1), predicted[seen])
    return float(votes.max(axis=1).sum() / seen.sum()) if seen.any() else 0.0


def _gives_the_class(scores: Floats, predicted: Floats) -> bool:
    """Whether one threshold on the scores gives the two predicted classes."""
    scores, predicted = _present(scores, predicted)
    sides = [scores[predicted == each] for each in np.unique(predicted)]
    if len(sides) != 2:
        return False
    low, high = sorted(sides, key=np.mean)
    return bool(np.quantile(low, AGREEMENT) <= np.quantile(high, 1 - AGREEMENT))


def _present(*columns: Floats) -> list[Floats]:
    """Return the columns without the rows in which any is missing."""
    seen = ~np.isnan(np.sum(columns, axis=0))
    return [each[seen] for each in columns]


def _are_correlated(one: Floats, other: Floats) -> bool:
    is_varied = len(one) >= 10 and np.ptp(one) > 0 and np.ptp(other) > 0
    return bool(is_varied and np.corrcoef(one, other)[0, 1] > LEAST_CORRELATION)
