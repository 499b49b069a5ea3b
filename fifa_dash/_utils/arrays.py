"""Type aliases for NumPy arrays, and small functions on them."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fifa_dash._utils.errors import InputError

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def mask_of(rows: Ints, size: int) -> Mask:
    mask = np.zeros(size, bool)
    mask[rows] = True
    return mask


def union(masks: Iterable[Mask], size: int) -> Mask:
    return reduce(np.logical_or, masks, np.zeros(size, bool))


def digest_of(rows: Mask) -> str:
    return hashlib.sha256(np.packbits(rows).tobytes()).hexdigest()[:16]


def subsample(rows: NDArray[Any], most: int = 20_000) -> NDArray[Any]:
    """Return up to `most` evenly spaced rows. The default suffices for a mean or a variance."""
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]


def magnitude(values: Floats) -> float:
    """Return a divisor after which the values can be squared without overflow or underflow."""
    return float(np.abs(values).max(initial=0)) or 1.0


def std(values: Floats, ddof: int = 0) -> float:
    return float((values / (unit := magnitude(values))).std(ddof=ddof)) * unit


def as_numbers(array: Any, name: str) -> NDArray[Any]:
    try:
        # A PyTorch tensor may be on another device, or part of a graph.
        values = np.asarray(array.detach().cpu() if hasattr(array, "detach") else array)
        return values if values.dtype.kind in "biuf" else np.asarray(array, float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of numbers, all rows of one shape.") from None


def as_list(given: Any) -> list[Any]:
    """Return a list, whether one item was given or many."""
    return [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
