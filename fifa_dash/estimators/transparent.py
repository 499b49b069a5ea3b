"""Transparent classification, as a scikit-learn estimator."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from fifa_dash._utils.arrays import Ints
from fifa_dash._utils.errors import InputError, check_integer
from fifa_dash.data.encoder import Encoder, scales_of
from fifa_dash.data.variables import Columns
from fifa_dash.estimators.pickling import VersionedEstimator
from fifa_dash.estimators.tables import TakesAnyTable, classes_of, inputs_of, place_of, table_of
from fifa_dash.features.patterns.items import checked_granularity
from fifa_dash.features.patterns.learning import MOST_ROWS, PatternModel, TrainingRows
from fifa_dash.storage import records


class TransparentClassifier(TakesAnyTable, ClassifierMixin, VersionedEstimator):
    """Classify by pure patterns: what two rows of a class share, and no row of another has.

    Parameters
    ----------
    granularity
        The bins per numeric column, or "values" to take each value as a category. By default a
        column with up to 12 values keeps them, and any other gets 5 bins.
    positive
        With two classes, the one predicted for a row that has one of its patterns, or no pattern
        at all; by default the second. With more, each is fitted one-versus-rest; the best wins.
    max_rows, random_state
        A longer table is subsampled to `max_rows`, with a warning.
    """

    _record = records.TransparentClassifier

    def __init__(
        self,
        granularity: int | str | None = None,
        *,
        positive: Any = None,
        max_rows: int = MOST_ROWS,
        random_state: int | None = 0,
    ) -> None:
        self.granularity, self.positive = granularity, positive
        self.max_rows, self.random_state = max_rows, random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Mine the patterns. Afterwards `contradictory_` has the rows that were dropped."""
        inputs = inputs_of(self, X)
        self.classes_, labels = classes_of(X, y)
        place = -1 if self.positive is None else place_of(self.positive, self.classes_, "positive")
        self.positive_, self.variables_ = self.classes_[place], inputs.variables
        self.encoder_ = Encoder(scales=scales_of(zip(inputs.variables, inputs.values, strict=True)))
        most = check_integer("max_rows", self.max_rows, 2, 10_000)
        rows, granularity = np.arange(len(labels)), checked_granularity(self.granularity)
        training = TrainingRows.of(inputs, labels, rows, granularity, most, self.random_state)
        if training.is_sampled:
            message = f"Patterns come from a sample of {most:,} of the {len(labels):,} rows."
            warnings.warn(message, stacklevel=2)
        self.contradictory_, self.itemiser_ = training.dropped, training.itemiser
        places = [place % 2] if len(self.classes_) == 2 else range(len(self.classes_))
        self.learnt_ = {self.classes_[each]: PatternModel.of(training, each) for each in places}
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        codes = self._codes(X)
        margins = [each.scores(codes).decision for each in self.learnt_.values()]
        if len(margins) > 1:
            return np.column_stack(margins)
        return margins[0] * (1 if self.positive_ == self.classes_[1] else -1)

    def predict(self, X: Any) -> np.ndarray:
        margins = self.decision_function(X)
        return self.classes_[margins.argmax(axis=1) if margins.ndim > 1 else (margins > 0) * 1]

    def pattern_scores(self, X: Any, y: Any = None) -> pd.DataFrame:
        """Return the positive, negative and novelty scores, and with `y` each error's `cause`."""
        codes = self._codes(X)
        scores = self.learnt_[self.positive_].scores(codes)
        table = scores.table().set_axis(X.index) if isinstance(X, pd.DataFrame) else scores.table()
        if y is not None:
            table["cause"] = scores.causes(np.ravel(y) == self.positive_)
        return table

    def explain(self, X: Any, most: int | None = 20) -> pd.DataFrame:
        """Return one row's weightiest patterns, with the training rows `behind` each."""
        X = X.to_frame().T if isinstance(X, pd.Series) else [X] if np.ndim(X) == 1 else X
        if len(codes := self._codes(X)) != 1:
            raise InputError(f"Give one row, such as X[5:6]; got {len(codes):,}.")
        return self.learnt_[self.positive_].held_by(codes[0], most)

    def patterns(self, most: int | None = 100) -> pd.DataFrame:
        """Return the weightiest pure patterns of the positive class, and of the rest."""
        check_is_fitted(self)
        tables = []
        for is_positive, side in self.learnt_[self.positive_].by_class.items():
            weightiest = np.argsort(-side.pure.weights, kind="stable")[:most]
            tables.append(side.describe(weightiest).assign(is_positive=is_positive))
        return pd.concat(tables, ignore_index=True)

    def _codes(self, X: Any) -> Ints:
        check_is_fitted(self)
        variables = self.variables_
        table = table_of(self, X, reset=False).set_axis([each.name for each in variables], axis=1)
        (new := self.encoder_.take(table, variables)).warn()
        return self.itemiser_.codes(Columns(variables, np.array([*map(new.values_of, variables)])))
