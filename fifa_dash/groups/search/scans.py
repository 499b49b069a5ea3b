"""Step 5 of `discovery`: scan statistics, for bad entities and for bad stretches of time.

A group of entities says nothing of others, so their earlier rows choose it and their later rows
test it. No other stretch can confirm an episode, so all rows are scanned, and its test allows for
the scan and for autocorrelation.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Mask, mask_of, union
from fifa_dash.data.entities import Entities
from fifa_dash.data.outcome.tasks import Kind
from fifa_dash.groups.findings import FEWEST_ROWS, Claimed, Finding, SearchContext
from fifa_dash.groups.regions.shapes import Recogniser, Shape
from fifa_dash.groups.regions.target import Target
from fifa_dash.groups.validation.by_entity import among, without_proxies
from fifa_dash.groups.validation.verdicts import Verdict
from fifa_dash.stats.dependence import Dependence
from fifa_dash.stats.splits import holdout_within_entities
from fifa_dash.stats.tests import SELECTION_BIAS, excess_p_value

MOST_GROUPS = 3
#: Entities are bad only within a box if their excess outside it is below this share of that inside.
ORDINARY_SHARE = 0.25
MOST_EPISODES, FALSE_ALARM = 4, 0.002
#: The scan is worth about this many comparisons for each stretch that fits in the table.
COMPARISONS_PER_STRETCH = 100
#: An episode has at least this many times the loss of the other rows.
RAISED = 1.25
#: The scan's grid has this many lengths, and this many starts within each length.
GRID_LENGTHS, GRID_STARTS = 18, 4
#: A group that stands out at this level, within a stretch or outside it, is no proxy for time.
PROXY_ALPHA = 0.01
_PROXY = "It lies mostly in one bad stretch of time, and stands out neither there nor elsewhere."


def with_bad_entities(findings: list[Finding], context: SearchContext) -> list[Finding]:
    """Append the groups of entities that are bad in the rows that the findings leave free."""
    dataset, findings = context.dataset, list(findings)
    named = [each for each in dataset.entities if each.variable and context.split.held_out.any()]
    comparisons = 2 * MOST_GROUPS * len(named)
    for entities in named:
        within = SearchContext(dataset, holdout_within_entities(dataset, context.split, entities))
        for _ in range(MOST_GROUPS):
            finding = _worst_entities(entities, within, context.claimed_by(findings), comparisons)
            if finding is None or not finding.is_confirmed:
                break
            findings.append(finding)
    return findings


def _worst_entities(
    entities: Entities, within: SearchContext, claimed: Claimed, comparisons: float
) -> Finding | None:
    dataset, pool = within.dataset, claimed.free & within.split.search
    if (rows := pool & ~np.isnan(entities.values)).sum() < 2 * FEWEST_ROWS:
        return None
    signals = dataset.outcome.signals(pool)
    scans = {kind: _subset_scan(signal, rows, entities) for kind, signal in signals.items()}
    kind = max(scans, key=lambda each: scans[each][0])
    penalised_gain, values = scans[kind]
    if penalised_gain <= 0:
        return None
    shape = _narrowed(Shape((among(entities, values),)), signals[kind], pool, within)
    members = shape.contains(dataset) & claimed.free
    if members.sum() < FEWEST_ROWS or not within.is_raised(members):
        return None
    # Each entity was picked for its own noise, and autocorrelation carries some of that over.
    test = replace(within.test, selection_bias=SELECTION_BIAS * len(values) ** 0.5)
    recogniser = Recogniser(shape, claimed.shapes)
    verdict = test.verdict(members, kind, claimed.free, comparisons, recogniser)
    return Finding(members, members, kind, recogniser, verdict, unseen=within.split.held_out)


def _subset_scan(signal: Floats, rows: Mask, entities: Entities) -> tuple[float, Floats]:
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
    if core is None or core.penalised_gain <= 0:
        return shape
    mean = within.dataset.outcome.mean
    base = mean(signal, pool & ~rows)
    inner, outer = (mean(signal, rows & side) - base for side in (core.inside, ~core.inside))
    if outer < ORDINARY_SHARE * inner:
        return without_proxies(shape & core.shape, signal, pool, within.dataset)
    return shape


@dataclass(frozen=True, eq=False)
class _Stretch:
    members: Mask
    kind: Kind
    gain: float


def find_episodes(context: SearchContext, pool: Mask) -> list[Finding]:
    """Scan the rows of `pool`, which no group holds, and drop stretches that fail the test."""
    if context.split.is_shuffled or pool.sum() < 4 * FEWEST_ROWS:
        return []
    signals = context.dataset.outcome.signals(pool)
    stretches: list[_Stretch] = []
    for _ in range(MOST_EPISODES):
        free = _outside(stretches, pool)
        options = [_best_stretch(context, signals[kind], kind, free) for kind in signals]
        best = max(options, key=lambda option: option.gain)
        if best.gain < np.log(COMPARISONS_PER_STRETCH / FALSE_ALARM):
            break
        # A stretch that spans an earlier one takes it in.
        stretches = [each for each in stretches if not (each.members & best.members).any()] + [best]
    # Each is tested without the others, which would pass for autocorrelation.
    while stretches:
        free = _outside(stretches, pool)
        p_values = [
            _episode_p_value(context, signals[each.kind], each.members, each.members & pool | free)
            for each in stretches
        ]
        if max(p_values) < FALSE_ALARM:
            return [_episode(context, *pair) for pair in zip(stretches, p_values, strict=True)]
        del stretches[int(np.argmax(p_values))]
    return []


def demote_time_proxies(findings: list[Finding], context: SearchContext) -> list[Finding]:
    """Withdraw each confirmed group whose inputs merely mark a bad stretch of time."""
    free = context.claimed_by(findings).free
    groups = [finding.members for finding in findings if finding.is_confirmed]
    signals = (outcome := context.dataset.outcome).signals(slice(None))

    def is_proxy(members: Mask, kind: Kind) -> bool:
        stretch = _best_stretch(context, signals[kind], kind, free | members).members
        excess = signals[kind] - outcome.mean(signals[kind], free & ~stretch)
        # The stretch must gain more than all groups that have most of their excess within it.
        within = [rows for rows in groups if excess @ (rows & stretch) > abs(excess @ rows) / 2]
        if not any(rows is members for rows in within):
            return False
        target = Target.of(signals[kind], pool := union([free, *within], len(free)))
        if target.joint_gain([rows[pool] for rows in within]) >= target.gain_of(stretch[pool]):
            return False
        sides = [(free | members) & side for side in (stretch, ~stretch)]
        p_values = (context.test.p_value(members & s, kind, s) for s in sides if s.any())
        return all(p_value >= PROXY_ALPHA for p_value in p_values)

    def demoted(finding: Finding) -> Finding:
        verdict = replace(finding.verdict, status="too little evidence", reason=_PROXY)
        return replace(finding, verdict=verdict, children=())

    return [demoted(f) if f.is_confirmed and is_proxy(f.members, f.kind) else f for f in findings]


def _outside(stretches: list[_Stretch], pool: Mask) -> Mask:
    return pool & ~union((stretch.members for stretch in stretches), len(pool))


def _best_stretch(context: SearchContext, signal: Floats, kind: Kind, free: Mask) -> _Stretch:
    """Try stretches of every length on a coarse grid, then move each end to its best place."""
    order = context.split.order
    places = np.flatnonzero(free[order])
    target, size = Target(order[places], signal[order[places]]), len(places)
    totals, longest = np.append(0, np.cumsum(target.signal)), size * 3 // 4
    if longest < FEWEST_ROWS:
        return _Stretch(free, kind, 0)
    lengths = np.unique(np.geomspace(FEWEST_ROWS, longest, GRID_LENGTHS).astype(int))
    grids = [np.arange(0, size - length + 1, length // GRID_STARTS) for length in lengths]
    starts = np.concatenate(grids)
    ends = starts + np.repeat(lengths, list(map(len, grids)))
    for step in range(3):
        gains = target.gain(ends - starts, totals[ends] - totals[starts])
        start, end = int(starts[gains.argmax()]), int(ends[gains.argmax()])
        if step == 0:
            ends = np.arange(start + FEWEST_ROWS, min(start + longest, size) + 1)
            starts = np.full(len(ends), start)
        else:
            starts = np.arange(max(end - longest, 0), end - FEWEST_ROWS + 1)
            ends = np.full(len(starts), end)
    rows = order[places[start] : places[end - 1] + 1]
    return _Stretch(mask_of(rows, len(free)), kind, float(gains.max()))


def _episode_p_value(context: SearchContext, signal: Floats, members: Mask, pool: Mask) -> float:
    """Test one stretch against the other rows of `pool`, corrected for the scan."""
    outcome = context.dataset.outcome
    inside, loss = members & pool, outcome.capped_loss(pool)
    if not outcome.mean(loss, inside) > RAISED * outcome.mean(loss, pool & ~inside):
        return 1.0
    # The user sees the groups' rows too, and with them the stretch must still be worse.
    if not outcome.mean_loss(members) > outcome.mean_loss(~members):
        return 1.0
    split = replace(context.split, held_out=pool)
    reach = int(np.clip(inside.sum(), split.block, len(pool) // 4))
    dependence = Dependence.of(signal, inside, pool, split, reach)
    p_value = excess_p_value(signal, inside, pool, dependence)
    return float(COMPARISONS_PER_STRETCH * pool.sum() / inside.sum() * p_value)


def _episode(context: SearchContext, stretch: _Stretch, p_value: float) -> Finding:
    outcome, members = context.dataset.outcome, stretch.members
    level, rest = outcome.mean_loss(members), outcome.mean_loss(~members)
    reason = (
        f"In this stretch the {outcome.loss_name} is {outcome.show_loss(level)}, against "
        f"{outcome.show_loss(rest)} at other times. No group explains that, nor does luck."
    )
    verdict = Verdict("episode", reason, 0, level, rest, p_value=p_value)
    return Finding(members, members, stretch.kind, None, verdict, boxes=())
