"""Estimates and their 95% confidence intervals."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Ints, Mask, std
from fifa_dash.stats.dependence import Sample
from fifa_dash.stats.splits import Split

#: The probability on each side of an interval, and the standard normal quantile that leaves it.
TAIL, Z = 0.025, 1.96
#: With fewer degrees of freedom, Student's t would make an interval too wide to say anything.
FEWEST_DEGREES = 2
#: A bootstrap's replicates. Fifty of them lie beyond each end of its interval.
REPLICATES = 2_000


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% confidence interval."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    #: NaN where the interval does not come from one.
    standard_error: float = np.nan
    #: The independent units that it rests on: its effective sample size.
    units: float = np.nan

    @property
    def interval(self) -> tuple[float, float]:
        return self.low, self.high

    def clipped(self, limit: float) -> Self:
        """With its ends within what is possible, from `-limit` to `limit`."""
        return replace(self, low=max(self.low, -limit), high=min(self.high, limit))

    def widened(self, factor: float) -> Self:
        """With a standard error that is `factor` times as large."""
        margin, error = factor * (self.high - self.low) / 2, factor * self.standard_error
        return replace(
            self, low=self.value - margin, high=self.value + margin, standard_error=error
        )

    def transformed(self, function: Callable[[Any], Any]) -> Estimate:
        """The estimate of a monotonic function of the value."""
        value, *ends = function(np.array([self.value, self.low, self.high])).tolist()
        return Estimate(value, min(ends), max(ends), units=self.units)


def mean_estimate(values: Floats, rows: Mask, split: Split) -> Estimate:
    """The mean of `values[rows]`, with a normal interval.

    A few entities that no column names are not among the cases, and yet may carry the mean. So the
    standard error is at least the cluster-robust one for each such grouping.
    """
    sample = Sample.of(values, rows, split)
    unnamed = (each.codes[rows] for each in split.entities if each.variable is None)
    error = max([sample.standard_error, *(cluster_robust_error(sample, each) for each in unnamed)])
    units = (sample.std() / error) ** 2 if error else sample.units
    return _normal_interval(sample.mean, error, units)


def cluster_robust_error(sample: Sample, clusters: Ints) -> float:
    """The sandwich standard error of a mean (Liang and Zeger, 1986)."""
    totals = np.bincount(clusters, sample.values - sample.mean)
    return std(totals * 1.0) * len(totals) ** 0.5 / len(clusters)


def difference_of_means(group: Sample, rest: Sample) -> Estimate:
    """The group's mean less the rest's, with Welch's standard error and a normal interval.

    A small group may have missed the rare large values, so its spread is at least the rest's.
    """
    spread = max(group.std(ddof=1), rest.std())
    error = math.hypot(spread / group.units**0.5, rest.standard_error)
    return _normal_interval(group.mean - rest.mean, error, group.units + rest.units)


def change_from_reference(reference: Sample, later: Sample) -> Estimate:
    """The later mean less the reference's, with a t interval from the reference's spread alone.

    That is the spread under the null hypothesis, so a change in the later rows cannot hide itself.
    """
    change = later.mean - reference.mean
    if len(reference.values) < 2:
        return Estimate(change, -np.inf, np.inf)
    error = reference.std(ddof=1) * math.sqrt(1 / reference.units + 1 / max(later.units, 1))
    return _t_interval(change, error, reference.units)


def paired_difference(differences: Sample, comparisons: int = 1) -> Estimate:
    """The mean of row-by-row differences, with a paired t interval.

    A few rows that all differ alike would seem certain, so the variance gains one unit's worth of
    their mean square. Bonferroni's correction allows for picking the best of `comparisons`.
    """
    spread, root = differences.std(), differences.units**0.5
    error = math.hypot(spread, math.hypot(spread, differences.mean) / root) / root
    return _t_interval(differences.mean, error, differences.units, comparisons)


def paired_ratio(top: Floats, bottom: Floats, split: Split, comparisons: int = 1) -> Estimate:
    """The ratio of two positive means over the same rows.

    By the delta method, its logarithm varies as the paired difference of the relative values.
    """
    above, below = Sample(top).mean, Sample(bottom).mean
    differences = Sample.of(top / above - bottom / below, np.ones(len(top), bool), split)
    logarithm = paired_difference(differences, comparisons)
    return logarithm.transformed(lambda each: above / below * np.exp(each))


def paired_bootstrap(
    before: tuple[Floats, Floats], after: tuple[Floats, Floats], blocks: Ints
) -> Estimate:
    """The change in a ratio of two counts, such as F1, with a percentile interval.

    Each side has its numerator and its denominator as runs by rows, and its ratio is the mean over
    the runs. A block bootstrap resamples the `blocks` of rows, and the runs too, for both alike.
    """
    rng, blocks_count, runs = np.random.default_rng(0), int(blocks.max()) + 1, len(before[0])
    # The first replicate is the data as they are.
    of_blocks, of_runs = (
        np.vstack([np.ones(size), rng.multinomial(size, np.full(size, 1 / size), REPLICATES)])
        for size in (blocks_count, runs)
    )

    def ratios(side: tuple[Floats, Floats]) -> Floats:
        top, bottom = (
            of_blocks @ np.transpose([np.bincount(blocks, run) for run in each]) for each in side
        )
        return (of_runs * top / bottom.clip(1)).mean(axis=1)

    value, *replicates = (ratios(after) - ratios(before)).tolist()
    low, high = np.quantile(replicates, [TAIL, 1 - TAIL]).tolist()
    return Estimate(value, low, high, units=blocks_count)


def wilson_interval(sample: Sample) -> Estimate:
    """A share of ones, with Wilson's (1927) score interval on the effective sample size."""
    units, successes = sample.units, sample.successes
    low, high = wilson_bound(successes, units), 1 - wilson_bound(units - successes, units)
    return Estimate(sample.mean, float(low), float(high), units=units)


def wilson_bound(successes: Any, trials: Any, z: float = Z) -> Any:
    """The lower end of Wilson's interval for independent trials. With none it is 0.

    >>> round(float(wilson_bound(81, 263)), 4)  # Newcombe's first example
    0.2553
    """
    spread = z * np.sqrt(successes * (trials - successes) / np.where(trials, trials, 1) + z**2 / 4)
    return (successes + z**2 / 2 - spread) / (trials + z**2)


def _normal_interval(value: float, error: float, units: float) -> Estimate:
    return Estimate(value, value - Z * error, value + Z * error, error, units)


def _t_interval(value: float, error: float, units: float, comparisons: int = 1) -> Estimate:
    freedom = max(units - 1, FEWEST_DEGREES)
    margin = float(scipy.stats.t.ppf(1 - TAIL / comparisons, freedom)) * error
    return Estimate(value, value - margin, value + margin, error, units)
