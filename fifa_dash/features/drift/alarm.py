"""The alarm's rules. They work on totals per period, and so also serve a partitioned table."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash._utils.formatting import count, percent
from fifa_dash.data.outcome.building import check_squares
from fifa_dash.data.outcome.tasks import Measure, Outcome
from fifa_dash.features.drift.settings import DriftSettings
from fifa_dash.stats.dependence import overdispersion
from fifa_dash.stats.multiple_testing import bonferroni
from fifa_dash.stats.tests import rate_p_values

RANG, QUIET, UNKNOWN = "alarm", "quiet", "unknown"
#: A period is not judged if it has fewer rows than this, and under half the median number.
FEWEST_JUDGED = 5
#: An outlier is this many times the 95th percentile of the absolute errors. The reference error
#: leaves outliers out, since one slip of a sensor would decide an RMSE.
OUTLIER_FACTOR = 10
#: A spike is at least this many times that percentile: six sigma, if the errors are normal.
SPIKE_FACTOR = 3
#: The family-wise error rate of the test for a higher rate, over all periods of a table.
RATE_TEST_LEVEL = 0.05
#: The share of its answers that a model must lose, so that a few stray gaps raise no alarm.
LEAST_ANSWERS_LOST = 0.05
#: How the columns of `error_terms` are aggregated over rows, and over partitions.
TOTALS = {"rows": "sum", "sum": "sum", "spikes": "sum", "without_spikes": "sum", "largest": "max"}
#: The columns that count, per period, the rows put to the model and those it left unanswered.
COUNTS = ["asked", "unanswered"]


@dataclass(frozen=True)
class Alarm:
    """Rings when the error is above `factor` times the reference's for `times` periods running."""

    measure: Measure
    reference_error: float
    factor: float
    times: int

    @classmethod
    def of(cls, settings: DriftSettings, outcome: Outcome, reference: Ints) -> Alarm:
        measure = measures_of(outcome, settings.measure)[0]
        if measure.power == 2:
            check_squares(outcome.error)
        error = measure.of(outcome, reference[~are_outliers(outcome, reference)])
        return cls.from_error(settings, measure, error, len(reference))

    @classmethod
    def from_error(
        cls, settings: DriftSettings, measure: Measure, error: float, rows: int
    ) -> Alarm:
        # A classifier that has made no mistake so far may still make some, so it gets half of one.
        error = max(error, 0.5 / rows if measure.is_rate else 0)
        return cls(measure, settings.reference_error or error, settings.factor, settings.times)

    @property
    def limit(self) -> float:
        return self.factor * self.reference_error

    @property
    def cannot_ring(self) -> bool:
        return self.measure.is_rate and self.limit >= 1

    def is_above(self, errors: Floats) -> Mask:
        # Rounding must not lift an error rate that equals the limit above it.
        return errors > self.limit * (1 + 1e-9)

    def runs(self, errors: Floats, judged: Mask) -> list[Ints]:
        """Return the periods of each run that is long enough to ring."""
        return runs_of(self.is_above(errors), judged, self.times)

    def status(self, errors: Floats, judged: Mask) -> str:
        """Return the status, given the monitored periods only."""
        if self.runs(errors, judged):
            return RANG
        is_too_short = self.is_above(errors[judged]).all()
        return UNKNOWN if is_too_short or self.cannot_ring or self.is_stale(judged) else QUIET

    def is_stale(self, judged: Mask) -> bool:
        """Whether so many of the last periods are not judged that an alarm could be missed."""
        return not judged[-max(self.times, 2) :].any()


@dataclass(frozen=True)
class Rate:
    """How often an event occurs in the reference: in `count` of its `rows`."""

    count: int
    rows: int
    #: The variance inflation of the count, which is above 1 if the events come in bursts.
    inflation: float = 1.0

    @property
    def share(self) -> float:
        return self.count / max(self.rows, 1)

    def higher_runs(self, counts: Floats, sizes: Floats, high: Mask, judged: Mask) -> list[Ints]:
        """Return the runs of `high` periods whose rate is significantly above this one."""
        runs = runs_of(high, judged)
        events, rows = (np.array([each[run].sum() for run in runs]) for each in (counts, sizes))
        p_values = rate_p_values(events, rows, self.count, self.rows, self.inflation)
        return list(compress(runs, bonferroni(p_values, max(judged.sum(), 1)) < RATE_TEST_LEVEL))


@dataclass(frozen=True)
class Spikes:
    """The reference's rare, large errors. Later ones count only if larger or more frequent."""

    threshold: float
    largest: float
    rate: Rate

    @classmethod
    def of(cls, outcome: Outcome, reference: Ints, alarm: Alarm, period_rows: float) -> Spikes:
        # An error of this size weighs as much as all the others of its period together.
        dominant = alarm.reference_error * period_rows ** (1 / alarm.measure.power)
        scale, every = percentile_95(outcome, reference), np.ones(len(reference), bool)
        threshold = min(max(dominant, SPIKE_FACTOR * scale), OUTLIER_FACTOR * scale)
        terms = error_terms(outcome.take(reference), every, alarm.measure, threshold)
        return cls.from_terms(threshold, terms)

    @classmethod
    def from_terms(cls, threshold: float, terms: pd.DataFrame) -> Spikes:
        """`terms` are the reference's `error_terms`, or their totals, in the order of time."""
        spikes, rows = terms[["spikes", "rows"]].to_numpy(float).T
        rate = Rate(int(spikes.sum()), int(rows.sum()), overdispersion(spikes, rows))
        return cls(threshold, float(terms["largest"].max()), rate)

    def filtered_errors(self, alarm: Alarm, totals: pd.DataFrame, monitored: Mask) -> Floats:
        """Return each period's error, without its spikes where they are like the reference's."""
        rows, total, spikes, without, largest = totals[list(TOTALS)].to_numpy(float).T
        errors = alarm.measure.of_mean(total / np.where(rows, rows, np.nan))
        if not self.rate.count:
            return errors
        are_usual = largest <= alarm.factor * self.largest
        are_many = spikes > alarm.factor * self.rate.share * rows
        for run in self.rate.higher_runs(spikes, rows, are_many, are_judged(rows) & monitored):
            are_usual[run] = False
        others = alarm.measure.of_mean(without / (rows - spikes).clip(1))
        return np.where(are_usual & (spikes > 0), others, errors)


@dataclass(frozen=True, eq=False)
class NoAnswerAlarm:
    """Rings when far more rows lack a prediction than in the reference."""

    #: The `COUNTS` of the monitored rows, per period.
    asked: Floats
    unanswered: Floats
    reference: Rate
    factor: float
    times: int

    @classmethod
    def of(cls, alarm: Alarm, reference: pd.DataFrame, later: pd.DataFrame) -> NoAnswerAlarm:
        is_usual, _ = _usual_and_outages(reference)
        asked, unanswered = reference[COUNTS].to_numpy(float)[is_usual].T
        # With a variance inflation, one outage in the reference would excuse a model that has
        # stopped for good. So the length of a run allows for outages, and the test does not.
        rate = Rate(int(unanswered.sum()), int(asked.sum()))
        pauses = cls(asked, unanswered, rate, alarm.factor, times=1).runs
        # A pause that recurs, as each night, is usual up to the length of the second longest.
        recurring = sorted([0, 0, *map(len, pauses)])[-2]
        times = max(alarm.times, int(np.ceil(alarm.factor * recurring)))
        asked, unanswered = later[COUNTS].to_numpy(float).T
        return cls(asked, unanswered, rate, alarm.factor, times)

    @classmethod
    def within(cls, alarm: Alarm, reference: pd.DataFrame, later: pd.DataFrame) -> NoAnswerAlarm:
        """As `of`, for counts over the same periods. Outages in the reference are monitored too."""
        _, outages = _usual_and_outages(reference)
        return cls.of(alarm, reference, later[COUNTS] + reference[COUNTS].mul(outages, axis=0))

    @property
    def limit(self) -> float:
        """The factor applies to the odds, since a share above a half cannot double."""
        share = self.reference.share
        raised = self.factor * share / (1 + (self.factor - 1) * share)
        return max(raised, share + LEAST_ANSWERS_LOST * (1 - share))

    @cached_property
    def shares(self) -> Floats:
        return self.unanswered / np.where(self.asked, self.asked, np.nan)

    @cached_property
    def judged(self) -> Mask:
        return are_judged(self.asked)

    @cached_property
    def _high_runs(self) -> list[Ints]:
        high = self.shares > self.limit
        return self.reference.higher_runs(self.unanswered, self.asked, high, self.judged)

    @property
    def runs(self) -> list[Ints]:
        return [run for run in self._high_runs if len(run) >= self.times]

    @property
    def ringing(self) -> Mask:
        return ringing(self.runs, self.times, len(self.asked))

    @property
    def status(self) -> str:
        if self.runs:
            return RANG
        is_too_short = self._high_runs and len(self._high_runs[0]) == self.judged.sum()
        return UNKNOWN if is_too_short else QUIET

    @property
    def finding(self) -> str:
        if self.status == QUIET:
            return ""
        periods = np.concatenate(self.runs or self._high_runs)
        unanswered, asked = (int(each[periods].sum()) for each in (self.unanswered, self.asked))
        return (
            f"The model gave no answer in {unanswered:,} of {count(asked, 'row')} "
            f"({percent(unanswered / asked)}), against {percent(self.reference.share)} in the "
            "reference."
        )


def measures_of(outcome: Outcome, first: str) -> list[Measure]:
    return sorted(outcome.measures, key=lambda each: each.key != first)


def worst_status(*statuses: str) -> str:
    return min(statuses, key=(RANG, UNKNOWN, QUIET).index)


def are_judged(sizes: Floats | Ints) -> Mask:
    """Return which periods have enough rows for the alarm."""
    median = np.median(sizes[sizes > 0]) if sizes.any() else 1
    return sizes >= min(FEWEST_JUDGED, median / 2)


def runs_of(flags: Mask, judged: Mask, least: int = 1) -> list[Ints]:
    """Return each run of flagged periods. A period that is not judged neither counts nor ends one.

    >>> runs_of(np.array([1, 1, 0, 1, 0, 1, 1]) > 0, np.arange(7) != 4, least=3)
    [array([3, 5, 6])]
    """
    periods = np.flatnonzero(judged)
    ends = np.flatnonzero(np.diff(flags[periods], prepend=False, append=False))
    return [periods[a:b] for a, b in ends.reshape(-1, 2) if b - a >= least]


def ringing(runs: list[Ints], times: int, periods: int) -> Mask:
    """Return the periods in which an alarm rings: each run from its `times`-th period on."""
    return np.isin(np.arange(periods), [period for run in runs for period in run[times - 1 :]])


def percentile_95(outcome: Outcome, rows: Ints) -> float:
    """Return the 95th percentile absolute error, or infinity if it is 0 or rows are too few."""
    if len(rows) < 20:
        return np.inf
    rank = -1 - max(2, len(rows) // 20)
    return np.partition(outcome.absolute_error[rows], rank)[rank] or np.inf


def are_outliers(outcome: Outcome, rows: Ints) -> Mask:
    return outcome.absolute_error[rows] > OUTLIER_FACTOR * percentile_95(outcome, rows)


def describe_outliers(positions: Ints) -> str:
    rows = count(len(positions), "row")
    return f"{rows} with an error far beyond all others, such as row {positions[0] + 1:,}."


def error_terms(outcome: Outcome, scored: Mask, measure: Measure, spike: float) -> pd.DataFrame:
    """Return what each row adds to the `TOTALS` of its period, given the threshold of a spike."""
    sizes = np.where(scored, outcome.absolute_error, 0)
    terms, is_spike = sizes**measure.power, sizes > spike
    columns = (scored, terms, is_spike, np.where(is_spike, 0, terms), sizes)
    return pd.DataFrame(dict(zip(TOTALS, columns, strict=True)))


def _usual_and_outages(reference: pd.DataFrame) -> tuple[Mask, Mask]:
    """Split the periods from the model's first answer on into usual ones and outages.

    An outage is a run without any answer that ends the reference, or holds most of its rows.
    """
    asked, unanswered = reference[COUNTS].to_numpy(float).T
    has_begun, outages = np.cumsum(asked - unanswered) > 0, np.zeros(len(asked), bool)
    for run in runs_of(asked == unanswered, has_begun & (asked > 0)):
        is_last = not asked[run[-1] + 1 :].any()
        outages[run] = is_last or 2 * asked[run].sum() > asked[has_begun].sum()
    return has_begun & ~outages, outages
