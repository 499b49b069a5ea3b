"""The models that a correction fits: of the error in a regression, and else of the true class.

The two learners have the same methods, and `learner_for` alone chooses between them.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Ints, Mask, magnitude, mask_of, subsample
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.predictions import CodedTable, Output
from fifa_dash.data.outcome.tasks import Outcome, Regression
from fifa_dash.features.correction.layer import BIAS, KEEP, Bounds, Linear, LocalModel, Part
from fifa_dash.features.correction.operating_point import OperatingPoint
from fifa_dash.stats.design import MOST_LEVELS, Design
from fifa_dash.stats.splits import contiguous_folds, sequential_holdout

OFFSET, GLOBAL = "Constant offset", "Global model"
#: A truth is a share if it stays within one of these totals, and reaches `NEAR_TOTAL` of it.
TOTALS, NEAR_TOTAL = (1.0, 100.0), 0.95
#: The share of the errors at each end that the overall bias leaves out.
TRIMMED = 0.02
#: The ridge penalties per row. The first reduces the model to the group's mean error.
PENALTIES = np.array([1e9, 10, 3, 1, 0.3, 0.1, 0.03, 0.01, 0.003])
#: Cross-validation takes the largest penalty whose squared error is within this factor of the best.
FOLDS, TOLERANCE = 5, 1.01
#: Logistic regression's two values of C. From `MANY_COLUMNS` on, the weak penalty only overfits.
STRONG, WEAK, MANY_COLUMNS = 0.03, 1.0, 100
#: The height of a group's indicator in the pooled model. The higher, the less its weight shrinks.
INDICATOR = 3
#: The last rows of each group choose its classifier, by a log loss that the floor keeps finite.
TUNING_SHARE, PROBABILITY_FLOOR = 0.25, 0.01
#: The rows and the iterations that fit the offsets per class, and the logit of a bare label.
OFFSET_ROWS, OFFSET_STEPS, LABEL_LOGIT = 5_000, 30, 2.0
#: Boosting grows a tree per class, so beyond this many classes times columns it is too slow.
MOST_BOOSTED = 600
#: From some rows' design matrix and predictions to their corrected predictions.
GlobalModel = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True, eq=False)
class ErrorLearner:
    dataset: Dataset

    global_rows, has_products = 30_000, False

    @property
    def bounds(self) -> Bounds:
        outcome = self.dataset.outcome
        least, most, error = outcome.truth.min(), outcome.truth.max(), outcome.absolute_error.max()
        if least < 0:
            return Bounds(None, 0.0 if most <= 0 else None, float(error))
        total = next((each for each in TOTALS if NEAR_TOTAL * each <= most <= each), None)
        return Bounds(0.0, total, float(error))

    def overall_parts(self, ungrouped: Mask) -> list[Part]:
        """Measure the bias outside the groups, whose own errors are no bias of the whole model."""
        error = self.dataset.outcome.error[ungrouped]
        offset = float(scipy.stats.trim_mean(error, TRIMMED)) if len(error) else 0.0
        return [Part(BIAS, "every row", LocalModel(Linear((offset,))))]

    def local_models(self, design: Design, groups: Sequence[Ints]) -> list[LocalModel]:
        coded, error = CodedTable(self.dataset, Output.of(self.dataset)), self.dataset.outcome.error
        return [_ridge_cv(design.matrix(coded, rows), error[rows]) for rows in groups]

    def with_constant(self, part: Part, members: Mask, max_accuracy: float) -> Part:
        """Give the part the paper's model, which takes away the group's mean error."""
        error = (outcome := self.dataset.outcome).mean_error(members)
        about = f"{part.about} with a mean error of {outcome.show_error(error)}"
        return Part(part.name, about, LocalModel(Linear((error,))))

    def qualified(self, part: Part, picked: Ints) -> Part:
        """Apply the paper's conditions on the sign and the magnitude of the picked rows' error."""
        assert part.model is not None
        outcome = self.dataset.outcome
        own, found = part.model.linear.intercepts[0], outcome.mean_error(picked)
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

    global_rows, has_products = 20_000, True
    bounds = Bounds()

    def overall_parts(self, ungrouped: Mask) -> list[Part]:
        return []

    def local_models(self, design: Design, groups: Sequence[Ints]) -> list[LocalModel]:
        """Give each group its own logistic regression or a pooled one, as its last rows prefer.

        Groups often fail for one reason, such as noise, and can then learn from each other's rows.
        """
        if not groups:
            return []
        rows, coded = np.concatenate(groups), CodedTable(self.dataset, Output.of(self.dataset))
        matrix, labels = design.matrix(coded, rows), self._labels(rows)
        members = np.repeat(np.eye(len(groups), dtype=bool), list(map(len, groups)), axis=1)
        is_tuning = np.concatenate([sequential_holdout(len(each), TUNING_SHARE) for each in groups])
        # A row that tunes one group must not be trained on as a member of another.
        is_training = ~mask_of(rows[is_tuning], coded.size)[rows]

        @cache
        def pooled(is_refit: bool) -> LocalModel:
            indicated = np.column_stack([matrix, INDICATOR * members.T])
            return _logistic(indicated[used := is_training | is_refit], labels[used], STRONG)

        def fit(group: int, c: float | None, *, is_refit: bool = False) -> LocalModel:
            """Without a C of its own, the group takes the pooled model."""
            if c is None:
                return _for_group(pooled(is_refit), matrix.shape[1], group)
            used = members[group] & (is_training | is_refit)
            return _logistic(matrix[used], labels[used], c)

        own = [STRONG, WEAK] if matrix.shape[1] < MANY_COLUMNS else [STRONG]
        candidates, models = [*own, None] if len(groups) > 1 else own, []
        for group, tuning in enumerate(members & is_tuning):
            losses = [_log_loss(fit(group, c), matrix[tuning], labels[tuning]) for c in candidates]
            models.append(fit(group, candidates[np.argmin(losses)], is_refit=True))
        return models

    def with_constant(self, part: Part, members: Mask, max_accuracy: float) -> Part:
        """Give the part the paper's model, one class for all rows, if its accuracy is low."""
        outcome = self.dataset.outcome
        true, accuracy = self._cheapest(outcome.truth[members], -1), 1 - outcome.mean_error(members)
        relation = "below" if accuracy < max_accuracy else "not below"
        return Part(
            part.name,
            f"{part.about} of class '{outcome.variable.show(true)}'",
            LocalModel(Linear((0.0,)), (true,)) if accuracy < max_accuracy else None,
            remark=f"Its accuracy of {accuracy:.2%} is {relation} {max_accuracy:.2%}.",
        )

    def qualified(self, part: Part, picked: Ints) -> Part:
        """With costs, the part's class must be the cheapest for the rows that it would change."""
        assert part.model is not None
        (true,), outcome = part.model.classes, self.dataset.outcome
        changed = outcome.take(picked[outcome.prediction[picked] != true])
        if self.point.costs and len(changed.truth):
            predicted = int(np.bincount(changed.prediction.astype(int)).argmax())
            if self._cheapest(changed.truth, predicted) != true:
                remark = "The rows that it would change cost less as they are."
                return Part(part.name, part.about, remark=remark)
        return part

    def offset(self, scored: Outcome) -> Floats:
        """Add one offset per class to the log-probabilities, so that they match its frequency."""
        fit = self.dataset.outcome.take(subsample(np.arange(self.dataset.size), OFFSET_ROWS))
        scores = _log_probabilities(fit)
        shares = np.bincount(fit.truth.astype(int), minlength=scores.shape[1]) / len(scores)
        offsets, classes = np.zeros(len(shares)), np.arange(len(shares))
        for _ in range(OFFSET_STEPS):
            expected = scipy.special.softmax(scores + offsets, axis=1).mean(axis=0)
            offsets += np.log((shares + 1e-6) / (expected + 1e-6))
        pieces = np.array_split(np.arange(len(scored.truth)), len(scored.truth) // OFFSET_ROWS + 1)
        shifted = [
            self.point.decide(_log_probabilities(some) + offsets, classes, some.prediction)
            for some in map(scored.take, pieces)
        ]
        return np.concatenate(shifted).astype(float)

    def global_model(self, matrix: Floats, rows: Ints) -> GlobalModel:
        """Fit boosted trees, or a logistic regression where those are too slow."""
        from sklearn.ensemble import HistGradientBoostingClassifier

        if not 1 < len(set(labels := self._labels(rows))) <= MOST_BOOSTED / matrix.shape[1]:
            logistic = _logistic(matrix, labels, STRONG)
            return lambda new, prediction: logistic.corrected(new, prediction, self.point)
        model = HistGradientBoostingClassifier(random_state=0, early_stopping=False)
        fit_quietly(model, matrix, self.dataset.outcome.truth[rows])

        def corrected(new: Floats, prediction: Floats) -> Floats:
            scores = np.log(model.predict_proba(new).clip(1e-12))
            return self.point.decide(scores, model.classes_.astype(int), prediction) * 1.0

        return corrected

    def _labels(self, rows: Ints) -> Ints:
        """Return the true classes. Of very many, the rarer ones become `KEEP`."""
        truth = self.dataset.outcome.truth[rows].astype(int)
        common = np.argsort(-np.bincount(truth), kind="stable")[:MOST_LEVELS]
        return np.where(np.isin(truth, common), truth, KEEP)

    def _cheapest(self, truth: Floats, predicted: int) -> int:
        """Return the best single class for these rows. Without costs, it is the commonest."""
        classes, sizes = np.unique(truth.astype(int), return_counts=True)
        return int(self.point.decide(np.log(sizes)[None], classes, np.array([predicted]))[0])


def learner_for(dataset: Dataset, point: OperatingPoint) -> ErrorLearner | ClassLearner:
    if isinstance(dataset.outcome, Regression):
        return ErrorLearner(dataset)
    return ClassLearner(dataset, point)


def baselines(fit: Dataset, scored: Dataset, point: OperatingPoint) -> dict[str, Floats]:
    """Correct `scored` without any groups: by an offset, and by one model of all rows of `fit`."""
    learner, output = learner_for(fit, point), Output.of(fit)
    rows = subsample(np.arange(fit.size), learner.global_rows)
    design = Design.of(fit, rows, has_products=learner.has_products)
    model = learner.global_model(design.matrix(CodedTable(fit, output), rows), rows)
    pieces = design.matrices(coded := CodedTable(scored, output), np.arange(scored.size))
    modelled = np.concatenate([model(matrix, coded.prediction[some]) for some, matrix in pieces])
    found = {OFFSET: learner.offset(scored.outcome), GLOBAL: modelled}
    return {name: learner.bounds.clip(each, coded.prediction) for name, each in found.items()}


def fit_quietly(model: Any, matrix: Floats, labels: Any) -> Any:
    """Fit without warnings of non-convergence or rare classes, since held-out rows test the fit."""
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.filterwarnings("ignore", "The number of unique classes")
        return model.fit(matrix, labels)


def _ridge_cv(matrix: Floats, error: Floats) -> LocalModel:
    """Ridge regression. Contiguous folds choose its penalty, since errors may be autocorrelated."""
    # Winsorise at half the width of the central 90% beyond each of its ends.
    low, high = np.quantile(error, [0.05, 0.95])
    error = np.clip(error, low - (high - low) / 2, high + (high - low) / 2)
    squared_errors = np.zeros(len(PENALTIES))
    for training, fold in contiguous_folds(len(error), FOLDS):
        intercepts, weights = _ridge_path(matrix[training], error[training])
        residuals = matrix[fold] @ weights.T + intercepts - error[fold, None]
        squared_errors += ((residuals / magnitude(error)) ** 2).sum(axis=0)
    best = np.flatnonzero(squared_errors <= TOLERANCE * squared_errors.min())[:1]
    intercepts, weights = _ridge_path(matrix, error)
    return LocalModel(Linear.of(intercepts[best], weights[best], matrix))


def _ridge_path(matrix: Floats, target: Floats) -> tuple[Floats, Floats]:
    """Return an intercept and a row of weights per penalty, from one eigendecomposition."""
    centred = matrix - (centre := matrix.mean(axis=0))
    eigenvalues, axes = np.linalg.eigh(centred.T @ centred / len(target))
    covariances = axes.T @ (centred.T @ target) / len(target)
    weights = covariances / (eigenvalues + PENALTIES[:, None]) @ axes.T
    return target.mean() - weights @ centre, weights


def _logistic(matrix: Floats, labels: Ints, c: float) -> LocalModel:
    from sklearn.linear_model import LogisticRegression

    classes = np.unique(labels).tolist()
    if len(classes) < 2:
        return LocalModel(Linear((0.0,)), tuple(classes or [KEEP]))
    model = fit_quietly(LogisticRegression(C=c), matrix.astype(np.float32), labels)
    intercepts, weights = model.intercept_, model.coef_
    if len(classes) == 2:
        intercepts, weights = np.append(0, intercepts), np.vstack([0 * weights, weights])
    return LocalModel(Linear.of(intercepts, weights), tuple(classes))


def _for_group(pooled: LocalModel, width: int, group: int) -> LocalModel:
    """Return the pooled model, with the group's indicator folded into the intercept."""
    if not pooled.linear.weights:
        return pooled
    weights = np.array(pooled.linear.weights)
    intercepts = pooled.linear.intercepts + INDICATOR * weights[:, width + group]
    return LocalModel(Linear.of(intercepts, weights[:, :width]), pooled.classes)


def _log_loss(model: LocalModel, matrix: Floats, labels: Ints) -> float:
    probabilities = scipy.special.softmax(model.linear.scores(matrix), axis=1)
    of_truth = (probabilities * (labels[:, None] == model.classes)).sum(axis=1)
    return float(-np.log(of_truth + PROBABILITY_FLOOR).sum())


def _log_probabilities(outcome: Outcome) -> Floats:
    chosen = outcome.prediction[:, None] == np.arange(len(outcome.variable.categories))
    if (probabilities := outcome.arrays.get("probabilities")) is None:
        return LABEL_LOGIT * chosen
    return np.log(np.where(np.isnan(probabilities), chosen, probabilities).clip(1e-6))
