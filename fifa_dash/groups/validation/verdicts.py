"""`Verdict`, and the significance test behind it, on rows that the search did not see."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash._utils.formatting import count
from fifa_dash.data.entities import Entities
from fifa_dash.data.outcome.tasks import Kind, Outcome
from fifa_dash.groups.regions.shapes import Region
from fifa_dash.groups.validation.by_entity import named_in, p_value_by_entity
from fifa_dash.stats.dependence import Dependence, Sample, contrast
from fifa_dash.stats.intervals import difference_of_means
from fifa_dash.stats.multiple_testing import bonferroni
from fifa_dash.stats.splits import Split
from fifa_dash.stats.tests import CROSS_FITTING_INFLATION, SELECTION_BIAS, excess_p_value

Status = Literal["confirmed", "too little evidence", "did not hold", "episode", "no verdict"]
#: The family-wise error rate: the probability that a search confirms any group in pure noise.
FALSE_ALARM = 0.01
#: The held-out rows that a test needs on each side.
FEWEST_TESTED = 5
#: The group's loss must also rank above all other rows' at this level. Ranks are raised to a power,
#: which weights the largest losses.
RANK_ALPHA, RANK_POWER = 0.05, 3
#: A group that names its entities is tested only by groupings with this many times as many.
FINER = 1.5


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
    #: With Bonferroni's correction for the number of groups tried.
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


def rest_for(outcome: Outcome, inside: Mask, pool: Mask, tested: Mask | bool = True) -> Mask:
    """Return the rows to compare a group with: all others, unless far worse ones would hide it.

    The far worse rows are the outliers, and the rows outside `pool`, which stronger groups hold.
    """

    def is_above(rest: Mask) -> bool:
        sides = ((inside & rows, rest & rows) for rows in (True, tested))
        return all(outcome.mean_loss(one) > outcome.mean_loss(other) for one, other in sides)

    if is_above(~inside):
        return ~inside
    ordinary = pool & ~inside & ~outcome.outliers
    return ordinary if is_above(ordinary) else ~inside


@dataclass(frozen=True, eq=False)
class SignificanceTest:
    outcome: Outcome
    split: Split
    #: Whether every row is held out, each from a search without its fold.
    cross_fitted: bool = False
    #: The rows of other likely faults, whose runs of errors must not pass for autocorrelation.
    explained: Mask | None = None
    #: The word for the tested rows in a verdict's reason.
    row_label: str = "held-out"
    #: The z-score that the search behind a group could have found in pure noise.
    selection_bias: float = SELECTION_BIAS

    def verdict(
        self, inside: Mask, kind: Kind, pool: Mask, comparisons: float, region: Region
    ) -> Verdict:
        """Confirm a group whose signal of this `kind` exceeds that of the others in `pool`.

        Its loss must also exceed the rest's, in the mean and by rank.
        """
        held_out, loss, mean_loss = self.split.held_out, self.outcome.loss, self.outcome.mean_loss
        rows = int((held_out & inside).sum())
        tested = count(rows, f"{self.row_label} row")
        if not held_out.any():
            return Verdict(
                "too little evidence", f"There are no {self.row_label} rows to judge it."
            )
        if min(rows, (held_out & pool & ~inside).sum()) < FEWEST_TESTED:
            held = f"only {tested}" if rows < FEWEST_TESTED else "nearly every row"
            return Verdict("too little evidence", f"It has {held}, so it cannot be judged.", rows)

        by_row = bonferroni(self._p_value_by_row(inside, kind, pool), comparisons)
        by_entity, entities = self._p_value_by_entity(inside, kind, pool, region)
        p_value = float(max(by_row, bonferroni(by_entity, comparisons)))
        dependence = self._dependence(self._loss_ranks, inside, pool)
        rest = rest_for(self.outcome, inside, pool, held_out)
        inflation = dependence.inflation(contrast(inside, held_out))
        inflation *= CROSS_FITTING_INFLATION if self.cross_fitted else 1
        here, there = (Sample(loss[held_out & side], inflation) for side in (inside, rest))
        effect = difference_of_means(here, there).clipped(float(loss.max()))
        low, high = effect.interval
        on_search_rows = mean_loss(inside & ~held_out) - mean_loss(rest & ~held_out)

        status: Status = "too little evidence"
        everywhere = np.ones(len(loss), bool)
        if (
            p_value < FALSE_ALARM
            and min(effect.value, mean_loss(inside) - mean_loss(rest)) > 0
            and excess_p_value(self._loss_ranks, inside, everywhere, dependence) < RANK_ALPHA
        ):
            status = "confirmed"
        elif effect.value <= 0 or (low <= 0 and high < on_search_rows):
            status = "did not hold"

        show = self.outcome.show_loss
        if entities:
            tested += f", from {entities.in_words(entities.count_in(inside & held_out))},"
        where = "elsewhere" if (rest | inside).all() else "elsewhere without far worse rows"
        reason = (
            f"On {tested} the {self.outcome.loss_name} is {show(here.mean)}, against "
            f"{show(there.mean)} {where} (difference {show(low, signed=True)} to "
            f"{show(high, signed=True)} at 95%)."
        )
        if status == "confirmed" and low <= 0:
            reason += (
                " Beside the rows that no stronger group holds, the excess is clear."
                if np.isin(loss, [0, 1]).all()
                else " A few large errors widen that range; by rank the excess is clear."
            )
        if status == "too little evidence" and by_row < FALSE_ALARM <= p_value:
            reason += " Those are too few: each may have an error of its own, whatever its inputs."
        elif status == "too little evidence":
            reason += " That could be luck, given how many groups were tried."
        return Verdict(status, reason, rows, here.mean, there.mean, low, high, p_value)

    def p_value(self, inside: Mask, kind: Kind, pool: Mask, region: Region | None = None) -> float:
        """Return the unadjusted p-value for a higher signal than in the other rows of `pool`.

        Given the group's `region`, the excess must hold by entity too.
        """
        by_entity = self._p_value_by_entity(inside, kind, pool, region)[0] if region else 0
        return max(self._p_value_by_row(inside, kind, pool), by_entity)

    def _p_value_by_row(self, inside: Mask, kind: Kind, pool: Mask) -> float:
        signal = self.outcome.signals(pool)[kind]
        dependence = self._dependence(signal, inside, pool)
        test = partial(excess_p_value, signal, inside, pool, dependence)
        return test(cross_fitted=self.cross_fitted, selection_bias=self.selection_bias)

    def _p_value_by_entity(
        self, inside: Mask, kind: Kind, pool: Mask, region: Region
    ) -> tuple[float, Entities | None]:
        """Return the highest p-value under any grouping of the rows, and that grouping."""
        # A group that names its entities claims nothing of others, but finer groupings count.
        named = named_in(region, self.split.entities)
        least = FINER * named.count if named else 0
        if not (groupings := [each for each in self.split.entities if each.count > least]):
            return 0.0, named
        rows = (self.outcome.signals(pool)[kind], inside, pool, self.split.held_out)
        # A list was chosen among its own entities, and not among rules on these finer ones.
        parameters = 1 if named else sum(shape.parameters for shape in region.shapes)
        p_values = {
            each: p_value_by_entity(*rows, each, parameters, cross_fitted=self.cross_fitted)
            for each in groupings
        }
        weakest = max(p_values, key=p_values.__getitem__)
        return p_values[weakest], weakest

    def _dependence(self, signal: Floats, inside: Mask, pool: Mask) -> Dependence:
        if self.explained is not None and (pool & ~self.explained).sum() > pool.sum() / 2:
            pool = pool & (inside | ~self.explained)
        return Dependence.of(signal, inside, pool, self.split, self.split.block)

    @cached_property
    def _loss_ranks(self) -> Floats:
        """The ranks of the loss, by which one enormous failure cannot hide a plain one."""
        return (scipy.stats.rankdata(self.outcome.loss) / len(self.outcome.loss)) ** RANK_POWER
