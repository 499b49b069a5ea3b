"""Names for the array types that the package passes around, and two helpers on rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
#: One truth value per row.
Mask = NDArray[np.bool_]


def mask_of(rows: Ints, size: int) -> Mask:
    mask = np.zeros(size, bool)
    mask[rows] = True
    return mask


def thinned(rows: NDArray[Any], most: int = 20_000) -> NDArray[Any]:
    """At most `most` rows, evenly spaced. The default is enough to fix a centre or a spread."""
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]
