"""Gains at unequal costs, where a few rows may hold none of the rare and dear errors."""

from dataclasses import replace

import numpy as np

from fifa_dash.arrays import Floats, Ints
from fifa_dash.data.outcomes import Outcome
from fifa_dash.data.split import Split
from fifa_dash.remedies.correction.costs import CostSensitive, OperatingPoint
from fifa_dash.remedies.correction.gains import Gain, Scorer


def scorer_at(point: OperatingPoint, outcome: Outcome, split: Split) -> Scorer:
    return (CostScorer if point.costs else Scorer)(point.weighted(outcome), split)


class CostScorer(Scorer):
    outcome: CostSensitive

    def gain(self, before: Floats, after: Floats, rows: Ints | None = None) -> Gain:
        """As in a score test, the variance is at least that of changes which only break even."""
        gain, costs = super().gain(before, after, rows), np.array(self.outcome.costs)
        rows = np.arange(len(before)) if rows is None else rows
        changed = rows[before[rows] != after[rows]]
        then, now, truth = (e[changed].astype(int) for e in (before, after, self.outcome.truth))
        observed = (costs[truth] ** 2)[(truth == then) | (truth == now)].sum()
        if not 0 < observed < (at_break_even := costs[then] @ costs[now]):
            return gain
        margin = (gain.high - gain.low) / 2 * float(np.sqrt(at_break_even / observed))
        return replace(gain, low=gain.gain - margin, high=gain.gain + margin)
