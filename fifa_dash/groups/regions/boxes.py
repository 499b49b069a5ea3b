"""Fit a box by greedy peeling, as PRIM does, and turn its cuts into conditions with round bounds.

Each cut keeps some bins of one column. The objective is the gain, less a penalty for each cut.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Ints, Mask, mask_of
from fifa_dash.data.bins import BINS, MISSING, RARE, Bins, histograms
from fifa_dash.data.conditions import Among, Condition, Range
from fifa_dash.groups.regions.target import Target

#: A rule has at most this many conditions. A column's two bounds make one.
MOST_COLUMNS = 4
#: The search ends after this many rounds, or after one that gains no more than the tolerance.
MOST_ROUNDS, TOLERANCE = 6, 0.5
#: A cut's penalty is the log of the number of choices, which is about the gain that noise gives.
#: A column counts for 15. A subset of values adds the log of the subsets above 1.5, and 0.1.
CUTS_PER_COLUMN, SUBSET_ALLOWANCE, SUBSET_PENALTY = 15, 1.5, 0.1
#: A bound is the roundest number between these quantiles of its normalised likelihood.
PLAUSIBLE = np.array([0.3, 0.7])
_RISING, _FALLING = np.arange(MISSING), np.arange(MISSING)[::-1]
#: A cut keeps the first few bins in one of these orders, or in the order of their signal.
_ORDERS = np.array(
    [[*_RISING, MISSING], [*_FALLING, MISSING], [MISSING, *_RISING], [MISSING, *_FALLING]]
)


@dataclass(frozen=True, eq=False)
class Cut:
    column: int
    #: Per bin, whether the cut keeps its rows.
    keeps: Mask = field(repr=False)
    penalty: float
    #: Whether the cut is a threshold, and not a subset of values.
    is_bound: bool


@dataclass(frozen=True, eq=False)
class Box:
    cuts: tuple[Cut, ...]
    #: Per row of the target.
    inside: Mask
    penalised_gain: float


class BoxSearch:
    """Forward-backward selection of cuts, on at most `most` of the `columns`."""

    def __init__(self, bins: Bins, target: Target, columns: Ints, most: int = MOST_COLUMNS) -> None:
        self.target, self.columns, self.bins, self.most = target, columns, bins, most
        ordered = np.flatnonzero(bins.ordered[columns])
        with_gaps = ordered[bins.has_missing[columns[ordered]]]
        self.bounded = np.concatenate([ordered, ordered, with_gaps, with_gaps])
        self.orders = np.repeat(_ORDERS, [len(ordered)] * 2 + [len(with_gaps)] * 2, axis=0)
        self.discrete = np.flatnonzero(bins.discrete[columns])
        self.kept_rows: dict[Cut, Mask] = {}

    def fit(self, start: Sequence[Cut] = (), rounds: int = MOST_ROUNDS) -> Box:
        """Replace, drop and add one cut at a time, while the penalised gain rises."""
        box = self._box(start)
        for _ in range(rounds):
            before = box.penalised_gain
            for cut in box.cuts:
                others = self._box([each for each in box.cuts if each is not cut])
                box = max(box, self._extended(others), others, key=_objective)
            while _objective(longer := self._extended(box)) > _objective(box):
                box = longer
            if box.penalised_gain <= before + TOLERANCE:
                break
        return box

    def shortlist(self, count: int) -> Ints:
        """Screen the columns: return the `count` whose best single cut gains most."""
        if len(self.columns) <= count:
            return self.columns
        owners, _, scores, _ = self._score_cuts(np.ones(len(self.target.rows), bool))
        best = np.full(len(self.columns), -np.inf)
        np.maximum.at(best, owners, scores.max(axis=1))
        return self.columns[np.sort(np.argsort(-best, kind="stable")[:count])]

    def _box(self, cuts: Sequence[Cut]) -> Box:
        inside = np.ones(len(self.target.rows), bool)
        for cut in cuts:
            if cut not in self.kept_rows:
                codes = self.bins.by_column[cut.column].take(self.target.rows)
                self.kept_rows[cut] = cut.keeps.take(codes)
            inside &= self.kept_rows[cut]
        return Box(tuple(cuts), inside, self.target.gain_of(inside) - penalty_of(cuts))

    def _extended(self, box: Box) -> Box:
        """Add the best further cut, if any cut has a gain."""
        owners, orders, scores, penalties = self._score_cuts(box.inside)
        if len(used := {cut.column for cut in box.cuts}) >= self.most:
            scores[~np.isin(self.columns[owners], list(used))] = -np.inf
        if not np.isfinite(scores).any():
            return box
        line, last = divmod(int(scores.argmax()), BINS)
        column, keeps = int(self.columns[owners[line]]), mask_of(orders[line, : last + 1], BINS)
        cut = Cut(column, keeps, penalties[line, last], is_bound=line < len(self.bounded))
        return self._box([*box.cuts, cut])

    def _score_cuts(self, inside: Mask) -> tuple[Ints, Ints, Floats, Floats]:
        """Score every cut of the rows `inside`, in a line for each column and order of its bins.

        Return the lines' columns and orders, and the penalised gain and penalty of each prefix.
        """
        rows, weights = self.target.sample(np.flatnonzero(inside))
        codes = self.bins.codes.take(self.target.rows[rows], axis=0)
        codes = codes if len(self.columns) == codes.shape[1] else codes.take(self.columns, axis=1)
        counts, totals = histograms(codes, self.target.signal[rows], weights=weights)
        seen = counts[self.discrete] > 0
        means = np.where(seen, totals[self.discrete] / np.maximum(counts[self.discrete], 1), -1)
        owners = np.concatenate([self.bounded, self.discrete])
        orders = np.concatenate([self.orders, np.argsort(-means, axis=1, kind="stable")])
        flat = owners[:, None] * BINS + orders
        sizes = counts.take(flat)
        kept = sizes.cumsum(axis=1)
        gains = self.target.gain(kept, totals.take(flat).cumsum(axis=1))
        n, k, gammaln = seen.sum(axis=1)[:, None], np.arange(1, BINS + 1), scipy.special.gammaln
        subsets = gammaln(n + 1) - gammaln(k + 1) - gammaln(np.maximum(n - k, 0) + 1)
        penalties = np.full(gains.shape, np.log(CUTS_PER_COLUMN * len(self.bins.levels)))
        penalties[len(self.bounded) :] += np.maximum(subsets - SUBSET_ALLOWANCE, 0) + SUBSET_PENALTY
        is_cut = (gains > 0) & (sizes > 0) & (kept < kept[:, -1:])
        return owners, orders, np.where(is_cut, gains - penalties, -np.inf), penalties


def _objective(box: Box) -> float:
    return box.penalised_gain if box.cuts else -np.inf


def penalty_of(cuts: Sequence[Cut]) -> float:
    return sum(cut.penalty for cut in cuts)


def conditions_of(
    cuts: Sequence[Cut], bins: Bins, target: Target, least_gain: float = -np.inf
) -> tuple[Condition, ...]:
    """Return one condition per column, in the user's units, the most selective first."""
    columns = list(dict.fromkeys(cut.column for cut in cuts))
    values = [bins.inputs.values[column, target.rows] for column in columns]
    conditions = [_condition(column, cuts, bins) for column in columns]
    held = [condition.holds(each) for condition, each in zip(conditions, values, strict=True)]
    for place, (column, condition) in enumerate(zip(columns, conditions, strict=True)):
        if isinstance(condition, Range) and not bins.discrete[column]:
            others = np.all([np.ones_like(held[0]), *held[:place], *held[place + 1 :]], axis=0)
            conditions[place] = _rounded(condition, values[place], others, target)
            held[place] = conditions[place].holds(values[place])
    # A condition that gains less than `least_gain` only made up for coarse bins, and is dropped.
    kept = sorted(range(len(held)), key=lambda place: held[place].sum())
    for place in kept[:0:-1]:
        others = np.all([held[other] for other in kept if other != place], axis=0)
        if target.gain_of(others & held[place]) - target.gain_of(others) < least_gain:
            kept.remove(place)
    return tuple(conditions[place] for place in kept)


def _condition(column: int, cuts: Sequence[Cut], bins: Bins) -> Condition:
    variable, marks = bins.inputs.variables[column], bins.levels[column]
    keeps = np.all([cut.keeps for cut in cuts if cut.column == column], axis=0)
    gaps, kept = bool(keeps[MISSING]), np.flatnonzero(keeps[: len(marks)])
    if bins.ordered[column] and len(kept) and np.ptp(kept) == len(kept) - 1:
        closed = bool(bins.discrete[column])
        low = marks[kept[0] - (not closed)] if kept[0] else -np.inf
        high = marks[kept[-1]] if kept[-1] < len(marks) - 1 else np.inf
        if len(kept) > 1 or not closed:
            return Range(variable, float(low), float(high), closed, gaps)
    negated = len(kept) > max(1, len(marks) / 2) or bool(keeps[RARE] and len(marks) == RARE)
    listed = marks[keeps[: len(marks)] != negated]
    return Among(variable, tuple(np.sort(listed).tolist()), negated, gaps)


def _rounded(condition: Range, values: Floats, others: Mask, target: Target) -> Range:
    """Move each bound from its bin's edge to a round number near its maximum likelihood."""
    for bound, direction in (("high", 1), ("low", -1)):
        if math.isinf(getattr(condition, bound)):
            continue
        unbound = replace(condition, **{bound: direction * np.inf})  # type: ignore[arg-type]
        free = others & unbound.holds(values)
        gaps = free & np.isnan(values)
        rows = np.flatnonzero(free & ~gaps)
        rows = rows[np.argsort(direction * values[rows])]
        ordered = values[rows]
        if not len(stops := np.flatnonzero(ordered[1:] != ordered[:-1])):
            continue
        totals = np.cumsum(target.signal[rows])[stops] + target.signal @ gaps
        gains = target.gain(stops + 1 + gaps.sum(), totals)
        cumulative = np.cumsum(np.exp(gains - gains.max()))
        first, last = stops[np.searchsorted(cumulative, cumulative[-1] * PLAUSIBLE)]
        threshold = roundest(*sorted([float(ordered[first]), float(ordered[last + 1])]))
        condition = replace(condition, **{bound: threshold})  # type: ignore[arg-type]
    return condition


def roundest(low: float, high: float) -> float:
    """Return the number with the fewest digits that is at least `low` and below `high`.

    >>> roundest(12_376, 12_431), roundest(0.281, 0.2834), roundest(-3, 8)
    (12400.0, 0.282, 0.0)
    """
    if low <= 0 < high:
        return 0.0
    middle = low / 2 + high / 2
    first = -math.floor(math.log10(abs(middle) or 1))
    options = (float(round(middle, decimals)) for decimals in range(first, first + 16))
    return next((option for option in options if low <= option < high), low)
