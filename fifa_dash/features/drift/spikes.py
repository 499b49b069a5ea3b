"""Rare, large errors that the reference has too. They are news only if they grow or multiply."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.data.outcome.tasks import Measure, Outcome
from fifa_dash.features.drift.alarm import Alarm, are_judged, large_size, wild_size
from fifa_dash.features.drift.rates import Rate
from fifa_dash.stats.dependence import overdispersion

#: A spike is at least this many times the errors of 19 rows in 20: six sigma, if they are normal.
LEAST_SPIKE = 3
#: How the columns of `error_terms` add up over rows, and over partitions.
TOTALS = {"rows": "sum", "sum": "sum", "spikes": "sum", "without_spikes": "sum", "largest": "max"}


def spike_size(outcome: Outcome, reference: Ints, alarm: Alarm, period_rows: float) -> float:
    """An error beyond this weighs as much as all the others of a period together."""
    weighty = alarm.reference_error * period_rows ** (1 / alarm.measure.power)
    least = LEAST_SPIKE * large_size(outcome, reference)
    return min(max(weighty, least), wild_size(outcome, reference))


def error_terms(outcome: Outcome, scored: Mask, measure: Measure, spike: float) -> pd.DataFrame:
    """What each row adds to the totals of its period."""
    sizes = np.where(scored, outcome.absolute_error, 0)
    terms, is_spike = sizes**measure.power, sizes > spike
    columns = (scored, terms, is_spike, np.where(is_spike, 0, terms), sizes)
    return pd.DataFrame(dict(zip(TOTALS, columns, strict=True)))


@dataclass(frozen=True)
class Spikes:
    """Those of the reference."""

    size: float
    largest: float
    rate: Rate

    @classmethod
    def of(cls, size: float, terms: pd.DataFrame) -> Spikes:
        """`terms` are the reference's `error_terms`, or their totals, in the order of time."""
        spikes, rows = terms[["spikes", "rows"]].to_numpy(float).T
        rate = Rate(int(spikes.sum()), int(rows.sum()), overdispersion(spikes, rows))
        return cls(size, float(terms["largest"].max()), rate)

    def judged_errors(self, alarm: Alarm, totals: pd.DataFrame, watched: Mask) -> Floats:
        """Each period's error, without its spikes where they are like those of the reference."""
        rows, total, spikes, without, largest = totals[list(TOTALS)].to_numpy(float).T
        errors = alarm.measure.of_mean(total / np.where(rows, rows, np.nan))
        if not self.rate.count:
            return errors
        are_usual = largest <= alarm.factor * self.largest
        are_many = spikes > alarm.factor * self.rate.share * rows
        for run in self.rate.risen(spikes, rows, are_many, are_judged(rows) & watched):
            are_usual[run] = False
        others = alarm.measure.of_mean(without / (rows - spikes).clip(1))
        return np.where(are_usual & (spikes > 0), others, errors)
