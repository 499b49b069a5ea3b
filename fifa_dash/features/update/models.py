"""A scikit-learn MLP, split into its preprocessing and its weights."""

from __future__ import annotations

import copy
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

UNUSABLE = "a gap or a new category that the model cannot take"
#: In a column with more distinct values than this, only its gaps are tried on the estimator.
MOST_PROBED = 200


@dataclass(frozen=True, eq=False)
class Model:
    estimator: Any
    #: The estimator's input columns, and the variable by which the truth is coded.
    inputs: tuple[Variable, ...]
    truth: Variable
    #: Whether it is a surrogate for the user's model.
    is_stand_in: bool = False

    @classmethod
    def given(cls, estimator: Any, dataset: Dataset) -> Model:
        from sklearn.neural_network import MLPRegressor

        mlp, outcome = _nested(estimator)[-1], dataset.outcome
        if isinstance(mlp, MLPRegressor) != isinstance(outcome, Regression):
            raise InputError(f"This is a {outcome.task}, and the model a {type(mlp).__name__}.")
        if mlp.n_outputs_ > 1 and mlp.out_activation_ != "softmax":
            raise InputError("The model predicts several targets. Give one that predicts one.")
        inputs = (dataset.variable(name, "the model") for name in _columns_of(estimator, dataset))
        model = cls(estimator, tuple(inputs), outcome.variable)
        if model.truth.categories and (model.classes == UNSEEN).all():
            raise InputError(
                f"The model's classes are {names(mlp.classes_)}, and the table's are "
                f"{names(model.truth.categories)}. Give them the same labels."
            )
        return model

    @property
    def mlp(self) -> Any:
        return _nested(self.estimator)[-1]

    @cached_property
    def network(self) -> Perceptron:
        pairs = zip(self.mlp.coefs_, self.mlp.intercepts_, strict=True)
        layers = tuple(np.vstack(each, dtype=float) for each in pairs)
        return Perceptron(layers, self.mlp.activation, self.mlp.out_activation_)

    @cached_property
    def classes(self) -> Floats:
        return self.truth.encode(pd.Series(self.mlp.classes_))

    def table_of(self, rows: Dataset | NewTable) -> pd.DataFrame:
        """Return the estimator's inputs. A surrogate gets one spelling of each category."""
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
            # The file may spell a gap as a word.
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
        """Return the first layer's inputs. A row that the model cannot take is all NaN."""
        try:
            return self._transform(table)
        except (ValueError, TypeError) as error:
            if (complete := self._usable_rows(table)).all() or not complete.any():
                raise InputError(f"The model cannot take this table: {error}") from error
            some = self.features(table[complete])
            features = np.full((len(table), some.shape[1]), np.nan)
            features[complete] = some
            return features

    def targets(self, truth: Floats) -> tuple[Floats, Mask]:
        """Return the last layer's targets, and a mask of the rows that have one."""
        if self.truth.categories:
            marks = truth[:, None] == self.classes
            return marks[:, -self.network.layers[-1].shape[1] :].astype(float), marks.any(axis=1)
        targets = truth[:, None]
        with np.errstate(all="ignore"):
            for each in self._target_steps:
                targets = np.asarray(each.transform(targets))
        return targets, np.isfinite(targets[:, 0])

    def inverse_transform(self, outputs: Floats) -> Floats:
        """Return the network's outputs in the truth's unit. Probabilities stay as they are."""
        for each in reversed(self._target_steps):
            outputs = np.asarray(each.inverse_transform(outputs))
        return outputs

    def predictions(self, outputs: Floats) -> Floats:
        """Turn the network's outputs into predictions, coded like the truth."""
        if self.truth.categories:
            best = outputs.argmax(axis=1) if outputs.shape[1] > 1 else outputs[:, 0] > 0.5
            return self.classes[best.astype(int)]
        return self.inverse_transform(outputs)[:, 0]

    def with_network(self, network: Perceptron) -> Any:
        """Return a copy of the estimator with these weights, and no memory of its training."""
        mlp = _without_training_state(self.mlp)
        mlp.coefs_ = [each[:-1].copy() for each in network.layers]
        mlp.intercepts_ = [each[-1].copy() for each in network.layers]
        mlp.set_params(hidden_layer_sizes=tuple(map(len, mlp.intercepts_[:-1])))
        # The memo puts the new MLP in the old one's place, however deeply that is nested.
        return copy.deepcopy(self.estimator, {id(self.mlp): mlp})

    def _usable_rows(self, table: pd.DataFrame) -> Mask:
        """Rule out the gaps and categories that the estimator refuses in a typical row."""
        typical, usable = table.mode().head(1), np.ones(len(table), bool)
        for name, cells in table.items():
            is_label = cells.dtype.kind != "f" and cells.nunique() <= MOST_PROBED
            for row in (cells if is_label else cells[cells.isna()]).drop_duplicates().index:
                try:
                    probe = typical.assign(**{str(name): cells[[row]].array})
                    self._transform(probe.astype(table.dtypes))
                except (ValueError, TypeError):
                    usable &= ~cells.isin(cells[[row]]).to_numpy()
        return usable

    def _transform(self, table: pd.DataFrame) -> Floats:
        from sklearn.pipeline import Pipeline

        values: Any = table if hasattr(self.estimator, "feature_names_in_") else table.to_numpy()
        for each in _nested(self.estimator):
            if isinstance(each, Pipeline) and len(each) > 1:
                values = each[:-1].transform(values)
        return values.toarray() if sparse.issparse(values) else np.ascontiguousarray(values, float)

    @cached_property
    def _target_steps(self) -> list[Any]:
        from sklearn.compose import TransformedTargetRegressor

        nested = _nested(self.estimator)
        return [e.transformer_ for e in nested if isinstance(e, TransformedTargetRegressor)]


def plain_column(variable: Variable, rows: Dataset | NewTable) -> Any:
    """Return a cleaned column: numbers, or one label per category, with NaN for the rest."""
    values = rows.values_of(variable)
    if variable.kind != "category":
        return values
    labels: list[Any] = [each[0] for each in variable.spellings]
    labels = labels if len(set(map(type, labels))) == 1 else list(variable.categories)
    return np.array([*labels, np.nan], object)[np.nan_to_num(values, nan=UNSEEN).astype(int)]


def _nested(estimator: Any) -> list[Any]:
    """Return the estimator and each one inside it, down to the MLP."""
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.frozen import FrozenEstimator
    from sklearn.neural_network import MLPClassifier, MLPRegressor
    from sklearn.pipeline import Pipeline

    if isinstance(estimator, Pipeline):
        return [estimator, *_nested(estimator[-1])]
    if isinstance(estimator, FrozenEstimator):
        return [estimator, *_nested(estimator.estimator)]
    for name in ("regressor_", "best_estimator_"):
        if hasattr(estimator, name):
            return [estimator, *_nested(getattr(estimator, name))]
    if isinstance(estimator, MLPRegressor | MLPClassifier) and hasattr(estimator, "coefs_"):
        return [estimator]
    is_known = isinstance(estimator, MLPRegressor | MLPClassifier | TransformedTargetRegressor)
    raise InputError(
        "Give a fitted MLPRegressor or MLPClassifier, alone or at the end of a pipeline; got "
        f"{'an unfitted' if is_known else 'a'} {type(estimator).__name__}. "
        "Without a model, a stand-in is trained."
    )


def _without_training_state(original: Any) -> Any:
    """Copy a fitted MLP's parameters and public attributes, and reset its record of best scores.

    Its private state stays behind: the optimiser's moments, and the best weights so far, which
    early stopping would restore. scikit-learn makes both anew when training goes on.
    """
    from sklearn.base import clone

    mlp, fitted = clone(original), {k: v for k, v in vars(original).items() if k.endswith("_")}
    if hasattr(original, "classes_"):
        # Only a fit gives a classifier its label encoder. A warm start of L-BFGS leaves no other
        # state, and at this tolerance it ends at once.
        vars(mlp).update(copy.deepcopy(fitted))
        del mlp.classes_
        labels, params = np.repeat(original.classes_, 2), mlp.get_params()
        rows = pd.DataFrame(np.zeros((len(labels), len(mlp.coefs_[0]))))
        rows.columns = fitted.get("feature_names_in_", rows.columns)
        mlp.set_params(solver="lbfgs", warm_start=True, tol=1e300).fit(rows, labels)
        mlp.set_params(**params)
    vars(mlp).update(copy.deepcopy(fitted))
    mlp.loss_curve_, mlp.best_loss_ = [], np.inf
    mlp.validation_scores_, mlp.best_validation_score_ = [], -np.inf
    return mlp


def _columns_of(estimator: Any, dataset: Dataset) -> list[str]:
    if (own := getattr(estimator, "feature_names_in_", None)) is not None:
        return [find_column(dataset.frame.table.columns, name, "the model") for name in own]
    wanted, inputs = getattr(estimator, "n_features_in_", None), list(dataset.roles.inputs)
    fitting = (each for each in (dataset.model_columns, inputs) if wanted in (len(each), None))
    if (columns := next(fitting, None)) is None:
        raise InputError(
            f"The model takes {count(wanted or 0, 'column')} without names, and the analysis has "
            f"{count(len(inputs), 'input')}. Give the analysis those columns, in order, as inputs=."
        )
    return columns
