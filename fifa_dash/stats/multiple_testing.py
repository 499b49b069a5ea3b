"""Corrections for multiple comparisons. Each bounds the probability of any false alarm."""

from typing import Any

import numpy as np

from fifa_dash._utils.arrays import Floats


def bonferroni(p_values: Any, comparisons: float) -> Any:
    """Bonferroni's adjustment: each comparison gets an equal share of the false-alarm rate."""
    return np.minimum(comparisons * p_values, 1.0)


def holm(p_values: Floats) -> Floats:
    """Holm's (1979) step-down adjustment, for tests that are all at hand."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def alpha_spending(turn: int) -> int:
    """The number of comparisons by which to adjust test number `turn`, of a series without end.

    Test k spends 1 / (k (k + 1)) of the false-alarm rate, and those shares add up to 1.
    """
    return turn * (turn + 1)
