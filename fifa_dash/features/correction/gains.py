"""The fall in loss that a change of predictions brings, with its confidence interval."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask, mask_of
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.features.correction.layer import Proposal, applied
from fifa_dash.features.correction.operating_point import CostSensitive
from fifa_dash.groups.validation.verdicts import FEWEST_TESTED
from fifa_dash.stats.dependence import Dependence, Sample
from fifa_dash.stats.intervals import Estimate, paired_difference
from fifa_dash.stats.splits import Split

#: The share of the loss on its rows that a part must take away. With less, those rows have tested
#: next to nothing, though a refit that includes them may change much.
MIN_GAIN = 0.03


@dataclass(frozen=True)
class Gain(Estimate):
    """The fall in the mean loss of some rows: a paired difference, with the counts behind it."""

    rows: int = 0
    helped: int = 0
    harmed: int = 0
    loss_before: float = np.nan
    loss_after: float = np.nan

    @property
    def is_significant(self) -> bool:
        return self.helped + self.harmed >= FEWEST_TESTED and self.low > 0

    @property
    def is_negligible(self) -> bool:
        return not self.value > MIN_GAIN * self.loss_before


@dataclass(frozen=True, eq=False)
class Scorer:
    """Measures gains on the rows of `outcome`, allowing for the dependence in `split`."""

    outcome: Outcome
    split: Split

    def gain(self, before: Floats, after: Floats, rows: Ints | None = None) -> Gain:
        outcome = self.outcome
        inside = np.ones(len(before), bool) if rows is None else mask_of(rows, len(before))
        if not inside.any():
            return Gain()
        old, new = (outcome.with_predictions(each).loss for each in (before, after))
        falls, changed = (old - new)[inside], inside & (before != after)
        estimate = paired_difference(Sample(falls, self._inflation(old - new, changed, inside)))
        if outcome.loss_is_share and np.isin(falls, [-1, 0, 1]).all():
            estimate = estimate.clipped(1)
        if isinstance(outcome, CostSensitive):
            # As in a score test, the variance is at least that of changes which only break even.
            costs = np.array(outcome.costs)
            was, now, truth = (each[changed].astype(int) for each in (before, after, outcome.truth))
            observed = (costs[truth] ** 2)[(truth == was) | (truth == now)].sum()
            if 0 < observed < (at_break_even := costs[was] @ costs[now]):
                estimate = estimate.widened(float(np.sqrt(at_break_even / observed)))
        return Gain(
            **vars(estimate),
            rows=len(falls),
            helped=int((falls > 0).sum()),
            harmed=int((falls < 0).sum()),
            loss_before=outcome.mean(old, inside),
            loss_after=outcome.mean(new, inside),
        )

    def overall(self, proposals: Sequence[Proposal]) -> Gain:
        return self.gain(self.outcome.prediction, applied(self.outcome.prediction, proposals))

    def of_part(self, proposal: Proposal, earlier: Sequence[Proposal]) -> Gain:
        """Return a part's gain on its own rows, beyond what the `earlier` parts gain there."""
        before = applied(self.outcome.prediction, earlier)
        return self.gain(before, applied(before, [proposal]), proposal.rows)

    def _inflation(self, falls: Floats, changed: Mask, inside: Mask) -> float:
        """Return the variance inflation of the changed rows.

        That these rows are adjacent, as when two files were joined, is not autocorrelation.
        """
        signals = [(falls, inside)]
        # A few runs of rows cannot show how far the autocorrelation reaches, but the other rows do.
        if self.outcome.signed and changed.mean() < 0.5:
            signals.append((self.outcome.error, np.ones_like(inside)))
        split, lags = self.split, len(inside) // 4
        estimates = (Dependence.of(signal, changed, pool, split, lags) for signal, pool in signals)
        return max(each.inflation(changed * 1.0) for each in estimates)
