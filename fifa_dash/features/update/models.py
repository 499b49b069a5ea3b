"""A scikit-learn MLP, taken apart into its preparation of the inputs and its weights."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, names
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.encoder import NewTable
from fifa_dash.data.outcome.tasks import Regression
from fifa_dash.data.setup import EVERY_COLUMN
from fifa_dash.data.variables import UNSEEN, Variable
from fifa_dash.io.column_names import find_column
from fifa_dash.stats.perceptron import Perceptron

UNTAKEN = "a gap or a new category that the model cannot take"


@dataclass(frozen=True, eq=False)
class Model:
    estimator: Any
    #: The columns that it takes, and how the truth is coded.
    inputs: tuple[Variable, ...]
    truth: Variable
    is_stand_in: bool = False

    @classmethod
    def given(cls, estimator: Any, dataset: Dataset) -> Model:
        from sklearn.neural_network import MLPRegressor

        *_, mlp = _shells(estimator)
        if isinstance(mlp, MLPRegressor) != isinstance(dataset.outcome, Regression):
            raise InputError(
                f"This is a {dataset.outcome.task}, and the model a {type(mlp).__name__}."
            )
        if mlp.n_outputs_ > 1 and mlp.out_activation_ != "softmax":
            raise InputError("The model predicts several targets. Give one that predicts one.")
        inputs = (dataset.variable(name, "the model") for name in _columns_of(estimator, dataset))
        model = cls(estimator, tuple(inputs), dataset.outcome.variable)
        if model.truth.categories and (model.classes == UNSEEN).all():
            raise InputError(
                f"The model's classes are {names(mlp.classes_)}, and the table's are "
                f"{names(model.truth.categories)}. Give them the same labels."
            )
        return model

    @cached_property
    def network(self) -> Perceptron:
        *_, mlp = _shells(self.estimator)
        layers = (
            np.vstack(each, dtype=float) for each in zip(mlp.coefs_, mlp.intercepts_, strict=True)
        )
        return Perceptron(tuple(layers), mlp.activation, mlp.out_activation_)

    @cached_property
    def classes(self) -> Floats:
        *_, mlp = _shells(self.estimator)
        return self.truth.encode(pd.Series(mlp.classes_))

    def table_of(self, rows: Dataset | NewTable) -> pd.DataFrame:
        """Its inputs. A stand-in knows one spelling of each category."""
        titles = getattr(self.estimator, "feature_names_in_", [each.name for each in self.inputs])
        columns = (
            plain_column(each, rows)
            if self.is_stand_in
            or (each.kind == "number" and rows.cells(each.name).dtype.kind not in "iu")
            else rows.cells(each.name).array
            for each in self.inputs
        )
        return pd.DataFrame(dict(zip(titles, columns, strict=True)))

    def needs_cleaning(self, dataset: Dataset) -> bool:
        """Whether the estimator alone would misread or refuse the table as the user has it."""
        setup, frame = dataset.setup, dataset.frame

        def is_clean(variable: Variable) -> bool:
            cells = frame.table[variable.name]
            if {variable.name, EVERY_COLUMN} & (setup.gaps | setup.types).keys():
                return False
            # A gap in a file may be a word there.
            if frame.files and cells.isna().any():
                return False
            if variable.kind == "number":
                return cells.dtype.kind in "iuf" and not np.isinf(cells).any()
            return all(len(each) == 1 for each in variable.spellings)

        is_plain = setup.decimal != "," and all(map(is_clean, self.inputs))
        return not (is_plain and self.can_take(self.table_of(dataset)).all())

    def can_take(self, table: pd.DataFrame) -> Mask:
        return np.all(np.isfinite(self.features(table)), axis=1)

    def features(self, table: pd.DataFrame) -> Floats:
        """What the first layer gets. A row that the model cannot take is all NaN."""
        try:
            return self._prepared(table)
        except (ValueError, TypeError) as error:
            if (complete := self._takeable(table)).all() or not complete.any():
                raise InputError(f"The model cannot take this table: {error}") from error
            some = self.features(table[complete])
            features = np.full((len(table), some.shape[1]), np.nan)
            features[complete] = some
            return features

    def targets(self, truth: Floats) -> tuple[Floats, Mask]:
        """What the last layer should give, and the rows for which it can."""
        if self.truth.categories:
            marks = truth[:, None] == self.classes
            return marks[:, -self.network.layers[-1].shape[1] :].astype(float), marks.any(axis=1)
        targets = truth[:, None]
        with np.errstate(all="ignore"):
            for each in self._target_steps:
                targets = np.asarray(each.transform(targets))
        return targets, np.isfinite(targets[:, 0])

    def amounts(self, outputs: Floats) -> Floats:
        """The last layer's outputs in the truth's unit, or as probabilities."""
        for each in reversed(self._target_steps):
            outputs = np.asarray(each.inverse_transform(outputs))
        return outputs

    def predictions(self, outputs: Floats) -> Floats:
        """Coded like the truth."""
        return (
            self.classes[self.choices(outputs)]
            if self.truth.categories
            else self.amounts(outputs)[:, 0]
        )

    def choices(self, outputs: Floats) -> Any:
        """Places among a classifier's classes."""
        return outputs.argmax(axis=1) if outputs.shape[1] > 1 else (outputs[:, 0] > 0.5).astype(int)

    def with_network(self, network: Perceptron) -> Any:
        """A copy of the estimator with these weights. It needs nothing but scikit-learn."""
        *_, mlp = _shells(estimator := copy.deepcopy(self.estimator))
        mlp.coefs_ = [each[:-1].copy() for each in network.layers]
        mlp.intercepts_ = [each[-1].copy() for each in network.layers]
        mlp.hidden_layer_sizes = tuple(map(len, mlp.intercepts_[:-1]))
        # What it remembers of its training is of other weights.
        vars(mlp).pop("_optimizer", None)
        mlp._best_coefs, mlp._best_intercepts = copy.deepcopy((mlp.coefs_, mlp.intercepts_))
        return estimator

    def _takeable(self, table: pd.DataFrame) -> Mask:
        """The rows without the gaps and categories that it refuses, each tried in a usual row."""
        usual, takeable = table.mode().head(1), np.ones(len(table), bool)
        for name, cells in table.items():
            is_label = cells.dtype.kind != "f" and cells.nunique() <= 200
            for row in (cells if is_label else cells[cells.isna()]).drop_duplicates().index:
                try:
                    self._prepared(
                        usual.assign(**{str(name): cells[[row]].array}).astype(table.dtypes)
                    )
                except (ValueError, TypeError):
                    takeable &= ~cells.isin(cells[[row]]).to_numpy()
        return takeable

    def _prepared(self, table: pd.DataFrame) -> Floats:
        from sklearn.pipeline import Pipeline

        values: Any = table if hasattr(self.estimator, "feature_names_in_") else table.to_numpy()
        for each in _shells(self.estimator):
            if isinstance(each, Pipeline) and len(each) > 1:
                values = each[:-1].transform(values)
        return values.toarray() if sparse.issparse(values) else np.ascontiguousarray(values, float)

    @cached_property
    def _target_steps(self) -> list[Any]:
        from sklearn.compose import TransformedTargetRegressor

        shells = _shells(self.estimator)
        return [
            each.transformer_ for each in shells if isinstance(each, TransformedTargetRegressor)
        ]


def plain_column(variable: Variable, rows: Dataset | NewTable) -> Any:
    values = rows.values_of(variable)
    if variable.kind != "category":
        return values
    labels: list[Any] = [each[0] for each in variable.spellings]
    labels = labels if len(set(map(type, labels))) == 1 else list(variable.categories)
    return np.array([*labels, np.nan], object)[np.nan_to_num(values, nan=UNSEEN).astype(int)]


def _shells(estimator: Any) -> Iterator[Any]:
    """The estimator and each one inside it, down to the MLP."""
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.frozen import FrozenEstimator
    from sklearn.neural_network import MLPClassifier, MLPRegressor
    from sklearn.pipeline import Pipeline

    yield estimator
    if isinstance(estimator, Pipeline):
        yield from _shells(estimator[-1])
    elif isinstance(estimator, FrozenEstimator):
        yield from _shells(estimator.estimator)
    elif inner := [
        getattr(estimator, n) for n in ("regressor_", "best_estimator_") if hasattr(estimator, n)
    ]:
        yield from _shells(inner[0])
    elif not (isinstance(estimator, MLPRegressor | MLPClassifier) and hasattr(estimator, "coefs_")):
        is_ours = isinstance(estimator, MLPRegressor | MLPClassifier | TransformedTargetRegressor)
        raise InputError(
            "Give a fitted MLPRegressor or MLPClassifier, alone or at the end of a pipeline; got "
            f"{'an unfitted' if is_ours else 'a'} {type(estimator).__name__}. "
            "Without a model, a stand-in is trained."
        )


def _columns_of(estimator: Any, dataset: Dataset) -> list[str]:
    if (own := getattr(estimator, "feature_names_in_", None)) is not None:
        return [find_column(dataset.frame.table.columns, name, "the model") for name in own]
    wanted, inputs = getattr(estimator, "n_features_in_", None), list(dataset.roles.inputs)
    fitting = (each for each in (dataset.offered, inputs) if wanted in (len(each), None))
    if (columns := next(fitting, None)) is None:
        raise InputError(
            f"The model takes {count(wanted or 0, 'column')} without names, and the analysis has "
            f"{count(len(inputs), 'input')}. Give the analysis those columns, in order, as inputs=."
        )
    return columns
