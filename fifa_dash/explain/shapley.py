"""SHAP importance: the mean size of each input's Shapley value, from sampled orders."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints

#: The rows that are explained, and the most cells that their mixtures may have in all.
EXPLAINED, MOST_CELLS = 48, 3_000_000


@dataclass(frozen=True, eq=False)
class Mixtures:
    """Walks from a background row to an explained one, which change one input at a time.

    Every model is asked about the same mixtures, so models differ by themselves alone.
    """

    #: By explained row, walk, step and input: the row from which that input is taken.
    donors: Ints
    #: By explained row, walk and input: the step after which it has changed.
    turns: Ints

    @classmethod
    def of(cls, rows: Ints, width: int, rng: np.random.Generator) -> Mixtures:
        explained = rng.choice(rows, count := min(EXPLAINED, len(rows)), replace=False)
        pairs = int(np.clip(MOST_CELLS // (2 * count * width * (width + 1)), 1, 16))
        turns = rng.random((count, pairs, width)).argsort(axis=-1)
        # Each order is also walked backwards, which is exact for interactions of two inputs.
        turns = np.concatenate([turns, width - 1 - turns], axis=1)
        background = np.tile(rng.choice(rows, (count, pairs)), 2)
        is_changed = turns[:, :, None, :] < np.arange(width + 1)[:, None]
        ends = (explained[:, None, None, None], background[:, :, None, None])
        return cls(np.where(is_changed, *(each.astype(np.int32) for each in ends)), turns)

    def rows_for(self, place: int) -> Ints:
        """Per mixture, the row that gives it the input at this place."""
        return self.donors[..., place].ravel()

    def importance(self, outputs: Floats) -> Floats:
        """Per input, from a model's outputs for the mixtures. Those of classes are averaged."""
        steps = np.diff(outputs.reshape(*self.donors.shape[:3], -1), axis=2)
        values = np.take_along_axis(steps, self.turns[..., None], axis=2).mean(axis=1)
        return np.abs(values).mean(axis=(0, 2))
