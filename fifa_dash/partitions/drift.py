"""Drift and the alarm, from counts over every partition."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash import phrasing
from fifa_dash.drift.alarm import UNKNOWN, Alarm, are_judged, show_size, wild_size
from fifa_dash.drift.coding import Coding
from fifa_dash.drift.measures import binning_of, psi
from fifa_dash.drift.periods import DAY, is_length, on_the_clock
from fifa_dash.drift.result import Drift
from fifa_dash.errors import InputError
from fifa_dash.partitions.tasks import Counting
from fifa_dash.partitions.whole import Whole
from fifa_dash.sections import Block, Grid, Result, Section, Words


@dataclass(frozen=True, eq=False, repr=False)
class DriftTotals(Result):
    """The sample's `Drift` gives the reference's ends, the bins and the period."""

    sample: Drift
    alarm: Alarm
    status: str
    #: Each variable's `psi`; and each later period's `start`, `rows`, `error` and `rang`.
    variables: pd.DataFrame
    periods: pd.DataFrame
    title: str
    files: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, whole: Whole, drift: Drift) -> DriftTotals:
        counting = _counting(whole, drift)
        counts, sums = zip(*whole.partitions.map(counting), strict=True)
        shifts = [float(psi(*np.sum(each, axis=0))) for each in zip(*counts, strict=True)]
        variables = pd.DataFrame({"variable": [each.name for each in counting.bins], "psi": shifts})
        variables = variables.sort_values("psi", ascending=False, ignore_index=True)
        totals, measure = pd.concat(sums).groupby(level=[0, 1]).sum(), counting.measure
        (size, total), later = totals.loc[False].sum(), totals.loc[True]
        alarm = Alarm.from_reference(
            drift.watch, measure, float(measure.of_mean(total / size)), size
        )
        sizes = later["count"].to_numpy()
        errors, judged = (
            measure.of_mean((later["sum"] / later["count"]).to_numpy()),
            are_judged(sizes),
        )
        is_dated = isinstance(counting.period, str)
        periods = {
            "start": pd.to_datetime(later.index, unit="s") if is_dated else later.index.astype(int),
            "rows": sizes,
            "error": errors,
            "rang": alarm.ringing(errors, judged),
        }
        status = alarm.status(errors, judged)
        return cls(drift, alarm, status, variables, pd.DataFrame(periods), drift.title)

    @property
    def statement(self) -> str:
        starts = self.periods.loc[self.periods["rang"], "start"]
        periods = phrasing.count(len(self.periods), "period")
        limit = show_size(self.sample.dataset.outcome, self.alarm.limit)
        finding = f"did not ring in {periods}"
        if len(starts):
            finding = f"rang in {len(starts):,} of {periods}, first from {starts.iloc[0]}"
        elif self.status == UNKNOWN:
            finding += ", but had too little to go on"
        return f"Over every row, the alarm {finding}. Its limit is {limit}."

    def frames(self) -> dict[str, pd.DataFrame]:
        return {
            "total_variables": self.variables,
            "total_periods": self.periods,
        } | self.sample.frames()

    def facts(self) -> dict[str, Any]:
        return (
            self.sample.facts()
            | super().facts()
            | {"status": self.status, "limit": self.alarm.limit}
        )

    def sections(self) -> list[Section]:
        first = self.variables.head(15)
        cells = pd.DataFrame(
            {"Variable": first["variable"], "PSI": first["psi"].map("{:.3f}".format)}
        )
        blocks: list[Block] = [
            Words(self.statement),
            Grid("totals", "", cells),
            Words("What follows is of the sample.", "quiet"),
        ]
        return [Section("totals", "Drift in the whole table", blocks), *self.sample.sections()]


def _counting(whole: Whole, drift: Drift) -> Counting:
    reference, stream, period = drift.whole.reference, drift.timeline.stream, drift.watch.period
    order, rows = stream.order, reference.rows
    if not drift.follows_reference or np.ptp(np.flatnonzero(np.isin(order, rows))) >= len(rows):
        raise InputError("Over partitions, the reference must be one stretch with rows after it.")
    along = stream.time[1] if stream.time else whole.positions[stream.positions] * 1.0
    # Rows between two of the sample belong to the earlier one.
    first = -np.inf if rows[0] == order[0] else float(along[rows[0]])
    last = float(np.nextafter(along[drift.whole.later.rows[0]], -np.inf))
    origin = 0.0
    if (
        stream.time
        and stream.time[0].kind == "date"
        and isinstance(period, str)
        and is_length(period)
    ):
        period = period.lower()
        origin = on_the_clock(along[order[:1]], stream, drift.watch.timezone)[0] // DAY * DAY
    elif isinstance(period, int) and not stream.time:
        period = round(period * whole.size / len(whole.positions))
    else:
        raise InputError(
            "Over partitions, give a period such as day, or leave the time column out."
        )
    bins = {each: binning_of(each, reference.values_of(each)) for each in drift.whole.watched}
    measure, wild = drift.timeline.alarm.measure, wild_size(stream.outcome, rows)
    coding = Coding.of(whole.dataset)
    return Counting(
        coding, bins, measure, wild, (first, last), period, drift.watch.timezone, origin
    )
