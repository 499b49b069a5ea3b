"""Robust regression."""

import numpy as np

from fifa_dash._utils.arrays import Floats, magnitude

#: Huber's threshold for 95% efficiency under normal noise, and the normal's median absolute value.
HUBER, NORMAL_MAD = 1.345, 0.6745
#: In robust standard deviations from the median, where a value itself is weighted down.
FAR = 5
ITERATIONS = 30


def huber_line(x: Floats, y: Floats) -> tuple[float, float]:
    """Return the slope and intercept of Huber's M-estimate, by reweighted least squares.

    Outliers in `x` would still pull the line, so rows far from its median are weighted down too
    (a Mallows estimator).
    """
    centre, unit = np.median(x), magnitude(x)
    x, y = (x - centre) / unit, (y - centre) / unit
    leverage = _huber_weights(x, FAR) ** 2
    weights, slope, intercept = leverage * _huber_weights(y - np.median(y), FAR), 0.0, 0.0
    for _ in range(ITERATIONS):
        middle_x, middle_y = (np.average(each, weights=weights) for each in (x, y))
        spread = weights @ (x - middle_x) ** 2
        slope = float(weights @ ((x - middle_x) * (y - middle_y)) / (spread or 1))
        intercept = middle_y - slope * middle_x
        weights = leverage * _huber_weights(y - slope * x - intercept, HUBER)
    return slope, float(intercept * unit + centre * (1 - slope))


def _huber_weights(residuals: Floats, threshold: float) -> Floats:
    """Weights that are 1 up to `threshold` robust standard deviations, and then fall."""
    size = np.abs(residuals)
    limit = threshold * (np.median(size) or size.mean() or 1) / NORMAL_MAD
    return limit / np.maximum(size, limit)
