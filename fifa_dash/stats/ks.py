"""The two-sample Kolmogorov-Smirnov test for many columns, from ranks that are computed once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash._utils.threads import parallel_map

#: Ranks are transposed this many rows at a time, so that each piece fits the cache.
PIECE = 512


@dataclass(frozen=True, eq=False)
class Shifts:
    """Each column's KS statistic, with the sizes of the two samples after dropping gaps."""

    #: Positive where the first sample's values are higher; NaN where a sample is empty.
    signed_statistic: Floats
    present: Ints
    other_present: Ints


@dataclass(frozen=True, eq=False)
class Ranks:
    """The ranks of each column's values, from which any two-way split of the rows is tested."""

    #: Rows by columns: the count of lower values in the column. Gaps rank last.
    below: Ints
    #: Columns by rank: the count of values that are lower or equal.
    up_to: Ints
    present: Ints
    has_ties: Mask

    @classmethod
    def of(cls, values: Floats) -> Ranks:
        """`values` is columns by rows."""
        kind = np.uint16 if values.shape[1] < 2**16 else np.int32
        below, up_to = np.empty(values.shape, kind), np.empty(values.shape, kind)
        present = np.count_nonzero(~np.isnan(values), axis=1)
        has_ties = np.zeros(len(values), bool)

        def rank(column: int) -> None:
            order = np.argsort(each := np.ascontiguousarray(values[column]))
            ordered = each[order]
            starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
            lengths = np.diff(starts, append=len(each))
            below[column, order] = np.repeat(starts, lengths)
            up_to[column] = np.repeat(starts + lengths, lengths)
            has_ties[column] = len(starts) < len(each)

        parallel_map(rank, range(len(values)))
        return cls(np.ascontiguousarray(below.T), up_to, present, has_ties)

    def shifts(self, side: Mask) -> Shifts:
        """Compare the rows of `side` with all others."""
        # The statistic can only peak at a value of the smaller sample, so only that is visited.
        if 2 * np.count_nonzero(side) > len(side):
            mirrored = self.shifts(~side)
            return Shifts(-mirrored.signed_statistic, mirrored.other_present, mirrored.present)
        rows = np.flatnonzero(side)
        ranks = np.empty((len(self.present), len(rows)), np.int32)
        for start in range(0, len(rows), PIECE):
            ranks[:, start : start + PIECE] = self.below.take(rows[start : start + PIECE], axis=0).T
        ranks.sort(axis=1)
        statistic, sizes = np.full(len(ranks), np.nan), np.empty(len(ranks), int)
        line, drawn_for, lead = np.empty(0), (0, 0), np.empty(len(rows))
        for column, (below, whole) in enumerate(zip(ranks, self.present.tolist(), strict=True)):
            size = sizes[column] = (
                len(rows) if whole == len(side) else np.searchsorted(below, whole)
            )
            if not 0 < size < whole:
                continue
            # Under the null hypothesis, the sample's ranks lie along this line.
            if (size, whole) != drawn_for:
                line, drawn_for = np.arange(size) * (whole / size), (size, whole)
            ahead = np.subtract(below[:size], line, out=lead[:size])
            higher = ahead.max()
            if self.has_ties[column]:
                np.subtract(self.up_to[column].take(below[:size]), line, out=ahead)
            lower = whole / size - ahead.min() - (not self.has_ties[column])
            statistic[column] = (higher if higher >= lower else -lower) / (whole - size)
        return Shifts(np.clip(statistic, -1, 1), sizes, self.present - sizes)


def p_values(statistic: Floats, one: Ints, other: Ints) -> Floats:
    """Two-sided p-values, from Kolmogorov's limit with Vrbik's correction for finite samples.

    They take the rows as independent. Ties make them conservative.
    """
    size = np.maximum(one * other, 1) / np.maximum(one + other, 1)
    scaled = statistic * np.sqrt(size)
    corrected = scaled + 1 / (6 * np.sqrt(size)) + (scaled - 1) / (4 * size)
    return np.where(statistic == 0, 1.0, scipy.special.kolmogorov(corrected))
