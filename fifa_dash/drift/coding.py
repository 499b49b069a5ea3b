"""Further rows as a stream, coded as the analysed table was: a new table, or a partition."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash.arrays import Floats, Ints, Mask, mask_of
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.files import Written, read_written
from fifa_dash.data.frames import Table, as_frame
from fifa_dash.data.intake import Intake, NewTable
from fifa_dash.data.outcomes import Classification, Outcome, Regression
from fifa_dash.data.output import Output, Reading
from fifa_dash.data.roles import matching_column
from fifa_dash.data.scoring import are_gap_labels
from fifa_dash.data.variables import UNSEEN, Variable, label_key
from fifa_dash.drift.stream import Stream
from fifa_dash.errors import InputError
from fifa_dash.phrasing import count, names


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


def unscored_tail(dataset: Dataset) -> Stream:
    """The rows after the last analysed one that lack a truth or a prediction."""
    coding, table = Coding.of(dataset), dataset.frame.table

    def rows_at(positions: Ints) -> NewTable:
        return NewTable(table.iloc[positions].reset_index(drop=True), coding.intake.setup)

    rest = rows_at(positions := np.flatnonzero(~mask_of(dataset.positions, len(table))))
    if dataset.time is None:
        is_later = positions > dataset.positions[-1]
    else:
        is_later = rest.values_of(dataset.time[0]) > np.nanmax(dataset.time[1])
    tail = positions[is_later & ~rest.left_out(by_truth=True)]
    return coding.stream(rows_at(tail), tail)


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
        columns, reading, clock = rows.table.columns, Reading(rows, self.output), self.clock
        truth, prediction = (
            reading.values_of(each).copy()
            if matching_column(columns, each.name)
            else np.full(rows.size, np.nan)
            for each in (self.outcome.variable, self.output.variable)
        )
        outcome: Outcome
        if isinstance(self.outcome, Regression):
            outcome, scored = _amounts(self.outcome, truth, prediction)
        else:
            outcome, scored = self._classes(rows, truth, prediction)
        time = None
        if clock and matching_column(columns, clock.name):
            time = None if np.isnan(times := rows.values_of(clock)).all() else (clock, times)
        return Stream(rows, self.output, positions, columns, outcome, scored, time)

    def _classes(self, rows: NewTable, truth: Floats, prediction: Floats) -> tuple[Outcome, Mask]:
        pair = (self.outcome.variable.name, self.output.variable.name)
        for name, codes in zip(pair, (truth, prediction), strict=True):
            if (unseen := np.flatnonzero(codes == UNSEEN)).size:
                codes[unseen[are_gap_labels(rows.cells(name).iloc[unseen])]] = np.nan
        # Two classes that the analysis never saw have one code, and need not be the same.
        if (strange := np.flatnonzero((truth == UNSEEN) & (prediction == UNSEEN))).size:
            true, predicted = (rows.cells(name).iloc[strange].map(label_key) for name in pair)
            truth[strange[true.to_numpy() != predicted.to_numpy()]] = UNSEEN - 1
        return Classification(self.outcome.variable, truth, prediction), ~np.isnan(
            truth + prediction
        )


def _amounts(like: Regression, truth: Floats, prediction: Floats) -> tuple[Outcome, Mask]:
    # As in an analysis, a percentage of 0 is no loss that could be added up.
    scored = ~np.isnan(truth + prediction) & ((truth != 0) | (like.measure != "percentage"))
    truth, prediction = np.where(scored, truth, 1), np.where(scored, prediction, 1)
    return replace(like, truth=truth, prediction=prediction), scored


def _known(stream: Stream, dataset: Dataset) -> Mask:
    """Exports overlap. A row with an analysed row's date and truth is that row."""
    if not (stream.time and dataset.time and stream.time[0].kind == "date"):
        return np.zeros(stream.size, bool)
    then, now = (
        pd.MultiIndex.from_arrays([times, outcome.truth.astype(np.float32)])
        for times, outcome in ((dataset.time[1], dataset.outcome), (stream.time[1], stream.outcome))
    )
    return now.isin(then) & stream.scored
