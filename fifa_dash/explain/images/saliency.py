"""The maps of one neuron or class, over the images of some rows."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from fifa_dash._utils.arrays import Floats, Ints, subsample
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.images.tiles import Tile, contact_sheet, drawn, heated
from fifa_dash.explain.images.gallery import images_of, row_tiles


@dataclass(frozen=True, eq=False)
class Saliency:
    #: Such as "Neuron 24", and "gradients", "occlusion" or "your own".
    name: str
    method: str
    #: Images by height by width, never negative.
    maps: Floats = field(repr=False)
    _dataset: Dataset = field(repr=False)
    _rows: Ints = field(repr=False)
    #: Empty, unless the model seems not to be the one behind the table's predictions.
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
        """The share of the maps that show nothing, as those of a neuron that does not fire."""
        return float(np.mean(self._peaks == 0))

    @property
    def _peaks(self) -> Floats:
        return self.maps.max(axis=(1, 2))

    def mean_tile(self) -> Tile:
        images = images_of(self._dataset)
        return Tile(heated(drawn(images.mean(self.rows), images.span), self.mean), "Mean")

    def pairs(self, most: int) -> list[tuple[Tile, Tile]]:
        """Images spread over the rows, each with its map. Blank ones come last."""
        is_blank = self._peaks == 0
        lit = subsample(np.flatnonzero(~is_blank), most)
        places = np.concatenate([lit, np.flatnonzero(is_blank)])[:most]
        return [
            (
                tile,
                replace(
                    tile,
                    picture=heated(tile.picture, self.maps[n]),
                    caption="blank" * bool(is_blank[n]),
                ),
            )
            for n, tile in zip(places, row_tiles(self._dataset, self._rows[places]), strict=True)
        ]

    def plot(self, most: int = 15) -> Image.Image:
        """The mean map, and then images beside their maps."""
        mean = self.mean_tile()
        title = Tile(Image.new("RGB", mean.picture.size, "white"), self.name)
        return contact_sheet([title, mean, *(tile for pair in self.pairs(most) for tile in pair)])
