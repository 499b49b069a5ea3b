"""The model's predictions in any table, coded as the analysis had them."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.encoder import NewTable
from fifa_dash.data.outcome.building import are_probabilities
from fifa_dash.data.variables import Source, Variable


@dataclass(frozen=True)
class Output:
    """The table's column of predictions."""

    variable: Variable
    #: Whether it holds the probability of the second of two classes.
    is_chance: bool

    @classmethod
    def of(cls, dataset: Dataset) -> Output:
        variable, _ = dataset.every_column[dataset.roles.prediction]
        cells = dataset.cells(variable.name)
        return cls(variable, bool(variable.categories) and are_probabilities(cells))

    @property
    def column(self) -> Variable:
        return Variable(self.variable.name) if self.is_chance else self.variable

    def labels_in(self, table: NewTable) -> pd.Series:
        """A classifier's predicted classes, as that table spells them."""
        if not self.is_chance:
            return table.cells(self.variable.name)
        labels = {code: each[0] for code, each in enumerate(self.variable.spellings)}
        return pd.Series(Reading(table, self).prediction).map(labels)


@dataclass(frozen=True, eq=False)
class Reading:
    """A table's coded columns, with its predictions coded like the truth."""

    source: Source
    output: Output
    _coded: dict[Variable, Floats] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return self.source.size

    @property
    def prediction(self) -> Floats:
        return self.values_of(self.output.variable)

    def values_of(self, variable: Variable) -> Floats:
        if variable not in self._coded:
            if self.output.is_chance and variable == self.output.variable:
                chance = self.values_of(self.output.column)
                self._coded[variable] = np.where(np.isnan(chance), np.nan, chance >= 0.5)
            else:
                self._coded[variable] = self.source.values_of(variable)
        return self._coded[variable]
