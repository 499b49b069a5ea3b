"""A model's predictions and probabilities in any table, coded as the analysis had them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash._utils.errors import InputError
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.encoder import NewTable
from fifa_dash.data.outcome.building import (
    are_missing_labels,
    are_no_answers,
    are_probabilities,
    outside_0_to_1,
)
from fifa_dash.data.outcome.tasks import Classification, Outcome, Regression
from fifa_dash.data.variables import UNSEEN, EncodedRows, Variable, label_key

#: In place of the code of a class that has a column of probabilities, and occurs in no row.
ABSENT = -2


@dataclass(frozen=True)
class Output:
    """The table's column of predictions."""

    variable: Variable
    #: Whether it holds the probability of the second of two classes.
    is_probability: bool

    @classmethod
    def of(cls, dataset: Dataset) -> Output:
        variable, _ = dataset.every_column[dataset.roles.prediction]
        cells = dataset.cells(variable.name)
        return cls(variable, bool(variable.categories) and are_probabilities(cells))

    @property
    def column(self) -> Variable:
        """The coding of the cells themselves, before any threshold."""
        return Variable(self.variable.name) if self.is_probability else self.variable

    def labels_in(self, table: NewTable) -> pd.Series:
        """Return a classifier's predicted classes, as that table spells them."""
        if not self.is_probability:
            return table.cells(self.variable.name)
        labels = {code: each[0] for code, each in enumerate(self.variable.spellings)}
        return pd.Series(CodedTable(table, self).prediction).map(labels)


@dataclass(frozen=True, eq=False)
class CodedTable:
    """A table's coded columns, with its predictions coded like the truth."""

    source: EncodedRows
    output: Output
    _cache: dict[Variable, Floats] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return self.source.size

    @property
    def prediction(self) -> Floats:
        return self.values_of(self.output.variable)

    @property
    def is_predicted(self) -> Mask:
        """The rows whose prediction is neither missing nor a class that the analysis never saw."""
        return self.prediction >= (0 if self.output.variable.categories else -np.inf)

    def values_of(self, variable: Variable) -> Floats:
        if variable not in self._cache:
            if self.output.is_probability and variable == self.output.variable:
                probability = self.values_of(self.output.column)
                self._cache[variable] = np.where(np.isnan(probability), np.nan, probability >= 0.5)
            else:
                self._cache[variable] = self.source.values_of(variable)
        return self._cache[variable]


@dataclass(frozen=True)
class Confidence:
    """Where a table holds the model's probability for the class that it predicted."""

    #: Per column of probabilities, its class's code, or None if it holds the predicted class's.
    columns: dict[Variable, int | None]

    @classmethod
    def of(cls, dataset: Dataset) -> Confidence:
        outcome, output = dataset.outcome, Output.of(dataset)
        if output.is_probability:
            return cls({output.column: 1})
        if not (isinstance(outcome, Classification) and outcome.confidence is not None):
            return cls({})
        by_class = () if outcome.probabilities is None else outcome.probabilities.T
        candidates: dict[Any, Floats] = dict(enumerate(by_class)) | {None: outcome.confidence}

        def class_of(column: Variable) -> int | None:
            values = dataset.values_of(column)
            distances = {
                code: np.nansum(np.abs(each - values)) for code, each in candidates.items()
            }
            best = min(distances, key=distances.__getitem__)
            return (
                ABSENT if distances[best] > 1e-6 and len(dataset.roles.probabilities) > 1 else best
            )

        return cls({each: class_of(each) for each in map(Variable, dataset.roles.probabilities)})

    def read(self, rows: CodedTable) -> Floats:
        confidence = np.full(rows.size, np.nan)
        for column, code in self.columns.items():
            if outside_0_to_1(values := rows.values_of(column)).any():
                raise InputError(f"Probabilities must lie between 0 and 1. Check {column.name!r}.")
            is_own = code is None or rows.prediction == code
            confidence = np.where(
                is_own, values, confidence if len(self.columns) > 1 else 1 - values
            )
        return confidence


def score_new_rows(
    like: Outcome, rows: NewTable, output: Output, truth: Floats, prediction: Floats
) -> tuple[Outcome, Mask]:
    """Return the outcome of a new table's coded columns, and the rows for which it holds.

    Words for a missing value or for no answer become NaN in `truth` and `prediction` themselves.
    """
    if isinstance(like, Regression):
        # As in an analysis, a percentage of 0 is no loss that could be added up.
        scored = ~np.isnan(truth + prediction)
        scored &= (truth != 0) | (like.loss_function != "percentage")
        truth, prediction = np.where(scored, truth, 1), np.where(scored, prediction, 1)
        return replace(like, truth=truth, prediction=prediction), scored
    pair = (like.variable.name, output.variable.name)
    for name, codes in zip(pair, (truth, prediction), strict=True):
        if (unseen := np.flatnonzero(codes == UNSEEN)).size:
            codes[unseen[are_missing_labels(rows.cells(name).iloc[unseen])]] = np.nan
    if (unseen := np.flatnonzero(prediction == UNSEEN)).size:
        prediction[unseen[are_no_answers(rows.cells(pair[1]).iloc[unseen])]] = np.nan
    # Two classes that the analysis never saw have one code, and need not be the same.
    if (unseen := np.flatnonzero((truth == UNSEEN) & (prediction == UNSEEN))).size:
        true, predicted = (rows.cells(name).iloc[unseen].map(label_key) for name in pair)
        truth[unseen[true.to_numpy() != predicted.to_numpy()]] = UNSEEN - 1
    return replace(like, truth=truth).with_predictions(prediction), ~np.isnan(truth + prediction)
