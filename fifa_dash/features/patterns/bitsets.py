"""Sets of rows as bits, so that one machine word answers for 64 rows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fifa_dash._utils.arrays import Ints, Mask

#: Along the last axis: a bit per row, in 64-bit words; or a bit per column, in bytes.
RowBits = NDArray[np.uint64]
ColumnBits = NDArray[np.uint8]


def packed(marks: Mask) -> ColumnBits:
    return np.packbits(marks, axis=-1, bitorder="little")


def unpacked(bits: NDArray[Any], count: int) -> Mask:
    return np.unpackbits(bits.view(np.uint8), axis=-1, count=count, bitorder="little").view(bool)


def sizes(bits: NDArray[Any]) -> Ints:
    return np.bitwise_count(bits).sum(axis=-1, dtype=np.int32)


def lowest(words: RowBits) -> Ints:
    """The place of each word's lowest bit."""
    return np.bitwise_count(~words & (words - np.uint64(1)))


def members(sets: RowBits) -> Iterator[tuple[Ints, Ints]]:
    """Every pair of a set and a row that is in it, in rounds. It suits sets that are sparse."""
    owners, places = np.divmod(at := np.flatnonzero(sets), sets.shape[1])
    words, starts = sets.ravel()[at], 64 * places
    while len(words):
        yield owners, starts + lowest(words)
        left = np.flatnonzero(words := words & (words - np.uint64(1)))
        words, owners, starts = words[left], owners[left], starts[left]


class Index:
    """Tells which of some rows hold a pattern. Rows and anchors are codes by column."""

    def __init__(self, rows: Ints, anchors: Ints) -> None:
        self.size, (count, width) = len(rows), anchors.shape
        words = max(-(-self.size // 64), 1)
        # Columns are padded to whole bytes with one that no pattern has.
        self._items = np.zeros((count, -(-width // 8) * 8), np.int32)
        blocks, start = [], 0
        for column in range(width):
            codes, places = np.unique(anchors[:, column], return_inverse=True)
            blocks.append(self._as_bits(rows[:, column] == codes[:, None], words))
            self._items[:, column], start = start + places, start + len(codes)
        self._holders = np.concatenate(blocks)
        self._tables = np.empty((256, self._items.shape[1] // 8, words), np.uint64)
        self._tables[0] = self._as_bits(np.ones((1, self.size), bool), words)

    def holders(self, anchor: int, columns: ColumnBits) -> RowBits:
        """Per line of `columns`, the rows that agree with the anchor in all of those."""
        tables, own = self._tables, self._holders[self._items[anchor]]
        # For each byte of eight columns, the answer for all 256 choices among them.
        for bit in range(8):
            np.bitwise_and(tables[: 1 << bit], own[bit::8], out=tables[1 << bit : 2 << bit])
        found = tables[columns[:, 0], 0]
        for byte in range(1, columns.shape[1]):
            found &= tables[columns[:, byte], byte]
        return found

    @staticmethod
    def _as_bits(marks: Mask, words: int) -> RowBits:
        return np.pad(bits := packed(marks), [(0, 0), (0, 8 * words - bits.shape[1])]).view("<u8")
