"""What can be said of the table as a whole: its bias, and the least that it could have shown."""

from dataclasses import dataclass

import numpy as np

from fifa_dash import phrasing
from fifa_dash.data.outcomes import Outcome
from fifa_dash.data.split import Split
from fifa_dash.groups.communities import FEWEST_ROWS
from fifa_dash.groups.evidence import SHARED_LUCK
from fifa_dash.groups.lingering import Dependence
from fifa_dash.groups.rotation import SMALL_TABLE
from fifa_dash.groups.target import Target

#: The z-score at which a group is found and confirmed about four times in five.
NEEDED_SCORE = 4.4


@dataclass(frozen=True)
class Bias:
    """The mean error of all rows, with its 95% interval."""

    error: float
    interval: tuple[float, float]

    def __str__(self) -> str:
        size, direction = phrasing.number(abs(self.error)), "high" if self.error > 0 else "low"
        low, mean, high = (
            phrasing.number(each, signed=True)
            for each in (self.interval[0], self.error, self.interval[1])
        )
        return (
            f"Overall bias: the model predicts {size} too {direction} "
            f"(mean error {mean}; 95% interval {low} to {high})."
        )


@dataclass(frozen=True)
class Detectable:
    """A group of `rows` rows would likely be confirmed if its mean loss were `loss` or more."""

    rows: int
    #: NaN where no loss would be enough.
    loss: float
    sentence: str

    def __str__(self) -> str:
        return self.sentence


def overall_bias(outcome: Outcome, split: Split) -> Bias | None:
    """None unless it is beyond luck, and at least a tenth of the mean absolute error."""
    if not outcome.signed:
        return None
    error, size = float(outcome.error.mean()), len(outcome.error)
    everywhere = np.ones(size, bool)
    dependence = Dependence.of(outcome.error, everywhere, everywhere, split, size // 4)
    spread = float(outcome.error.std() * np.sqrt(dependence.variance(np.ones(size))) / size)
    if abs(error) <= max(3 * spread, np.abs(outcome.error).mean() / 10):
        return None
    return Bias(error, (error - 1.96 * spread, error + 1.96 * spread))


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
        return Detectable(rows, np.nan, f"These rows could not have confirmed a group of {rows:,}.")
    scale = outcome.loss[target.signal < 1].sum() / (
        target.signal[target.signal < 1].sum() or np.nan
    )
    loss = float(
        outcome.loss.mean() + (enough[0] - usual) * np.nan_to_num(scale, nan=outcome.loss.max())
    )
    show = outcome.show_loss
    return Detectable(
        rows,
        loss,
        f"A group of {rows:,} rows would need a {outcome.loss_name} of about {show(loss)} to be "
        f"confirmed, against {show(float(outcome.loss.mean()))} overall.".replace(
            " a error", " an error"
        ),
    )
