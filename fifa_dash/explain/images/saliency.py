"""Saliency maps: the pixels that a neuron or a class responds to, by gradients or occlusion."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from fifa_dash._utils.arrays import Floats, Ints, subsample
from fifa_dash.data.dataset import Dataset
from fifa_dash.explain.images.gallery import images_of, row_tiles
from fifa_dash.explain.images.tiles import Tile, contact_sheet, draw_image, with_heat_map


@dataclass(frozen=True, eq=False)
class Saliency:
    """The saliency maps of one unit, such as "Neuron 24", for some of a group's images."""

    name: str
    #: "gradients", "occlusion" or "your own".
    method: str
    #: Non-negative values, of shape (images, height, width).
    maps: Floats = field(repr=False)
    _dataset: Dataset = field(repr=False)
    _rows: Ints = field(repr=False)
    #: A warning if the model does not seem to be the one that made the table's predictions.
    caution: str = ""

    @property
    def rows(self) -> Ints:
        """The position in the table of each map's image."""
        return self._dataset.positions[self._rows]

    @property
    def mean(self) -> Floats:
        return self.maps.mean(axis=0)

    @property
    def blank(self) -> float:
        """The share of the maps that are all zero, as those of an inactive neuron are."""
        return float(np.mean(self.maps.max(axis=(1, 2)) == 0))

    def mean_tile(self) -> Tile:
        images = images_of(self._dataset)
        return Tile(
            with_heat_map(draw_image(images.mean(self.rows), images.span), self.mean), "Mean"
        )

    def pairs(self, most: int) -> list[tuple[Tile, Tile]]:
        """Return up to `most` evenly spaced images, each with its map. Blank maps come last."""
        is_blank, pairs = self.maps.max(axis=(1, 2)) == 0, []
        lit = subsample(np.flatnonzero(~is_blank), most)
        places = np.concatenate([lit, np.flatnonzero(is_blank)])[:most]
        for n, tile in zip(places, row_tiles(self._dataset, self._rows[places]), strict=True):
            overlay, caption = (
                with_heat_map(tile.picture, self.maps[n]),
                "blank" if is_blank[n] else "",
            )
            pairs.append((tile, replace(tile, picture=overlay, caption=caption)))
        return pairs

    def plot(self, most: int = 15) -> Image.Image:
        """Draw the mean map, and then up to `most` images beside their maps."""
        mean = self.mean_tile()
        title = Tile(Image.new("RGB", mean.picture.size, "white"), self.name)
        return contact_sheet([title, mean, *(tile for pair in self.pairs(most) for tile in pair)])
