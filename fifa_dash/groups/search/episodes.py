"""Step 5 of `discovery`: a scan statistic for episodes, the stretches of time with raised loss.

No other stretch can confirm an episode. So all rows are scanned, and the test allows for the scan
and for autocorrelation.
"""

from dataclasses import dataclass, replace

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask, mask_of, union
from fifa_dash.data.outcome.tasks import Kind
from fifa_dash.groups.findings import Finding, SearchContext
from fifa_dash.groups.regions.target import Target
from fifa_dash.groups.search.communities import FEWEST_ROWS
from fifa_dash.groups.validation.verdicts import Verdict
from fifa_dash.stats.dependence import Dependence
from fifa_dash.stats.tests import excess_p_value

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
            _p_value(context, signals[each.kind], each.members, each.members & pool | free)
            for each in stretches
        ]
        if max(p_values) < FALSE_ALARM:
            return [_finding(context, *pair) for pair in zip(stretches, p_values, strict=True)]
        del stretches[int(np.argmax(p_values))]
    return []


def beyond_episodes(findings: list[Finding], context: SearchContext) -> list[Finding]:
    """Withdraw each confirmed group whose inputs merely mark a bad stretch of time."""
    free = context.nothing_taken.plus(findings).free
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
        p_values = (context.judge.p_value(members & s, kind, s) for s in sides if s.any())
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


def _p_value(context: SearchContext, signal: Floats, members: Mask, pool: Mask) -> float:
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


def _finding(context: SearchContext, stretch: _Stretch, p_value: float) -> Finding:
    outcome, members = context.dataset.outcome, stretch.members
    level, rest = outcome.mean_loss(members), outcome.mean_loss(~members)
    reason = (
        f"In this stretch the {outcome.loss_name} is {outcome.show_loss(level)}, against "
        f"{outcome.show_loss(rest)} at other times. No group explains that, nor does luck."
    )
    verdict = Verdict("episode", reason, 0, level, rest, p_value=p_value)
    return Finding(members, members, stretch.kind, None, verdict, boxes=())
