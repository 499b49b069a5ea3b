"""Compute a `Drift`, within the analysed table or from it to a new one."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints, Mask, mask_of
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, listing, names, plural
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.encoder import NewTable
from fifa_dash.data.fingerprints import repeated_rows
from fifa_dash.data.frames import Table, as_frame
from fifa_dash.data.variables import Variable
from fifa_dash.features.drift import alarm as rules
from fifa_dash.features.drift.alarm import Alarm, NoAnswerAlarm, Spikes
from fifa_dash.features.drift.periods import MOST_PERIODS, Periods, default_period
from fifa_dash.features.drift.result import Drift
from fifa_dash.features.drift.settings import DriftSettings
from fifa_dash.features.drift.shift import LATER, NEW, OTHERS, Shift, Window
from fifa_dash.features.drift.stream import Stream, StreamEncoder
from fifa_dash.features.drift.timeline import NoAnswerTimeline, Timeline
from fifa_dash.groups.findings import SearchContext
from fifa_dash.groups.regions.shapes import Region
from fifa_dash.io.column_names import matching_column
from fifa_dash.io.files import RawTable, read_raw_table

#: The share of the rows in the default reference, and the fewest rows in any reference.
REFERENCE_SHARE, FEWEST_IN_REFERENCE = 0.25, 5
#: If a smaller share of the other rows follows the reference, it is compared with all of them.
LEAST_LATER = 0.1
Groups = Mapping[str, Region]


def drift_within(context: SearchContext, groups: Groups, settings: DriftSettings) -> Drift:
    """Compare the analysed table's later rows with its reference."""
    dataset, zone = context.dataset, settings.timezone
    if context.split.is_shuffled:
        raise InputError(
            "The rows are sorted by the truth, the prediction or the error, so their order says "
            "nothing of time. Give the table a time column, or its rows in the order of time."
        )
    stream = Stream.of(dataset)
    periods = Periods.of(stream, settings.period or default_period(stream, zone), zone)
    if (given := settings.reference_among(stream.positions)) is None:
        if len(periods) < 2:
            raise InputError(f"All rows lie in one {periods.noun}. Choose a shorter period.")
        # The default reference takes whole periods, and leaves at least one.
        taken = int(np.searchsorted(periods.starts, REFERENCE_SHARE * len(periods.order)))
        given = mask_of(periods.order[: periods.starts[min(taken, len(periods) - 1)]], stream.size)
    present, codes = _group_codes(groups, stream)
    reference, is_given = _reference(stream, given, codes), given[stream.order]
    later = Window(LATER, stream, stream.order[np.flatnonzero(is_given)[-1] + 1 :], codes)
    if len(later.rows) / max((~is_given).sum(), 1) < LEAST_LATER:
        later = Window(OTHERS, stream, stream.order[~is_given], codes)
    if not len(later.rows):
        raise InputError("The reference holds every row. Choose a shorter one, or a new table.")
    alarm = Alarm.of(settings, stream.outcome, reference.rows)
    spikes = Spikes.of(stream.outcome, reference.rows, alarm, np.median(periods.sizes))
    table, no_answer = Stream.with_unscored(dataset), None
    if table.unanswered.any():
        own = _periods_with_unscored(table, periods.period, zone)
        counts = (_answer_counts(table, own, _extended(each, table)) for each in (reference, later))
        no_answer = NoAnswerTimeline(table, own, NoAnswerAlarm.within(alarm, *counts))
    monitored, unscored = mask_of(later.rows, stream.size), _unscored_tail(dataset, table, periods)
    timeline = Timeline(stream, periods, alarm, spikes, monitored, unscored, no_answer)
    shift = Shift(reference, later, _variable_roles(dataset), present, context.split)
    notes = _notes(timeline, replace(timeline, monitored=given), reference, settings)
    in_table = mask_of(stream.positions[given], len(dataset.frame.table))
    used = settings.changed(period=periods.period, reference=in_table)
    return Drift(dataset, used, timeline, shift, dataset.frame.title, dataset.frame.files, notes)


def drift_into(
    context: SearchContext,
    groups: Groups,
    settings: DriftSettings,
    table: Table | RawTable,
    **beside: Any,
) -> Drift:
    """Compare a new table with the analysed table's reference."""
    dataset, zone, roles = context.dataset, settings.timezone, _variable_roles(context.dataset)
    own, analysed = Stream.of(dataset), Stream.with_unscored(dataset)
    if isinstance(table, str | os.PathLike):
        table = read_raw_table(table)
    stream, stream_notes = _new_stream(dataset, analysed, table, roles, **beside)
    usable = {name: each for name, each in groups.items() if all(map(stream.has, each.variables))}
    present, codes = _group_codes(usable, own)
    given, reference_notes = _reference_for_new(context, settings)
    reference = _reference(own, given, codes)
    # The analysed rows set the default period, so that every new table is cut alike.
    alike = own if stream.time else replace(own, time=None)
    periods = Periods.of(stream, period := settings.period or default_period(alike, zone), zone)
    alarm = Alarm.of(settings, own.outcome, reference.rows)
    spikes = Spikes.of(own.outcome, reference.rows, alarm, np.median(periods.sizes))
    every, no_answer = np.ones(stream.size, bool), None
    if stream.unanswered.any():
        usual = reference_answer_counts(analysed, reference, periods)
        counts = _answer_counts(stream, periods, every)
        no_answer = NoAnswerTimeline(stream, periods, NoAnswerAlarm.of(alarm, usual, counts))
    timeline = Timeline(stream, periods, alarm, spikes, every, no_answer=no_answer)
    _, codes = _group_codes({name: usable[name] for name in present}, stream, keeps_empty=True)
    later = Window(NEW, stream, stream.order, codes)
    shift = Shift(reference, later, roles, present, context.split)
    # The period may name a column of batches that only the new table has.
    in_own, in_new = (matching_column(each.columns, period) for each in (own, stream))
    on_reference = None
    if not context.split.is_shuffled and (in_own or not in_new):
        on_reference = Timeline(own, Periods.of(own, period, zone), alarm, spikes, given)
    notes = (*stream_notes, *_notes(timeline, on_reference, reference, settings), *reference_notes)
    if lost := [name for name in groups if name not in usable]:
        notes += (f"{listing(lost)} cannot be told in the new table, which lacks their columns.",)
    files = [table.file] if isinstance(table, RawTable) else []
    title = f"{files[0].name if files else 'A new table'} against {dataset.frame.title}"
    used = replace(settings, period=period)
    return Drift(dataset, used, timeline, shift, title, (*files, *dataset.frame.files), notes)


def reference_answer_counts(table: Stream, reference: Window, like: Periods) -> pd.DataFrame:
    """Count the reference's answers in periods `like` a new table's.

    `table` is the analysed table with its unscored rows.
    """
    try:
        periods = _periods_with_unscored(table, like.period, like.zone)
    except InputError:
        # The new table may be cut by a column or a calendar that the analysed one lacks.
        period = default_period(reference.stream, like.zone)
        periods = _periods_with_unscored(table, period, like.zone)
    return _answer_counts(table, periods, _extended(reference, table))


def _answer_counts(stream: Stream, periods: Periods, rows: Mask) -> pd.DataFrame:
    counts = (periods.counts(rows & each) for each in (stream.asked, stream.unanswered))
    return pd.DataFrame(dict(zip(rules.COUNTS, counts, strict=True)))


def _periods_with_unscored(table: Stream, period: int | str, zone: str | None) -> Periods:
    """A period in rows counts scored rows, and is scaled up if many answered rows lack a truth."""
    if isinstance(period, int):
        per_scored = (table.asked & ~table.unanswered).sum() // table.scored.sum()
        period = int(max(period * per_scored, table.size // MOST_PERIODS + 1))
    return Periods.of(table, period, zone)


def _extended(window: Window, table: Stream) -> Mask:
    """Extend a window to the `table`'s unscored rows. Each goes with the analysed row before it."""
    marks = pd.Series(mask_of(window.rows, window.stream.size) * 1.0, window.stream.positions)
    marks = marks.reindex(table.positions[table.order]).ffill().bfill()
    return mask_of(table.order[marks.to_numpy() > 0], table.size)


def _unscored_tail(dataset: Dataset, table: Stream, scored: Periods) -> int:
    """Count the periods after the last analysed row that hold only unscored rows."""
    tail = table.positions[table.positions > dataset.positions[-1]]
    if table.time and dataset.time:
        tail = table.positions[table.time[1] > np.nanmax(dataset.time[1])]
    if len(tail):
        encoder = StreamEncoder.of(dataset)
        stream = encoder.encode_subset(NewTable(dataset.frame.table, encoder.table.setup), tail)
        # Rows that have no batch yet make no period.
        with suppress(InputError):
            return len({*Periods.of(stream, scored.period, scored.zone).labels} - {*scored.labels})
    return 0


def _new_stream(
    dataset: Dataset,
    analysed: Stream,
    table: Table | RawTable,
    needed: Collection[Variable],
    **beside: Any,
) -> tuple[Stream, list[str]]:
    """Encode a new table, less the rows that the analysis has or would leave out, with notes."""
    encoder = StreamEncoder.of(dataset)
    raw = table.table if isinstance(table, RawTable) else as_frame(table, encoder.table.setup).table
    present = list(map(str, raw.columns))
    if any(each is not None for each in beside.values()) or encoder.table.image_columns:
        present += dataset.frame.embedded
    wanted = encoder.columns_for(needed)
    if not (found := [each for each in wanted if matching_column(present, each.name)]):
        raise InputError(f"The new table has none of the columns {names(v.name for v in wanted)}.")
    if raw.empty:
        raise InputError("The new table has no rows.")
    rows = encoder.table.take(table, found, **beside)
    stream, left_out = encoder.encode(rows, np.arange(rows.size)), rows.left_out(by_truth=True)
    if left_out.all():
        raise InputError("Every row of the new table meets a condition for leaving rows out.")
    known = known_rows(stream, analysed, dataset.inputs.variables) & ~left_out
    # A table that has no other rows is checked as it is.
    known &= not (known | left_out).all()
    if not (kept := ~(left_out | known)).all():
        stream = encoder.encode_subset(rows, np.flatnonzero(kept))
    reasons = {"as the analysis does": left_out.sum(), "that the analysis has already": known.sum()}
    notes = [f"Left out {count(n, 'row')} {why}." for why, n in reasons.items() if n]
    if 0 < (unscored := int((~stream.scored).sum())) < stream.size:
        notes.append(f"The error leaves out {count(unscored, 'row')} without truth or prediction.")
    if dataset.time and not stream.time:
        notes.append(f"The new table has no {dataset.time[0].name!r}, so its row order serves.")
    return stream, [*rows.notes, *notes]


def _variable_roles(dataset: Dataset) -> dict[Variable, str]:
    """Return the variables to compare. They include constant columns, which may yet vary."""
    roles, images = dataset.roles, dataset.frame.images
    named = {roles.truth: "truth", roles.prediction: "prediction"}
    named |= dict.fromkeys(roles.inputs, "input") | dict.fromkeys(roles.context, "context")
    found = {each: named[name] for name, (each, _) in dataset.every_column.items() if name in named}
    taken = {*dataset.every_column, *dataset.setup.ignore, *roles.probabilities}
    taken |= set(images.columns if images else ())
    for name in dataset.frame.table:
        # The first rows rule out most columns cheaply.
        if name in taken or (cells := dataset.cells(name)).head(100).astype("str").nunique() > 1:
            continue
        if (distinct := cells.astype("str").nunique()) <= 1:
            # The type of an empty column is unknown, and a category can hold anything.
            variable = dataset.variable(name, "drift") if distinct else Variable(name, "category")
            found[variable] = "constant"
    return {each: role for each, role in found.items() if each.kind != "date"}


def _reference_for_new(context: SearchContext, settings: DriftSettings) -> tuple[Mask, list[str]]:
    """Take all analysed rows by default, unless the model failed in them: that raises the limit."""
    dataset = context.dataset
    if (given := settings.reference_among(dataset.positions)) is not None:
        return given, []
    note = "The alarm rang in the analysed rows, so only their first quarter is the reference."
    # The new table may be cut by a column or a calendar that the analysed one lacks.
    for period in (settings.period, None):
        with suppress(InputError):
            drift = drift_within(context, {}, replace(settings, period=period))
            if drift.status == rules.RANG:
                return mask_of(drift.overall.reference.rows, dataset.size), [note]
            break
    return np.ones(dataset.size, bool), []


def _group_codes(
    groups: Groups, stream: Stream, *, keeps_empty: bool = False
) -> tuple[list[str], Ints]:
    """Assign each row to the first group that holds it. Return the groups' names and the codes."""
    codes, kept = np.full(stream.size, -1), list[str]()
    for name, definition in groups.items():
        if (taken := definition.contains(stream.rows) & (codes < 0)).any() or keeps_empty:
            codes[taken] = len(kept)
            kept.append(name)
    return kept, np.where(codes < 0, len(kept), codes)


def _reference(stream: Stream, given: Mask, group_codes: Ints) -> Window:
    if len(rows := stream.order[given[stream.order]]) < FEWEST_IN_REFERENCE:
        raise InputError(
            f"The reference has {count(len(rows), 'row')} with a place in time, and needs at "
            f"least {FEWEST_IN_REFERENCE}. Choose a longer one."
        )
    return Window("Reference", stream, rows, group_codes)


def _notes(
    timeline: Timeline, on_reference: Timeline | None, reference: Window, settings: DriftSettings
) -> tuple[str, ...]:
    """`on_reference` is the same alarm, applied to the reference itself."""
    stream, noun, rows = timeline.stream, timeline.periods.noun, reference.rows
    span, positions = "", reference.stream.positions[rows]
    if reference.stream.time is None:
        span = f", among rows {positions[0] + 1:,} to {positions[-1] + 1:,}"
    elif on_reference and len(own := np.flatnonzero(on_reference.is_monitored)):
        first, last = (on_reference.periods.labels[each] for each in own[[0, -1]])
        span = f": {first.split(' to ')[0]} to {last.split(' to ')[-1]}"
    notes = [f"The reference is {count(len(rows), 'row')}{span}."]
    if on_reference and on_reference.runs:
        notes.append(
            f"The alarm would have rung {count(len(on_reference.runs), 'time')} in the reference "
            "itself, so one alarm alone may be no news."
        )
    outliers = positions[rules.are_outliers(reference.stream.outcome, rows)]
    if len(outliers) and not settings.reference_error:
        notes.append(f"The reference's error leaves out {rules.describe_outliers(outliers)}")
    if spiky := int((timeline.has_usual_spikes & timeline.judged).sum()):
        size = stream.outcome.show_size(timeline.spikes.threshold)
        notes.append(
            f"In {count(spiky, noun)}, only errors beyond {size} lift the error above the "
            "limit. The reference has such spikes as often and as large, so they do not count."
        )
    if not timeline.alarm.reference_error:
        notes.append("The reference has no error at all, so any error is above the limit.")
    if not reference.stream.time:
        notes.append("There is no time column, so the order of the rows serves.")
    elif stream.zone is not None:
        hint = "" if settings.timezone else " You can set another time zone."
        notes.append(f"Periods follow the clock of {settings.timezone or stream.zone}.{hint}")
    elif settings.timezone:
        notes.append("The times have no zone, so they are taken as the plant's clock showed them.")
    if lost := stream.size - len(timeline.periods.order):
        notes.append(f"No {noun} holds {count(lost, 'row')}, for lack of a time or a batch.")
    if thin := int((timeline.is_monitored & ~timeline.judged & (timeline.sizes > 0)).sum()):
        notes.append(f"The alarm passes over {plural(noun)} with too few rows: {thin:,}.")
    return tuple(notes)


def known_rows(new: Stream, own: Stream, inputs: Sequence[Variable]) -> Mask:
    """Mark the new rows that the analysis has, by time, truth and inputs (or else prediction)."""
    known = np.zeros(new.size, bool)
    if not (own.time and new.time):
        return known
    then = np.isin(own.time[1], new.time[1]) & (own.scored | own.unanswered)
    now = np.isin(new.time[1], own.time[1]) & (new.scored | new.unanswered)
    if not (then.any() and now.any()):
        return known
    shared = [v for v in inputs if new.has(v) and not np.isnan(new.values_of(v)).all()]
    shared = shared or [own.output.variable]

    def columns(stream: Stream, time: Floats, rows: Mask) -> list[Floats]:
        # The truth of a row without an answer does not count, and may have come since.
        truth = np.where(stream.scored, stream.outcome.truth, np.nan)
        return [each[rows] for each in (time, truth, *map(stream.values_of, shared))]

    old, fresh = columns(own, own.time[1], then), columns(new, new.time[1], now)
    known[now] = repeated_rows(old, fresh, shared)
    return known
