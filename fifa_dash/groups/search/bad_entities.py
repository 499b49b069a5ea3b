"""Step 5 of `discovery`: a subset scan for bad entities, such as one machine or many products.

Such a group says nothing of other entities. So it is chosen on each entity's earlier rows, and
tested on the later ones.
"""

from dataclasses import replace

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash.data.entities import Entities
from fifa_dash.groups.findings import Claimed, Finding, SearchContext
from fifa_dash.groups.regions.shapes import Recogniser, Shape
from fifa_dash.groups.regions.target import Target
from fifa_dash.groups.search.communities import FEWEST_ROWS
from fifa_dash.groups.validation.by_entity import among, without_proxies
from fifa_dash.stats.splits import holdout_within_entities
from fifa_dash.stats.tests import SELECTION_BIAS

MOST_GROUPS = 3
#: Entities are bad only within a box if their excess outside it is below this share of that inside.
ORDINARY_SHARE = 0.25


def with_bad_entities(findings: list[Finding], context: SearchContext) -> list[Finding]:
    """Append the groups of entities that are bad in the rows that the findings leave free."""
    dataset, findings = context.dataset, list(findings)
    named = [each for each in dataset.entities if each.variable and context.split.held_out.any()]
    comparisons = 2 * MOST_GROUPS * len(named)
    for entities in named:
        within = SearchContext(dataset, holdout_within_entities(dataset, context.split, entities))
        for _ in range(MOST_GROUPS):
            finding = _worst(entities, within, context.nothing_taken.plus(findings), comparisons)
            if finding is None or not finding.is_confirmed:
                break
            findings.append(finding)
    return findings


def _worst(
    entities: Entities, within: SearchContext, claimed: Claimed, comparisons: float
) -> Finding | None:
    dataset, pool = within.dataset, claimed.free & within.split.search
    if (rows := pool & ~np.isnan(entities.values)).sum() < 2 * FEWEST_ROWS:
        return None
    signals = dataset.outcome.signals(pool)
    scans = {kind: _scan(signal, rows, entities) for kind, signal in signals.items()}
    kind = max(scans, key=lambda each: scans[each][0])
    merit, values = scans[kind]
    if merit <= 0:
        return None
    shape = _narrowed(Shape((among(entities, values),)), signals[kind], pool, within)
    members = shape.contains(dataset) & claimed.free
    if members.sum() < FEWEST_ROWS or not within.is_raised(members):
        return None
    # Each entity was picked for its own noise, and autocorrelation carries some of that over.
    test = replace(within.judge, selection_bias=SELECTION_BIAS * len(values) ** 0.5)
    recogniser = Recogniser(shape, claimed.shapes)
    verdict = test.verdict(members, kind, claimed.free, comparisons, recogniser)
    return Finding(members, members, kind, recogniser, verdict, unseen=within.split.held_out)


def _scan(signal: Floats, rows: Mask, entities: Entities) -> tuple[float, Floats]:
    """Return the best penalised gain and its entities. The penalty is the log of the subsets."""
    values, of_row = np.unique(entities.values[rows], return_inverse=True)
    target, sizes = Target.of(signal, rows), np.bincount(of_row)
    totals = np.bincount(of_row, target.signal)
    order = np.argsort((sizes * target.signal.mean() - totals) / np.sqrt(sizes), kind="stable")
    chosen = np.arange(1, len(values) + 1)
    sets = -np.log(len(values) + 1) - scipy.special.betaln(len(values) - chosen + 1, chosen + 1)
    scores = target.gain(sizes[order].cumsum(), totals[order].cumsum()) - sets
    return float(scores.max()), np.sort(values[order[: scores.argmax() + 1]])


def _narrowed(shape: Shape, signal: Floats, pool: Mask, within: SearchContext) -> Shape:
    """Add conditions if the entities are bad only within a box, and ordinary outside it."""
    rows = shape.contains(within.dataset) & pool
    core = within.fitter.box(Target.of(signal, rows))
    if core is None or core.merit <= 0:
        return shape
    mean = within.dataset.outcome.mean
    base = mean(signal, pool & ~rows)
    inner, outer = (mean(signal, rows & side) - base for side in (core.inside, ~core.inside))
    if outer < ORDINARY_SHARE * inner:
        return without_proxies(shape & core.shape, signal, pool, within.dataset)
    return shape
