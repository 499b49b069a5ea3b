"""Saliency maps: the pixels that a neuron or a class responds to, by gradients or occlusion."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from numbers import Integral

import numpy as np
import pandas as pd
from PIL import Image

from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import names
from fifa_dash._utils.progress import Progress
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.embeddings import are_close
from fifa_dash.data.images.images import Images
from fifa_dash.data.networks.models import ModelCheck, scores_of
from fifa_dash.data.networks.network import OUTPUT, Network, model_errors
from fifa_dash.explain.gallery import images_of, row_tiles
from fifa_dash.explain.tiles import Tile, contact_sheet, draw_image, with_heat_map

#: How many small or large images get maps by default, and the most pixels of a small one.
SMALL_IMAGES, LARGE_IMAGES, SMALL_PIXELS = 100, 24, 64 * 64
#: The number of images between two reports of progress.
STEP = 8
#: This many occlusion patches fit along each side. A patch moves by half its size.
PATCHES = 7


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


@dataclass(frozen=True, eq=False)
class Explainer:
    dataset: Dataset

    @property
    def has_neurons(self) -> bool:
        embeddings = self.dataset.frame.embeddings
        return embeddings is not None and embeddings.projection.origin != "pixels"

    @property
    def default_count(self) -> int:
        height, width, _ = images_of(self.dataset).shape
        return SMALL_IMAGES if height * width <= SMALL_PIXELS else LARGE_IMAGES

    def of_neurons(
        self, rows: Mask, layer: str, neurons: Sequence[int], most: int | None, progress: Progress
    ) -> list[Saliency]:
        embeddings = self.dataset.frame.embeddings
        assert embeddings is not None
        width = embeddings.projection.layers[layer]
        if invalid := [n for n in neurons if not (isinstance(n, Integral) and 0 <= n < width)]:
            raise InputError(f"{layer!r} has the neurons 0 to {width - 1:,}; got {invalid[0]!r}.")
        units = {f"Neuron {neuron}": int(neuron) for neuron in neurons}
        return self._saliency(rows, self._model_layer(layer), units, most, progress)

    def of_classes(
        self, members: Mask, labels: Sequence[object], most: int | None, progress: Progress
    ) -> list[Saliency]:
        """Map each class, or the single output of a regression, which needs no label."""
        classes, units = self.dataset.outcome.variable, {}
        if not classes.categories:
            return self._saliency(members, OUTPUT, {"Prediction": 0}, most, progress)
        for label, code in zip(labels, classes.encode(pd.Series(labels)), strict=True):
            if not code >= 0:
                known = names(classes.categories)
                raise InputError(f"There is no class {label!r}. There are {known}.")
            if int(code) not in self._check.units:
                raise InputError(f"The model has no output for the class {label!r}.")
            units[f"Class '{classes.show(code)}'"] = self._check.units[int(code)]
        return self._saliency(members, OUTPUT, units, most, progress)

    def leading_classes(self, members: Mask, count: int) -> list[str]:
        """Return the classes in the commonest mistakes, and then the commonest predictions."""
        outcome = self.dataset.outcome
        confused = [label for pair in outcome.confusions(members) for label in pair[1::-1]]
        predicted = pd.Series(outcome.prediction[members]).value_counts().index
        labels = [*confused, *map(outcome.variable.show, predicted[:count])]
        return list(dict.fromkeys(labels))[:count]

    def user_maps(self, members: Mask, name: str, most: int | None) -> Saliency:
        rows = subsample(np.flatnonzero(members), most or len(members))
        maps = self.dataset.frame.maps[name][self.dataset.positions[rows]]
        return Saliency(name, "your own", maps, self.dataset, rows)

    def _saliency(
        self, members: Mask, layer: str, units: dict[str, int], most: int | None, progress: Progress
    ) -> list[Saliency]:
        images, places = images_of(self.dataset), list(units.values())
        if most is not None and not (isinstance(most, Integral) and most > 0):
            raise InputError(f"most must be a number of images; got {most!r}.", option="most")
        rows, parts = subsample(np.flatnonzero(members), most or self.default_count), []

        def values(batch: Images) -> Floats:
            return self._values(batch, layer)[:, places]

        for start in range(0, len(rows), STEP):
            progress(f"Mapping image {start + 1:,} of {len(rows):,}")
            batch = images[self.dataset.positions[rows[start : start + STEP]]]
            with model_errors(batch):
                gradients = self._network.gradients(batch, layer, places)
            if gradients is not None:
                method, maps = "gradients", np.abs(gradients).max(axis=4)
            else:
                method, maps = "occlusion", occlusion(values, batch, images.background)
                # An inactive neuron has no effect on the output, even if a patch activates it.
                maps[(values(batch) == 0) & (layer != OUTPUT)] = 0
            parts.append(maps)
        maps = np.nan_to_num(np.concatenate(parts))
        return [
            Saliency(name, method, maps[:, place], self.dataset, rows, self._check.caution)
            for place, name in enumerate(units)
        ]

    @property
    def _network(self) -> Network:
        images_of(self.dataset)
        if (network := self.dataset.frame.network) is None:
            raise InputError(
                "Saliency needs the model itself. Give model= (--model), also when you load a "
                "file, or bring maps of your own with saliency= (--saliency)."
            )
        return network

    @cached_property
    def _check(self) -> ModelCheck:
        dataset = self.dataset
        return ModelCheck.of(self._network, images_of(dataset), dataset.outcome, dataset.positions)

    def _values(self, batch: Images, layer: str) -> Floats:
        if layer == OUTPUT:
            return scores_of(self._network, batch, self.dataset.outcome)
        return self._network.outputs(batch, [layer])[layer].astype(float)

    def _model_layer(self, layer: str) -> str:
        """Return the model's name for the layer whose activations match these embeddings."""
        frame, positions = self.dataset.frame, self.dataset.positions[:8]
        assert frame.embeddings is not None
        network, batch = self._network, images_of(self.dataset)[positions]
        own = frame.embeddings.layer(layer)[positions]
        for name in network.hidden(batch) if layer in {"embeddings", "pixels"} else [layer]:
            if are_close(self._values(batch, name), own):
                return name
        raise InputError(
            f"The embeddings {layer!r} are not the model's activations on these images, so their "
            "neurons have no saliency.",
            "Name their layer with layers= (--layers), or leave "
            "embeddings= out, and they are taken from the model.",
            option="layers",
        )


def occlusion(values: Callable[[Images], Floats], images: Images, cover: np.ndarray) -> Floats:
    """Return maps (image, unit, height, width) of the mean change when a pixel is covered."""
    down, across = (_strips(side) for side in images.shape[:2])
    patches, maps = list(product(down, across)), []
    weights_down, weights_across = _pixel_weights(down), _pixel_weights(across)
    for image in images.pixels:
        covered = np.repeat(image[None], len(patches) + 1, axis=0)
        for copy, patch in zip(covered[1:], patches, strict=True):
            copy[patch] = cover
        results = values(replace(images, pixels=covered))
        changes = np.abs(results[1:] - results[0]).T.reshape(-1, len(down), len(across))
        maps.append(weights_down @ changes @ weights_across.T)
    return np.array(maps, np.float32)


def _pixel_weights(strips: list[slice]) -> Floats:
    """Return the weights (pixel, strip) that average over the strips that contain each pixel."""
    holds = np.zeros((strips[-1].stop, len(strips)))
    for place, strip in enumerate(strips):
        holds[strip, place] = 1
    return holds / holds.sum(axis=1, keepdims=True)


def _strips(side: int) -> list[slice]:
    size = max(1, round(side / PATCHES))
    starts = {*range(0, side - size, max(1, size // 2)), side - size}
    return [slice(start, start + size) for start in sorted(starts)]
