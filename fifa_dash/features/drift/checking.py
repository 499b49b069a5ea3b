"""From an analysis, and perhaps a new table, to their `Drift`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Ints, Mask, mask_of
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, listing, plural
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.frames import Table
from fifa_dash.features.drift.alarm import RANG, Alarm, are_wild, of_wild
from fifa_dash.features.drift.answers import Answers
from fifa_dash.features.drift.coding import new_stream, table_stream, unscored_tail
from fifa_dash.features.drift.periods import MOST_PERIODS, Periods, usual_period
from fifa_dash.features.drift.result import Drift
from fifa_dash.features.drift.settings import DriftSettings
from fifa_dash.features.drift.shift import LATER, NEW, OTHERS, Shift, Side
from fifa_dash.features.drift.spikes import Spikes, error_terms, spike_size
from fifa_dash.features.drift.stream import Stream
from fifa_dash.features.drift.timeline import Timeline, Unanswered, answer_counts
from fifa_dash.features.drift.variables import watched_variables
from fifa_dash.groups.findings import SearchContext
from fifa_dash.groups.regions.shapes import Definition
from fifa_dash.io.column_names import matching_column
from fifa_dash.io.files import RawTable

FEWEST_IN_REFERENCE = 5
Groups = Mapping[str, Definition]


def drift_within(context: SearchContext, groups: Groups, watch: DriftSettings) -> Drift:
    dataset = context.dataset
    if context.split.is_shuffled:
        raise InputError(
            "The rows are sorted by the truth, the prediction or the error, so their order says "
            "nothing of time. Give the table a time column, or its rows in the order of time."
        )
    stream = Stream.of(dataset)
    period = watch.period or usual_period(stream, watch.timezone)
    periods = Periods.of(stream, period, watch.timezone)
    if (given := watch.reference_among(stream.positions)) is None:
        # Whole periods, and at least one of them on each side.
        ends = int(np.searchsorted(periods.starts, len(periods.order) / 4))
        given = periods.rows_of(np.arange(min(ends, len(periods) - 1)))
        if len(periods) < 2:
            raise InputError(f"All rows lie in one {periods.noun}. Choose a shorter period.")
    names, owners = _owners(groups, stream)
    reference = _reference(stream, given, owners)
    others = stream.order[~given[stream.order]]
    later = stream.order[np.flatnonzero(given[stream.order])[-1] + 1 :]
    # A reference that reaches to the end, or lies all over the table, has nothing after it.
    side = (
        Side(LATER, stream, later, owners)
        if len(later) >= len(others) / 10
        else Side(OTHERS, stream, others, owners)
    )
    if not len(side.rows):
        raise InputError("The reference holds every row. Choose a shorter one, or a new table.")
    alarm = Alarm.of(watch, stream.outcome, reference.rows)
    table, watched = table_stream(dataset), mask_of(side.rows, stream.size)
    unscored, unanswered = _unscored_periods(dataset, table, periods, period, watch.timezone), None
    if table.unanswered.any():
        cut = _table_periods(table, period, watch.timezone)
        counts = (
            answer_counts(table, cut, _spread(each, stream, table)) for each in (given, watched)
        )
        unanswered = Unanswered(table, cut, Answers.within(alarm, *counts))
    spikes = _spikes(reference, alarm, periods)
    timeline = Timeline(stream, periods, alarm, spikes, watched, unscored, unanswered)
    shift = Shift(reference, side, watched_variables(dataset), names, context.split)
    notes = _notes(timeline, replace(timeline, watched=given), reference, watch)
    frame = dataset.frame
    settled = watch.changed(
        period=period, reference=mask_of(stream.positions[given], len(frame.table))
    )
    return Drift(dataset, settled, timeline, shift, frame.title, frame.files, notes)


def drift_into(
    context: SearchContext,
    groups: Groups,
    watch: DriftSettings,
    table: Table | RawTable,
    **beside: Any,
) -> Drift:
    dataset, watched = context.dataset, watched_variables(context.dataset)
    own, analysed = Stream.of(dataset), table_stream(dataset)
    stream = new_stream(dataset, analysed, table, watched, **beside)
    usable = {name: each for name, each in groups.items() if all(map(stream.has, each.variables))}
    names, owners = _owners(usable, own)
    given, remarks = _reference_for_new(context, watch)
    reference = _reference(own, given, owners)
    # The analysis sets the period, so that each week's check is cut alike.
    is_undated = bool(own.time) and not stream.time
    period = watch.period or usual_period(
        replace(own, time=None) if is_undated else own, watch.timezone
    )
    alarm = Alarm.of(watch, own.outcome, reference.rows)
    periods = Periods.of(stream, period, watch.timezone)
    spikes, every = _spikes(reference, alarm, periods), np.ones(stream.size, bool)
    unanswered = None
    if stream.unanswered.any():
        counts = reference_counts(analysed, own, given, period, watch.timezone)
        answers = Answers.against(alarm, counts, answer_counts(stream, periods, every))
        unanswered = Unanswered(stream, periods, answers)
    timeline = Timeline(stream, periods, alarm, spikes, every, unanswered=unanswered)
    _, later_owners = _owners({name: usable[name] for name in names}, stream, keeps_all=True)
    later = Side(NEW, stream, stream.order, later_owners)
    shift = Shift(reference, later, watched, names, context.split)
    earlier = None
    if not context.split.is_shuffled and not _is_batch_of_new_only(period, own, stream):
        earlier = Timeline(own, Periods.of(own, period, watch.timezone), alarm, spikes, given)
    notes = (*stream.notes, *_notes(timeline, earlier, reference, watch), *remarks)
    if lost := [name for name in groups if name not in usable]:
        notes += (f"{listing(lost)} cannot be told in the new table, which lacks their columns.",)
    file = table.file if isinstance(table, RawTable) else table
    files: tuple[Path, ...] = (
        (Path(file).expanduser(),) if isinstance(file, str | os.PathLike) else ()
    )
    title = f"{files[0].name if files else 'A new table'} against {dataset.frame.title}"
    files += dataset.frame.files
    return Drift(dataset, replace(watch, period=period), timeline, shift, title, files, notes)


def reference_counts(
    table: Stream, own: Stream, given: Mask, period: int | str, zone: str | None
) -> pd.DataFrame:
    """The answers in the reference, which is `given` among the `table`'s analysed rows."""
    try:
        periods = _table_periods(table, period, zone)
    except InputError:
        # The new table may be cut by a column or a calendar that the analysed one lacks.
        periods = _table_periods(table, usual_period(own, zone), zone)
    return answer_counts(table, periods, _spread(given, own, table))


def _table_periods(table: Stream, period: int | str, zone: str | None) -> Periods:
    """A number of rows counts those with a truth, which may be few among those answered."""
    if isinstance(period, int):
        per_scored = (table.asked & ~table.unanswered).sum() // table.scored.sum()
        period = int(max(period * per_scored, table.size // MOST_PERIODS + 1))
    return Periods.of(table, period, zone)


def _spread(rows: Mask, own: Stream, table: Stream) -> Mask:
    """From the analysed rows to all: each other row goes with the analysed one before it."""
    marks = pd.Series(rows * 1.0, own.positions).reindex(table.positions[table.order])
    return mask_of(table.order[marks.ffill().bfill().to_numpy() > 0], table.size)


def spikes_in(reference: Side, alarm: Alarm, size: float) -> Spikes:
    outcome, every = (
        reference.stream.outcome.take(reference.rows),
        np.ones(len(reference.rows), bool),
    )
    return Spikes.of(size, error_terms(outcome, every, alarm.measure, size))


def _spikes(reference: Side, alarm: Alarm, periods: Periods) -> Spikes:
    size = spike_size(reference.stream.outcome, reference.rows, alarm, np.median(periods.sizes))
    return spikes_in(reference, alarm, size)


def _unscored_periods(
    dataset: Dataset, table: Stream, scored: Periods, period: int | str, zone: str | None
) -> int:
    if dataset.size < table.size and (tail := unscored_tail(dataset, table)).size:
        # Rows that have no batch yet make no period.
        with suppress(InputError):
            return len({*Periods.of(tail, period, zone).labels} - {*scored.labels})
    return 0


def _reference_for_new(context: SearchContext, watch: DriftSettings) -> tuple[Mask, list[str]]:
    """All rows, unless the model was already failing in them: that would raise the limit."""
    dataset = context.dataset
    if (given := watch.reference_among(dataset.positions)) is not None:
        return given, []
    # The new table may be cut by a column or a calendar that the analysed one lacks.
    for period in (watch.period, None):
        with suppress(InputError):
            own = drift_within(context, {}, replace(watch, period=period))
            if own.status != RANG:
                break
            note = (
                "The alarm rang in the analysed rows, so only their first quarter is the reference."
            )
            return mask_of(own.whole.reference.rows, dataset.size), [note]
    return np.ones(dataset.size, bool), []


def _is_batch_of_new_only(period: int | str, own: Stream, new: Stream) -> bool:
    in_own, in_new = (matching_column(each.columns, period) for each in (own, new))
    return bool(in_new) and not in_own


def _owners(groups: Groups, stream: Stream, *, keeps_all: bool = False) -> tuple[list[str], Ints]:
    """A row goes to the first group that holds it. A group that gets none is dropped."""
    owners, names = np.full(stream.size, -1), list[str]()
    for name, definition in groups.items():
        if (taken := definition.contains(stream.rows) & (owners < 0)).any() or keeps_all:
            owners[taken] = len(names)
            names.append(name)
    return names, np.where(owners < 0, len(names), owners)


def _reference(stream: Stream, given: Mask, owners: Ints) -> Side:
    if len(rows := stream.order[given[stream.order]]) < FEWEST_IN_REFERENCE:
        raise InputError(
            f"The reference has {count(len(rows), 'row')} with a place in time, and needs at "
            f"least {FEWEST_IN_REFERENCE}. Choose a longer one."
        )
    return Side("Reference", stream, rows, owners)


def _notes(
    timeline: Timeline, earlier: Timeline | None, reference: Side, watch: DriftSettings
) -> tuple[str, ...]:
    """`earlier` is the alarm tried on the reference itself."""
    stream, periods, rows = timeline.stream, timeline.periods, reference.rows
    span = ""
    if reference.stream.time is None:
        span = ", among rows {:,} to {:,}".format(*reference.stream.positions[rows[[0, -1]]] + 1)
    elif earlier and len(own := np.flatnonzero(earlier.is_watched)):
        first, last = (earlier.periods.labels[each] for each in own[[0, -1]])
        span = f": {first.split(' to ')[0]} to {last.split(' to ')[-1]}"
    notes = [f"The reference is {count(len(rows), 'row')}{span}."]
    if earlier and earlier.spells:
        notes.append(
            f"The alarm would have rung {count(len(earlier.spells), 'time')} in the reference "
            "itself, so one alarm alone may be no news."
        )
    if len(wild := rows[are_wild(reference.stream.outcome, rows)]) and not watch.reference_error:
        notes.append(
            f"The reference's error leaves out {of_wild(reference.stream.positions[wild])}"
        )
    if spiky := int((timeline.has_usual_spikes & timeline.judged).sum()):
        size = stream.outcome.show_size(timeline.spikes.size)
        notes.append(
            f"In {count(spiky, periods.noun)}, only errors beyond {size} lift the error above the "
            "limit. The reference has such spikes as often and as large, so they do not count."
        )
    if not timeline.alarm.reference_error:
        notes.append("The reference has no error at all, so any error is above the limit.")
    if not reference.stream.time:
        notes.append("There is no time column, so the order of the rows serves.")
    elif stream.zone is not None:
        hint = "" if watch.timezone else " You can set another time zone."
        notes.append(f"Periods follow the clock of {watch.timezone or stream.zone}.{hint}")
    elif watch.timezone:
        notes.append("The times have no zone, so they are taken as the plant's clock showed them.")
    if lost := stream.size - len(periods.order):
        notes.append(
            f"No {periods.noun} holds {count(lost, 'row')}, for lack of a time or a batch."
        )
    if thin := int((timeline.is_watched & ~timeline.judged & (timeline.sizes > 0)).sum()):
        notes.append(f"The alarm passes over {plural(periods.noun)} with too few rows: {thin:,}.")
    return tuple(notes)
