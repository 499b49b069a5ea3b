"""Rows in the order of time, from the analysed table, a new table or a partition."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints, Mask, mask_of
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.encoder import Encoder, NewTable
from fifa_dash.data.outcome.predictions import CodedTable, Output, score_new_rows
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.data.variables import Variable
from fifa_dash.io.column_names import matching_column
from fifa_dash.io.dates import from_excel_dates, may_be_excel_dates, to_dates
from fifa_dash.io.parsing import mask_missing

#: Unix times of 1973 to 2286 lie in this range, in seconds. Finer units are a thousand times apart.
UNIX_TIMES = (1e8, 1e10)


@dataclass(frozen=True, eq=False)
class Stream:
    """The rows that are monitored. Unlike a `Dataset`'s, they may lack a truth or a prediction."""

    rows: Dataset | NewTable
    output: Output
    #: Each row's position in the user's table, and that table's columns.
    positions: Ints
    columns: Collection[str]
    #: Valid only on the `scored` rows, which have both a truth and a prediction.
    outcome: Outcome
    scored: Mask
    #: The rows that were put to the model, and those of them that have no prediction.
    asked: Mask
    unanswered: Mask
    time: tuple[Variable, Floats] | None

    @classmethod
    def of(cls, dataset: Dataset) -> Stream:
        source = (dataset, Output.of(dataset), dataset.positions, dataset.frame.table.columns)
        every = np.ones(dataset.size, bool)
        return cls(*source, dataset.outcome, every, every, ~every, dataset.time)

    @classmethod
    def with_unscored(cls, dataset: Dataset) -> Stream:
        """Return the analysed rows together with those that lack a truth or a prediction."""
        if dataset.size < dataset.table_size:
            encoder = StreamEncoder.of(dataset)
            table = NewTable(dataset.frame.table, encoder.table.setup)
            kept = ~table.left_out(by_truth=True) | mask_of(dataset.positions, table.size)
            if kept.sum() > dataset.size:
                return encoder.encode_subset(table, np.flatnonzero(kept))
        return cls.of(dataset)

    @property
    def size(self) -> int:
        return len(self.positions)

    @property
    def is_dated(self) -> bool:
        return bool(self.time and self.time[0].kind == "date")

    @cached_property
    def order(self) -> Ints:
        """The rows sorted by time, without those whose time is missing."""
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


@dataclass(frozen=True, eq=False)
class StreamEncoder:
    """Encodes new rows as the analysis did. It holds no rows, so it can be sent to a worker."""

    table: Encoder
    output: Output
    outcome: Outcome
    time: Variable | None
    inputs: tuple[str, ...]

    @classmethod
    def of(cls, dataset: Dataset) -> StreamEncoder:
        outcome = dataset.outcome.take(np.zeros(0, int))
        time = dataset.time[0] if dataset.time else None
        return cls(Encoder.of(dataset), Output.of(dataset), outcome, time, dataset.roles.inputs)

    def columns_for(self, needed: Collection[Variable]) -> list[Variable]:
        """Return the columns to read: the truth, the model's output, the time and the `needed`."""
        others = [each for each in needed if each != self.output.variable]
        return [self.outcome.variable, self.output.column, *filter(None, [self.time]), *others]

    def encode(self, rows: NewTable, positions: Ints) -> Stream:
        columns, coded = rows.table.columns, CodedTable(rows, self.output)
        truth, prediction = (
            coded.values_of(each).copy() if _has(rows, each.name) else np.full(rows.size, np.nan)
            for each in (self.outcome.variable, self.output.variable)
        )
        outcome, scored = score_new_rows(self.outcome, rows, self.output, truth, prediction)
        time = None
        if self.time and _has(rows, self.time.name):
            times = times_in(rows, self.time)
            time = None if np.isnan(times).all() else (self.time, times)
        unanswered = np.isnan(prediction) & _has(rows, self.output.variable.name)
        unanswered &= ~self._without_inputs(rows, unanswered & np.isnan(truth))
        masks = (scored, unanswered | ~np.isnan(prediction), unanswered)
        return Stream(rows, self.output, positions, columns, outcome, *masks, time)

    def encode_subset(self, rows: NewTable, positions: Ints) -> Stream:
        table = rows.table.iloc[positions].reset_index(drop=True)
        return self.encode(NewTable(table, rows.setup), positions)

    def encode_partition(
        self, table: pd.DataFrame, start: int, columns: Collection[Variable]
    ) -> tuple[Stream, Mask]:
        """Encode the rows from position `start` on, and mark those that are not left out."""
        rows = self.table.take(table, columns)
        return self.encode(rows, start + np.arange(rows.size)), ~rows.left_out(by_truth=True)

    def _without_inputs(self, rows: NewTable, among: Mask) -> Mask:
        """Return which of those rows have no input at all, as when the plant stood still."""
        blank = among.copy()
        for name in self.inputs:
            if blank.any() and _has(rows, name):
                cells = rows.cells(name)[blank].astype("str").str.strip()
                blank[blank] = mask_missing(cells).isna().to_numpy()
        return blank


def times_in(rows: Dataset | NewTable, time: Variable) -> Floats:
    """Encode the time column. Where the analysis had dates, it may hold Excel or Unix times."""
    if time.kind != "date" or (cells := rows.cells(time.name)).dtype.kind not in "iuf":
        return rows.values_of(time)
    if may_be_excel_dates(cells):
        return time.encode(from_excel_dates(cells))
    numbers = Variable(time.name).encode(cells)
    for per_second in (1, 1e3, 1e6, 1e9):
        if UNIX_TIMES[0] < np.nanmedian(numbers) / per_second < UNIX_TIMES[1]:
            return numbers / per_second
    return time.encode(to_dates(cells.astype("str"), dayfirst=None))


def _has(rows: NewTable, column: str) -> bool:
    return bool(matching_column(rows.table.columns, column))
