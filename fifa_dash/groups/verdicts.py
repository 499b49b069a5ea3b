"""Judge a group on the rows that played no part in finding it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.stats import rankdata

from fifa_dash.arrays import Floats, Mask
from fifa_dash.data.outcomes import Kind, Outcome, mean
from fifa_dash.data.split import Split
from fifa_dash.groups.evidence import chance_of_excess, variance_inflation
from fifa_dash.phrasing import count

Status = Literal["confirmed", "too little evidence", "did not hold"]
#: The chance, over all of its tests, that a search confirms a group where there is none.
FALSE_ALARM = 0.01
FEWEST_JUDGED = 5


@dataclass(frozen=True)
class Verdict:
    status: Status
    #: A sentence for the user, with the figures below.
    reason: str
    #: The group's held-out rows, their mean loss, and that of the other held-out rows.
    rows: int = 0
    loss: float = np.nan
    rest_loss: float = np.nan
    #: The 95% interval of the difference between the two.
    interval: tuple[float, float] = (np.nan, np.nan)
    #: Corrected for the number of groups tried.
    p_value: float = np.nan

    @property
    def effect(self) -> float:
        return self.loss - self.rest_loss

    def __str__(self) -> str:
        return self.status


@dataclass(frozen=True, eq=False)
class Judge:
    outcome: Outcome
    split: Split

    def verdict(self, inside: Mask, kind: Kind, pool: Mask, tries: float) -> Verdict:
        """Confirm a group that goes wrong in its own way more than the others in `pool` do, and
        whose loss is higher than that of all other rows. `tries` divides the false-alarm rate.
        """
        held_out, loss = self.split.held_out, self.outcome.loss
        judged, rest = held_out & inside, held_out & ~inside
        rows = int(judged.sum())
        if not held_out.any():
            return Verdict("too little evidence", "No rows were held out, so none can judge it.")
        if min(rows, (rest & pool).sum()) < FEWEST_JUDGED:
            side = (
                f"only {count(rows, 'held-out row')}"
                if rows < FEWEST_JUDGED
                else "nearly every row"
            )
            return Verdict("too little evidence", f"It has {side}, so it cannot be judged.", rows)

        signal = loss_signal(self.outcome.loss_of_kind(kind), pool & self.split.search)
        p_value = min(1.0, tries * self._chance(signal, inside, pool))
        everywhere = np.ones(len(loss), bool)
        inflation = variance_inflation(loss, inside, everywhere, held_out, self.split)
        spread = (
            max(loss[judged].var(ddof=1), loss[rest].var()) / rows + loss[rest].var() / rest.sum()
        )
        margin = 1.96 * float(np.sqrt(spread * inflation))
        level, rest_level = mean(loss[judged]), mean(loss[rest])
        low, high = level - rest_level - margin, level - rest_level + margin
        promised = mean(loss[inside & ~held_out]) - mean(loss[~inside & ~held_out])

        status: Status = "too little evidence"
        if p_value < FALSE_ALARM and self._chance(self._loss_ranks, inside, everywhere) < 0.05:
            status = "confirmed"
        elif level <= rest_level or (low <= 0 and high < promised):
            status = "did not hold"
        show = self.outcome.show_loss
        reason = (
            f"On {count(rows, 'held-out row')} the {self.outcome.loss_name} is {show(level)}, "
            f"against {show(rest_level)} elsewhere."
        )
        if status == "too little evidence":
            reason += " That could be luck, given how many groups were tried."
        return Verdict(status, reason, rows, level, rest_level, (low, high), p_value)

    def _chance(self, signal: Floats, inside: Mask, pool: Mask) -> float:
        judged = pool & self.split.held_out
        inflation = variance_inflation(signal, inside, pool, judged, self.split)
        return chance_of_excess(signal[judged], inside[judged], inflation)

    @cached_property
    def _loss_ranks(self) -> Floats:
        """By rank, one enormous failure elsewhere cannot hide a plain one here."""
        return (rankdata(self.outcome.loss) / len(self.outcome.loss)) ** 3


def loss_signal(loss: Floats, fit: Mask) -> Floats:
    """The loss between 0 and 1, capped so that a few wild rows cannot carry a group."""
    low, high = np.quantile(loss[fit], [0.01, 0.99])
    return np.clip((loss - low) / ((high - low) or (loss[fit].max() - low) or 1), 0, 1)
