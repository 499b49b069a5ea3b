"""Test whether a signal is higher inside a group, when rows are skewed and not independent."""

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash.stats.dependence import Dependence, contrast

#: The z-score that a search finds in pure noise. Where errors linger across the edges of the
#: held-out blocks, those rows inherit a part of it.
SEARCH_LUCK = 2.5
#: When each part is held out in turn, the searches share most of their rows, and luck in one is
#: luck in the others. For two parts that judge each other, that doubles the variance.
SHARED_LUCK = 2.0


def chance(
    signal: Floats,
    inside: Mask,
    pool: Mask,
    dependence: Dependence,
    *,
    rotated: bool = False,
    search_luck: float = SEARCH_LUCK,
) -> float:
    """The one-sided p-value for the excess of `signal` inside, on the held-out rows of `pool`."""
    split = dependence.split
    judged = pool & split.held_out
    if not (judged & inside).any() or not (judged & ~inside).any():
        return 1.0
    weights = contrast(inside, judged)
    inflation = dependence.inflation(weights)
    lingering = max(1 - 1 / inflation, 1e-3)
    if rotated:
        inflation, inherited = inflation * SHARED_LUCK, lingering
    else:
        inherited = dependence.correlation(weights, contrast(inside, pool & split.search))
    score = excess_score(signal[judged], inside[judged], inflation) - search_luck * inherited
    # The part of the variance that comes from lingering is itself an estimate.
    return float(scipy.special.stdtr(dependence.stretches / lingering**2, -score))


def excess_score(signal: Floats, inside: Mask, inflation: float) -> float:
    """The z-score for the mean of `signal[inside]`, against drawing rows at random.

    A normal approximation would be far too hopeful about two rare errors in a small group, so
    this is the likelihood ratio under exponential tilting, with a correction for continuity.
    """
    values, counts = np.unique(signal, return_counts=True)
    size, total = int(inside.sum()), float(signal @ inside)
    if len(values) < 2:
        return 0.0
    total -= np.diff(values).min() / 2
    if total / size <= signal.mean():
        return 0.0
    sides = [(size, total), (len(signal) - size, float(signal.sum()) - total)]
    ratio = sum(rows * _rate(values, counts / len(signal), part / rows) for rows, part in sides)
    return float(np.sqrt(2 * max(ratio, 0) / inflation))


def _rate(values: Floats, shares: Floats, mean: float) -> float:
    """Cramér's rate function: how fast the chance of this mean falls with each further row."""
    scaled = (values - mean) / np.sqrt(shares @ (values - shares @ values) ** 2)
    tilt, rate = 0.0, 0.0
    # Newton's method on a convex function. Any tilt gives a lower bound, so stopping early is safe.
    for _ in range(25):
        top = (tilt * scaled).max()
        weights = shares * np.exp(tilt * scaled - top)
        total = weights.sum()
        rate = max(rate, -float(top + np.log(total)))
        slope = weights @ scaled / total
        step = slope / (weights @ scaled**2 / total - slope**2 + 1e-12)
        if abs(slope * step) < 1e-8:
            break
        tilt -= np.clip(step, -(1 + abs(tilt)) / 2, (1 + abs(tilt)) / 2)
    return rate
