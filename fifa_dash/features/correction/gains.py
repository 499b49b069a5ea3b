"""What a change of the predictions gains on some rows, and whether that is more than noise."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask, mask_of
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.features.correction.layer import Proposal, applied
from fifa_dash.features.correction.operating_point import CostSensitive, OperatingPoint
from fifa_dash.groups.validation.verdicts import FEWEST_JUDGED
from fifa_dash.stats.dependence import Dependence, Sample
from fifa_dash.stats.intervals import Estimate, paired_difference
from fifa_dash.stats.splits import Split

#: The share of the loss on its rows that a part must take away.
SLIGHT = 0.03


@dataclass(frozen=True)
class Gain(Estimate):
    """The fall in the mean loss of some rows: a paired difference, with the counts behind it."""

    rows: int = 0
    helped: int = 0
    harmed: int = 0
    loss_before: float = np.nan
    loss_after: float = np.nan

    @property
    def gain(self) -> float:
        return self.value

    @property
    def is_clear(self) -> bool:
        return self.helped + self.harmed >= FEWEST_JUDGED and self.low > 0

    @property
    def is_slight(self) -> bool:
        """Then the rows have tested next to nothing, though a refit on them may change much."""
        return not self.gain > SLIGHT * self.loss_before


@dataclass(frozen=True, eq=False)
class Scorer:
    outcome: Outcome
    split: Split

    def gain(self, before: Floats, after: Floats, rows: Ints | None = None) -> Gain:
        inside = np.ones(len(before), bool) if rows is None else mask_of(rows, len(before))
        if not (size := int(inside.sum())):
            return Gain()
        then, now = (self.outcome.with_predictions(each).loss for each in (before, after))
        falls = (then - now)[inside]
        inflation = self._inflation(then - now, inside & (before != after), inside)
        estimate = paired_difference(Sample(falls, inflation))
        if self.outcome.loss_is_share and np.isin(falls, [-1, 0, 1]).all():
            estimate = estimate.clipped(1)
        return Gain(
            **vars(estimate),
            rows=size,
            helped=int((falls > 0).sum()),
            harmed=int((falls < 0).sum()),
            loss_before=self.outcome.mean(then, inside),
            loss_after=self.outcome.mean(now, inside),
        )

    def overall(self, proposals: Sequence[Proposal]) -> Gain:
        return self.gain(self.outcome.prediction, applied(self.outcome.prediction, proposals))

    def of_part(self, proposal: Proposal, beneath: Sequence[Proposal]) -> Gain:
        """On its own rows, beyond what the parts `beneath` it gain there."""
        before = applied(self.outcome.prediction, beneath)
        return self.gain(before, applied(before, [proposal]), proposal.rows)

    def helpful(self, proposals: Sequence[Proposal]) -> list[bool]:
        """Each is judged on top of those before it that helped."""
        kept: list[Proposal] = []
        for proposal in proposals:
            if (gain := self.of_part(proposal, kept)).is_clear and not gain.is_slight:
                kept.append(proposal)
        return [proposal in kept for proposal in proposals]

    def _inflation(self, falls: Floats, changed: Mask, inside: Mask) -> float:
        """The variance inflation of the changed rows.

        They may stand together, as when two files were joined, and that is no autocorrelation.
        """
        readings = [(falls, inside)]
        # A few runs of rows cannot show how far the autocorrelation reaches, but the other rows do.
        if self.outcome.signed and changed.mean() < 0.5:
            readings.append((self.outcome.error, np.ones_like(inside)))
        return max(
            Dependence.of(signal, changed, pool, self.split, len(pool) // 4).inflation(
                changed * 1.0
            )
            for signal, pool in readings
        )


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
        return gain.widened(float(np.sqrt(at_break_even / observed)))
