"""Drift and the alarm, from counts over every partition."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Ints, mask_of
from fifa_dash._utils.errors import InputError
from fifa_dash.data.variables import Variable
from fifa_dash.features.drift.alarm import UNKNOWN, Alarm, are_judged, gravest, wild_size
from fifa_dash.features.drift.answers import Answers
from fifa_dash.features.drift.checking import reference_counts, spikes_in
from fifa_dash.features.drift.coding import Coding, table_stream
from fifa_dash.features.drift.measures import binning_of, counts_in
from fifa_dash.features.drift.periods import DAY, on_the_clock
from fifa_dash.features.drift.result import Drift
from fifa_dash.features.drift.spikes import Spikes, spike_size
from fifa_dash.partitions.table import Partitions
from fifa_dash.partitions.tasks import PERIOD_TOTALS, Counting
from fifa_dash.partitions.whole import Whole
from fifa_dash.render.blocks import Block, Grid, Section, Words, notes_of
from fifa_dash.render.result import Result
from fifa_dash.stats.two_sample import psi


@dataclass(frozen=True, eq=False, repr=False)
class DriftTotals(Result):
    """The sample's `Drift` gives the reference's ends, the bins and the period."""

    sample: Drift
    alarm: Alarm
    answers: Answers
    status: str
    _variables: pd.DataFrame
    _periods: pd.DataFrame
    title: str
    files: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()

    feature = "drift"

    @classmethod
    def within(cls, whole: Whole, drift: Drift) -> DriftTotals:
        counting = _counting(drift, _ends(whole, drift), whole.size / whole.dataset.table_size)
        counts, totals = _summed(whole.partitions, counting)
        # Both sides get every period, since an outage may begin in the reference.
        sides = totals.unstack(0, fill_value=0).swaplevel(axis=1)
        reference, later = sides[False], sides[True]
        size, total = reference[["usual_rows", "usual_sum"]].sum()
        error = float(counting.measure.of_mean(total / size))
        alarm = Alarm.from_reference(drift.watch, counting.measure, error, size)
        spikes, answers = (
            Spikes.of(counting.spike_size, reference),
            Answers.within(alarm, reference, later),
        )
        is_listed = later.index.isin(totals.loc[True].index) | (answers.asked > 0)
        return cls._of(drift, alarm, spikes, answers.take(is_listed), counts, later[is_listed])

    @classmethod
    def into(cls, new: Partitions, drift: Drift, sampled: int) -> DriftTotals:
        """The reference is the analysed rows. `drift` is of `sampled` rows of the new table."""
        counting, reference = _counting(drift, None, new.size / sampled), drift.whole.reference
        counts, totals = _summed(new, counting)
        for variable, bins in counting.bins.items():
            counts[variable][0] = counts_in(bins, reference.values_of(variable))
        alarm, own, watch, later = (
            drift.timeline.alarm,
            reference.stream,
            drift.watch,
            totals.loc[True],
        )
        assert watch.period
        given = mask_of(reference.rows, own.size)
        usual = reference_counts(
            table_stream(drift.dataset), own, given, watch.period, watch.timezone
        )
        spikes = spikes_in(reference, alarm, counting.spike_size)
        found = cls._of(drift, alarm, spikes, Answers.against(alarm, usual, later), counts, later)
        return replace(found, notes=tuple(new.notes))

    @classmethod
    def _of(
        cls,
        drift: Drift,
        alarm: Alarm,
        spikes: Spikes,
        answers: Answers,
        counts: dict[Variable, Ints],
        later: pd.DataFrame,
    ) -> DriftTotals:
        shifts = [(variable.name, float(psi(*sides))) for variable, sides in counts.items()]
        variables = pd.DataFrame(shifts, columns=["variable", "psi"])
        variables = variables.sort_values("psi", ascending=False, ignore_index=True)
        sizes, starts = later["rows"].to_numpy(), later.index
        errors, judged = (
            spikes.judged_errors(alarm, later, np.ones(len(later), bool)),
            are_judged(sizes),
        )
        if not (time := drift.timeline.stream.time):
            starts = starts.astype(int)
        elif time[0].kind == "date":
            starts = pd.to_datetime(starts, unit="s")
        periods = {
            "start": starts,
            "rows": sizes,
            "error": alarm.measure.of_mean((later["sum"] / later["rows"]).to_numpy()),
            "unanswered": answers.unanswered.astype(int),
            "rang": alarm.ringing(errors, judged) | answers.ringing,
        }
        status = gravest(alarm.status(errors, judged), answers.status)
        return cls(drift, alarm, answers, status, variables, pd.DataFrame(periods), drift.title)

    def variables(self) -> pd.DataFrame:
        """Each one's `psi`."""
        return self._variables.copy()

    def periods(self) -> pd.DataFrame:
        """Each later period's `start`, `rows`, `error` and `unanswered` rows, and if it `rang`."""
        return self._periods.copy()

    @property
    def statement(self) -> str:
        starts = self._periods.loc[self._periods["rang"], "start"]
        periods = formatting.count(len(self._periods), "period")
        limit = self.sample.dataset.outcome.show_size(self.alarm.limit)
        finding = f"did not ring in {periods}"
        if len(starts):
            finding = f"rang in {len(starts):,} of {periods}, first from {starts.iloc[0]}"
        elif self.status == UNKNOWN:
            finding += ", but had too little to go on"
        sentences = f"Over every row, the alarm {finding}. Its limit is {limit}."
        return f"{sentences} {self.answers.finding}".strip()

    def frames(self) -> dict[str, pd.DataFrame]:
        sampled = {f"sample_{name}": each for name, each in self.sample.frames().items()}
        return {"variables": self.variables(), "periods": self.periods(), **sampled}

    def facts(self) -> dict[str, Any]:
        limits = {"reference_error": self.alarm.reference_error, "limit": self.alarm.limit}
        return {**super().facts(), "status": self.status, **limits, "sample": self.sample.facts()}

    def sections(self) -> list[Section]:
        first = self._variables.head(15)
        cells = pd.DataFrame(
            {"Variable": first["variable"], "PSI": first["psi"].map("{:.3f}".format)}
        )
        blocks: list[Block] = [
            Words(self.statement),
            *notes_of(self.notes),
            Grid("totals", "", cells),
            Words("What follows is of a sample.", "quiet"),
        ]
        return [Section("totals", "Drift in the whole table", blocks), *self.sample.sections()]


def _summed(
    partitions: Partitions, counting: Counting
) -> tuple[dict[Variable, Ints], pd.DataFrame]:
    counts, sums = zip(*partitions.map(counting), strict=True)
    sides = (np.sum(each, axis=0) for each in zip(*counts, strict=True))
    return dict(zip(counting.bins, sides, strict=True)), pd.concat(sums).groupby(level=[0, 1]).agg(
        PERIOD_TOTALS
    )


def _ends(whole: Whole, drift: Drift) -> tuple[float, float]:
    """Of the reference. Rows between two of the sample belong to the earlier one."""
    stream, rows = drift.timeline.stream, drift.whole.reference.rows
    places = np.flatnonzero(np.isin(stream.order, rows))
    if not drift.follows_reference or np.ptp(places) >= len(rows):
        raise InputError("Over partitions, the reference must be one stretch with rows after it.")
    along = stream.time[1] if stream.time else whole.positions[stream.positions] * 1.0
    first = float(along[rows[0]]) if places[0] else -np.inf
    return first, float(np.nextafter(along[drift.whole.later.rows[0]], -np.inf))


def _counting(drift: Drift, ends: tuple[float, float] | None, scale: float) -> Counting:
    """`scale` is the rows that each one of the sample stands for."""
    reference, stream, watch = drift.whole.reference, drift.timeline.stream, drift.watch
    coding, periods = Coding.of(drift.dataset), drift.timeline.periods
    period: str | float
    if periods.noun != "batch":
        assert stream.time
        period = str(watch.period).lower()
        first = on_the_clock(stream.time[1][stream.order[:1]], stream, watch.timezone)[0]
        origin = first // DAY * DAY
    elif not isinstance(watch.period, int):
        raise InputError("Over partitions, give a period such as day, or a number of rows.")
    elif stream.time:
        # No partition knows its rows' ranks in time, so a period is as long as the sample's are.
        origin, last = periods.places[0], np.nanmax(stream.time[1])
        steps = np.diff(np.unique(periods.places))
        period = float(np.median(steps) if len(steps) else last - origin + 1)
        if stream.time[0].kind == "date":
            period = f"{max(round(period), 1)}s"
    else:
        period, origin = round(watch.period * scale), 0.0
        coding = replace(coding, clock=None)
    watched = filter(stream.has, drift.whole.watched)
    bins = {each: binning_of(each, reference.values_of(each)) for each in watched}
    columns = list(filter(stream.has, coding.columns_for(bins)))
    alarm, errors = drift.timeline.alarm, (reference.stream.outcome, reference.rows)
    sizes = (wild_size(*errors), spike_size(*errors, alarm, np.median(periods.sizes) * scale))
    return Counting(
        coding, columns, bins, alarm.measure, *sizes, ends, period, watch.timezone, origin
    )
