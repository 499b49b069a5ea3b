"""The objective of every shape: a quasi-binomial log-likelihood ratio, called the gain."""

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

    The signal marks the members of a selection, or grows with the loss. The same code fits both.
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
        """The signal's variance, over that of a Bernoulli variable with the same mean."""
        mean, variance = self.total / len(self.signal), self.signal.var()
        return float(variance / (mean * (1 - mean))) if variance > 1e-12 else 1.0

    def sample(self, places: Ints) -> tuple[Ints, Floats | None]:
        """Draw an importance sample and its weights. Half follows the signal, for rare errors."""
        if len(places) <= 1.5 * MOST_SCANNED:
            return places, None
        signal = self.signal[places]
        rates = np.minimum(MOST_SCANNED / 2 * (signal / (signal.sum() or 1) + 1 / len(places)), 1)
        drawn = np.flatnonzero(self._uniforms[places] < rates)
        # Post-stratify to the true counts, or sampling noise would favour some cuts.
        weights, is_high = 1 / rates[drawn], signal > signal.mean()
        for side in (is_high, ~is_high):
            weights[side[drawn]] *= side.sum() / (weights[side[drawn]].sum() or 1)
        return places[drawn], weights

    @cached_property
    def _uniforms(self) -> Floats:
        return np.random.default_rng(0).random(len(self.rows), np.float32)

    def gain(self, count: ArrayLike, total: ArrayLike) -> Floats:
        """Return the gain from giving `count` rows, whose signal sums to `total`, a higher mean."""
        count, total, size = np.asarray(count), np.asarray(total), len(self.signal)
        split = _likelihood(count, total) + _likelihood(size - count, self.total - total)
        is_higher = (total * size > self.total * count) & (count >= FEWEST_FITTED) & (count < size)
        return np.where(is_higher, (split - self._null) / self.dispersion, 0.0)

    def gain_of(self, inside: Mask) -> float:
        return float(self.gain(np.count_nonzero(inside), self.signal @ inside))

    def joint_gain(self, parts: Sequence[Mask]) -> float:
        """Return the gain from giving each of these disjoint parts a mean of its own."""
        counts = np.array([np.count_nonzero(part) for part in parts], float)
        totals = np.array([self.signal @ part for part in parts])
        rest = _likelihood(len(self.signal) - counts.sum(), self.total - totals.sum())
        return float((_likelihood(counts, totals).sum() + rest - self._null) / self.dispersion)

    @cached_property
    def _null(self) -> Floats:
        return _likelihood(np.asarray(len(self.signal)), np.asarray(self.total))


def _likelihood(count: Floats, total: Floats) -> Floats:
    """Return the binomial log-likelihood of rows at their own mean."""
    mean = np.minimum(np.maximum(total / np.maximum(count, 1), 1e-9), 1 - 1e-9)
    return total * np.log(mean) + (count - total) * np.log1p(-mean)
