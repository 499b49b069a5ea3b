"""The model's probability for the class that it predicted, read from any table."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from fifa_dash._utils.arrays import Floats
from fifa_dash._utils.errors import InputError
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.building import outside_0_to_1
from fifa_dash.data.outcome.predictions import Output, Reading
from fifa_dash.data.outcome.tasks import Classification
from fifa_dash.data.variables import Variable

#: In place of the code of a class that has a column of probabilities, and occurs in no row.
ABSENT = -2


@dataclass(frozen=True)
class Confidence:
    #: Per column of probabilities, its class's code, or None if it holds the predicted class's.
    columns: dict[Variable, int | None]

    @classmethod
    def of(cls, dataset: Dataset) -> Confidence:
        outcome, output = dataset.outcome, Output.of(dataset)
        if output.is_chance:
            return cls({output.column: 1})
        if not (isinstance(outcome, Classification) and outcome.confidence is not None):
            return cls({})
        by_class = () if outcome.probabilities is None else outcome.probabilities.T
        readings: dict[Any, Floats] = dict(enumerate(by_class)) | {None: outcome.confidence}

        def meaning(column: Variable) -> int | None:
            values = dataset.values_of(column)
            misses = {code: np.nansum(np.abs(each - values)) for code, each in readings.items()}
            best = min(misses, key=misses.__getitem__)
            return ABSENT if misses[best] > 1e-6 and len(dataset.roles.probabilities) > 1 else best

        return cls({each: meaning(each) for each in map(Variable, dataset.roles.probabilities)})

    def read(self, rows: Reading) -> Floats:
        confidence = np.full(rows.size, np.nan)
        for column, code in self.columns.items():
            if outside_0_to_1(values := rows.values_of(column)).any():
                raise InputError(f"Probabilities must lie between 0 and 1. Check {column.name!r}.")
            is_own = code is None or rows.prediction == code
            confidence = np.where(
                is_own, values, confidence if len(self.columns) > 1 else 1 - values
            )
        return confidence
