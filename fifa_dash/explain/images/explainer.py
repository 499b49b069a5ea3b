"""Ask the model which pixels a neuron or a class responds to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Mask, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import names
from fifa_dash._utils.progress import Progress
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.embeddings import are_alike
from fifa_dash.data.images.images import Images
from fifa_dash.data.networks.check import ModelCheck, scores_of
from fifa_dash.data.networks.network import OUTPUT, Network, failures_told
from fifa_dash.explain.images.gallery import images_of
from fifa_dash.explain.images.occlusion import occlusion
from fifa_dash.explain.images.saliency import Saliency

#: Unless the user asks for more, maps are made for this many small images, or large ones.
MANY, FEW, SMALL_IMAGE = 100, 24, 64 * 64
#: The images between two reports of progress.
STEP = 8


@dataclass(frozen=True, eq=False)
class Explainer:
    dataset: Dataset

    @property
    def has_neurons(self) -> bool:
        embeddings = self.dataset.frame.embeddings
        return embeddings is not None and embeddings.projection.origin != "pixels"

    @property
    def usual(self) -> int:
        height, width, _ = images_of(self.dataset).shape
        return MANY if height * width <= SMALL_IMAGE else FEW

    def of_neurons(
        self,
        members: Mask,
        layer: str,
        neurons: Sequence[int],
        most: int | None,
        progress: Progress,
    ) -> list[Saliency]:
        embeddings = self.dataset.frame.embeddings
        assert embeddings is not None
        width = embeddings.projection.layers[layer]
        if stray := [n for n in neurons if not (isinstance(n, Integral) and 0 <= n < width)]:
            raise InputError(f"{layer!r} has the neurons 0 to {width - 1:,}; got {stray[0]!r}.")
        units = {f"Neuron {neuron}": int(neuron) for neuron in neurons}
        return self._mapped(members, self._in_the_model(layer), units, most, progress)

    def of_classes(
        self, members: Mask, labels: Sequence[object], most: int | None, progress: Progress
    ) -> list[Saliency]:
        """A regression has one output, and needs no label."""
        classes, units = self.dataset.outcome.variable, {}
        if not classes.categories:
            return self._mapped(members, OUTPUT, {"Prediction": 0}, most, progress)
        for label, code in zip(labels, classes.encode(pd.Series(labels)), strict=True):
            if not code >= 0:
                raise InputError(
                    f"There is no class {label!r}. There are {names(classes.categories)}."
                )
            if int(code) not in self._check.units:
                raise InputError(f"The model has no output for the class {label!r}.")
            units[f"Class '{classes.show(code)}'"] = self._check.units[int(code)]
        return self._mapped(members, OUTPUT, units, most, progress)

    def leading_classes(self, members: Mask, count: int) -> list[str]:
        """Those in the commonest mistakes here, and then the commonest predictions."""
        outcome = self.dataset.outcome
        confused = [label for pair in outcome.confusions(members) for label in pair[1::-1]]
        predicted = pd.Series(outcome.prediction[members]).value_counts().index
        return list(dict.fromkeys([*confused, *map(outcome.variable.show, predicted[:count])]))[
            :count
        ]

    def brought(self, members: Mask, name: str, most: int | None) -> Saliency:
        maps = self.dataset.frame.maps
        rows = subsample(np.flatnonzero(members), most or len(members))
        return Saliency(
            name, "your own", maps[name][self.dataset.positions[rows]], self.dataset, rows
        )

    def _mapped(
        self, members: Mask, layer: str, units: dict[str, int], most: int | None, progress: Progress
    ) -> list[Saliency]:
        images, places = images_of(self.dataset), list(units.values())
        if most is not None and not (isinstance(most, Integral) and most > 0):
            raise InputError(f"most must be a number of images; got {most!r}.")
        rows, parts = subsample(np.flatnonzero(members), most or self.usual), []

        def values(batch: Images) -> Floats:
            return self._values(batch, layer)[:, places]

        for start in range(0, len(rows), STEP):
            progress(f"Mapping image {start + 1:,} of {len(rows):,}")
            batch = images[self.dataset.positions[rows[start : start + STEP]]]
            with failures_told(batch):
                slopes = self._network.gradients(batch, layer, places)
            if slopes is not None:
                method, maps = "gradients", np.abs(slopes).max(axis=4)
            else:
                method, maps = "occlusion", occlusion(values, batch, images.background)
                # A neuron that does not fire passes nothing on, whatever a patch might wake in it.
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

    def _in_the_model(self, layer: str) -> str:
        """The model's name for a layer of the embeddings, if its activations match them."""
        frame, positions = self.dataset.frame, self.dataset.positions[:8]
        assert frame.embeddings is not None
        network, batch = self._network, images_of(self.dataset)[positions]
        own = frame.embeddings.layer(layer)[positions]
        for name in network.hidden(batch) if layer in {"embeddings", "pixels"} else [layer]:
            if are_alike(self._values(batch, name), own):
                return name
        raise InputError(
            f"The embeddings {layer!r} are not the model's activations on these images, so their "
            "neurons have no saliency.",
            "Name their layer with layers= (--layers), or leave "
            "embeddings= out, and they are taken from the model.",
            option="layers",
        )
