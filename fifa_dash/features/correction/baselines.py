"""What can be gained without any groups. Each is fitted on one dataset and predicts another."""

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, magnitude, subsample
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.predictions import Output, Reading
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.features.correction.bounds import Bounds
from fifa_dash.features.correction.classifiers import STRENGTHS, class_fix, fitted, labels_of
from fifa_dash.features.correction.layer import Fix
from fifa_dash.features.correction.operating_point import OperatingPoint
from fifa_dash.stats.design import Design

OFFSET, GLOBAL = "Constant offset", "Global model"
#: Boosting grows a tree per class, so beyond this many classes times columns it is too slow.
MOST_BOOSTED = 600


def baselines(fit: Dataset, scored: Dataset, point: OperatingPoint) -> dict[str, Floats]:
    found = {
        OFFSET: _offset(fit.outcome, scored.outcome, point),
        GLOBAL: _global(fit, scored, point),
    }
    bounds = Bounds.of(fit.outcome)
    return {name: bounds.clip(each, scored.outcome.prediction) for name, each in found.items()}


def _offset(fit: Outcome, scored: Outcome, point: OperatingPoint) -> Floats:
    """For a classifier, one offset per class to the log-probabilities, to match their counts."""
    if fit.signed:
        return scored.prediction - fit.error.mean()
    rows = subsample(np.arange(len(fit.truth)), 5_000)
    scores = _log_chances(fit.take(rows))
    shares = np.bincount(fit.truth[rows].astype(int), minlength=scores.shape[1]) / len(rows)
    offsets = np.zeros(len(shares))
    for _ in range(30):
        offsets += np.log(
            (shares + 1e-6) / (scipy.special.softmax(scores + offsets, axis=1).mean(axis=0) + 1e-6)
        )
    pieces = np.array_split(np.arange(len(scored.truth)), len(scored.truth) // 5_000 + 1)
    shifted = [
        point.decide(_log_chances(some) + offsets, np.arange(len(shares)), some.prediction)
        for some in map(scored.take, pieces)
    ]
    return np.concatenate(shifted).astype(float)


def _log_chances(outcome: Outcome) -> Floats:
    chosen = outcome.prediction[:, None] == np.arange(len(outcome.variable.categories))
    if (chances := getattr(outcome, "probabilities", None)) is None:
        return 2.0 * chosen
    return np.log(np.where(np.isnan(chances), chosen, chances).clip(1e-6))


def _global(fit: Dataset, scored: Dataset, point: OperatingPoint) -> Floats:
    """One model over all rows: boosted trees, or a logistic regression where those are too slow."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    output, outcome = Output.of(fit), fit.outcome
    rows = subsample(np.arange(fit.size), 30_000 if outcome.signed else 20_000)
    design = Design.of(fit, rows)
    matrix, reading = design.matrix(Reading(fit, output), rows), Reading(scored, output)
    settings = {"random_state": 0, "early_stopping": False}
    # The trees sum their gradients in single precision.
    unit = magnitude(outcome.error[rows])
    if outcome.signed:
        model = HistGradientBoostingRegressor(**settings).fit(matrix, outcome.error[rows] / unit)
    elif 1 < len(set(labels := labels_of(outcome, rows))) <= MOST_BOOSTED / matrix.shape[1]:
        model = fitted(HistGradientBoostingClassifier(**settings), matrix, outcome.truth[rows])
    else:
        model = class_fix(matrix, labels, STRENGTHS[0])
    results = []
    for some, matrix in design.matrices(reading, np.arange(scored.size)):
        prediction = reading.prediction[some]
        if isinstance(model, Fix):
            results.append(model.corrected(matrix, prediction, point))
        elif outcome.signed:
            results.append(prediction - unit * model.predict(matrix))
        else:
            scores = np.log(model.predict_proba(matrix).clip(1e-12))
            results.append(point.decide(scores, model.classes_.astype(int), prediction) * 1.0)
    return np.concatenate(results)
