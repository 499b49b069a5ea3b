"""What can be said of the table as a whole: its bias, and the least that it could have shown."""

from dataclasses import dataclass, field

import numpy as np

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Mask, subsample
from fifa_dash.data.entities import Entities, errors_cluster
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.groups.findings import SearchContext, slight_excess
from fifa_dash.groups.regions.target import Target
from fifa_dash.groups.search.communities import FEWEST_ROWS
from fifa_dash.stats.dependence import Dependence
from fifa_dash.stats.intervals import mean_estimate
from fifa_dash.stats.splits import Split

#: The z-score over all rows at which a group is found and confirmed four times in five. It rises
#: with the cells among which to search. Both are fitted to the runs of benchmarks/detectable.py.
SCORE, SCORE_PER_LOG_CELL = 3.8, 0.77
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
        size = f"{formatting.number(abs(self.error))} {self.unit}".strip()
        direction = "high" if self.error > 0 else "low"
        low, mean, high = (
            formatting.number(each, signed=True)
            for each in (self.interval[0], self.error, self.interval[1])
        )
        outside = f"; {formatting.number(self.outside_groups, signed=True)} outside the groups"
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
    overall, outside = (
        mean_estimate(outcome.error, rows, split) for rows in (everywhere, ungrouped)
    )
    size, leaning = abs(overall.value), np.sign(overall.value) * outside.value
    is_clear = size > max(3 * overall.standard_error, outcome.mean(outcome.absolute_error) / 10)
    if not is_clear or leaning <= max(2 * outside.standard_error, size / 10):
        return None
    return Bias(overall.value, overall.interval, outside.value, outcome.variable.unit)


def of_the_entities(outcome: Outcome, entities: Entities, ungrouped: Mask) -> str:
    """A sentence if the error differs by entity in the rows that no group holds, or else ""."""
    if not errors_cluster(entities, outcome, ungrouped, CLEARLY):
        return ""
    among = entities.in_words(entities.count)
    if entities.variable:
        return f"The error differs by entity, among the {among}, beyond what any group explains."
    return (
        f"The error differs by entity: rows that share {formatting.names(entities.attributes, 4)} "
        "share an error too, as one patient's or one batch's would. No column is known to name "
        f"these {among}, so no rule is given for them. If one does, make it the entity."
    )


def smallest_detectable(context: SearchContext) -> Detectable:
    """For a twentieth of the rows, spread over time, in the form that is hardest to find: errors
    that are larger by a factor, in a corner of two columns.
    """
    outcome, size = context.dataset.outcome, context.dataset.size
    rows, everywhere = max(FEWEST_ROWS, size // 20), np.ones(size, bool)
    target = Target.of(outcome.capped_loss(everywhere), everywhere)
    usual = target.total / size
    levels = np.linspace(usual, 1, 1_000)
    dependence = Dependence.among(target.signal, everywhere, context.split)
    evidence = min(context.split.held_out.mean() / 0.25, 1) / dependence.cluster_inflation
    needed = SCORE + SCORE_PER_LOG_CELL * np.log(context.dataset.inputs.values.size)
    is_found = 2 * evidence * target.gain(rows, rows * levels) >= needed**2
    enough = levels[is_found & (levels - usual >= 1.5 * slight_excess(target.signal))]
    if not len(enough) or not 0 < usual < 1:
        sentence = f"With so little evidence, a group of {rows:,} rows may be missed at any loss."
        return Detectable(rows, np.nan, sentence)
    loss, show = _mean_loss_at(float(enough[0]), outcome, target.signal), outcome.show_loss
    sentence = (
        f"A group of {rows:,} rows would be confirmed four times in five if its "
        f"{outcome.loss_name} were {show(loss)}, against {show(outcome.mean_loss())} overall."
    )
    return Detectable(rows, loss, sentence)


def _mean_loss_at(level: float, outcome: Outcome, capped: Floats) -> float:
    """The mean loss of rows whose capped loss averages `level`."""
    loss, is_uncapped = outcome.loss, (capped > 0) & (capped < 1)
    cap = (loss[is_uncapped] / capped[is_uncapped])[0] if is_uncapped.any() else loss.max()
    sample = subsample(capped, 5_000)
    for factor in np.geomspace(1, 100, 300) if is_uncapped.any() else ():
        if np.minimum(factor * sample, 1).mean() >= level:
            return float(factor * outcome.mean_loss())
    # No factor changes a loss of 0, or a wrong class: more of the rows must go wrong.
    return float(outcome.mean_loss() + (level - outcome.mean(capped)) * cap)
