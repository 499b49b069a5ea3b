"""Judge a group on the rows that played no part in finding it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import scipy

from fifa_dash.arrays import Floats, Mask
from fifa_dash.data.outcomes import Kind, Outcome, mean
from fifa_dash.data.split import Split
from fifa_dash.groups.evidence import SHARED_LUCK, chance
from fifa_dash.groups.lingering import Dependence, contrast
from fifa_dash.phrasing import count

Status = Literal["confirmed", "too little evidence", "did not hold", "episode", "no verdict"]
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
    low: float = np.nan
    high: float = np.nan
    #: Corrected for the number of groups tried.
    p_value: float = np.nan

    @property
    def is_confirmed(self) -> bool:
        return self.status == "confirmed"

    @property
    def effect(self) -> float:
        return self.loss - self.rest_loss

    @property
    def interval(self) -> tuple[float, float]:
        return self.low, self.high

    def __str__(self) -> str:
        return self.status


@dataclass(frozen=True, eq=False)
class Judge:
    outcome: Outcome
    split: Split
    #: Whether every row is held out, each from a search of its own part.
    rotated: bool = False
    #: The rows of other likely faults. Their errors come in runs, but that is not lingering.
    explained: Mask | None = None
    #: What the reasons call the rows that judge.
    judges: str = "held-out"

    def verdict(self, inside: Mask, kind: Kind, pool: Mask, tries: float) -> Verdict:
        """Confirm a group that goes wrong in its own way more than the others in `pool` do, and
        whose loss is higher than that of all other rows. `tries` divides the false-alarm rate.
        """
        held_out, loss = self.split.held_out, self.outcome.loss
        rows = int((held_out & inside).sum())
        if not held_out.any():
            return Verdict("too little evidence", f"There are no {self.judges} rows to judge it.")
        if min(rows, (held_out & pool & ~inside).sum()) < FEWEST_JUDGED:
            held = (
                f"only {count(rows, f'{self.judges} row')}"
                if rows < FEWEST_JUDGED
                else "nearly every row"
            )
            return Verdict("too little evidence", f"It has {held}, so it cannot be judged.", rows)

        p_value = min(1.0, tries * self.chance(inside, kind, pool))
        dependence = self._dependence(self._loss_ranks, inside, pool)
        here, rest = loss[held_out & inside], loss[held_out & ~inside]
        variance = max(here.var(ddof=1), rest.var()) / rows + rest.var() / len(rest)
        variance *= dependence.inflation(contrast(inside, held_out))
        margin = 1.96 * float(np.sqrt(variance * (SHARED_LUCK if self.rotated else 1)))
        effect = mean(here) - mean(rest)
        low, high = np.clip([effect - margin, effect + margin], -loss.max(), loss.max()).tolist()
        promised = mean(loss[inside & ~held_out]) - mean(loss[~inside & ~held_out])

        status: Status = "too little evidence"
        everywhere = np.ones(len(loss), bool)
        if (
            p_value < FALSE_ALARM
            and chance(self._loss_ranks, inside, everywhere, dependence) < 0.05
        ):
            status = "confirmed"
        elif effect <= 0 or (low <= 0 and high < promised):
            status = "did not hold"
        show = self.outcome.show_loss
        reason = (
            f"On {count(rows, f'{self.judges} row')} the {self.outcome.loss_name} is "
            f"{show(mean(here))}, against {show(mean(rest))} elsewhere (difference "
            f"{show(low, signed=True)} to {show(high, signed=True)} at 95%)."
        )
        if status == "confirmed" and low <= 0:
            reason += (
                " Beside the rows that no stronger group holds, the excess is clear."
                if np.isin(loss, [0, 1]).all()
                else " A few large errors widen that range; by rank the excess is clear."
            )
        if status == "too little evidence":
            reason += " That could be luck, given how many groups were tried."
        return Verdict(status, reason, rows, mean(here), mean(rest), low, high, p_value)

    def chance(self, inside: Mask, kind: Kind, pool: Mask) -> float:
        """The p-value for going wrong in this way more than the other rows of `pool` do."""
        signal = self.outcome.signals(pool)[kind]
        dependence = self._dependence(signal, inside, pool)
        return chance(signal, inside, pool, dependence, rotated=self.rotated)

    def _dependence(self, signal: Floats, inside: Mask, pool: Mask) -> Dependence:
        if self.explained is not None and (pool & ~self.explained).sum() > pool.sum() / 2:
            pool = pool & (inside | ~self.explained)
        return Dependence.of(signal, inside, pool, self.split, self.split.block)

    @cached_property
    def _loss_ranks(self) -> Floats:
        """By rank, one enormous failure elsewhere cannot hide a plain one here."""
        return (scipy.stats.rankdata(self.outcome.loss) / len(self.outcome.loss)) ** 3
