"""Whether a kind of row has become more common than it was in the reference."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import compress

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.stats.multiple_testing import bonferroni
from fifa_dash.stats.tests import rate_p_values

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
    #: The variance inflation of the count, where such rows come in bursts.
    inflation: float = 1.0

    @property
    def share(self) -> float:
        return self.count / max(self.rows, 1)

    def risen(self, counts: Floats, sizes: Floats, high: Mask, judged: Mask) -> list[Ints]:
        """The runs of `high` periods that hold more such rows than sampling noise explains."""
        runs = runs_of(high, judged)
        count, rows = (np.array([each[run].sum() for run in runs]) for each in (counts, sizes))
        p_values = rate_p_values(count, rows, self.count, self.rows, self.inflation)
        are_risen = bonferroni(p_values, max(judged.sum(), 1)) < FALSE_ALARMS
        return list(compress(runs, are_risen))
