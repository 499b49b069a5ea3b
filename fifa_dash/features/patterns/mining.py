"""Mine the pure patterns of one class, and find the rows that hold them.

A pattern is an itemset that two rows share, and is pure if no row of another class holds it. Sets
of rows and of columns are bitsets, so that one machine word answers for 64 rows.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fifa_dash._utils.arrays import Floats, Ints, Mask

#: Along the last axis: a bit per row, in 64-bit words; or a bit per column, in bytes.
RowBits = NDArray[np.uint64]
ColumnBits = NDArray[np.uint8]
#: Called now and then during long work, which it may cancel by raising.
Check = Callable[[], object]
#: Rows and patterns are matched this many at a time, which keeps the bitsets in the cache.
AT_ONCE = 4_096
#: The set cover chooses among this many patterns, those that most rows hold.
CANDIDATES = 5_000


@dataclass(frozen=True, eq=False)
class PurePatterns:
    """A class's pure patterns. Each is some columns of its anchor, the first row to hold it."""

    #: The class's training rows, as item codes by column.
    rows: Ints
    #: The patterns are sorted by anchor.
    anchors: Ints
    columns: ColumnBits
    #: The pairs of training rows that share exactly this pattern, and the rows that hold it.
    counts: Ints
    supports: Ints

    @classmethod
    def of(cls, rows: Ints, others: Ints, check: Check) -> PurePatterns:
        """Intersect each pair of `rows`, and each row with itself, and drop what `others` hold."""
        own, theirs = InvertedIndex(rows, rows), InvertedIndex(others, rows)
        empty = np.zeros(0, np.int32)
        parts: list[tuple[Ints, ColumnBits, Ints]] = [(empty, _packed(rows[:0] > 0), empty)]
        for anchor, row in enumerate(rows):
            if not anchor % 64:
                check()
            shared = _packed(rows[anchor:] == row)
            shared = shared[shared.any(axis=1) & ~theirs.holders(anchor, shared).any(axis=1)]
            holders = own.holders(anchor, shared)
            word = (holders != 0).argmax(axis=1)
            firsts = 64 * word + _lowest_bit(holders[np.arange(len(word)), word])
            parts.append((firsts.astype(np.int32), shared, _bit_count(holders)))
        anchors, columns, supports = map(np.concatenate, zip(*parts, strict=True))
        kept, counts = _distinct(anchors, columns)
        return cls(rows, anchors[kept], columns[kept], counts, supports[kept])

    def __len__(self) -> int:
        return len(self.anchors)

    @cached_property
    def sizes(self) -> Ints:
        return _bit_count(self.columns)

    @cached_property
    def weights(self) -> Floats:
        """Count times size squared. With pairs as the count, that gives the paper's example."""
        return self.counts * self.sizes.astype(float) ** 2

    def scores(self, rows: Ints, check: Check, weights: Floats | Ints) -> Floats:
        """Return for each row the summed `weights` of the patterns that it holds."""
        scores = np.zeros(len(rows))
        for start in range(0, len(rows), AT_ONCE):
            part = scores[start : start + AT_ONCE]
            for patterns, holders in self._holders(rows[start : start + AT_ONCE]):
                check()
                for owners, members in _set_bits(holders):
                    part += np.bincount(members, weights[patterns][owners], len(part))
        return scores

    def covering(self, rows: Ints, most: int) -> Ints:
        """Return a greedy set cover of the rows, by patterns with a support of two or more."""
        held = np.zeros(len(self), int)
        for patterns, holders in self._holders(rows):
            held[patterns] = _bit_count(holders) * (self.supports[patterns] > 1)
        best = np.sort(np.argsort(-held, kind="stable")[: min(np.count_nonzero(held), CANDIDATES)])
        if not len(best):
            return best
        uncovered = np.concatenate([each for _, each in self._holders(rows, best)])
        chosen: list[int] = []
        while len(chosen) < most and (gains := _bit_count(uncovered)).any():
            chosen.append(np.lexsort((self.sizes[best], -self.supports[best], -gains))[0])
            uncovered &= ~uncovered[chosen[-1]]
        return best[chosen]

    def held_by(self, row: Ints) -> Ints:
        """Return the patterns that this row holds, by descending weight."""
        lacking = ~_packed(self.rows == row)
        held = np.flatnonzero(~(self.columns & lacking[self.anchors]).any(axis=1))
        return held[np.argsort(-self.weights[held], kind="stable")]

    def holders_of(self, pattern: int, rows: Ints) -> Mask:
        columns = self.columns_of(pattern)
        return (rows[:, columns] == self.rows[self.anchors[pattern], columns]).all(axis=1)

    def columns_of(self, pattern: int) -> Ints:
        return np.flatnonzero(np.unpackbits(self.columns[pattern], bitorder="little"))

    def _holders(self, rows: Ints, among: Ints | None = None) -> Iterator[tuple[slice, RowBits]]:
        """Yield slices of the patterns, or of those `among` them, with the rows that hold each."""
        taken = slice(None) if among is None else among
        anchors, columns = self.anchors[taken], self.columns[taken]
        index, start, parts = InvertedIndex(rows, self.rows), 0, []
        ends = np.flatnonzero(np.diff(anchors, prepend=-1, append=-1))
        for first, last in pairwise(ends.tolist()):
            parts.append(index.holders(anchors[first], columns[first:last]))
            if last - start > AT_ONCE or last == len(anchors):
                yield slice(start, last), np.concatenate(parts)
                start, parts = last, []


class InvertedIndex:
    """For each item of the anchors, the rows that have it. Both are given as codes by column."""

    def __init__(self, rows: Ints, anchors: Ints) -> None:
        (count, width), words = anchors.shape, max(-(-len(rows) // 64), 1)

        def as_bits(marks: Mask) -> RowBits:
            bits = _packed(marks)
            return np.pad(bits, [(0, 0), (0, 8 * words - bits.shape[1])]).view("<u8")

        # The columns are padded to whole bytes with ones that no pattern has.
        self._items = np.zeros((count, -(-width // 8) * 8), np.int32)
        blocks, start = [], 0
        for column in range(width):
            codes, places = np.unique(anchors[:, column], return_inverse=True)
            blocks.append(as_bits(rows[:, column] == codes[:, None]))
            self._items[:, column], start = start + places, start + len(codes)
        self._holders = np.concatenate(blocks)
        self._tables = np.empty((256, self._items.shape[1] // 8, words), np.uint64)
        self._tables[0] = as_bits(np.ones((1, len(rows)), bool))

    def holders(self, anchor: int, columns: ColumnBits) -> RowBits:
        """Return for each set of `columns` the rows that agree with the anchor in all of them."""
        tables, own = self._tables, self._holders[self._items[anchor]]
        # Each byte of eight columns gets a lookup table, with the rows for its 256 subsets.
        for bit in range(8):
            np.bitwise_and(tables[: 1 << bit], own[bit::8], out=tables[1 << bit : 2 << bit])
        found = tables[columns[:, 0], 0]
        for byte in range(1, columns.shape[1]):
            found &= tables[columns[:, byte], byte]
        return found


def _distinct(anchors: Ints, columns: ColumnBits) -> tuple[Ints, Ints]:
    """Return one index for each distinct pattern, sorted by anchor, and how often it occurs."""
    keys = anchors.astype(np.int64)
    for word in np.pad(columns, [(0, 0), (0, -columns.shape[1] % 4)]).view("<u4").T:
        keys = pd.factorize(keys << 32 | word)[0]
    places = np.zeros(keys.max(initial=-1) + 1, int)
    places[keys] = np.arange(len(keys))
    order = np.argsort(anchors[places], kind="stable")
    return places[order], np.bincount(keys)[order]


def _packed(marks: Mask) -> ColumnBits:
    return np.packbits(marks, axis=-1, bitorder="little")


def _bit_count(bits: RowBits | ColumnBits) -> Ints:
    return np.bitwise_count(bits).sum(axis=-1, dtype=np.int32)


def _lowest_bit(words: RowBits) -> Ints:
    return np.bitwise_count(~words & (words - np.uint64(1)))


def _set_bits(sets: RowBits) -> Iterator[tuple[Ints, Ints]]:
    """Yield the set and the row of every bit that is 1, one per word at a time, for sparse sets."""
    owners, places = np.divmod(at := np.flatnonzero(sets), sets.shape[1])
    words, starts = sets.ravel()[at], 64 * places
    while len(words):
        yield owners, starts + _lowest_bit(words)
        left = np.flatnonzero(words := words & (words - np.uint64(1)))
        words, owners, starts = words[left], owners[left], starts[left]
