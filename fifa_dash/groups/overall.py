"""What can be said of the table as a whole: its bias, and the least that it could have shown."""

from dataclasses import dataclass, field

import numpy as np

from fifa_dash import phrasing
from fifa_dash.arrays import Mask
from fifa_dash.data.entities import Entities, errors_cluster
from fifa_dash.data.outcomes import Outcome
from fifa_dash.data.split import Split
from fifa_dash.groups.communities import FEWEST_ROWS
from fifa_dash.groups.evidence import SHARED_LUCK
from fifa_dash.groups.lingering import Dependence
from fifa_dash.groups.rotation import SMALL_TABLE
from fifa_dash.groups.target import Target

#: The z-score at which a group is found and confirmed about four times in five.
NEEDED_SCORE = 4.4
#: The p-value below which the findings say that the error differs by entity.
CLEARLY = 1e-4


@dataclass(frozen=True)
class Bias:
    """The mean error of all rows, with its 95% interval."""

    error: float
    interval: tuple[float, float]
    #: The mean error of the rows that no group holds.
    outside_groups: float
    unit: str = ""

    def __str__(self) -> str:
        size = f"{phrasing.number(abs(self.error))} {self.unit}".strip()
        direction = "high" if self.error > 0 else "low"
        low, mean, high = (
            phrasing.number(each, signed=True)
            for each in (self.interval[0], self.error, self.interval[1])
        )
        outside = f"; {phrasing.number(self.outside_groups, signed=True)} outside the groups"
        outside *= self.outside_groups != self.error
        return (
            f"Overall bias: the model predicts {size} too {direction} "
            f"(mean error {mean}, 95% interval {low} to {high}{outside})."
        )


@dataclass(frozen=True)
class Detectable:
    """A group of `rows` rows would likely be confirmed if its mean loss were `loss` or more."""

    rows: int
    #: NaN where no loss would be enough.
    loss: float
    sentence: str = field(repr=False)

    def __str__(self) -> str:
        return self.sentence


def overall_bias(outcome: Outcome, split: Split, ungrouped: Mask) -> Bias | None:
    """None unless the rows outside every group lean the same way: else the groups are the bias."""
    everywhere = np.ones_like(ungrouped)
    if not outcome.signed or not ungrouped.any():
        return None
    (error, spread), (outside, its_spread) = (
        _mean_error(outcome, split, rows) for rows in (everywhere, ungrouped)
    )
    is_clear = abs(error) > max(3 * spread, np.abs(outcome.error).mean() / 10)
    if not is_clear or np.sign(error) * outside <= max(2 * its_spread, abs(error) / 10):
        return None
    interval = (error - 1.96 * spread, error + 1.96 * spread)
    return Bias(error, interval, outside, outcome.variable.unit)


def _mean_error(outcome: Outcome, split: Split, rows: Mask) -> tuple[float, float]:
    """With its standard error, which allows for lingering and repeats."""
    error = outcome.error[rows]
    dependence = Dependence.of(outcome.error, rows, rows, split, len(rows) // 4)
    return float(error.mean()), float(
        error.std() * np.sqrt(dependence.variance(rows * 1.0)) / len(error)
    )


def of_the_entities(outcome: Outcome, entities: Entities, ungrouped: Mask) -> str:
    """A sentence if the error differs by entity in the rows that no group holds, or else ""."""
    if not errors_cluster(entities, outcome, ungrouped, CLEARLY):
        return ""
    among = entities.in_words(entities.count)
    if entities.variable:
        return f"The error differs by entity, among the {among}, beyond what any group explains."
    return (
        f"The error differs by entity: rows that share {phrasing.names(entities.attributes, 4)} "
        f"share an error too, as one patient's or one batch's would. No column names these {among}, "
        "so no rule is given for them. Add one, and the bad ones can be listed."
    )


def smallest_detectable(outcome: Outcome, split: Split, *, rotates: bool) -> Detectable:
    """For a twentieth of the rows, spread over time, and an excess that shows in the loss alone."""
    size = len(outcome.loss)
    rows = max(FEWEST_ROWS, size // 20)
    judged = float(split.held_out.mean())
    if rotates and judged and size <= SMALL_TABLE:
        judged = max(judged, 0.75 / SHARED_LUCK)
    everywhere = np.ones(size, bool)
    target = Target.of(outcome.capped_loss(everywhere), everywhere)
    usual = target.total / size
    levels = np.linspace(usual, 1, 400)
    gains = target.gain(rows, rows * levels)
    enough = levels[2 * judged * split.case_count / size * gains >= NEEDED_SCORE**2]
    if not len(enough) or not 0 < usual < 1:
        return Detectable(
            rows,
            np.nan,
            f"With so little evidence, no loss would confirm a group of {rows:,} rows.",
        )
    # Below its cap, the signal is the loss on another scale.
    uncapped = (target.signal > 0) & (target.signal < 1)
    scale = (
        (outcome.loss[uncapped] / target.signal[uncapped])[0]
        if uncapped.any()
        else outcome.loss.max()
    )
    loss = float(outcome.loss.mean() + (enough[0] - usual) * scale)
    show = outcome.show_loss
    sentence = (
        f"To be confirmed, a group of {rows:,} rows would need its {outcome.loss_name} to reach "
        f"about {show(loss)}, against {show(float(outcome.loss.mean()))} overall."
    )
    return Detectable(rows, loss, sentence)
