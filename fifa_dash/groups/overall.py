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
from fifa_dash.stats.intervals import Estimate, mean_estimate
from fifa_dash.stats.regression import huber_line
from fifa_dash.stats.splits import Split

#: The z-score over all rows that gives the search a power of 80%. It rises with the log of the
#: table's cells. Both numbers are fitted to the runs of benchmarks/detectable.py.
Z_NEEDED, Z_PER_LOG_CELL = 3.8, 0.77
#: The held-out share below which power falls in proportion, and the least detectable excess as a
#: multiple of `slight_excess`.
FULL_HOLDOUT, EXCESS_MARGIN = 0.25, 1.5
#: A bias must lie this many standard errors from 0: over all rows, and outside the groups.
BIAS_Z, OUTSIDE_Z = 3, 2
#: The share of the error below which a bias is not worth a finding.
MATERIAL = 0.1
#: The p-value below which the findings say that the error differs by entity.
ENTITY_ALPHA = 1e-4


@dataclass(frozen=True)
class Bias:
    """What is wrong everywhere: the truth is about `factor` times the prediction, plus `offset`."""

    #: The mean error of all rows, with its 95% interval.
    error: float
    interval: tuple[float, float]
    #: The mean error of the rows that no group holds.
    outside_groups: float
    unit: str
    #: It is 1 unless held-out rows show that a factor does clearly better than an offset alone.
    factor: float
    offset: float
    sentence: str = field(repr=False)

    def __str__(self) -> str:
        return self.sentence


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
    """Return a regression's calibration line if it has a slope, or else any clear mean error.

    The rows outside every group must show it too, or else the groups are the bias.
    """
    if not outcome.signed or not ungrouped.any():
        return None
    overall = mean_estimate(outcome.error, np.ones_like(ungrouped), split)
    outside = mean_estimate(outcome.error, ungrouped, split)
    figures = (overall.value, overall.interval, outside.value, outcome.variable.unit)
    if line := _calibration_line(outcome, split, ungrouped):
        return Bias(*figures, *line, _factor_sentence(outcome, split, *line))
    size, leaning = abs(overall.value), np.sign(overall.value) * outside.value
    least = max(BIAS_Z * overall.standard_error, MATERIAL * outcome.mean(outcome.absolute_error))
    if not size > least or leaning <= max(OUTSIDE_Z * outside.standard_error, MATERIAL * size):
        return None
    return Bias(*figures, 1.0, -overall.value, _offset_sentence(outcome, overall, outside.value))


def _calibration_line(
    outcome: Outcome, split: Split, ungrouped: Mask
) -> tuple[float, float] | None:
    """Regress the truth on the prediction in the search rows, and return the slope and intercept.

    On the held-out rows outside the groups, the line must beat both the model and a mere offset.
    """
    fit, tested = subsample(np.flatnonzero(split.search)), split.held_out & ungrouped
    prediction, truth = outcome.prediction, outcome.truth
    if min(len(fit), tested.sum()) < FEWEST_ROWS or not np.ptp(prediction[fit]):
        return None
    factor, offset = huber_line(prediction[fit], truth[fit])
    calibrated = outcome.with_predictions(factor * prediction + offset)
    shifted = outcome.with_predictions(prediction - np.median(outcome.error[fit]))
    for rival in (outcome, shifted):
        gain = mean_estimate(rival.loss - calibrated.loss, tested, split)
        if not gain.value > max(BIAS_Z * gain.standard_error, MATERIAL * rival.mean_loss(tested)):
            return None
    return factor, offset


def _factor_sentence(outcome: Outcome, split: Split, factor: float, offset: float) -> str:
    held_out, show = split.held_out, outcome.show_loss
    calibrated = outcome.with_predictions(factor * outcome.prediction + offset)
    constant = outcome.variable.with_unit(formatting.number(abs(offset)))
    return (
        f"Overall bias: the truth is about {formatting.number(factor)} times the prediction, "
        f"{'less' if offset < 0 else 'plus'} {constant}. On held-out rows, allowing for that takes "
        f"the {outcome.loss_name} from {show(outcome.mean_loss(held_out))} to "
        f"{show(calibrated.mean_loss(held_out))}."
    )


def _offset_sentence(outcome: Outcome, overall: Estimate, outside: float) -> str:
    size = outcome.variable.with_unit(formatting.number(abs(overall.value)))
    signed = partial(formatting.number, signed=True)
    apart = f"; {signed(outside)} outside the groups" if outside != overall.value else ""
    return (
        f"Overall bias: the model predicts {size} too {'high' if overall.value > 0 else 'low'} "
        f"(mean error {signed(overall.value)}, 95% interval {signed(overall.low)} to "
        f"{signed(overall.high)}{apart})."
    )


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
