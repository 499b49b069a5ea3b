"""Groups that are named by their entities: one bad machine, or a hundred bad products.

Such a group says nothing of other entities. So each entity's earlier rows choose it, and its later
rows judge.
"""

from dataclasses import replace

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash.data.entities import Entities
from fifa_dash.data.outcome.tasks import Kind
from fifa_dash.groups.findings import Finding, SearchContext, Taken
from fifa_dash.groups.regions.shapes import Recogniser, Shape
from fifa_dash.groups.regions.target import Target
from fifa_dash.groups.search.communities import FEWEST_ROWS
from fifa_dash.groups.validation.by_entity import among, without_proxies
from fifa_dash.stats.splits import holdout_within_entities
from fifa_dash.stats.tests import SELECTION_BIAS

MOST_GROUPS = 3


def with_bad_entities(findings: list[Finding], context: SearchContext) -> list[Finding]:
    """The findings, and then the entities that are bad in the rows that those leave."""
    dataset, findings = context.dataset, list(findings)
    named = [each for each in dataset.entities if each.variable and context.split.held_out.any()]
    for entities in named:
        within = SearchContext(dataset, holdout_within_entities(dataset, context.split, entities))
        for _ in range(MOST_GROUPS):
            taken = context.nothing_taken.plus(findings)
            finding = _worst(entities, within, taken, comparisons=2 * MOST_GROUPS * len(named))
            if finding is None or not finding.is_confirmed:
                break
            findings.append(finding)
    return findings


def _worst(
    entities: Entities, within: SearchContext, taken: Taken, comparisons: float
) -> Finding | None:
    dataset, pool = within.dataset, taken.free & within.split.search
    if (rows := pool & ~np.isnan(entities.values)).sum() < 2 * FEWEST_ROWS:
        return None
    signals = dataset.outcome.signals(pool)
    scans = {kind: _scan(signal, rows, entities) for kind, signal in signals.items()}
    kind: Kind = max(scans, key=lambda each: scans[each][0])
    merit, values = scans[kind]
    if merit <= 0:
        return None
    shape = _narrowed(Shape((among(entities, values),)), signals[kind], pool, within)
    members = shape.contains(dataset) & taken.free
    if members.sum() < FEWEST_ROWS or not within.is_raised(members):
        return None
    # Each entity was picked for its own noise, of which autocorrelation hands on a part.
    judge = replace(within.judge, selection_bias=SELECTION_BIAS * len(values) ** 0.5)
    recogniser = Recogniser(shape, taken.shapes)
    verdict = judge.verdict(members, kind, taken.free, comparisons, recogniser)
    unseen = within.split.held_out
    return Finding(members, members, kind, recogniser, verdict, unseen=unseen)


def _scan(signal: Floats, rows: Mask, entities: Entities) -> tuple[float, Floats]:
    """A subset scan: the worst few entities, and their gain less the log of the possible sets."""
    values, of_row = np.unique(entities.values[rows], return_inverse=True)
    target, sizes = Target.of(signal, rows), np.bincount(of_row)
    totals = np.bincount(of_row, target.signal)
    order = np.argsort((sizes * target.signal.mean() - totals) / np.sqrt(sizes), kind="stable")
    chosen = np.arange(1, len(values) + 1)
    sets = -np.log(len(values) + 1) - scipy.special.betaln(len(values) - chosen + 1, chosen + 1)
    merits = target.gain(sizes[order].cumsum(), totals[order].cumsum()) - sets
    return float(merits.max()), np.sort(values[order[: merits.argmax() + 1]])


def _narrowed(shape: Shape, signal: Floats, pool: Mask, within: SearchContext) -> Shape:
    """The entities may be bad only under some condition, and ordinary outside it."""
    rows = shape.contains(within.dataset) & pool
    core = within.fitter.box(Target.of(signal, rows))
    if core is None or core.merit <= 0:
        return shape
    mean = within.dataset.outcome.mean
    base = mean(signal, pool & ~rows)
    inner, outer = (mean(signal, rows & side) - base for side in (core.inside, ~core.inside))
    return (
        without_proxies(shape & core.shape, signal, pool, within.dataset)
        if outer < inner / 4
        else shape
    )
