"""A model and its correction as one scikit-learn estimator."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_predict
from sklearn.utils.validation import check_is_fitted

from fifa_dash._utils.errors import InputError
from fifa_dash.api import analyze
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.predictions import ABSENT, Confidence
from fifa_dash.data.outcome.tasks import takes
from fifa_dash.data.variables import label_index
from fifa_dash.estimators.pickling import VersionedEstimator
from fifa_dash.features.correction.result import Correction
from fifa_dash.io.grid import unique_names
from fifa_dash.storage import records


class _Corrected(VersionedEstimator):
    _record = records.CorrectedEstimator
    _task: ClassVar[str]

    def __init__(
        self, estimator: Any, *, layer: str = "local", settings: dict[str, Any] | None = None
    ) -> None:
        self.estimator, self.layer, self.settings = estimator, layer, settings

    def fit(self, X: Any, y: Any) -> Self:
        """Find where the estimator fails on these rows, and fit a correction there.

        A fitted estimator stays as it is, and must not have been trained on these rows. An unfitted
        one is fitted here, and the correction learns from its cross-validated errors.
        """
        inputs = _as_table(X)
        truth, prediction = unique_names([*inputs, "truth", "prediction"])[-2:]
        try:
            check_is_fitted(self.estimator)
        except NotFittedError:
            self.estimator_ = clone(self.estimator).fit(X, y)

            def outputs(method: str) -> Any:
                return cross_val_predict(self.estimator, X, y, method=method)
        else:
            self.estimator_, outputs = self.estimator, lambda method: self._call_model(method, X)
        probabilities: Any = ()
        if takes(self._task, "probabilities") and hasattr(self.estimator_, "predict_proba"):
            names = [f"probability_{each}" for each in self.estimator_.classes_]
            probabilities = pd.DataFrame(outputs("predict_proba"), columns=names)
        analysis = analyze(
            inputs.assign(**{truth: np.ravel(y), prediction: np.ravel(outputs("predict"))}),
            truth=truth,
            prediction=prediction,
            task=self._task,
            probabilities=probabilities,
            **(self.settings or {}),
        )
        return self._adopt(analysis.correction(self.layer), list(inputs))

    def predict(self, X: Any) -> np.ndarray:
        table, probabilities = self._with_outputs(X)
        return self.corrector_.predict(table, probabilities=probabilities)

    def explain(self, X: Any) -> pd.DataFrame:
        """Return per row the prediction, its correction and its group, as `Correction.explain`."""
        table, probabilities = self._with_outputs(X)
        return self.corrector_.explain(table, probabilities=probabilities)

    def _with_outputs(self, X: Any) -> tuple[pd.DataFrame, Any]:
        """Return the table with the model's predictions, and any probabilities."""
        check_is_fitted(self)
        corrector, inputs = self.corrector_, _as_table(X, self.columns_)
        output, probabilities = corrector.layer.output, None
        if output.is_probability:
            predicted = self._call_model("predict_proba", X)[:, 1]
        else:
            predicted = np.ravel(self._call_model("predict", X))
        if corrector.encoder.probabilities:
            probabilities = self._as_analysed(self._call_model("predict_proba", X))
        return inputs.assign(**{output.variable.name: predicted}), probabilities

    def _adopt(self, correction: Correction, columns: list[str]) -> Self:
        """Set the fitted attributes from a correction."""
        # The model itself gives plain probabilities, however the analysed table had them.
        encoder = (corrector := correction.corrector).encoder
        encoder = replace(encoder, setup=replace(encoder.setup, links=()))
        self.corrector_, self.columns_ = replace(corrector, encoder=encoder), columns
        self.gains_, self.statement_ = correction.gains(), correction.statement
        self.n_features_in_ = len(columns)
        self.probability_classes_ = _probability_classes(correction.dataset)
        return self

    def _call_model(self, method: str, X: Any) -> Any:
        """Call a method of the model on its own columns, since the table may hold more."""
        names = getattr(self.estimator_, "feature_names_in_", None)
        if names is not None and isinstance(X, pd.DataFrame):
            if lacking := [name for name in names if name not in X]:
                raise InputError(f"The new table lacks the model's column {lacking[0]!r}.")
            X = X[list(names)]
        return getattr(self.estimator_, method)(X)

    def _as_analysed(self, values: Any) -> Any:
        """Return the model's probabilities in the columns that the analysis had."""
        classes, labels = list(self.estimator_.classes_), self.probability_classes_
        taken = {label_index(each, classes) for each in labels if each}
        # A column whose class was in no analysed row takes the next class that has no column.
        others = (place for place in range(len(classes)) if place not in taken)

        def column(label: str | None) -> Any:
            if label is None:
                return values.max(axis=1)
            place = label_index(label, classes) if label else next(others, None)
            return np.zeros(len(values)) if place is None else values[:, place]

        return np.column_stack(list(map(column, labels)))


class CorrectedRegressor(RegressorMixin, _Corrected):
    """A regressor whose predictions are corrected in the groups where it fails.

    `settings` are keywords of `analyze`. After `fit`, `gains_` holds the gains.
    """

    _task = "regression"


class CorrectedClassifier(ClassifierMixin, _Corrected):
    """A classifier whose predictions are corrected in the groups where it fails.

    `settings` are keywords of `analyze`. After `fit`, `gains_` holds the gains.
    """

    _task = "classification"

    @property
    def classes_(self) -> np.ndarray:
        return self.estimator_.classes_


def wrapped(model: Any, correction: Correction) -> CorrectedRegressor | CorrectedClassifier:
    """Return a fitted estimator that applies the correction after the model."""
    corrector = correction.corrector
    if not hasattr(model, "predict"):
        raise InputError(
            f"Give a fitted model with a predict method; got a {type(model).__name__}."
        )
    if corrector.encoder.projection:
        raise InputError("This correction needs embeddings or images. Use its own predict().")
    needs_probabilities = corrector.encoder.probabilities or corrector.layer.output.is_probability
    if needs_probabilities and not hasattr(model, "predict_proba"):
        raise InputError("The correction uses probabilities, and this model has no predict_proba.")
    kind = CorrectedClassifier if corrector.layer.output.variable.categories else CorrectedRegressor
    estimator = kind(model, layer=correction.layer)
    estimator.estimator_ = model
    return estimator._adopt(correction, correction.dataset.model_columns)


def _probability_classes(dataset: Dataset) -> list[str | None]:
    """Return each probability column's class: None for the predicted, "" for an absent one."""
    labels, codes = dataset.outcome.variable.categories, Confidence.of(dataset).columns.values()
    return [None if code is None else "" if code == ABSENT else labels[code] for code in codes]


def _as_table(X: Any, columns: list[str] | None = None) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X.rename(columns=str)
    if (values := np.asarray(X)).ndim != 2 or (columns and values.shape[1] != len(columns)):
        wanted = f"{len(columns)} columns" if columns else "rows by columns"
        raise InputError(f"X must be a DataFrame, or an array of {wanted}; got {values.shape}.")
    return pd.DataFrame(values, columns=columns or [f"x{n}" for n in range(values.shape[1])])
