"""Drift and the alarm, from counts over every partition."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash import phrasing
from fifa_dash.arrays import Ints
from fifa_dash.data.variables import Variable
from fifa_dash.drift.alarm import UNKNOWN, Alarm, are_judged, show_size, wild_size
from fifa_dash.drift.coding import Coding
from fifa_dash.drift.measures import binning_of, counts_in, psi
from fifa_dash.drift.periods import DAY, is_length, on_the_clock
from fifa_dash.drift.result import Drift
from fifa_dash.errors import InputError
from fifa_dash.partitions.table import Partitions
from fifa_dash.partitions.tasks import Counting
from fifa_dash.partitions.whole import Whole
from fifa_dash.sections import Block, Grid, Result, Section, Words, notes_of


@dataclass(frozen=True, eq=False, repr=False)
class DriftTotals(Result):
    """The sample's `Drift` gives the reference's ends, the bins and the period."""

    sample: Drift
    alarm: Alarm
    status: str
    _variables: pd.DataFrame
    _periods: pd.DataFrame
    title: str
    files: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def within(cls, whole: Whole, drift: Drift) -> DriftTotals:
        counting = _counting(drift, _ends(whole, drift), whole.size / whole.dataset.table_size)
        counts, totals = _summed(whole.partitions, counting)
        (size, total), measure = totals.loc[False].sum(), counting.measure
        error = float(measure.of_mean(total / size))
        alarm = Alarm.from_reference(drift.watch, measure, error, size)
        return cls._of(drift, alarm, counts, totals.loc[True])

    @classmethod
    def into(cls, new: Partitions, drift: Drift, sampled: int) -> DriftTotals:
        """The reference is the analysed rows. `drift` is of `sampled` rows of the new table."""
        counting, reference = _counting(drift, None, new.size / sampled), drift.whole.reference
        counts, totals = _summed(new, counting)
        for variable, bins in counting.bins.items():
            counts[variable][0] = counts_in(bins, reference.values_of(variable))
        found = cls._of(drift, drift.timeline.alarm, counts, totals.loc[True])
        return replace(found, notes=tuple(new.notes))

    @classmethod
    def _of(
        cls, drift: Drift, alarm: Alarm, counts: dict[Variable, Ints], later: pd.DataFrame
    ) -> DriftTotals:
        shifts = [(variable.name, float(psi(*sides))) for variable, sides in counts.items()]
        variables = pd.DataFrame(shifts, columns=["variable", "psi"])
        variables = variables.sort_values("psi", ascending=False, ignore_index=True)
        sizes = later["count"].to_numpy()
        errors = alarm.measure.of_mean((later["sum"] / later["count"]).to_numpy())
        judged, is_dated = are_judged(sizes), isinstance(drift.watch.period, str)
        periods = {
            "start": pd.to_datetime(later.index, unit="s") if is_dated else later.index.astype(int),
            "rows": sizes,
            "error": errors,
            "rang": alarm.ringing(errors, judged),
        }
        status = alarm.status(errors, judged)
        return cls(drift, alarm, status, variables, pd.DataFrame(periods), drift.title)

    def variables(self) -> pd.DataFrame:
        """Each one's `psi`."""
        return self._variables.copy()

    def periods(self) -> pd.DataFrame:
        """Each later period's `start`, `rows` and `error`, and whether the alarm `rang`."""
        return self._periods.copy()

    @property
    def statement(self) -> str:
        starts = self._periods.loc[self._periods["rang"], "start"]
        periods = phrasing.count(len(self._periods), "period")
        limit = show_size(self.sample.dataset.outcome, self.alarm.limit)
        finding = f"did not ring in {periods}"
        if len(starts):
            finding = f"rang in {len(starts):,} of {periods}, first from {starts.iloc[0]}"
        elif self.status == UNKNOWN:
            finding += ", but had too little to go on"
        return f"Over every row, the alarm {finding}. Its limit is {limit}."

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
    return dict(zip(counting.bins, sides, strict=True)), pd.concat(sums).groupby(level=[0, 1]).sum()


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
    period, origin, coding = watch.period, 0.0, Coding.of(drift.dataset)
    if stream.time and isinstance(period, str) and is_length(period):
        period = period.lower()
        origin = on_the_clock(stream.time[1][stream.order[:1]], stream, watch.timezone)[0]
    elif isinstance(period, int) and not stream.time:
        period = round(period * scale)
        coding = replace(coding, clock=None)
    else:
        raise InputError(
            "Over partitions, give a period such as day, or leave the time column out."
        )
    watched = filter(stream.has, drift.whole.watched)
    bins = {each: binning_of(each, reference.values_of(each)) for each in watched}
    columns = list(filter(stream.has, coding.columns_for(bins)))
    measure = drift.timeline.alarm.measure
    wild = wild_size(reference.stream.outcome, reference.rows)
    calendar = (period, watch.timezone, origin // DAY * DAY)
    return Counting(coding, columns, bins, measure, wild, ends, *calendar)
