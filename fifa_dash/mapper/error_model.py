"""A small boosted model of the error, which says where the error is high and which inputs say so.

It is written here, on the bins that the search needs anyway, because scikit-learn's booster gives
no contribution per column and LightGBM needs a system library that a fresh machine lacks.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash.data.bins import BINS, Bins, histograms

TREES, DEPTH, RATE = 32, 4, 0.3
#: A tree looks at this many columns: those that say most on their own, and a few by lot.
COLUMNS, BY_LOT = 32, 6
FEWEST_IN_LEAF = 8
#: A node's value is shrunk towards its parent's as if by this many rows.
SHRINKAGE = 10


@dataclass(frozen=True)
class Reason:
    """Kept as each tree's leaves and their values, which take far less room than their sums."""

    trees: list[tuple[Ints, Floats]] = field(default_factory=list)

    def at(self, rows: Ints | slice = slice(None)) -> Floats:
        return reduce(np.add, (values.take(leaves[rows]) for leaves, values in self.trees))


def expect(
    bins: Bins, signals: Sequence[Floats], search: Mask, rng: np.random.Generator
) -> list[Reason]:
    """One for each signal and column that adds to its expected value.

    Each tree is cross-fitted: half of the search rows choose its cuts, and the other half
    give its values. A cut that follows noise therefore adds next to nothing.
    """
    rows = subsample(np.flatnonzero(search), 60_000)
    reasons: dict[tuple[int, int], Reason] = defaultdict(Reason)
    for which, signal in enumerate(signals):
        residual = signal[rows] - signal[rows].mean()
        promising = _promising_columns(bins, rows, residual)
        for turn in range(TREES // len(signals)):
            if turn % 2 == 0:
                halves = np.array_split(rng.permutation(len(rows)), 2)
            grow, weigh = halves[turn % 2], halves[1 - turn % 2]
            columns = np.union1d(promising, rng.integers(len(bins.marks), size=BY_LOT))
            leaves, cuts = _grow(bins, columns, rows[grow], residual[grow])
            steps = RATE * _steps(leaves[rows[weigh]], residual[weigh])
            residual = residual - steps.sum(axis=0)[leaves[rows]]
            for column in np.unique(cuts).tolist():
                share = (steps * (cuts == column)).sum(axis=0).astype(np.float32)
                reasons[which, column].trees.append((leaves, share))
    return list(reasons.values())


def _promising_columns(bins: Bins, rows: Ints, residual: Floats) -> Ints:
    if len(bins.marks) <= COLUMNS:
        return np.arange(len(bins.marks))
    worth = np.concatenate(
        [
            _best_cuts(*histograms(bins.codes[rows, part], residual), bins.ordered[part])[0]
            for part in (slice(start, start + 64) for start in range(0, len(bins.marks), 64))
        ]
    )
    return np.argsort(-worth, kind="stable")[: COLUMNS - BY_LOT]


def _grow(bins: Bins, columns: Ints, rows: Ints, residual: Floats) -> tuple[Ints, Ints]:
    """The leaf of every row of the table, and per level and leaf the column that was cut."""
    codes = bins.codes.take(rows, axis=0)[:, columns]
    nodes = np.zeros(len(bins.codes), np.uint8)
    cuts = np.empty((DEPTH, 2**DEPTH), int)
    for level in range(DEPTH):
        count = 2**level
        counts, totals = histograms(codes, residual, nodes[rows].astype(int), count)
        worth, goes_right = _best_cuts(counts, totals, np.tile(bins.ordered[columns], count))
        best = worth.reshape(count, -1).argmax(axis=1)
        sides = goes_right.reshape(count, -1, BINS)[np.arange(count), best]
        cuts[level] = np.repeat(columns[best], 2**DEPTH // count)
        is_right = np.zeros(len(nodes), bool)
        for node, (column, side) in enumerate(zip(columns[best], sides, strict=True)):
            is_right |= (nodes == node) & _among(bins.by_column[column], side)
        nodes = 2 * nodes + is_right
    return nodes, cuts


def _among(codes: Ints, side: Mask) -> Mask:
    """Most cuts are bounds, and a comparison is far quicker than a look-up."""
    first = BINS - int(side.sum())
    return codes >= first if side[first:].all() else side.take(codes)


def _best_cuts(counts: Floats, totals: Floats, ordered: Mask) -> tuple[Floats, Mask]:
    """Per line of bins, the variance that its best cut explains, and the bins on its far side."""
    places = np.tile(np.arange(BINS), (len(counts), 1))
    if not ordered.all():
        usual = totals[~ordered].sum(axis=1, keepdims=True) / (
            counts[~ordered].sum(axis=1, keepdims=True) + 1
        )
        levels = (totals[~ordered] + SHRINKAGE * usual) / (counts[~ordered] + SHRINKAGE)
        order = np.argsort(levels, axis=1)
        places[~ordered] = np.argsort(order, axis=1)
        counts[~ordered] = np.take_along_axis(counts[~ordered], order, axis=1)
        totals[~ordered] = np.take_along_axis(totals[~ordered], order, axis=1)
    left, left_total = counts.cumsum(axis=1), totals.cumsum(axis=1)
    size, total = left[:, -1:], left_total[:, -1:]
    right = size - left
    worth = (left_total * size - total * left) ** 2 / (left * right * size + 1)
    worth *= np.minimum(left, right) >= FEWEST_IN_LEAF
    last = np.where(worth.max(axis=1) > 0, worth.argmax(axis=1), BINS)
    return worth.max(axis=1), places > last[:, None]


def _steps(leaves: Ints, residual: Floats) -> Floats:
    """Per level and leaf, how far the value moves from the node above."""
    counts, totals = (np.bincount(leaves, each, 2**DEPTH) for each in (None, residual))
    values = [np.full(2**DEPTH, residual.mean())]
    for level in range(1, DEPTH + 1):
        count, total = (
            np.repeat(each.reshape(2**level, -1).sum(axis=1), 2 ** (DEPTH - level))
            for each in (counts, totals)
        )
        values.append((total + SHRINKAGE * values[-1]) / (count + SHRINKAGE))
    return np.diff(values, axis=0)
