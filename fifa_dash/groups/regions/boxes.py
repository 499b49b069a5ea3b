"""Fit a box: a few cuts, each on one column, that together enclose a high signal."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Ints, Mask, mask_of
from fifa_dash.data.bins import BINS, GAP, Bins, histograms
from fifa_dash.groups.regions.target import Target

#: A rule has at most this many conditions. A column's two bounds make one.
MOST_COLUMNS = 4
_RISING, _FALLING = np.arange(GAP), np.arange(GAP)[::-1]
#: A cut keeps the first few bins in one of these orders, or in the order of their signal.
_ORDERS = np.array([[*_RISING, GAP], [*_FALLING, GAP], [GAP, *_RISING], [GAP, *_FALLING]])


@dataclass(frozen=True, eq=False)
class Cut:
    column: int
    #: Per bin, whether the cut lets its rows through.
    keeps: Mask = field(repr=False)
    #: The log-likelihood that a cut as free as this one could win by luck.
    cost: float
    is_bound: bool


@dataclass(frozen=True, eq=False)
class Box:
    cuts: tuple[Cut, ...]
    #: Per row of the target.
    inside: Mask
    #: The gain, less the cost of the cuts.
    merit: float

    @property
    def cost(self) -> float:
        return sum(cut.cost for cut in self.cuts)


def fit_box(
    bins: Bins,
    target: Target,
    columns: Ints,
    start: Sequence[Cut] = (),
    rounds: int = 6,
    most: int = MOST_COLUMNS,
) -> Box:
    """Replace, drop and add one cut at a time, for as long as that pays."""
    search = _Search(bins, target, columns, most)
    box = search.box(start)
    for _ in range(rounds):
        before = box.merit
        for cut in box.cuts:
            others = search.box([each for each in box.cuts if each is not cut])
            options = [box, search.extended(others), *([others] if others.cuts else [])]
            box = max(options, key=lambda option: option.merit if option.cuts else -np.inf)
        while (longer := search.extended(box)).merit > box.merit or (longer.cuts and not box.cuts):
            box = longer
        if box.merit <= before + 0.5:
            break
    return box


def telling_columns(bins: Bins, target: Target, most: int) -> Ints:
    """The columns whose best single cut wins most."""
    columns = np.arange(bins.codes.shape[1])
    if len(columns) <= most:
        return columns
    search = _Search(bins, target, columns)
    owners, _, merits, _ = search.score_cuts(np.ones(len(target.rows), bool))
    best = np.full(len(columns), -np.inf)
    np.maximum.at(best, owners, merits.max(axis=1))
    return np.sort(np.argsort(-best, kind="stable")[:most])


class _Search:
    def __init__(self, bins: Bins, target: Target, columns: Ints, most: int = MOST_COLUMNS) -> None:
        self.target, self.columns, self.bins, self.most = target, columns, bins, most
        self.cost = float(np.log(15 * bins.codes.shape[1]))
        ordered = np.flatnonzero(bins.ordered[columns])
        with_gaps = ordered[bins.has_gaps[columns[ordered]]]
        self.bounded = np.concatenate([ordered, ordered, with_gaps, with_gaps])
        self.orders = np.repeat(_ORDERS, [len(ordered)] * 2 + [len(with_gaps)] * 2, axis=0)
        self.discrete = np.flatnonzero(bins.discrete[columns])
        self.passing: dict[Cut, Mask] = {}

    def box(self, cuts: Sequence[Cut]) -> Box:
        inside = np.ones(len(self.target.rows), bool)
        for cut in cuts:
            if cut not in self.passing:
                self.passing[cut] = cut.keeps.take(
                    self.bins.by_column[cut.column].take(self.target.rows)
                )
            inside &= self.passing[cut]
        return Box(tuple(cuts), inside, self.target.gain_of(inside) - sum(c.cost for c in cuts))

    def extended(self, box: Box) -> Box:
        """The box with the best further cut, or as it is if no cut wins anything."""
        owners, orders, merits, costs = self.score_cuts(box.inside)
        used = {cut.column for cut in box.cuts}
        if len(used) >= self.most:
            merits[~np.isin(self.columns[owners], list(used))] = -np.inf
        if not np.isfinite(merits).any():
            return box
        line, last = divmod(int(merits.argmax()), BINS)
        column, keeps = int(self.columns[owners[line]]), mask_of(orders[line, : last + 1], BINS)
        cut = Cut(column, keeps, costs[line, last], is_bound=line < len(self.bounded))
        return self.box([*box.cuts, cut])

    def score_cuts(self, inside: Mask) -> tuple[Ints, Ints, Floats, Floats]:
        """For each column and order of its bins, the merit and cost of keeping the first few."""
        rows, weights = self.target.sample(np.flatnonzero(inside))
        codes = self.bins.codes.take(self.target.rows[rows], axis=0)
        codes = codes if len(self.columns) == codes.shape[1] else codes.take(self.columns, axis=1)
        counts, totals = histograms(codes, self.target.signal[rows], weights=weights)
        seen = counts[self.discrete] > 0
        levels = np.where(seen, totals[self.discrete] / np.maximum(counts[self.discrete], 1), -1)
        owners = np.concatenate([self.bounded, self.discrete])
        orders = np.concatenate([self.orders, np.argsort(-levels, axis=1, kind="stable")])
        flat = owners[:, None] * BINS + orders
        sizes = counts.take(flat)
        kept = sizes.cumsum(axis=1)
        gains = self.target.gain(kept, totals.take(flat).cumsum(axis=1))
        # Any subset of k values in n could have been picked, and the price rises with the choice.
        n, k = seen.sum(axis=1, keepdims=True), np.arange(1, BINS + 1)
        choices = (
            scipy.special.gammaln(n + 1)
            - scipy.special.gammaln(k + 1)
            - scipy.special.gammaln(np.maximum(n - k, 0) + 1)
        )
        costs = np.full(gains.shape, self.cost)
        costs[len(self.bounded) :] += np.maximum(choices - 1.5, 0) + 0.1
        is_cut = (gains > 0) & (sizes > 0) & (kept < kept[:, -1:])
        return owners, orders, np.where(is_cut, gains - costs, -np.inf), costs
