"""Further rows as a stream, coded as the analysed table was: a new table, or a partition."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask, mask_of
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, names
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.encoder import Encoder, NewTable
from fifa_dash.data.frames import Table, as_frame
from fifa_dash.data.outcome.predictions import CodedTable, Output, score_new_rows
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.data.variables import Variable
from fifa_dash.features.drift.overlap import known_rows
from fifa_dash.features.drift.stream import Stream
from fifa_dash.io.column_names import matching_column
from fifa_dash.io.dates import from_excel_dates, may_be_excel_dates, to_dates
from fifa_dash.io.files import RawTable, read_raw_table
from fifa_dash.io.parsing import mask_missing

#: Unix times of 1973 to 2286 lie in this range, in seconds. Finer units are a thousand times apart.
UNIX_TIMES = (1e8, 1e10)


def new_stream(
    dataset: Dataset,
    analysed: Stream,
    table: Table | RawTable,
    needed: Collection[Variable],
    **beside: Any,
) -> Stream:
    """Coded as the analysed table was. It may lack the truth, and any column but not all."""
    encoder = (coding := Coding.of(dataset)).encoder
    if isinstance(table, str | os.PathLike):
        table = read_raw_table(table)
    own = table.table if isinstance(table, RawTable) else as_frame(table, encoder.setup).table
    present = list(map(str, own.columns))
    if any(each is not None for each in beside.values()) or encoder.image_columns:
        present += dataset.frame.embedded
    wanted = coding.columns_for(needed)
    found = [each for each in wanted if matching_column(present, each.name)]
    if not found or own.empty:
        raise InputError(
            "The new table has no rows."
            if found
            else f"The new table has none of the columns {names(v.name for v in wanted)}."
        )
    whole = encoder.take(table, found, **beside)
    stream = coding.stream(whole, np.arange(whole.size))
    left_out = whole.left_out(by_truth=True)
    known = known_rows(stream, analysed, dataset.inputs.variables) & ~left_out
    known &= not (known | left_out).all()
    if left_out.all():
        raise InputError("Every row of the new table meets a condition for leaving rows out.")
    if not (kept := ~(left_out | known)).all():
        rest = NewTable(whole.table[kept].reset_index(drop=True), whole.setup)
        stream = coding.stream(rest, np.flatnonzero(kept))
    reasons = {"as the analysis does": left_out.sum(), "that the analysis has already": known.sum()}
    notes = [f"Left out {count(n, 'row')} {why}." for why, n in reasons.items() if n]
    if 0 < (unscored := int((~stream.scored).sum())) < stream.size:
        notes.append(f"The error leaves out {count(unscored, 'row')} without truth or prediction.")
    if dataset.time and not stream.time:
        notes.append(f"The new table has no {dataset.time[0].name!r}, so its row order serves.")
    return replace(stream, notes=(*whole.notes, *notes))


def table_stream(dataset: Dataset) -> Stream:
    """The analysed table's kept rows, with those that lack a truth or a prediction."""
    if dataset.size == dataset.table_size:
        return Stream.of(dataset)
    coding, table = Coding.of(dataset), dataset.frame.table
    left_out = NewTable(table, coding.encoder.setup).left_out(by_truth=True)
    kept = np.flatnonzero(~left_out | mask_of(dataset.positions, len(table)))
    if len(kept) == dataset.size:
        return Stream.of(dataset)
    return coding.stream(
        NewTable(table.iloc[kept].reset_index(drop=True), coding.encoder.setup), kept
    )


def unscored_tail(dataset: Dataset, table: Stream) -> Stream:
    """The rows of the `table_stream` that come after the last analysed one."""
    if table.time and dataset.time:
        is_later = table.time[1] > np.nanmax(dataset.time[1])
    else:
        is_later = table.positions > dataset.positions[-1]
    coding, tail = Coding.of(dataset), table.positions[is_later]
    rows = dataset.frame.table.iloc[tail].reset_index(drop=True)
    return coding.stream(NewTable(rows, coding.encoder.setup), tail)


@dataclass(frozen=True, eq=False)
class Coding:
    """How an analysis read its table. It holds none of the rows, so it can go to a worker."""

    encoder: Encoder
    output: Output
    outcome: Outcome
    clock: Variable | None
    inputs: tuple[str, ...]

    @classmethod
    def of(cls, dataset: Dataset) -> Coding:
        outcome = dataset.outcome.take(np.zeros(0, int))
        clock = dataset.time[0] if dataset.time else None
        return cls(Encoder.of(dataset), Output.of(dataset), outcome, clock, dataset.roles.inputs)

    def columns_for(self, needed: Collection[Variable]) -> list[Variable]:
        others = [each for each in needed if each != self.output.variable]
        return [self.outcome.variable, self.output.column, *filter(None, [self.clock]), *others]

    def stream(self, rows: NewTable, positions: Ints) -> Stream:
        columns, coded, clock = rows.table.columns, CodedTable(rows, self.output), self.clock
        truth, prediction = (
            coded.values_of(each).copy()
            if matching_column(columns, each.name)
            else np.full(rows.size, np.nan)
            for each in (self.outcome.variable, self.output.variable)
        )
        outcome, scored = score_new_rows(self.outcome, rows, self.output, truth, prediction)
        time = None
        if clock and matching_column(columns, clock.name):
            time = None if np.isnan(times := times_in(rows, clock)).all() else (clock, times)
        unanswered = np.isnan(prediction) & bool(
            matching_column(columns, self.output.variable.name)
        )
        unanswered &= ~self._blank(rows, unanswered & np.isnan(truth))
        masks = (scored, unanswered | ~np.isnan(prediction), unanswered)
        return Stream(rows, self.output, positions, columns, outcome, *masks, time)

    def _blank(self, rows: NewTable, among: Mask) -> Mask:
        """Those that have no input either, as when the plant stood still."""
        blank = among.copy()
        for name in self.inputs:
            if blank.any() and matching_column(rows.table.columns, name):
                cells = rows.cells(name)[blank].astype("str").str.strip()
                blank[blank] = mask_missing(cells).isna().to_numpy()
        return blank


def times_in(rows: Dataset | NewTable, clock: Variable) -> Floats:
    """Where the analysis had dates, another export may count them as Excel or Unix does."""
    if clock.kind != "date" or (cells := rows.cells(clock.name)).dtype.kind not in "iuf":
        return rows.values_of(clock)
    if may_be_excel_dates(cells):
        return clock.encode(from_excel_dates(cells))
    numbers = Variable(clock.name).encode(cells)
    for per_second in (1, 1e3, 1e6, 1e9):
        if UNIX_TIMES[0] < np.nanmedian(numbers) / per_second < UNIX_TIMES[1]:
            return numbers / per_second
    return clock.encode(to_dates(cells.astype("str"), dayfirst=None))
