"""One-sided tests of whether some rows have a higher mean or rate than others."""

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.stats.dependence import Dependence, Sample, contrast

#: The z-score that a search finds in pure noise. Where errors are autocorrelated across the edges
#: of the held-out blocks, those rows inherit a part of it.
SELECTION_BIAS = 2.5
#: In cross-fitting the searches share most of their rows, so the folds' results are correlated.
#: For two folds that judge each other, that doubles the variance.
CROSS_FITTING_INFLATION = 2.0
#: With fewer clusters inside, the tail of the normal distribution is too optimistic.
FEWEST_FOR_NORMAL = 20


def excess_p_value(
    signal: Floats,
    inside: Mask,
    pool: Mask,
    dependence: Dependence,
    *,
    cross_fitted: bool = False,
    selection_bias: float = SELECTION_BIAS,
) -> float:
    """The p-value for a higher mean of `signal` inside, on the held-out rows of `pool`.

    It refers `excess_score`, less the selection bias that those rows inherit, to Student's t.
    """
    split = dependence.split
    judged = pool & split.held_out
    if not (judged & inside).any() or not (judged & ~inside).any():
        return 1.0
    weights = contrast(inside, judged)
    inflation = dependence.inflation(weights)
    dependent_share = max(1 - 1 / inflation, 1e-3)
    if cross_fitted:
        inflation, inherited = inflation * CROSS_FITTING_INFLATION, dependent_share
    else:
        inherited = dependence.correlation(weights, contrast(inside, pool & split.search))
    score = excess_score(signal[judged], inside[judged], inflation) - selection_bias * inherited
    # Satterthwaite's degrees of freedom: only the variance from dependence is itself an estimate.
    return float(scipy.special.stdtr(dependence.effective_rows / dependent_share**2, -score))


def excess_score(signal: Floats, inside: Mask, inflation: float) -> float:
    """The z-score for the mean of `signal[inside]`, against drawing rows at random.

    It is the root of the likelihood ratio under exponential tilting, with a continuity correction.
    A normal approximation would be far too optimistic about two rare errors in a small group.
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


def stratified_p_value(
    signal: Floats, inside: Mask, codes: Ints, inflation: float, *, are_sampled: bool
) -> float:
    """The Cochran-Mantel-Haenszel test of a higher mean inside: each entity is its own control.

    Where a few sampled entities have all the excess, the cluster-robust variance is the larger.
    """
    sizes = np.maximum(np.bincount(codes), 1)
    centred = signal - (np.bincount(codes, signal) / sizes)[codes]
    shares = np.bincount(codes, inside) / sizes
    weights, excess = sizes * shares * (1 - shares), np.bincount(codes, centred * inside)
    variance = float(weights @ (np.bincount(codes, centred**2) / np.maximum(sizes - 1, 1)))
    if variance < 1e-12:
        return 1.0
    if not are_sampled:
        return float(scipy.special.ndtr(-excess.sum() / (variance * inflation) ** 0.5))
    if (others := weights.sum() ** 2 / (weights @ weights) - 1) < 0.1:
        return 1.0
    uneven = excess - weights * excess.sum() / weights.sum()
    robust = max(variance, float(uneven @ uneven) * (others + 1) / others)
    # Satterthwaite's degrees of freedom: only the part beyond `variance` rests on few entities.
    freedom = others / max(1 - variance / robust, 1e-3) ** 2
    return float(scipy.special.stdtr(freedom, -excess.sum() / (robust * inflation) ** 0.5))


def cluster_means_p_value(signal: Floats, inside: Mask, codes: Ints, inflation: float) -> float:
    """A test on cluster means: `excess_score` on each entity's mean inside, and that outside."""
    units, of_row = np.unique(2 * codes + inside, return_inverse=True)
    is_inside = units % 2 == 1
    if is_inside.all() or not is_inside.any():
        return 1.0
    means = np.bincount(of_row, signal) / np.bincount(of_row)
    score = excess_score(means, is_inside, inflation)
    if is_inside.sum() < FEWEST_FOR_NORMAL:
        return float(np.exp(-(score**2) / 2))  # Chernoff's bound
    return float(scipy.special.ndtr(-score))


def binomial_p_value(sample: Sample, share: float) -> float:
    """The exact binomial test for more ones than `share`, on the effective sample size."""
    if not (successes := sample.successes):
        return 1.0
    # The beta function is the binomial tail, and takes counts that are not whole.
    return float(scipy.special.betainc(successes, sample.units - successes + 1, share))


def rate_p_values(
    counts: Floats, rows: Floats, usual_count: float, usual_rows: float, inflation: float
) -> Floats:
    """The conditional binomial test of two Poisson rates (Przyborowski and Wilenski, 1940).

    Each of the `counts` is tested for a higher rate than the usual one, on effective counts.
    """
    share = rows / (rows + usual_rows)
    return scipy.special.betainc(counts / inflation, usual_count / inflation + 1, share)


def _rate(values: Floats, shares: Floats, mean: float) -> float:
    """Cramér's rate function: how fast the log-probability of this mean falls with each row."""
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
