"""Drift and the alarm, from counts over every partition."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count
from fifa_dash.data.outcome.tasks import Measure
from fifa_dash.data.variables import Variable
from fifa_dash.features.drift import alarm as rules
from fifa_dash.features.drift.alarm import Alarm, NoAnswerAlarm, Spikes
from fifa_dash.features.drift.checking import reference_answer_counts
from fifa_dash.features.drift.periods import DAY, calendar_starts, local_times
from fifa_dash.features.drift.result import Drift
from fifa_dash.features.drift.stream import Stream, StreamEncoder, times_in
from fifa_dash.features.drift.variables import Binning
from fifa_dash.features.drift.view import MOST_LISTED
from fifa_dash.partitions.table import Partition, Partitions
from fifa_dash.partitions.totals import SampledTable
from fifa_dash.render.blocks import Block, Grid, Paragraph, Section, notes_of
from fifa_dash.render.result import Result
from fifa_dash.stats.two_sample import psi

#: How the columns that `_Counter` gives per period are aggregated.
PERIOD_TOTALS = rules.TOTALS | dict.fromkeys([*rules.COUNTS, "inlier_rows", "inlier_sum"], "sum")


@dataclass(frozen=True, eq=False, repr=False)
class DriftTotals(Result):
    """The PSI and the alarm over every row. The `sample` sets the reference, bins and period."""

    sample: Drift
    alarm: Alarm
    no_answer: NoAnswerAlarm
    status: str
    _variables: pd.DataFrame
    _periods: pd.DataFrame
    title: str
    files: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()

    feature = "drift"

    @classmethod
    def within(cls, table: SampledTable, drift: Drift) -> DriftTotals:
        """Compare a table's later rows with its reference, given the `drift` of its sample."""
        partitions, positions = table.reach()
        scale = table.size / table.dataset.table_size
        counter = _Counter.of(drift, _reference_span(drift, positions), scale)
        counts, totals = counter.summed(partitions)
        # Both sides get every period, since an outage may begin in the reference.
        sides = totals.unstack(0, fill_value=0).swaplevel(axis=1)
        reference, later = sides[False], sides[True]
        size, total = reference[["inlier_rows", "inlier_sum"]].sum()
        error = float(counter.measure.of_mean(total / size))
        alarm = Alarm.from_error(drift.settings, counter.measure, error, size)
        spikes = Spikes.from_terms(counter.spikes.threshold, reference)
        own = NoAnswerAlarm.within(alarm, reference, later)
        listed = later.index.isin(totals.loc[True].index) | (own.asked > 0)
        no_answer = replace(own, asked=own.asked[listed], unanswered=own.unanswered[listed])
        return cls._of(drift, alarm, spikes, no_answer, counts, later[listed])

    @classmethod
    def into(cls, new: Partitions, drift: Drift, sampled: int) -> DriftTotals:
        """Compare a new table with the analysed one, given the `drift` of `sampled` new rows."""
        counter, reference = _Counter.of(drift, None, new.size / sampled), drift.overall.reference
        counts, totals = counter.summed(new)
        for variable, binning in counter.binnings.items():
            counts[variable][0] = binning.counts(reference.values_of(variable))
        alarm, later = drift.timeline.alarm, totals.loc[True]
        analysed = Stream.with_unscored(drift.dataset)
        usual = reference_answer_counts(analysed, reference, drift.timeline.periods)
        no_answer = NoAnswerAlarm.of(alarm, usual, later)
        found = cls._of(drift, alarm, counter.spikes, no_answer, counts, later)
        return replace(found, notes=tuple(new.notes))

    @classmethod
    def _of(
        cls,
        drift: Drift,
        alarm: Alarm,
        spikes: Spikes,
        no_answer: NoAnswerAlarm,
        counts: dict[Variable, Ints],
        later: pd.DataFrame,
    ) -> DriftTotals:
        shifts = [(variable.name, float(psi(*sides))) for variable, sides in counts.items()]
        variables = pd.DataFrame(shifts, columns=["variable", "psi"])
        variables = variables.sort_values("psi", ascending=False, ignore_index=True)
        stream, sizes = drift.timeline.stream, later["rows"].to_numpy()
        errors = spikes.filtered_errors(alarm, later, np.ones(len(later), bool))
        runs = alarm.runs(errors, judged := rules.are_judged(sizes))
        starts = later.index if stream.time else later.index.astype(int)
        periods = {
            "start": pd.to_datetime(starts, unit="s") if stream.is_dated else starts,
            "rows": sizes,
            "error": alarm.measure.of_mean((later["sum"] / later["rows"]).to_numpy()),
            "unanswered": no_answer.unanswered.astype(int),
            "rang": rules.ringing(runs, alarm.times, len(later)) | no_answer.ringing,
        }
        status = rules.worst_status(alarm.status(errors, judged), no_answer.status)
        return cls(drift, alarm, no_answer, status, variables, pd.DataFrame(periods), drift.title)

    def variables(self) -> pd.DataFrame:
        """Return each variable's `psi`."""
        return self._variables.copy()

    def periods(self) -> pd.DataFrame:
        """Return each later period's `start`, `rows`, `error`, `unanswered` rows and `rang`."""
        return self._periods.copy()

    @property
    def statement(self) -> str:
        starts = self._periods.loc[self._periods["rang"], "start"]
        periods = count(len(self._periods), "period")
        limit = self.sample.dataset.outcome.show_size(self.alarm.limit)
        finding = f"did not ring in {periods}"
        if len(starts):
            finding = f"rang in {len(starts):,} of {periods}, first from {starts.iloc[0]}"
        elif self.status == rules.UNKNOWN:
            finding += ", but had too little to go on"
        sentences = f"Over every row, the alarm {finding}. Its limit is {limit}."
        return f"{sentences} {self.no_answer.finding}".strip()

    def frames(self) -> dict[str, pd.DataFrame]:
        sampled = {f"sample_{name}": each for name, each in self.sample.frames().items()}
        return {"variables": self.variables(), "periods": self.periods(), **sampled}

    def facts(self) -> dict[str, Any]:
        limits = {"reference_error": self.alarm.reference_error, "limit": self.alarm.limit}
        return {**super().facts(), "status": self.status, **limits, "sample": self.sample.facts()}

    def sections(self) -> list[Section]:
        first = self._variables.head(MOST_LISTED)
        cells = {"Variable": first["variable"], "PSI": first["psi"].map("{:.3f}".format)}
        blocks: list[Block] = [
            Paragraph(self.statement),
            *notes_of(self.notes),
            Grid("totals", "", pd.DataFrame(cells)),
            Paragraph("What follows is of a sample.", "quiet"),
        ]
        return [Section("totals", "Drift in the whole table", blocks), *self.sample.sections()]


@dataclass(frozen=True, eq=False)
class _Counter:
    """The task that counts a partition's rows per bin, and sums its errors per period."""

    encoder: StreamEncoder
    #: The columns of the analysis that the table has.
    columns: list[Variable]
    binnings: dict[Variable, Binning]
    measure: Measure
    #: Both are from the reference's rows in the sample.
    outlier_threshold: float
    spikes: Spikes
    #: The reference's first and last time, or position if there is no time. None for a new table.
    span: tuple[float, float] | None
    #: A length of the calendar, or else a number of rows or of the time column's units.
    period: str | float
    origin: float
    zone: str | None

    @classmethod
    def of(cls, drift: Drift, span: tuple[float, float] | None, scale: float) -> _Counter:
        """`scale` is the number of rows that each row of the sample stands for."""
        reference, timeline = drift.overall.reference, drift.timeline
        stream, periods, alarm = timeline.stream, timeline.periods, timeline.alarm
        encoder = StreamEncoder.of(drift.dataset)
        encoder = encoder if stream.time else replace(encoder, time=None)
        variables = filter(stream.has, drift.overall.roles)
        binnings = {each: Binning.of(each, reference.values_of(each)) for each in variables}
        columns = list(filter(stream.has, encoder.columns_for(binnings)))
        outcome = reference.stream.outcome
        outlier = rules.OUTLIER_FACTOR * rules.percentile_95(outcome, reference.rows)
        spikes = Spikes.of(outcome, reference.rows, alarm, np.median(periods.sizes) * scale)
        grid = (*_period_and_origin(drift, scale), periods.zone)
        return cls(encoder, columns, binnings, alarm.measure, outlier, spikes, span, *grid)

    def summed(self, partitions: Partitions) -> tuple[dict[Variable, Ints], pd.DataFrame]:
        """Return each variable's counts by side and bin, and the totals by side and period."""
        counts, totals = zip(*partitions.map(self), strict=True)
        sums = (np.sum(each, axis=0) for each in zip(*counts, strict=True))
        by_period = pd.concat(totals).groupby(level=[0, 1]).agg(PERIOD_TOTALS)
        return dict(zip(self.binnings, sums, strict=True)), by_period

    def __call__(self, part: Partition) -> tuple[list[Ints], pd.DataFrame]:
        stream, kept = self.encoder.encode_partition(part.table, part.start, self.columns)
        scored, time = kept & stream.scored, self.encoder.time
        along: Floats = times_in(stream.rows, time) if time else stream.positions * 1.0
        first, last = self.span or (np.inf, -np.inf)
        is_later = along > last
        is_reference = (along >= first) & ~is_later
        # An analysis takes only rows with a truth, and a new table may have none yet.
        sides = (scored & is_reference, (scored if self.span else kept) & is_later)
        counts = [
            np.array([binning.counts(stream.values_of(variable)[side]) for side in sides])
            for variable, binning in self.binnings.items()
        ]
        terms = rules.error_terms(stream.outcome, scored, self.measure, self.spikes.threshold)
        is_inlier = scored & (terms["largest"] <= self.outlier_threshold)
        terms = terms.assign(asked=stream.asked, unanswered=stream.unanswered)
        terms = terms.assign(inlier_rows=is_inlier, inlier_sum=terms["sum"].where(is_inlier, 0))
        # A later period without any truth is listed too, since it may hide an alarm.
        rows = kept & (is_reference | is_later)
        if isinstance(self.period, str):
            times = local_times(along[rows], stream, self.zone)
            keys = calendar_starts(times, self.period, self.origin)
        else:
            keys = self.origin + (along[rows] - self.origin) // self.period * self.period
        return counts, terms[rows].groupby([is_later[rows], keys]).agg(PERIOD_TOTALS)


def _reference_span(drift: Drift, positions: Ints) -> tuple[float, float]:
    """Return the reference's ends. Rows between two sampled ones go with the earlier of them."""
    stream, rows = drift.timeline.stream, drift.overall.reference.rows
    ranks = np.flatnonzero(np.isin(stream.order, rows))
    if not drift.follows_reference or np.ptp(ranks) >= len(rows):
        raise InputError("Over partitions, the reference must be one stretch with rows after it.")
    along = stream.time[1] if stream.time else positions[stream.positions] * 1.0
    first = float(along[rows[0]]) if ranks[0] else -np.inf
    return first, float(np.nextafter(along[drift.overall.later.rows[0]], -np.inf))


def _period_and_origin(drift: Drift, scale: float) -> tuple[str | float, float]:
    """Turn the sample's periods into a regular grid, which each partition can apply alone."""
    stream, periods = drift.timeline.stream, drift.timeline.periods
    if stream.time and periods.noun != "batch":
        first = local_times(stream.time[1][stream.order[:1]], stream, periods.zone)[0]
        return str(periods.period).lower(), first // DAY * DAY
    if not isinstance(periods.period, int):
        raise InputError("Over partitions, give a period such as day, or a number of rows.")
    if not stream.time:
        return round(periods.period * scale), 0.0
    # No partition knows its rows' ranks in time, so a period lasts as long as the sample's do.
    origin, steps = periods.places[0], np.diff(np.unique(periods.places))
    length = float(np.median(steps) if len(steps) else np.nanmax(stream.time[1]) - origin + 1)
    return f"{max(round(length), 1)}s" if stream.is_dated else length, origin
