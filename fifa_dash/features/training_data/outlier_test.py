"""Few rows give an odd covariance by themselves. So set a category against equally short runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, subsample
from fifa_dash.features.training_data.distances import Stack, covariance

FEWEST_ROWS, LONGEST_RUN = 10, 1_000
#: Runs of the others, at the least and at the most; and of the category itself, at the most.
FEWEST_RUNS, MOST_RUNS, OWN_RUNS = 20, 100, 9
ODD, ORDINARY, UNTESTED = "odd", "not odd", "too few rows"


@dataclass(frozen=True)
class Oddness:
    """Distances are medians over the other categories."""

    verdict: str = UNTESTED
    run_rows: int = 0
    #: That of its own typical run, and the range for runs of the others.
    run_distance: float = np.nan
    usual_low: float = np.nan
    usual_high: float = np.nan


def oddness(place: int, stack: Stack, rows: Sequence[Ints], matrix: Floats) -> Oddness:
    """`rows` has the normal rows of each category of the stack."""
    apart = median_distances(stack)
    # An odder category must not excuse this one.
    bar = max(apart[place], np.median(apart))
    sources = [n for n, distance in enumerate(apart) if n != place and distance <= bar]
    sizes = np.array([len(rows[n]) for n in sources])
    lengths = np.arange(min(len(rows[place]), LONGEST_RUN), FEWEST_ROWS - 1, -1)
    if not len(lengths := lengths[(sizes // lengths[:, None]).sum(axis=1) >= FEWEST_RUNS]):
        return Oddness()
    length = int(lengths[0])

    def distances(runs: Ints) -> list[float]:
        found = []
        for source, start in runs:
            run = covariance(matrix[rows[source][start : start + length]])
            # A run is no yardstick for its own category, unless there is no other.
            others = list({*range(len(rows))} - {place, source}) or [source]
            found.append(float(np.median(stack.distances_of(run, place)[others])))
        return found

    def runs_of(categories: Sequence[int], most: int) -> Ints:
        starts = [(n, s) for n in categories for s in range(0, len(rows[n]) - length + 1, length)]
        return subsample(np.array(starts), most)

    own = float(np.median(distances(runs_of([place], OWN_RUNS))))
    usual = distances(runs_of(sources, MOST_RUNS))
    # A single run tops twenty others by luck one time in 21, so it must do so by a margin.
    is_odd = own > max(usual) + np.std(usual) / 2
    return Oddness(ODD if is_odd else ORDINARY, length, own, min(usual), max(usual))


def median_distances(stack: Stack) -> Floats:
    return np.array([np.median(np.delete(line, n)) for n, line in enumerate(stack.distances)])
