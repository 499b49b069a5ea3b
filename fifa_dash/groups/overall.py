"""Findings on the whole table: its bias, error by entity, and the minimum detectable effect."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Mask, subsample
from fifa_dash.data.entities import Entities, errors_cluster
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.groups.findings import FEWEST_ROWS, SearchContext, slight_excess
from fifa_dash.groups.regions.target import Target
from fifa_dash.stats.dependence import Dependence
from fifa_dash.stats.intervals import mean_estimate
from fifa_dash.stats.splits import Split

#: The z-score over all rows that gives the search a power of 80%. It rises with the log of the
#: table's cells. Both numbers are fitted to the runs of benchmarks/detectable.py.
Z_NEEDED, Z_PER_LOG_CELL = 3.8, 0.77
#: The held-out share below which power falls in proportion, and the least detectable excess as a
#: multiple of `slight_excess`.
FULL_HOLDOUT, EXCESS_MARGIN = 0.25, 1.5
#: A bias must lie this many standard errors from 0: over all rows, and outside the groups.
BIAS_Z, OUTSIDE_Z = 3, 2
#: The p-value below which the findings say that the error differs by entity.
ENTITY_ALPHA = 1e-4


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
        signed = partial(formatting.number, signed=True)
        low, high = map(signed, self.interval)
        differs = self.outside_groups != self.error
        outside = f"; {signed(self.outside_groups)} outside the groups" if differs else ""
        return (
            f"Overall bias: the model predicts {size} too {direction} "
            f"(mean error {signed(self.error)}, 95% interval {low} to {high}{outside})."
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
    """Return the mean error if it is significant, and over a tenth of the mean absolute error.

    The rows outside every group must show a tenth of it too, or else the groups are the bias.
    """
    if not outcome.signed or not ungrouped.any():
        return None
    overall = mean_estimate(outcome.error, np.ones_like(ungrouped), split)
    outside = mean_estimate(outcome.error, ungrouped, split)
    size, leaning = abs(overall.value), np.sign(overall.value) * outside.value
    least = max(BIAS_Z * overall.standard_error, outcome.mean(outcome.absolute_error) / 10)
    if not size > least or leaning <= max(OUTSIDE_Z * outside.standard_error, size / 10):
        return None
    return Bias(overall.value, overall.interval, outside.value, outcome.variable.unit)


def entity_sentence(outcome: Outcome, entities: Entities, ungrouped: Mask) -> str:
    """Return a sentence if the error differs by entity outside the groups, or else ""."""
    if not errors_cluster(entities, outcome, ungrouped, ENTITY_ALPHA):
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
    """Compute the minimum detectable effect for a twentieth of the rows, spread over time.

    It assumes the hardest form: errors that are larger by a factor, in a corner of two columns.
    """
    outcome, size = context.dataset.outcome, context.dataset.size
    rows, everywhere = max(FEWEST_ROWS, size // 20), np.ones(size, bool)
    target = Target.of(outcome.capped_loss(everywhere), everywhere)
    usual = target.total / size
    levels = np.linspace(usual, 1, 1_000)
    dependence = Dependence.among(target.signal, everywhere, context.split)
    evidence = min(context.split.held_out.mean() / FULL_HOLDOUT, 1) / dependence.cluster_inflation
    needed = Z_NEEDED + Z_PER_LOG_CELL * np.log(context.dataset.inputs.values.size)
    is_found = 2 * evidence * target.gain(rows, rows * levels) >= needed**2
    enough = levels[is_found & (levels - usual >= EXCESS_MARGIN * slight_excess(target.signal))]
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
    """Return the mean loss of rows whose capped loss averages `level`."""
    loss, is_uncapped = outcome.loss, (capped > 0) & (capped < 1)
    cap = (loss[is_uncapped] / capped[is_uncapped])[0] if is_uncapped.any() else loss.max()
    sample = subsample(capped, 5_000)
    for factor in np.geomspace(1, 100, 300) if is_uncapped.any() else ():
        if np.minimum(factor * sample, 1).mean() >= level:
            return float(factor * outcome.mean_loss())
    # No factor changes a loss of 0, or a wrong class: more of the rows must go wrong.
    return float(outcome.mean_loss() + (level - outcome.mean(capped)) * cap)
