"""Turn a box's cuts into conditions in the user's units, with round thresholds."""

import math
from dataclasses import replace

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash.data.bins import GAP, RARE, Bins
from fifa_dash.data.conditions import Among, Condition, Range
from fifa_dash.groups.regions.boxes import Box, Cut
from fifa_dash.groups.regions.target import Target


def conditions_of(
    box: Box, bins: Bins, target: Target, least_gain: float = -np.inf
) -> tuple[Condition, ...]:
    columns = list(dict.fromkeys(cut.column for cut in box.cuts))
    values = [bins.inputs.values[column, target.rows] for column in columns]
    conditions = [
        _condition([cut for cut in box.cuts if cut.column == column], bins) for column in columns
    ]
    held = [condition.holds(each) for condition, each in zip(conditions, values, strict=True)]
    for place, (column, condition) in enumerate(zip(columns, conditions, strict=True)):
        if isinstance(condition, Range) and not bins.discrete[column]:
            others = np.all([np.ones_like(held[0]), *held[:place], *held[place + 1 :]], axis=0)
            conditions[place] = _polished(condition, values[place], others, target)
            held[place] = conditions[place].holds(values[place])
    # The condition that excludes most comes first. One that only made up for coarse bins goes.
    kept = sorted(range(len(held)), key=lambda place: held[place].sum())
    for place in kept[:0:-1]:
        others = np.all([held[other] for other in kept if other != place], axis=0)
        if target.gain_of(others & held[place]) - target.gain_of(others) < least_gain:
            kept.remove(place)
    return tuple(conditions[place] for place in kept)


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to, but without, `high`.

    >>> roundest(12_376, 12_431), roundest(0.281, 0.2834), roundest(-3, 8)
    (12400.0, 0.282, 0.0)
    """
    if low <= 0 < high:
        return 0.0
    middle = low / 2 + high / 2
    first = -math.floor(math.log10(abs(middle) or 1))
    options = (float(round(middle, decimals)) for decimals in range(first, first + 16))
    return next((option for option in options if low <= option < high), low)


def _condition(cuts: list[Cut], bins: Bins) -> Condition:
    column = cuts[0].column
    variable, marks = bins.inputs.variables[column], bins.marks[column]
    keeps = np.all([cut.keeps for cut in cuts], axis=0)
    gaps, kept = bool(keeps[GAP]), np.flatnonzero(keeps[: len(marks)])
    if bins.ordered[column] and len(kept) and np.ptp(kept) == len(kept) - 1:
        closed = bool(bins.discrete[column])
        low = marks[kept[0] - (not closed)] if kept[0] else -np.inf
        high = marks[kept[-1]] if kept[-1] < len(marks) - 1 else np.inf
        if len(kept) > 1 or not closed:
            return Range(variable, float(low), float(high), closed, gaps)
    negated = len(kept) > max(1, len(marks) / 2) or bool(keeps[RARE] and len(marks) == RARE)
    listed = marks[keeps[: len(marks)] != negated]
    return Among(variable, tuple(np.sort(listed).tolist()), negated, gaps)


def _polished(condition: Range, values: Floats, others: Mask, target: Target) -> Range:
    """Move each bound from its bin's edge to a round number at the likeliest place."""
    for bound, direction in (("high", 1), ("low", -1)):
        if math.isinf(getattr(condition, bound)):
            continue
        unbound = replace(condition, **{bound: direction * np.inf})  # type: ignore[arg-type]
        free = others & unbound.holds(values)
        gaps = free & np.isnan(values)
        rows = np.flatnonzero(free & ~gaps)
        rows = rows[np.argsort(direction * values[rows])]
        ordered = values[rows]
        stops = np.flatnonzero(ordered[1:] != ordered[:-1])
        if not len(stops):
            continue
        totals = np.cumsum(target.signal[rows])[stops] + target.signal @ gaps
        gains = target.gain(stops + 1 + gaps.sum(), totals)
        chances = np.cumsum(np.exp(gains - gains.max()))
        first, last = stops[np.searchsorted(chances, chances[-1] * np.array([0.3, 0.7]))]
        threshold = roundest(*sorted([float(ordered[first]), float(ordered[last + 1])]))
        condition = replace(condition, **{bound: threshold})  # type: ignore[arg-type]
    return condition
