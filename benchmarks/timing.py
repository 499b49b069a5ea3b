"""Time contenders side by side, taking turns so that a busy machine slows them alike."""

import time
from collections.abc import Callable

import numpy as np


def side_by_side(*contenders: Callable[[], object], rounds: int = 5) -> list[float]:
    """Each one's median time in seconds."""
    times = np.empty((rounds, len(contenders)))
    for turn, place in np.ndindex(times.shape):
        start = time.perf_counter()
        contenders[place]()
        times[turn, place] = time.perf_counter() - start
    return np.median(times, axis=0).tolist()
