"""How far rows are from independent. Intervals and tests allow for it through this module.

Rows depend on each other in two ways: by autocorrelation along `Split.order`, and by intraclass
correlation within `Split.cases`. Both raise the variance of a mean by a factor, the variance
inflation or design effect. The rows divided by it are the effective sample size (Kish, Survey
Sampling, 1965).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Mask, magnitude, std
from fifa_dash.stats.splits import Split

#: A lag with fewer pairs of rows than this has its autocorrelation shrunk towards 0.
FEWEST_PAIRS = 30
#: The p-value below which counts are overdispersed. Without it, noise would blunt their test.
OVERDISPERSED = 0.05


@dataclass(frozen=True, eq=False)
class Sample:
    """Some rows' values, and the variance inflation of their mean.

    Intervals take their mean, their spread and their effective sample size from here alone.
    """

    values: Floats
    inflation: float = 1.0

    @classmethod
    def of(cls, values: Floats, rows: Mask, split: Split) -> Sample:
        """`values[rows]`, with the dependence that they show among themselves."""
        return cls(values[rows], Dependence.among(values, rows, split).inflation(rows * 1.0))

    @property
    def mean(self) -> float:
        return float(self.values.mean()) if len(self.values) else np.nan

    def std(self, ddof: int = 0) -> float:
        return std(self.values, ddof)

    @property
    def units(self) -> float:
        """The effective sample size: so many independent rows would tell as much."""
        return len(self.values) / self.inflation

    @property
    def successes(self) -> float:
        """How many of those units are 1, where the values are 0 or 1."""
        return float(self.values.sum()) / self.inflation

    @property
    def standard_error(self) -> float:
        return self.std() / self.units**0.5


@dataclass(frozen=True, eq=False)
class Dependence:
    """The correlations between rows, from which the variance of any weighted sum follows."""

    split: Split
    #: The correlation of rows 1, 2, 3... apart, and of two rows of one case.
    autocorrelation: Floats
    intraclass: float
    #: The rows on which they were measured.
    rows: int

    @classmethod
    def of(cls, signal: Floats, inside: Mask, pool: Mask, split: Split, reach: int) -> Dependence:
        """Measure the correlations of `signal` on the rows of `pool`, up to the lag `reach`.

        The rows `inside` and the others are each centred on their own mean, so that a real
        difference between them does not count against itself.
        """
        residual = np.zeros(len(signal))
        for side in (pool & inside, pool & ~inside):
            residual[side] = signal[side] - (signal[side].mean() if side.any() else 0)
        rows = int(pool.sum())
        if not residual.any():
            return cls(split, np.zeros(0), 0.0, rows)
        residual /= magnitude(residual)
        residual /= np.sqrt(residual @ residual / rows)
        pairs = _pair_products(pool.astype(float), split)
        intraclass = max(_pair_products(residual, split) / pairs, 0) if pairs else 0.0
        return cls(
            split,
            _autocorrelation(residual[split.order], pool[split.order], reach),
            intraclass,
            rows,
        )

    @classmethod
    def among(cls, signal: Floats, rows: Mask, split: Split) -> Dependence:
        """Measure them around one mean, at lags up to a quarter of the table."""
        return cls.of(signal, rows, rows, split, len(rows) // 4)

    def variance(self, weights: Floats) -> float:
        """The variance of the weighted sum of the rows, in units of one row's variance."""
        repeats = self.intraclass * _pair_products(weights, self.split) if self.intraclass else 0
        lagged = _lagged_products(weights[self.split.order], len(self.autocorrelation))
        return float(
            weights @ weights + max(2 * float(self.autocorrelation @ lagged), 0) + max(repeats, 0)
        )

    def inflation(self, weights: Floats) -> float:
        """The variance inflation: that variance over the one for independent rows."""
        return self.variance(weights) / float(weights @ weights) if weights.any() else 1.0

    def correlation(self, one: Floats, other: Floats) -> float:
        """The correlation of two weighted sums over different rows."""
        if not (self.autocorrelation.size and one.any() and other.any()):
            return 0.0
        variances = self.variance(one), self.variance(other)
        shared = (self.variance(one + other) - sum(variances)) / 2
        return float(np.clip(shared / np.sqrt(np.prod(variances)), 0, 1))

    @property
    def effective_rows(self) -> float:
        """The effective sample size on which the autocorrelation itself was measured."""
        return float(self.rows / (1 + 2 * max(self.autocorrelation.sum(), 0)))

    @property
    def cluster_inflation(self) -> float:
        """Kish's design effect from the cases alone, for a group that holds its cases whole."""
        sizes = np.bincount(self.split.cases)
        return float(1 + (sizes @ sizes / sizes.sum() - 1) * self.intraclass)


def overdispersion(counts: Floats, sizes: Floats) -> float:
    """The variance inflation of a rate, from its counts in consecutive rows or periods.

    Dependence within a period shows as Pearson's dispersion, and that between them as the
    autocorrelation of the residuals.
    """
    counts, sizes = counts[sizes > 0], sizes[sizes > 0]
    if len(counts) < 2 or not 0 < (share := counts.sum() / sizes.sum()) < 1:
        return 1.0
    residuals, freedom = (counts - share * sizes) / np.sqrt(sizes), len(counts) - 1
    pearson = float(residuals @ residuals / (share * (1 - share)))
    within = pearson / freedom if scipy.special.chdtrc(freedom, pearson) < OVERDISPERSED else 1
    return within * Sample.of(residuals, sizes > 0, Split.in_order(len(sizes))).inflation


def contrast(inside: Mask, rows: Mask) -> Floats:
    """The weights that set `inside` against the others, among `rows`."""
    return np.where(rows, inside - (inside & rows).sum() / max(rows.sum(), 1), 0)


def _autocorrelation(residual: Floats, pool: Mask, reach: int) -> Floats:
    """The sample autocorrelation until it fades, and no less than that of an AR(1) process.

    It is empty unless its sum is two standard errors above 0, so independent rows lose nothing.
    """
    measured = _lagged_products(residual, reach) / np.maximum(
        _lagged_products(pool * 1.0, reach), FEWEST_PAIRS
    )
    noise = 1 / np.sqrt(pool.sum())
    # A daily cycle dips below zero and returns, so fading is judged over a stretch of lags.
    running, lags = np.cumsum(measured), np.arange(reach // 2)
    faded = running[2 * lags + 1] <= running[lags]
    measured = measured[: 2 * int(faded.argmax()) + 1] if faded.any() else measured
    if measured.sum() <= 2 * noise * np.sqrt(len(measured)):
        return np.zeros(0)
    # A short table understates long memory. Its first step is surer, once corrected for that.
    first = min(max(measured[0], 0.01), 1)
    rate = min(first + (1 + 3 * first) * noise**2 + noise * np.sqrt(1 - first**2), 0.999)
    length = min(max(len(measured), int(-5 / np.log(rate))), len(pool) - 1)
    fading = rate ** np.arange(1, length + 1)
    return np.maximum(np.pad(measured, (0, length - len(measured))), fading)


def _lagged_products(values: Floats, lags: int) -> Floats:
    """The sum of the products of values 1, 2, 3... rows apart."""
    if not lags:
        return np.zeros(0)
    size = scipy.fft.next_fast_len(len(values) + lags + 1, real=True)
    # Single precision is twice as fast, and its rounding far below the noise in so many rows.
    waves = scipy.fft.rfft(values.astype(np.float32) if len(values) > 200_000 else values, size)
    return scipy.fft.irfft(np.abs(waves) ** 2, size)[1 : lags + 1].astype(float)


def _pair_products(values: Floats, split: Split) -> float:
    """The sum of the products of different rows of one case."""
    if split.case_count == len(values):
        return 0.0
    sums = np.bincount(split.cases, values)
    return float(sums @ sums - values @ values)
