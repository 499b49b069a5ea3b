"""The rows that are watched, in the order of time: an analysis's own, or a new table's."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.encoder import NewTable
from fifa_dash.data.outcome.predictions import CodedTable, Output
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.data.variables import Variable
from fifa_dash.io.column_names import matching_column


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
    #: The rows that the model was to answer, and those of them that have no prediction.
    asked: Mask
    unanswered: Mask
    time: tuple[Variable, Floats] | None
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, dataset: Dataset) -> Stream:
        place = (dataset.positions, dataset.frame.table.columns)
        every = np.ones(dataset.size, bool)
        masks = (every, every, ~every)
        return cls(dataset, Output.of(dataset), *place, dataset.outcome, *masks, dataset.time)

    @property
    def size(self) -> int:
        return len(self.positions)

    @cached_property
    def order(self) -> Ints:
        """A row without a time has no place in it."""
        if self.time is None:
            return np.arange(self.size)
        times = self.time[1]
        rows = np.flatnonzero(~np.isnan(times))
        # In a file that has the newest row first, rows of the same time are in that order too.
        steps = np.diff(times[rows])
        rows = rows[::-1] if (steps < 0).any() and not (steps > 0).any() else rows
        return rows[np.argsort(times[rows], kind="stable")]

    @cached_property
    def zone(self) -> Any:
        return self.time and getattr(self.rows.cells(self.time[0].name).dtype, "tz", None)

    def has(self, variable: Variable) -> bool:
        return matching_column(self.columns, variable.name) is not None

    def values_of(self, variable: Variable) -> Floats:
        return CodedTable(self.rows, self.output).values_of(variable)
