"""How far rows are from independent: errors linger from row to row, and cases repeat."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Mask, magnitude
from fifa_dash.stats.splits import Split


@dataclass(frozen=True, eq=False)
class Dependence:
    split: Split
    #: The correlation of rows 1, 2, 3... apart, and of two rows of one case.
    by_lag: Floats
    by_case: float
    rows: int

    @classmethod
    def of(cls, signal: Floats, inside: Mask, pool: Mask, split: Split, reach: int) -> Dependence:
        """Measured on what the group leaves unexplained, so that a real effect does not count
        against itself. Beyond `reach` rows, lingering is taken to fade at its first rate.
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
        by_case = max(_pair_products(residual, split) / pairs, 0) if pairs else 0.0
        return cls(split, _by_lag(residual[split.order], pool[split.order], reach), by_case, rows)

    def variance(self, weights: Floats) -> float:
        """Of the weighted sum of the rows, in units of one row's variance."""
        repeats = self.by_case * _pair_products(weights, self.split) if self.by_case else 0
        lagged = _lagged_products(weights[self.split.order], len(self.by_lag))
        return float(weights @ weights + max(2 * float(self.by_lag @ lagged), 0) + max(repeats, 0))

    def inflation(self, weights: Floats) -> float:
        """How many times that variance exceeds the variance for independent rows."""
        return self.variance(weights) / float(weights @ weights) if weights.any() else 1.0

    def correlation(self, one: Floats, other: Floats) -> float:
        """Between two weighted sums over different rows."""
        if not (self.by_lag.size and one.any() and other.any()):
            return 0.0
        variances = self.variance(one), self.variance(other)
        shared = (self.variance(one + other) - sum(variances)) / 2
        return float(np.clip(shared / np.sqrt(np.prod(variances)), 0, 1))

    @property
    def stretches(self) -> float:
        """The independent stretches of rows from which the lingering itself was measured."""
        return float(self.rows / (1 + 2 * max(self.by_lag.sum(), 0)))


def contrast(inside: Mask, rows: Mask) -> Floats:
    """The weights that set `inside` against the others, among `rows`."""
    return np.where(rows, inside - (inside & rows).sum() / max(rows.sum(), 1), 0)


def _by_lag(residual: Floats, pool: Mask, reach: int) -> Floats:
    measured = _lagged_products(residual, reach) / np.maximum(
        _lagged_products(pool * 1.0, reach), 30
    )
    noise = 1 / np.sqrt(pool.sum())
    # A daily cycle dips below zero and returns, so fading is judged over a stretch of lags.
    running, lags = np.cumsum(measured), np.arange(reach // 2)
    faded = running[2 * lags + 1] <= running[lags]
    measured = measured[: 2 * int(faded.argmax()) + 1] if faded.any() else measured
    if measured.sum() < 2 * noise * np.sqrt(len(measured)):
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
