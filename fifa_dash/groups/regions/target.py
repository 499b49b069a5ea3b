"""What a shape is fitted to, and how well a set of rows does by it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from fifa_dash._utils.arrays import Floats, Ints, Mask

#: With a quarter held out, a group of 15 rows has about this many search rows.
FEWEST_FITTED = 10
#: A cut through more rows is chosen on a sample of this size. It is then scored on them all.
MOST_SCANNED = 60_000


@dataclass(frozen=True, eq=False)
class Target:
    """A signal between 0 and 1 that should be high inside the shape and low around it.

    It is 1 for the members of a selection, or it grows with the loss. One quasi-binomial
    likelihood serves both, so every shape is fitted by the same code.
    """

    #: The rows to fit on, and the signal of each.
    rows: Ints
    signal: Floats

    @classmethod
    def of(cls, signal: Floats | Mask, pool: Mask) -> Target:
        rows = np.flatnonzero(pool)
        return cls(rows, signal[rows].astype(float))

    @cached_property
    def total(self) -> float:
        return float(self.signal.sum())

    @cached_property
    def dispersion(self) -> float:
        """The signal's variance, as a share of what zeros and ones would have."""
        level = self.total / len(self.signal)
        return (
            float(self.signal.var() / (level * (1 - level))) if self.signal.var() > 1e-12 else 1.0
        )

    def sample(self, places: Ints) -> tuple[Ints, Floats | None]:
        """Half of it is drawn by the signal, which keeps rare errors. Weights make up for that."""
        if len(places) <= 1.5 * MOST_SCANNED:
            return places, None
        signal = self.signal[places]
        chances = np.minimum(MOST_SCANNED / 2 * (signal / (signal.sum() or 1) + 1 / len(places)), 1)
        drawn = np.flatnonzero(self._lots[places] < chances)
        # The sample's counts are made the true ones, or its luck would favour some cuts.
        weights, is_high = 1 / chances[drawn], signal > signal.mean()
        for side in (is_high, ~is_high):
            weights[side[drawn]] *= side.sum() / (weights[side[drawn]].sum() or 1)
        return places[drawn], weights

    @cached_property
    def _lots(self) -> Floats:
        return np.random.default_rng(0).random(len(self.rows), np.float32)

    def gain(self, count: ArrayLike, total: ArrayLike) -> Floats:
        """The log-likelihood won by giving `count` rows with this `total` a higher level."""
        count, total, size = np.asarray(count), np.asarray(total), len(self.signal)
        won = _fit(count, total) + _fit(size - count, self.total - total) - self._flat
        is_higher = (total * size > self.total * count) & (count >= FEWEST_FITTED) & (count < size)
        return np.where(is_higher, won / self.dispersion, 0.0)

    def gain_of(self, inside: Mask) -> float:
        return float(self.gain(np.count_nonzero(inside), self.signal @ inside))

    def joint_gain(self, parts: Sequence[Mask]) -> float:
        """The log-likelihood won by giving each of these disjoint parts a level of its own."""
        counts = np.array([np.count_nonzero(part) for part in parts], float)
        totals = np.array([self.signal @ part for part in parts])
        rest = _fit(len(self.signal) - counts.sum(), self.total - totals.sum())
        return float((_fit(counts, totals).sum() + rest - self._flat) / self.dispersion)

    @cached_property
    def _flat(self) -> Floats:
        return _fit(np.asarray(len(self.signal)), np.asarray(self.total))


def _fit(count: Floats, total: Floats) -> Floats:
    level = np.minimum(np.maximum(total / np.maximum(count, 1), 1e-9), 1 - 1e-9)
    return total * np.log(level) + (count - total) * np.log1p(-level)
