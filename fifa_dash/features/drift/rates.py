"""Whether a kind of row has become more common than it was in the reference."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Ints, Mask

#: The probability that a steady rate passes for a risen one, over all periods of a table.
FALSE_ALARMS = 0.05


def runs_of(flags: Mask, judged: Mask, least: int = 1) -> list[Ints]:
    """The periods of each run. One that is not judged neither counts nor ends it.

    >>> runs_of(np.array([1, 1, 0, 1, 0, 1, 1]) > 0, np.arange(7) != 4, 3)
    [array([3, 5, 6])]
    """
    periods = np.flatnonzero(judged)
    ends = np.flatnonzero(np.diff(flags[periods], prepend=False, append=False))
    return [periods[a:b] for a, b in ends.reshape(-1, 2) if b - a >= least]


@dataclass(frozen=True)
class Rate:
    """How many of the reference's rows are of the kind."""

    count: int
    rows: int

    @property
    def share(self) -> float:
        return self.count / max(self.rows, 1)

    def risen(self, counts: Floats, sizes: Floats, high: Mask, judged: Mask) -> list[Ints]:
        """The runs of `high` periods that hold more such rows than chance explains.

        This is the conditional binomial test of two rates, with Bonferroni's correction.
        """
        runs = runs_of(high, judged)
        count, rows = (np.array([each[run].sum() for run in runs]) for each in (counts, sizes))
        p_values = scipy.special.betainc(count, self.count + 1, rows / (rows + self.rows))
        level = FALSE_ALARMS / max(judged.sum(), 1)
        return [run for run, p_value in zip(runs, p_values, strict=True) if p_value < level]
