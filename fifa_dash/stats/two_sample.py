"""How far two distributions lie apart. The Kolmogorov-Smirnov test is in `ks.py`.

The p-values and bounds of both modules take the rows as independent.
"""

from typing import Any

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Ints

#: A category is rare if it expects fewer rows than the first number, as in Cochran's rule. Rare
#: ones are pooled where there are more categories than the second.
FEWEST_EXPECTED, MANY_CATEGORIES = 5, 20


def total_variation(one: Ints, other: Ints) -> float:
    """The total variation distance: the largest difference in share over any set of categories."""
    difference = one / one.sum() - other / other.sum()
    if len(one) > MANY_CATEGORIES:
        smaller = min(one, other, key=np.sum)
        rare = np.maximum(smaller, _expected(one, other)) < FEWEST_EXPECTED
        difference = np.append(difference[~rare], difference[rare].sum())
    return float(np.abs(difference).sum() / 2)


def chi_square_p_value(one: Ints, other: Ints) -> float:
    """Pearson's chi-square test of two sets of counts per category.

    Rare categories widen the null distribution, as in Nass's test.
    """
    seen = one + other > 0
    if (freedom := seen.sum() - 1) < 1:
        return 1.0
    smaller, expected = min(one, other, key=np.sum)[seen], _expected(one, other)[seen]
    larger_share = 1 - smaller.sum() / (one + other).sum()
    statistic = ((smaller - expected) ** 2 / expected).sum() / larger_share
    scale = 1 + (1 / expected[expected < FEWEST_EXPECTED]).sum() / (2 * freedom)
    return float(scipy.special.chdtrc(freedom / scale, statistic / scale))


def psi(before: Any, after: Any) -> Floats:
    """The population stability index, from counts per bin along the last axis.

    A bin that is empty on one side gets half a row.

    >>> round(float(psi(np.array([50, 50]), np.array([25, 75]))), 4)  # ln(2) / 4 + ln(1.5) / 4
    0.2747
    """
    totals = [each.sum(axis=-1, keepdims=True) for each in (before, after)]
    then, now = before / totals[0], after / totals[1]
    # Never more than the other side has, or a rare bin would seem to have grown.
    then, now = (
        np.where(own > 0, own, np.minimum(0.5 / total, other)) + 1e-300
        for own, other, total in ((then, now, totals[0]), (now, then, totals[1]))
    )
    return ((now - then) * np.log(now / then)).sum(axis=-1)


def cramer_von_mises(one: Floats, other: Floats) -> tuple[float, float]:
    """The two-sample Cramér-von Mises statistic of sorted values, in two forms.

    The first is from mid-ranks as in SciPy, and the second from the two cumulative curves. Without
    ties they agree. With many, only the second stays near 0 for equal distributions.
    """
    n, m = len(one), len(other)
    pooled = np.concatenate([one, other])
    # A stable sort merges two sorted runs in one pass.
    order = np.argsort(pooled, kind="stable")
    up_to, pooled = np.cumsum(order < n, dtype=float), pooled[order]
    ends = np.flatnonzero(np.append(pooled[1:] != pooled[:-1], True))
    up_to = up_to if len(ends) == n + m else up_to[ends]
    others_up_to = ends + 1 - up_to
    apart, scale = up_to / n - others_up_to / m, n * m / (n + m) ** 2
    if len(ends) == n + m:
        return (statistic := scale * float(np.square(apart).sum())), statistic
    own, others = np.diff(up_to, prepend=0), np.diff(others_up_to, prepend=0)
    # Tied values share a rank, which lies this far from their places in their own sample.
    ranks = n * (own * ((others_up_to - others / 2) ** 2 + (own**2 - 1) / 12)).sum()
    ranks += m * (others * ((up_to - own / 2) ** 2 + (others**2 - 1) / 12)).sum()
    statistic = ranks / (n * m * (n + m)) - (4 * n * m - 1) / (6 * (n + m))
    return float(statistic), scale * float(((own + others) * apart**2).sum())


def psi_bound(bins: int, one: int, other: int, level: float) -> float:
    """The PSI that two samples of these sizes from one distribution exceed with that probability.

    Scaled by the sizes, the PSI is asymptotically chi-square.
    """
    return float(scipy.stats.chi2.isf(level, max(bins - 1, 1)) * (1 / one + 1 / other))


def _expected(one: Ints, other: Ints) -> Floats:
    """The expected counts of the smaller sample, under the null hypothesis."""
    return (one + other) * min(one.sum(), other.sum()) / (one + other).sum()
