"""Transparent classification."""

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
from fifa_dash.features.patterns.learning import MOST_ROWS, Learnt, Training
from fifa_dash.storage import records


class TransparentClassifier(TakesAnyTable, ClassifierMixin, VersionedEstimator):
    """Classify by pure patterns: what two rows of a class share, and no row of another has.

    Parameters
    ----------
    granularity
        The bins per numeric column, or "values" to take each value as a category. By default a
        column with up to 12 values keeps them, and any other gets 5 bins.
    positive
        Of two classes, that which a row gets if it holds one of its patterns, or none at all; by
        default the second. Of more, each is set against the rest, and the strongest wins.
    max_rows, random_state
        Of more rows, a sample is taken with a warning.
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
        scale = checked_granularity(self.granularity)
        training = Training.of(
            inputs, labels, np.arange(len(labels)), scale, most, self.random_state
        )
        if training.is_sampled:
            warnings.warn(
                f"Patterns come from a sample of {most:,} of the {len(labels):,} rows.",
                stacklevel=2,
            )
        self.contradictory_, self.itemiser_ = training.dropped, training.itemiser
        places = [place % 2] if len(self.classes_) == 2 else range(len(self.classes_))
        self.learnt_ = {self.classes_[each]: Learnt.of(training, each) for each in places}
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        codes = self._codes(X)
        leanings = [each.scores(codes).leaning for each in self.learnt_.values()]
        if len(leanings) > 1:
            return np.column_stack(leanings)
        return leanings[0] * (1 if self.positive_ == self.classes_[1] else -1)

    def predict(self, X: Any) -> np.ndarray:
        leaning = self.decision_function(X)
        return self.classes_[leaning.argmax(axis=1) if leaning.ndim > 1 else (leaning > 0) * 1]

    def pattern_scores(self, X: Any, y: Any = None) -> pd.DataFrame:
        """Each row's positive, negative and novelty score, and with `y` the `cause` of an error."""
        codes = self._codes(X)
        scores = self.learnt_[self.positive_].scores(codes)
        table = scores.table().set_axis(X.index) if isinstance(X, pd.DataFrame) else scores.table()
        return (
            table if y is None else table.assign(cause=scores.causes(np.ravel(y) == self.positive_))
        )

    def explain(self, X: Any, most: int | None = 20) -> pd.DataFrame:
        """The weightiest patterns of one row, and the positions of the training rows `behind`."""
        X = X.to_frame().T if isinstance(X, pd.Series) else [X] if np.ndim(X) == 1 else X
        if len(codes := self._codes(X)) != 1:
            raise InputError(f"Give one row, such as X[5:6]; got {len(codes):,}.")
        return self.learnt_[self.positive_].held_by(codes[0], most)

    def patterns(self, most: int | None = 100) -> pd.DataFrame:
        """The weightiest pure patterns of the positive class, and of the rest."""
        check_is_fitted(self)
        tables = (
            side.describe(np.argsort(-side.pure.weights, kind="stable")[:most]).assign(
                is_positive=flag
            )
            for flag, side in self.learnt_[self.positive_].sides.items()
        )
        return pd.concat(tables, ignore_index=True)

    def _codes(self, X: Any) -> Ints:
        check_is_fitted(self)
        variables = self.variables_
        table = table_of(self, X, reset=False).set_axis([each.name for each in variables], axis=1)
        (new := self.encoder_.take(table, variables)).warn()
        return self.itemiser_.codes(Columns(variables, np.array([*map(new.values_of, variables)])))
