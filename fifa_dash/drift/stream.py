"""The rows that are watched, in the order of time: an analysis's own, or a new table's."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash.arrays import Floats, Ints, Mask
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.files import Written, read_written
from fifa_dash.data.frames import Table, as_frame
from fifa_dash.data.intake import Intake, NewTable
from fifa_dash.data.outcomes import Classification, Outcome, Regression
from fifa_dash.data.output import Output, Reading
from fifa_dash.data.roles import matching_column
from fifa_dash.data.variables import UNSEEN, Variable, label_key
from fifa_dash.errors import InputError
from fifa_dash.phrasing import count, names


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


def new_stream(
    dataset: Dataset, table: Table | Written, needed: Collection[Variable], **beside: Any
) -> Stream:
    """Coded as the analysed table was. It may lack the truth, and any column but not all."""
    intake = (coding := Coding.of(dataset)).intake
    if isinstance(table, str | os.PathLike):
        table = read_written(table)
    own = table.table if isinstance(table, Written) else as_frame(table, intake.setup).table
    present = list(map(str, own.columns))
    if any(each is not None for each in beside.values()) or intake.image_columns:
        present += dataset.frame.embedded
    wanted = coding.columns_for(needed)
    found = [each for each in wanted if matching_column(present, each.name)]
    if not found or own.empty:
        raise InputError(
            "The new table has no rows."
            if found
            else f"The new table has none of the columns {names(v.name for v in wanted)}."
        )
    whole = intake.take(table, found, **beside)
    stream = coding.stream(whole, np.arange(whole.size))
    left_out = whole.left_out(by_truth=True)
    known = _known(stream, dataset) & ~left_out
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


@dataclass(frozen=True, eq=False)
class Coding:
    """How an analysis read its table. It holds none of the rows, so it can go to a worker."""

    intake: Intake
    output: Output
    outcome: Outcome
    clock: Variable | None

    @classmethod
    def of(cls, dataset: Dataset) -> Coding:
        outcome = dataset.outcome.take(np.zeros(0, int))
        clock = dataset.time[0] if dataset.time else None
        return cls(Intake.of(dataset), Output.of(dataset), outcome, clock)

    def columns_for(self, needed: Collection[Variable]) -> list[Variable]:
        others = [each for each in needed if each != self.output.variable]
        return [self.outcome.variable, self.output.column, *filter(None, [self.clock]), *others]

    def stream(self, rows: NewTable, positions: Ints) -> Stream:
        return _coded(self, rows, positions)


def _coded(coding: Coding, rows: NewTable, positions: Ints) -> Stream:
    columns = rows.table.columns
    outcome = coding.outcome
    output = coding.output
    clock = coding.clock
    reading = Reading(rows, output)
    truth, prediction = (
        reading.values_of(each).copy()
        if matching_column(columns, each.name)
        else np.full(rows.size, np.nan)
        for each in (outcome.variable, output.variable)
    )
    scored = ~np.isnan(truth + prediction)
    if isinstance(outcome, Regression):
        # As in an analysis, a percentage of 0 is no loss that could be added up.
        scored &= (truth != 0) | (outcome.measure != "percentage")
        truth, prediction = np.where(scored, truth, 1), np.where(scored, prediction, 1)
        outcome = replace(outcome, truth=truth, prediction=prediction)
    else:
        # Two classes that the analysis never saw have one code, and need not be the same.
        if (strange := np.flatnonzero((truth == UNSEEN) & (prediction == UNSEEN))).size:
            pair = (outcome.variable.name, output.variable.name)
            true, predicted = (rows.cells(name).iloc[strange].map(label_key) for name in pair)
            truth[strange[true.to_numpy() != predicted.to_numpy()]] = UNSEEN - 1
        outcome = Classification(outcome.variable, truth, prediction)
    time = None
    if clock and matching_column(columns, clock.name):
        time = None if np.isnan(times := rows.values_of(clock)).all() else (clock, times)
    return Stream(rows, output, positions, columns, outcome, scored, time)


def _known(stream: Stream, dataset: Dataset) -> Mask:
    """Exports overlap. A row with an analysed row's date and truth is that row."""
    if not (stream.time and dataset.time and stream.time[0].kind == "date"):
        return np.zeros(stream.size, bool)
    then, now = (
        pd.MultiIndex.from_arrays([times, outcome.truth.astype(np.float32)])
        for times, outcome in ((dataset.time[1], dataset.outcome), (stream.time[1], stream.outcome))
    )
    return now.isin(then) & stream.scored
