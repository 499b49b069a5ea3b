"""How far a share that was counted on few rows can be trusted."""

from typing import Any

import numpy as np


def lowest_share(hits: Any, rows: Any, errors: float = 1.96) -> Any:
    """The lower end of Wilson's interval, that many standard errors wide. With no rows it is 0.

    >>> round(float(lowest_share(81, 263)), 4)  # Newcombe's first example
    0.2553
    """
    spread = errors * np.sqrt(hits * (rows - hits) / np.maximum(rows, 1) + errors**2 / 4)
    return (hits + errors**2 / 2 - spread) / (rows + errors**2)


def highest_share(hits: Any, rows: Any) -> Any:
    """
    >>> round(float(highest_share(81, 263)), 4)
    0.3662
    """
    return 1 - lowest_share(rows - hits, rows)
