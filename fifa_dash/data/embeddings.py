"""Embeddings, such as activations, and their reduction to input columns by PCA."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import listing
from fifa_dash.data.networks.network import Layers

#: Wider embeddings are reduced to this many principal components, found on this many rows.
COMPONENTS, FITTED_ROWS = 128, 12_000
#: Components with a singular value below this share of the first are dropped.
LEAST_SINGULAR_VALUE = 1e-4
#: Whether the user gave the embeddings, or they were computed from the images.
Origin = Literal["given", "model", "pixels"]


@dataclass(frozen=True, eq=False)
class Projection:
    """Maps embeddings to columns. Narrow ones are kept as they are, with no centre or axes."""

    #: The width of each layer, in the order in which they are concatenated.
    layers: dict[str, int]
    origin: Origin
    centre: Floats | None = None
    axes: Floats | None = None

    @property
    def names(self) -> list[str]:
        if self.axes is None:
            return [f"embedding_{place}" for place in range(sum(self.layers.values()))]
        return [f"embedding_pc{number}" for number in range(1, self.axes.shape[1] + 1)]

    def fitted(self, values: Floats, rows: Ints) -> Projection:
        """Fit a PCA of the standardised values on `rows`, if the embeddings are wide."""
        from sklearn.utils.extmath import randomized_svd

        if values.shape[1] <= COMPONENTS or len(rows) < 2:
            return self
        # At random, since every second row may be of one kind, such as the clean copy of an image.
        sample = values[np.sort(np.random.default_rng(0).permutation(rows)[:FITTED_ROWS])]
        totals = sample.sum(axis=0, dtype=float, where=(present := np.isfinite(sample)))
        centre = (totals / np.maximum(present.sum(axis=0), 1)).astype(np.float32)
        sample = _centred(sample, centre)
        # Every neuron counts alike, as in the paper. The offset damps those that hardly ever fire.
        std = np.sqrt(np.einsum("ij,ij->j", sample, sample) / len(sample))
        sample /= (scale := std + (std.mean() / 10 or 1))
        # The components only have to span the leading directions, so two power iterations do.
        count = min(COMPONENTS, len(sample) // 2)
        _, singular_values, axes = randomized_svd(sample, count, n_iter=2, random_state=0)
        axes = axes[singular_values >= LEAST_SINGULAR_VALUE * singular_values[0]] / scale
        return replace(self, centre=centre, axes=np.ascontiguousarray(axes.T))

    def columns(self, values: Floats) -> pd.DataFrame:
        if self.axes is not None and self.centre is not None:
            # In double precision, so that a row's components do not depend on its batch.
            axes, parts = self.axes.astype(float), np.array_split(values, len(values) // 512 + 1)
            values = np.concatenate([_centred(p.astype(float), self.centre) @ axes for p in parts])
        return pd.DataFrame(values, columns=self.names)

    def accepts(self, layers: Layers) -> bool:
        """Whether these are the same layers, one by one or concatenated into one array."""
        widths, total = _widths(layers), sum(self.layers.values())
        return self.layers.items() <= widths.items() or [*widths.values()] == [total]

    def concatenate(self, layers: Layers, *, is_reduced: bool) -> Floats:
        if not self.accepts(layers):
            raise InputError(
                f"The analysis has {_in_words(self.layers)}, and these embeddings have "
                f"{_in_words(_widths(layers))}. Take them from the same layers."
            )
        ordered = [layers[name] for name in self.layers] if len(layers) > 1 else [*layers.values()]
        return np.concatenate(ordered, axis=1, dtype=np.float32 if is_reduced else float)


@dataclass(frozen=True, eq=False)
class Embeddings:
    #: One row per row of the table, with the layers concatenated.
    values: Floats
    projection: Projection
    #: Whether the projection is that of an earlier analysis, so that the columns mean the same.
    is_inherited: bool = False

    @classmethod
    def of(cls, layers: Layers, origin: Origin, earlier: Projection | None = None) -> Embeddings:
        """Fit a projection, or keep an `earlier` one so that its groups mean the same here."""
        if earlier:
            values = earlier.concatenate(layers, is_reduced=earlier.axes is not None)
            return cls(values, replace(earlier, origin=origin), is_inherited=True)
        unfitted = Projection(_widths(layers), origin)
        values = unfitted.concatenate(layers, is_reduced=sum(unfitted.layers.values()) > COMPONENTS)
        return cls(values, unfitted.fitted(values, np.arange(len(values))))

    def layer(self, name: str) -> Floats:
        widths = self.projection.layers
        end = np.cumsum(list(widths.values()))[list(widths).index(name)]
        return self.values[:, end - widths[name] : end]


def are_close(one: Floats, other: Floats) -> bool:
    """Whether activations agree within 5%, which allows for another machine's rounding."""
    return one.shape == other.shape and np.abs(one - other).sum() <= np.abs(other).sum() / 20


def _centred(values: Floats, centre: Floats) -> Floats:
    """Subtract the centre in place. Missing values become 0."""
    values -= centre
    values[~np.isfinite(values)] = 0
    return values


def _widths(layers: Layers) -> dict[str, int]:
    return {name: each.shape[1] for name, each in layers.items()}


def _in_words(widths: dict[str, int]) -> str:
    return listing(f"{width:,} values in {name!r}" for name, width in widths.items())
