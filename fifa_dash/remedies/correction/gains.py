"""What a change of the predictions gains on some rows, and whether that is more than luck."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from fifa_dash.arrays import Floats, Ints, mask_of
from fifa_dash.data.outcomes import Outcome, mean
from fifa_dash.data.split import Split
from fifa_dash.groups.lingering import Dependence
from fifa_dash.groups.verdicts import FEWEST_JUDGED
from fifa_dash.remedies.correction.layer import Proposal, applied


@dataclass(frozen=True)
class Gain:
    rows: int = 0
    helped: int = 0
    harmed: int = 0
    loss_before: float = np.nan
    loss_after: float = np.nan
    #: The fall in the mean loss of these rows, and its 95% interval.
    gain: float = np.nan
    low: float = np.nan
    high: float = np.nan

    def helps(self, *, is_confirmed: bool) -> bool:
        """A confirmed fault needs only a likely gain. Anything else must rule out none."""
        if self.helped + self.harmed < FEWEST_JUDGED:
            return False
        return self.gain > (self.gain - self.low) * (0.3 if is_confirmed else 1)


@dataclass(frozen=True, eq=False)
class Scorer:
    outcome: Outcome
    split: Split

    def gain(self, before: Floats, after: Floats, rows: Ints | None = None) -> Gain:
        inside = np.ones(len(before), bool) if rows is None else mask_of(rows, len(before))
        if not (size := int(inside.sum())):
            return Gain()
        then, now = (replace(self.outcome, prediction=each).loss for each in (before, after))
        falls = (then - now)[inside]
        # Rows that change may stand together, as when two files were joined. That is no lingering.
        changed = inside & (before != after)
        dependence = Dependence.of(then - now, changed, inside, self.split, len(inside) // 4)
        independent = size / dependence.inflation(changed * 1.0)
        # A few rows that all gain alike would otherwise seem certain.
        variance = (falls.var() + mean(falls**2) / size) / independent
        margin = float(stats.t.ppf(0.975, max(independent - 1, 2)) * np.sqrt(variance))
        counts = (size, int((falls > 0).sum()), int((falls < 0).sum()))
        gain = mean(falls)
        losses = (mean(then[inside]), mean(now[inside]))
        return Gain(*counts, *losses, gain, gain - margin, gain + margin)

    def overall(self, proposals: Sequence[Proposal]) -> Gain:
        return self.gain(self.outcome.prediction, applied(self.outcome.prediction, proposals))

    def of_part(self, proposal: Proposal, beneath: Sequence[Proposal]) -> Gain:
        """On its own rows, beyond what the parts `beneath` it gain there."""
        before = applied(self.outcome.prediction, beneath)
        return self.gain(before, applied(before, [proposal]), proposal.rows)

    def helpful(self, proposals: Sequence[Proposal], standing: Sequence[bool | None]) -> list[bool]:
        """`standing` tells whether each part's fault is confirmed, or is None to rule it out."""
        kept: list[Proposal] = []
        for proposal, is_confirmed in zip(proposals, standing, strict=True):
            if is_confirmed is not None and self.of_part(proposal, kept).helps(
                is_confirmed=is_confirmed
            ):
                kept.append(proposal)
        return [proposal in kept for proposal in proposals]
