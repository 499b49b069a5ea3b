"""The rows that are watched, in the order of time: an analysis's own, or a new table's."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fifa_dash.arrays import Floats, Ints, Mask
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.intake import NewTable
from fifa_dash.data.outcomes import Outcome
from fifa_dash.data.output import Output, Reading
from fifa_dash.data.roles import matching_column
from fifa_dash.data.variables import Variable


@dataclass(frozen=True, eq=False)
class Stream:
    rows: Dataset | NewTable
    output: Output
    #: Where each row stands in the user's table, and that table's columns.
    positions: Ints
    columns: Collection[str]
    #: It means nothing outside the `scored` rows, which have a truth and a prediction.
    outcome: Outcome
    scored: Mask
    time: tuple[Variable, Floats] | None
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, dataset: Dataset) -> Stream:
        place = (dataset.positions, dataset.frame.table.columns)
        every = np.ones(dataset.size, bool)
        return cls(dataset, Output.of(dataset), *place, dataset.outcome, every, dataset.time)

    @property
    def size(self) -> int:
        return len(self.positions)

    @cached_property
    def order(self) -> Ints:
        """A row without a time has no place in it."""
        if self.time is None:
            return np.arange(self.size)
        times = self.time[1]
        return np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]

    @cached_property
    def zone(self) -> Any:
        return self.time and getattr(self.rows.cells(self.time[0].name).dtype, "tz", None)

    def has(self, variable: Variable) -> bool:
        return matching_column(self.columns, variable.name) is not None

    def values_of(self, variable: Variable) -> Floats:
        return Reading(self.rows, self.output).values_of(variable)
