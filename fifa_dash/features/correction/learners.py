"""The models that a correction fits: of the error in a regression, and else of the true class.

The two learners have the same methods, and `learner_for` alone chooses between them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Ints, Mask, magnitude, subsample
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.predictions import CodedTable, Output
from fifa_dash.data.outcome.tasks import Outcome, Regression
from fifa_dash.features.correction.classifiers import (
    STRENGTHS,
    class_fix,
    class_fixes,
    fitted,
    labels_of,
)
from fifa_dash.features.correction.layer import BIAS, Bounds, Fix, Linear, Part
from fifa_dash.features.correction.operating_point import OperatingPoint
from fifa_dash.stats.design import Design
from fifa_dash.stats.splits import contiguous_folds

OFFSET, GLOBAL = "Constant offset", "Global model"
#: Boosting grows a tree per class, so beyond this many classes times columns it is too slow.
MOST_BOOSTED = 600
#: A truth is a share if it stays within one of these, and comes this near to it.
WHOLES, NEAR = (1.0, 100.0), 0.95
FOLDS = 5
#: Per row. The first leaves the group's mean error alone.
PENALTIES = np.array([1e9, 10, 3, 1, 0.3, 0.1, 0.03, 0.01, 0.003])
#: From some rows' design matrix and predictions to their corrected predictions.
GlobalModel = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True, eq=False)
class ErrorLearner:
    dataset: Dataset

    global_rows = 30_000

    @property
    def bounds(self) -> Bounds:
        outcome = self.dataset.outcome
        least, most, reach = outcome.truth.min(), outcome.truth.max(), outcome.absolute_error.max()
        if least < 0:
            return Bounds(None, 0.0 if most <= 0 else None, float(reach))
        whole = next((each for each in WHOLES if NEAR * each <= most <= each), None)
        return Bounds(0.0, whole, float(reach))

    def design(self, rows: Ints) -> Design:
        return Design.of(self.dataset, rows)

    def overall_parts(self, ungrouped: Mask) -> list[Part]:
        """Measure the bias outside the groups, whose own errors are no bias of the whole model."""
        error = self.dataset.outcome.error[ungrouped]
        offset = float(scipy.stats.trim_mean(error, 0.02)) if len(error) else 0.0
        return [Part(BIAS, "every row", Fix(Linear((offset,))))]

    def local_fixes(self, design: Design, groups: Sequence[Ints]) -> list[Fix]:
        coded, error = CodedTable(self.dataset, Output.of(self.dataset)), self.dataset.outcome.error
        return [_error_fix(design.matrix(coded, rows), error[rows]) for rows in groups]

    def with_constant_fix(self, part: Part, members: Mask, bar: float) -> Part:
        """Give the part the paper's fix, which takes away the group's mean error."""
        error = (outcome := self.dataset.outcome).mean_error(members)
        about = f"{part.about} with a mean error of {outcome.show_error(error)}"
        return Part(part.name, about, Fix(Linear((error,))))

    def qualified(self, part: Part, picked: Ints) -> Part:
        """Apply the paper's conditions on the sign and the magnitude of the picked rows' error."""
        assert part.fix is not None
        outcome = self.dataset.outcome
        own, found = part.fix.model.intercepts[0], outcome.mean_error(picked)
        remark = f"Its classifier picks rows with a mean error of {outcome.show_error(found)}: "
        if np.sign(found) != np.sign(own):
            return Part(part.name, part.about, remark=remark + "the sign condition fails.")
        if not abs(own - found) < abs(own):
            return Part(part.name, part.about, remark=remark + "the magnitude condition fails.")
        return replace(part, remark=remark + "sign and magnitude agree.")

    def offset(self, scored: Outcome) -> Floats:
        return scored.prediction - self.dataset.outcome.mean_error()

    def global_model(self, matrix: Floats, rows: Ints) -> GlobalModel:
        from sklearn.ensemble import HistGradientBoostingRegressor

        # The trees sum their gradients in single precision.
        unit = magnitude(error := self.dataset.outcome.error[rows])
        model = HistGradientBoostingRegressor(random_state=0, early_stopping=False)
        model.fit(matrix, error / unit)
        return lambda new, prediction: prediction - unit * model.predict(new)


@dataclass(frozen=True, eq=False)
class ClassLearner:
    dataset: Dataset
    point: OperatingPoint

    global_rows = 20_000
    bounds = Bounds()

    def design(self, rows: Ints) -> Design:
        return Design.of(self.dataset, rows, has_products=True)

    def overall_parts(self, ungrouped: Mask) -> list[Part]:
        return []

    def local_fixes(self, design: Design, groups: Sequence[Ints]) -> list[Fix]:
        coded = CodedTable(self.dataset, Output.of(self.dataset))
        return class_fixes(design, coded, self.dataset.outcome, groups)

    def with_constant_fix(self, part: Part, members: Mask, bar: float) -> Part:
        """Give the part the paper's fix, one class for all, if its accuracy is below the `bar`."""
        outcome = self.dataset.outcome
        true, accuracy = self._cheapest(outcome.truth[members], -1), 1 - outcome.mean_error(members)
        relation = "below" if accuracy < bar else "not below"
        return Part(
            part.name,
            f"{part.about} of class '{outcome.variable.show(true)}'",
            Fix(Linear((0.0,)), (true,)) if accuracy < bar else None,
            remark=f"Its accuracy of {accuracy:.2%} is {relation} {bar:.2%}.",
        )

    def qualified(self, part: Part, picked: Ints) -> Part:
        """With costs, the part's class must be the cheapest for the rows that it would change."""
        assert part.fix is not None
        (true,), outcome = part.fix.classes, self.dataset.outcome
        changed = outcome.take(picked[outcome.prediction[picked] != true])
        if self.point.costs and len(changed.truth):
            predicted = int(np.bincount(changed.prediction.astype(int)).argmax())
            if self._cheapest(changed.truth, predicted) != true:
                remark = "The rows that it would change cost less as they are."
                return Part(part.name, part.about, remark=remark)
        return part

    def _cheapest(self, truth: Floats, predicted: int) -> int:
        """Return the best single class for these rows. Without costs, it is the commonest."""
        classes, sizes = np.unique(truth.astype(int), return_counts=True)
        return int(self.point.decide(np.log(sizes)[None], classes, np.array([predicted]))[0])

    def offset(self, scored: Outcome) -> Floats:
        """Add one offset per class to the log-probabilities, so that they match its frequency."""
        fit = self.dataset.outcome.take(subsample(np.arange(self.dataset.size), 5_000))
        scores = _log_probabilities(fit)
        shares = np.bincount(fit.truth.astype(int), minlength=scores.shape[1]) / len(scores)
        offsets, classes = np.zeros(len(shares)), np.arange(len(shares))
        for _ in range(30):
            expected = scipy.special.softmax(scores + offsets, axis=1).mean(axis=0)
            offsets += np.log((shares + 1e-6) / (expected + 1e-6))
        pieces = np.array_split(np.arange(len(scored.truth)), len(scored.truth) // 5_000 + 1)
        shifted = [
            self.point.decide(_log_probabilities(some) + offsets, classes, some.prediction)
            for some in map(scored.take, pieces)
        ]
        return np.concatenate(shifted).astype(float)

    def global_model(self, matrix: Floats, rows: Ints) -> GlobalModel:
        """Fit boosted trees, or a logistic regression where those are too slow."""
        from sklearn.ensemble import HistGradientBoostingClassifier

        outcome, point = self.dataset.outcome, self.point
        if not 1 < len(set(labels := labels_of(outcome, rows))) <= MOST_BOOSTED / matrix.shape[1]:
            fix = class_fix(matrix, labels, STRENGTHS[0])
            return lambda new, prediction: fix.corrected(new, prediction, point)
        model = HistGradientBoostingClassifier(random_state=0, early_stopping=False)
        fitted(model, matrix, outcome.truth[rows])

        def corrected(new: Floats, prediction: Floats) -> Floats:
            scores = np.log(model.predict_proba(new).clip(1e-12))
            return point.decide(scores, model.classes_.astype(int), prediction) * 1.0

        return corrected


Learner = ErrorLearner | ClassLearner


def learner_for(dataset: Dataset, point: OperatingPoint) -> Learner:
    if isinstance(dataset.outcome, Regression):
        return ErrorLearner(dataset)
    return ClassLearner(dataset, point)


def baselines(fit: Dataset, scored: Dataset, point: OperatingPoint) -> dict[str, Floats]:
    """Correct `scored` without any groups: by an offset, and by one model of all rows of `fit`."""
    learner, output = learner_for(fit, point), Output.of(fit)
    design = learner.design(rows := subsample(np.arange(fit.size), learner.global_rows))
    model = learner.global_model(design.matrix(CodedTable(fit, output), rows), rows)
    pieces = design.matrices(coded := CodedTable(scored, output), np.arange(scored.size))
    found = {
        OFFSET: learner.offset(scored.outcome),
        GLOBAL: np.concatenate([model(each, coded.prediction[some]) for some, each in pieces]),
    }
    return {name: learner.bounds.clip(each, coded.prediction) for name, each in found.items()}


def _log_probabilities(outcome: Outcome) -> Floats:
    chosen = outcome.prediction[:, None] == np.arange(len(outcome.variable.categories))
    if (probabilities := outcome.arrays.get("probabilities")) is None:
        return 2.0 * chosen
    return np.log(np.where(np.isnan(probabilities), chosen, probabilities).clip(1e-6))


def _error_fix(matrix: Floats, error: Floats) -> Fix:
    """Ridge regression. Contiguous folds choose its penalty, since errors may be autocorrelated."""
    low, high = np.quantile(error, [0.05, 0.95])
    error = np.clip(error, low - (high - low) / 2, high + (high - low) / 2)
    misses = np.zeros(len(PENALTIES))
    for training, fold in contiguous_folds(len(error), FOLDS):
        intercepts, weights = _ridges(matrix[training], error[training])
        residuals = matrix[fold] @ weights.T + intercepts - error[fold, None]
        misses += ((residuals / magnitude(error)) ** 2).sum(axis=0)
    # The simplest that does nearly as well as the best.
    best: Ints = np.flatnonzero(misses <= 1.01 * misses.min())[:1]
    intercepts, weights = _ridges(matrix, error)
    return Fix(Linear.of(intercepts[best], weights[best], matrix))


def _ridges(matrix: Floats, target: Floats) -> tuple[Floats, Floats]:
    """An intercept and a line of weights per penalty, from one decomposition."""
    centred = matrix - (centre := matrix.mean(axis=0))
    strengths, axes = np.linalg.eigh(centred.T @ centred / len(target))
    pull = axes.T @ (centred.T @ target) / len(target)
    weights = pull / (strengths + PENALTIES[:, None]) @ axes.T
    return target.mean() - weights @ centre, weights
