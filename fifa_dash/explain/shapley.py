"""SHAP importance: each input's mean absolute Shapley value, by permutation sampling."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints

#: Limits on the rows explained, the pairs of permutations per row, and the cells of all samples.
EXPLAINED, MOST_PAIRS, MOST_CELLS = 48, 16, 3_000_000


@dataclass(frozen=True, eq=False)
class ShapleySamples:
    """Rows that turn a background row into an explained one, by one input at a time.

    All models are evaluated on the same samples, so sampling noise does not set them apart.
    """

    #: By explained row, permutation, step and input: the row from which the input is taken.
    sources: Ints
    #: By explained row, permutation and input: the input's position in the permutation.
    ranks: Ints

    @classmethod
    def of(cls, rows: Ints, width: int, rng: np.random.Generator) -> ShapleySamples:
        explained = rng.choice(rows, count := min(EXPLAINED, len(rows)), replace=False)
        pairs = int(np.clip(MOST_CELLS // (2 * count * width * (width + 1)), 1, MOST_PAIRS))
        ranks = rng.random((count, pairs, width)).argsort(axis=-1)
        # Antithetic sampling: using each permutation in reverse too is exact for pair interactions.
        ranks = np.concatenate([ranks, width - 1 - ranks], axis=1)
        background = np.tile(rng.choice(rows, (count, pairs)), 2)
        is_changed = ranks[:, :, None, :] < np.arange(width + 1)[:, None]
        ends = (explained[:, None, None, None], background[:, :, None, None])
        return cls(np.where(is_changed, *(each.astype(np.int32) for each in ends)), ranks)

    def rows_for(self, place: int) -> Ints:
        """Return, for each sample, the row that supplies the input with this index."""
        return self.sources[..., place].ravel()

    def importance(self, outputs: Floats) -> Floats:
        """Return each input's importance, given a model's outputs. Classes are averaged."""
        steps = np.diff(outputs.reshape(*self.sources.shape[:3], -1), axis=2)
        values = np.take_along_axis(steps, self.ranks[..., None], axis=2).mean(axis=1)
        return np.abs(values).mean(axis=(0, 2))
