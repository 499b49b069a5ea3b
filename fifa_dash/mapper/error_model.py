"""Step 1 of `groups.discovery`: gradient-boosted trees for the loss, and each column's part in it.

The booster is written here, on the bins that the search needs anyway, because scikit-learn's gives
no contribution per column and LightGBM needs a system library that a fresh machine lacks.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample, union
from fifa_dash.data.bins import BINS, Bins, histograms
from fifa_dash.data.dataset import Dataset

TREES, DEPTH, LEARNING_RATE, FEWEST_IN_LEAF, MOST_ROWS = 32, 4, 0.3, 8, 60_000
#: A tree looks at this many columns: those that explain most on their own, and a few at random.
COLUMNS, RANDOM_COLUMNS = 32, 6
#: A node's value is shrunk towards its parent's as if by this many rows.
SHRINKAGE = 10
#: The contributions that are kept as axes: those with the largest variance.
MOST_CONTRIBUTIONS = 24
#: Once a group is confirmed, it decides this share of its rows' expected loss and contributions.
GROUP_SHARE = 0.75

#: One column's part in each tree: the leaf of every row, and the column's value in each leaf.
#: That takes far less memory than the sum over the trees.
_Contribution = list[tuple[Ints, Floats]]


@dataclass(frozen=True, eq=False)
class ErrorModel:
    dataset: Dataset
    search: Mask
    #: Per row, up to a constant.
    expected_loss: Floats
    #: Rows by contributions. Each row has length 1, so distances follow the cosine.
    contributions: Floats

    @classmethod
    def fit(cls, dataset: Dataset, bins: Bins, search: Mask, rng: np.random.Generator) -> Self:
        signals = dataset.outcome.signals(search)
        # Scatter shows as a rise in both directions at once, so it needs no model of its own.
        signals.pop("erratic", None)
        parts = _boost(bins, list(signals.values()), search, rng)
        sample = subsample(np.flatnonzero(search))
        ranks = np.argsort([-_at(part, sample).var() for part in parts], kind="stable").argsort()
        expected = np.zeros(dataset.size, np.float32)
        strongest = np.empty((min(len(parts), MOST_CONTRIBUTIONS), dataset.size), np.float32)
        for rank, part in zip(ranks, parts, strict=True):
            expected += (values := _at(part, slice(None)))
            strongest[rank : rank + 1] = values
        strongest /= np.sqrt(np.einsum("ij,ij->j", strongest, strongest)) + 1e-12
        return cls(dataset, search, expected, strongest.T)

    def with_groups(self, groups: Sequence[Mask]) -> Self:
        """Add each group as one more contribution, for step 6.

        The trees blur a group's edge. With this, nodes follow the edge, and a lasso picks its rows.
        """
        loss, expected = self.dataset.outcome.capped_loss(self.search), self.expected_loss.copy()
        grouped = union(groups, len(expected))
        for rows in (*groups, ~grouped):
            if (seen := rows & self.search).any():
                own = expected[rows] - expected[seen].mean()
                expected[rows] = loss[seen].mean() + (1 - GROUP_SHARE) * own
        contributions = np.column_stack([self.contributions, *groups])
        contributions[grouped, : -len(groups)] *= 1 - GROUP_SHARE
        return replace(self, expected_loss=expected, contributions=contributions)


def _at(part: _Contribution, rows: Ints | slice) -> Floats:
    return reduce(np.add, (values.take(leaves[rows]) for leaves, values in part))


def _boost(
    bins: Bins, signals: Sequence[Floats], search: Mask, rng: np.random.Generator
) -> list[_Contribution]:
    """Fit each signal, and return each used column's contribution to it, by Saabas's method.

    The trees are honest: half of the search rows choose the cuts, and the other half give the
    values. A cut that follows noise therefore adds next to nothing.
    """
    rows = subsample(np.flatnonzero(search), MOST_ROWS)
    parts: dict[tuple[int, int], _Contribution] = defaultdict(list)
    for which, signal in enumerate(signals):
        residual = signal[rows] - signal[rows].mean()
        screened = _screened_columns(bins, rows, residual)
        for tree in range(TREES // len(signals)):
            if tree % 2 == 0:
                halves = np.array_split(rng.permutation(len(rows)), 2)
            grow, weigh = halves[tree % 2], halves[1 - tree % 2]
            columns = np.union1d(screened, rng.integers(len(bins.levels), size=RANDOM_COLUMNS))
            leaves, cuts = _grow(bins, columns, rows[grow], residual[grow])
            steps = LEARNING_RATE * _steps(leaves[rows[weigh]], residual[weigh])
            residual = residual - steps.sum(axis=0)[leaves[rows]]
            for column in np.unique(cuts).tolist():
                share = (steps * (cuts == column)).sum(axis=0).astype(np.float32)
                parts[which, column].append((leaves, share))
    return list(parts.values())


def _screened_columns(bins: Bins, rows: Ints, residual: Floats) -> Ints:
    if len(bins.levels) <= COLUMNS:
        return np.arange(len(bins.levels))
    gains = np.empty(len(bins.levels))
    for some in (slice(start, start + 64) for start in range(0, len(gains), 64)):
        counts, totals = histograms(bins.codes[rows, some], residual)
        gains[some] = _best_cuts(counts, totals, bins.ordered[some])[0]
    return np.argsort(-gains, kind="stable")[: COLUMNS - RANDOM_COLUMNS]


def _grow(bins: Bins, columns: Ints, rows: Ints, residual: Floats) -> tuple[Ints, Ints]:
    """Grow one tree. Return every row's leaf, and the column that was cut per level and leaf."""
    codes = bins.codes.take(rows, axis=0)[:, columns]
    nodes = np.zeros(len(bins.codes), np.uint8)
    cuts = np.empty((DEPTH, 2**DEPTH), int)
    for level in range(DEPTH):
        count = 2**level
        counts, totals = histograms(codes, residual, nodes[rows].astype(int), count)
        gains, goes_right = _best_cuts(counts, totals, np.tile(bins.ordered[columns], count))
        best = gains.reshape(count, -1).argmax(axis=1)
        sides = goes_right.reshape(count, -1, BINS)[np.arange(count), best]
        cuts[level] = np.repeat(columns[best], 2**DEPTH // count)
        is_right = np.zeros(len(nodes), bool)
        for node, (column, side) in enumerate(zip(columns[best], sides, strict=True)):
            is_right |= (nodes == node) & _among(bins.by_column[column], side)
        nodes = 2 * nodes + is_right
    return nodes, cuts


def _among(codes: Ints, side: Mask) -> Mask:
    """Return `side[codes]`. Most cuts are bounds, for which a comparison is far quicker."""
    first = BINS - int(side.sum())
    return codes >= first if side[first:].all() else side.take(codes)


def _best_cuts(counts: Floats, totals: Floats, ordered: Mask) -> tuple[Floats, Mask]:
    """Per line of bins, return the best cut's explained variance and the bins on its right."""
    places = np.tile(np.arange(BINS), (len(counts), 1))
    if not ordered.all():
        # Categories are ordered by their shrunken means.
        sums, sizes = totals[~ordered], counts[~ordered]
        usual = sums.sum(axis=1, keepdims=True) / (sizes.sum(axis=1, keepdims=True) + 1)
        order = np.argsort((sums + SHRINKAGE * usual) / (sizes + SHRINKAGE), axis=1)
        places[~ordered] = np.argsort(order, axis=1)
        counts[~ordered] = np.take_along_axis(sizes, order, axis=1)
        totals[~ordered] = np.take_along_axis(sums, order, axis=1)
    left, left_total = counts.cumsum(axis=1), totals.cumsum(axis=1)
    size, total = left[:, -1:], left_total[:, -1:]
    right = size - left
    gains = (left_total * size - total * left) ** 2 / (left * right * size + 1)
    gains *= np.minimum(left, right) >= FEWEST_IN_LEAF
    last = np.where(gains.max(axis=1) > 0, gains.argmax(axis=1), BINS)
    return gains.max(axis=1), places > last[:, None]


def _steps(leaves: Ints, residual: Floats) -> Floats:
    """Per level and leaf, return the change in value from the parent node."""
    counts, totals = (np.bincount(leaves, each, 2**DEPTH) for each in (None, residual))
    values = [np.full(2**DEPTH, residual.mean())]
    for level in range(1, DEPTH + 1):
        count, total = (
            np.repeat(each.reshape(2**level, -1).sum(axis=1), 2 ** (DEPTH - level))
            for each in (counts, totals)
        )
        values.append((total + SHRINKAGE * values[-1]) / (count + SHRINKAGE))
    return np.diff(values, axis=0)
