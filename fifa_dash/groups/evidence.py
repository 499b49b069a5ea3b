"""Test whether a signal is higher inside a group, when rows are skewed and not independent."""

import numpy as np
from scipy import fft, optimize, special

from fifa_dash.arrays import Floats, Mask
from fifa_dash.data.split import Split


def chance_of_excess(signal: Floats, inside: Mask, inflation: float) -> float:
    """The one-sided p-value for the mean of `signal[inside]`, against drawing rows at random.

    A normal approximation would be far too hopeful about two rare errors in a small group, so
    this is the likelihood ratio under exponential tilting, with a correction for continuity.
    """
    values, counts = np.unique(signal, return_counts=True)
    size, total = int(inside.sum()), float(signal @ inside)
    if len(values) < 2 or not 0 < size < len(signal):
        return 1.0
    total -= np.diff(values).min() / 2 * inflation
    if total / size <= signal.mean():
        return 1.0
    sides = [(size, total), (len(signal) - size, signal.sum() - total)]
    ratio = sum(rows * _rate(values, counts / len(signal), part / rows) for rows, part in sides)
    return float(special.ndtr(-np.sqrt(2 * max(ratio, 0) / inflation)))


def variance_inflation(
    signal: Floats, inside: Mask, pool: Mask, judged: Mask, split: Split
) -> float:
    """How many times the variance of the group's excess exceeds that of independent rows.

    It grows where the signal lingers from row to row and the group comes in runs, or where
    cases repeat. Both are measured on what the group leaves unexplained in all of `pool`, so
    that a real effect does not count against itself.
    """
    residual = np.zeros(len(signal))
    for side in (pool & inside, pool & ~inside):
        residual[side] = signal[side] - signal[side].mean()
    contrast = np.where(judged, inside - inside[judged].mean(), 0)
    if not residual.any() or not contrast.any():
        return 1.0
    variance = residual @ residual / pool.sum()
    lingering = _lingering(residual[split.order], contrast[split.order], pool[split.order])
    repeats = _repeats(residual, contrast, pool, split)
    return 1 + (max(lingering, 0) + max(repeats, 0)) / (variance * (contrast @ contrast))


def _rate(values: Floats, shares: Floats, mean: float) -> float:
    """Cramér's rate function: how fast the chance of this mean falls with each further row."""
    centre = shares @ values
    scaled = (values - mean) / np.sqrt(shares @ (values - centre) ** 2)
    log_shares = np.log(shares)

    def log_moment(tilt: float) -> float:
        terms = tilt * scaled + log_shares
        return float(terms.max() + np.log(np.exp(terms - terms.max()).sum()))

    bounds = (0, 60) if mean > centre else (-60, 0)
    return -optimize.minimize_scalar(log_moment, bounds=bounds, options={"xatol": 1e-3}).fun


def _lingering(residual: Floats, contrast: Floats, pool: Mask) -> float:
    """The covariance between the contrast's rows, up to the lag where the memory has faded."""
    memory = _lagged_products(residual) / np.maximum(_lagged_products(pool.astype(float)), 30)
    # A daily cycle dips below zero and returns, so fading is judged over a stretch of lags.
    running = np.cumsum(memory)
    lags = np.arange(len(memory) // 2)
    faded = running[2 * lags + 1] <= running[lags]
    reach = 2 * int(faded.argmax()) + 1 if faded.any() else len(memory)
    return float(2 * memory[:reach] @ _lagged_products(contrast)[:reach])


def _lagged_products(values: Floats) -> Floats:
    """The sum of products of values 1, 2, 3... rows apart, up to a quarter of the length."""
    size = fft.next_fast_len(len(values) * 5 // 4 + 2, real=True)
    return fft.irfft(np.abs(fft.rfft(values, size)) ** 2, size)[1 : len(values) // 4 + 1]


def _repeats(residual: Floats, contrast: Floats, pool: Mask, split: Split) -> float:
    def pair_products(values: Floats) -> float:
        sums = np.bincount(split.cases, values)
        return float(sums @ sums - values @ values)

    pairs = pair_products(pool.astype(float))
    return pair_products(residual) / pairs * pair_products(contrast) if pairs else 0.0
