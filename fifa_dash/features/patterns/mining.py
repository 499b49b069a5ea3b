"""Find the pure patterns of one class, and the rows that hold them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.features.patterns import bitsets
from fifa_dash.features.patterns.bitsets import ColumnBits, Index, RowBits

#: Rows are scored in parts of this size, which keeps the sets small enough for the cache.
AT_ONCE = 4_096
CANDIDATES = 5_000


@dataclass(frozen=True, eq=False)
class Pure:
    """A pattern is some of the items of its anchor, which is the first row to hold it."""

    #: The class's training rows, as codes by column.
    rows: Ints
    #: These ascend.
    anchors: Ints
    columns: ColumnBits
    #: The pairs of training rows that share just this pattern, and the rows that hold it.
    counts: Ints
    supports: Ints

    @classmethod
    def of(cls, rows: Ints, others: Ints, check: Callable[[], object] = bool) -> Pure:
        """What any two of the `rows` share, or one has by itself, unless one of `others` has it."""
        own, theirs, none = Index(rows, rows), Index(others, rows), np.zeros(0, np.int32)
        parts: list[tuple[Ints, ColumnBits, Ints]] = [(none, bitsets.packed(rows[:0] > 0), none)]
        for anchor, row in enumerate(rows):
            if not anchor % 64:
                check()
            shared = bitsets.packed(rows[anchor:] == row)
            shared = shared[shared.any(axis=1) & ~theirs.holders(anchor, shared).any(axis=1)]
            holders = own.holders(anchor, shared)
            word = (holders != 0).argmax(axis=1)
            firsts = 64 * word + bitsets.lowest(holders[np.arange(len(word)), word])
            parts.append((firsts.astype(np.int32), shared, bitsets.sizes(holders)))
        anchors, columns, supports = map(np.concatenate, zip(*parts, strict=True))
        kept, counts = _distinct(anchors, columns)
        return cls(rows, anchors[kept], columns[kept], counts, supports[kept])

    def __len__(self) -> int:
        return len(self.anchors)

    @cached_property
    def sizes(self) -> Ints:
        return bitsets.sizes(self.columns)

    @cached_property
    def weights(self) -> Floats:
        """Count times size squared. With pairs as the count, it gives the paper's one example."""
        return self.counts * self.sizes.astype(float) ** 2

    def take(self, patterns: Ints | Mask) -> Pure:
        """Give places in ascending order."""
        arrays: Any = (self.anchors, self.columns, self.counts, self.supports)
        return Pure(self.rows, *(each[patterns] for each in arrays))

    def scores(
        self, rows: Ints, check: Callable[[], object] = bool, weights: Floats | Ints | None = None
    ) -> Floats:
        """Per row, the summed weights of the patterns that it holds."""
        scores, weights = np.zeros(len(rows)), self.weights if weights is None else weights
        for start in range(0, len(rows), AT_ONCE):
            part = scores[start : start + AT_ONCE]
            for patterns, holders in self._holders(rows[start : start + AT_ONCE]):
                check()
                for owners, members in bitsets.members(holders):
                    part += np.bincount(members, weights[patterns][owners], len(part))
        return scores

    def covering(self, rows: Ints, most: int) -> Ints:
        """In turn, the pattern that most of the rows left over hold. It takes two rows to count."""
        held = np.zeros(len(self), int)
        for patterns, holders in self._holders(rows):
            held[patterns] = bitsets.sizes(holders) * (self.supports[patterns] > 1)
        best = np.sort(np.argsort(-held, kind="stable")[: min(np.count_nonzero(held), CANDIDATES)])
        if not len(best):
            return best
        left = np.concatenate([each for _, each in self.take(best)._holders(rows)])
        chosen: list[int] = []
        while len(chosen) < most and (gains := bitsets.sizes(left)).any():
            chosen.append(np.lexsort((self.sizes[best], -self.supports[best], -gains))[0])
            left &= ~left[chosen[-1]]
        return best[chosen]

    def held_by(self, row: Ints) -> Ints:
        """The places of that row's patterns, the weightiest first."""
        lacking = ~bitsets.packed(self.rows == row)
        held = np.flatnonzero(~(self.columns & lacking[self.anchors]).any(axis=1))
        return held[np.argsort(-self.weights[held], kind="stable")]

    def holders_of(self, pattern: int, rows: Ints) -> Mask:
        columns = self.columns_of(pattern)
        return (rows[:, columns] == self.rows[self.anchors[pattern], columns]).all(axis=1)

    def columns_of(self, pattern: int) -> Ints:
        return np.flatnonzero(bitsets.unpacked(self.columns[pattern], self.rows.shape[1]))

    def _holders(self, rows: Ints) -> Iterator[tuple[slice, RowBits]]:
        """For the patterns of some anchors at a time."""
        index, start, parts = Index(rows, self.rows), 0, []
        ends = np.flatnonzero(np.diff(self.anchors, prepend=-1, append=-1))
        for first, last in pairwise(ends.tolist()):
            parts.append(index.holders(self.anchors[first], self.columns[first:last]))
            if last - start > AT_ONCE or last == len(self):
                yield slice(start, last), np.concatenate(parts)
                start, parts = last, []


def contradictory(rows: Ints, labels: Ints | Mask) -> Mask:
    """The rows whose items are also those of a row with another label."""
    twins = pd.DataFrame(rows).groupby(list(range(rows.shape[1]))).ngroup().to_numpy()
    first = np.zeros(len(rows), int)
    first[twins] = labels
    return np.isin(twins, twins[labels != first[twins]])


def _distinct(anchors: Ints, columns: ColumnBits) -> tuple[Ints, Ints]:
    """One place for each pattern, in the order of the anchors, and how many it has."""
    keys = anchors.astype(np.int64)
    for word in np.pad(columns, [(0, 0), (0, -columns.shape[1] % 4)]).view("<u4").T:
        keys = pd.factorize(keys << 32 | word)[0]
    places = np.zeros(keys.max(initial=-1) + 1, int)
    places[keys] = np.arange(len(keys))
    order = np.argsort(anchors[places], kind="stable")
    return places[order], np.bincount(keys)[order]
