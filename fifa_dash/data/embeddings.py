"""Embeddings, such as activations, and the input columns that stand for them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import listing

#: Wider embeddings are reduced to this many principal components, found on this many rows.
COMPONENTS, FITTED_ROWS = 128, 12_000
#: Whether the user gave them, or they were taken from the images.
Origin = Literal["given", "model", "pixels"]


@dataclass(frozen=True, eq=False)
class Projection:
    """From embeddings to columns. Narrow ones need no centre and no axes."""

    #: The width of each layer, in the order in which they stand side by side.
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
        from sklearn.utils.extmath import randomized_svd

        if values.shape[1] <= COMPONENTS or len(rows) < 2:
            return self
        # By lot, since every second row may be of one kind, such as the clean copy of an image.
        sample = values[np.sort(np.random.default_rng(0).permutation(rows)[:FITTED_ROWS])]
        centre = _centre(sample)
        sample = _centred(sample, centre)
        # Every unit counts alike, as in the paper, except those that hardly ever fire.
        spread = np.sqrt(np.einsum("ij,ij->j", sample, sample) / len(sample))
        sample /= (scale := spread + (spread.mean() / 10 or 1))
        # The components only have to span the leading directions, which two rounds settle.
        count = min(COMPONENTS, len(sample) // 2)
        _, strengths, axes = randomized_svd(sample, count, n_iter=2, random_state=0)
        axes = axes[strengths >= 1e-4 * strengths[0]] / scale
        return replace(self, centre=centre, axes=np.ascontiguousarray(axes.T))

    def columns(self, values: Floats) -> pd.DataFrame:
        if self.axes is not None and self.centre is not None:
            # In double precision, so that a row's components do not depend on its batch.
            axes, parts = self.axes.astype(float), np.array_split(values, len(values) // 512 + 1)
            values = np.concatenate([_centred(p.astype(float), self.centre) @ axes for p in parts])
        return pd.DataFrame(values, columns=self.names)

    def takes(self, layers: Mapping[str, NDArray[Any]]) -> bool:
        """They may also come as one array that has them side by side."""
        widths = {name: each.shape[1] for name, each in layers.items()}
        return self.layers.items() <= widths.items() or [*widths.values()] == [
            sum(self.layers.values())
        ]

    def joined(self, layers: Mapping[str, NDArray[Any]], *, is_reduced: bool) -> Floats:
        if not self.takes(layers):
            widths = {name: each.shape[1] for name, each in layers.items()}
            raise InputError(
                f"The analysis has {_in_words(self.layers)}, and these embeddings have "
                f"{_in_words(widths)}. Take them from the same layers."
            )
        ordered = [layers[name] for name in self.layers] if len(layers) > 1 else [*layers.values()]
        return np.concatenate(ordered, axis=1, dtype=np.float32 if is_reduced else float)


@dataclass(frozen=True, eq=False)
class Embeddings:
    #: A line per row of the table, with the layers side by side.
    values: Floats
    projection: Projection
    #: Whether its columns mean what those of the analysis that it was modelled on do.
    is_inherited: bool = False

    @classmethod
    def of(
        cls, layers: Mapping[str, NDArray[Any]], origin: Origin, earlier: Projection | None = None
    ) -> Embeddings:
        """An `earlier` projection is kept, so that its groups mean the same here."""
        if earlier:
            values = earlier.joined(layers, is_reduced=earlier.axes is not None)
            return cls(values, replace(earlier, origin=origin), is_inherited=True)
        plain = Projection({name: each.shape[1] for name, each in layers.items()}, origin)
        values = plain.joined(layers, is_reduced=sum(plain.layers.values()) > COMPONENTS)
        return cls(values, plain.fitted(values, np.arange(len(values))))

    def layer(self, name: str) -> Floats:
        widths = self.projection.layers
        end = np.cumsum(list(widths.values()))[list(widths).index(name)]
        return self.values[:, end - widths[name] : end]


def are_alike(one: Floats, other: Floats) -> bool:
    """Activations of the same images, but for the rounding of another machine or precision."""
    return one.shape == other.shape and np.abs(one - other).sum() <= np.abs(other).sum() / 20


def _centre(values: Floats) -> Floats:
    present = np.isfinite(values)
    totals = values.sum(axis=0, dtype=float, where=present)
    return (totals / np.maximum(present.sum(axis=0), 1)).astype(np.float32)


def _centred(values: Floats, centre: Floats) -> Floats:
    """In place. A gap stands at the centre."""
    values -= centre
    values[~np.isfinite(values)] = 0
    return values


def _in_words(widths: Mapping[str, int]) -> str:
    return listing(f"{width:,} values in {name!r}" for name, width in widths.items())
