"""The paper's cover (section 2.2), in the form that kmapper takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fifa_dash._utils import limits
from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash._utils.errors import InputError

MOST_INTERVALS = 1_000
#: They apply where neither the user nor the recipe sets a value.
DEFAULT_INTERVALS, DEFAULT_OVERLAP = 8, 0.3


@dataclass(frozen=True)
class Cover:
    """Cut each lens into equal intervals, and widen each by `overlap` / 2 of its length per side.

    Both settings take one value for all lenses, or one per lens; None leaves it to the recipe.
    Rows are put in their cells by arithmetic, so the work does not grow with the number of cells.
    """

    intervals: int | Sequence[int] | None = None
    overlap: float | Sequence[float] | None = None

    def __post_init__(self) -> None:
        intervals, overlap = self._filled
        is_whole = intervals.dtype.kind in "iu"
        if not is_whole or np.any((intervals < 1) | (intervals > MOST_INTERVALS)):
            raise InputError(
                f"intervals must be whole, from 1 to {MOST_INTERVALS:,}; got {self.intervals}.",
                option="intervals",
            )
        if overlap.dtype.kind not in "iuf" or not np.all((overlap >= 0) & (overlap < 1)):
            raise InputError(
                f"overlap must be at least 0 and below 1; got {self.overlap}.", option="overlap"
            )

    def completed(self, by: "Cover") -> "Cover":
        return replace(by, **{name: own for name, own in vars(self).items() if own is not None})

    @property
    def _filled(self) -> tuple[Ints, Floats]:
        intervals = DEFAULT_INTERVALS if self.intervals is None else self.intervals
        overlap = DEFAULT_OVERLAP if self.overlap is None else self.overlap
        return np.asarray(intervals), np.asarray(overlap)

    def per_lens(self, lenses: int) -> list[tuple[int, float]]:
        if {each.size for each in self._filled} - {1, lenses}:
            raise InputError(f"Give one number of intervals and one overlap, or {lenses} of each.")
        intervals, overlap = (np.broadcast_to(s, lenses) for s in self._filled)
        return list(zip(intervals.tolist(), overlap.tolist(), strict=True))

    def transform(self, data: Floats) -> list[Floats]:
        """Split `data` into the cells that have rows. Its first column is kmapper's row id."""
        rows, cells = np.arange(len(data)), np.zeros(len(data), np.int64)
        lenses = data.T[1:]
        for lens, (intervals, overlap) in zip(lenses, self.per_lens(len(lenses)), strict=True):
            place = (lens - lens.min()) / (np.ptp(lens) or 1) * intervals
            first, last = (
                np.clip(np.floor(place + shift), 0, intervals - 1).astype(np.int64)[rows]
                for shift in (-overlap / 2, overlap / 2)
            )
            twice = first != last
            limits.MEMBERS.check(len(rows) + twice.sum(), "The graph")
            rows = np.concatenate([rows, rows[twice]])
            cells = np.concatenate([cells * intervals + first, (cells * intervals + last)[twice]])
        # One sort by cell and then by row, which keeps the rows of a cell in their order.
        keys = np.unique(cells, return_inverse=True)[1] * len(data) + rows
        cells, rows = np.divmod(np.sort(keys), len(data))
        limits.NODES.check(cells[-1] + 1, "The graph")
        return np.split(data[rows], np.flatnonzero(np.diff(cells)) + 1)

    def fit(self, data: Floats) -> list[Floats]:
        """Do nothing. kmapper calls this first, and reads the two properties below."""
        return []

    @property
    def n_cubes(self) -> int | Sequence[int]:
        return self._filled[0].tolist()

    @property
    def perc_overlap(self) -> float | Sequence[float]:
        return self._filled[1].tolist()
