"""Attach images, their model, embeddings and saliency maps to a table."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fifa_dash._utils.arrays import Floats, as_list
from fifa_dash._utils.errors import InputError
from fifa_dash.data.embeddings import Embeddings, Origin, Projection, are_close
from fifa_dash.data.frames import Frame
from fifa_dash.data.images.images import Images
from fifa_dash.data.images.sources import Finder, with_guessed_images, with_images
from fifa_dash.data.networks.models import as_network
from fifa_dash.data.networks.network import Layers, Network
from fifa_dash.io.array_files import named_arrays
from fifa_dash.io.column_names import matching_column

#: The images on which two models' activations are compared.
COMPARED_IMAGES = 8


@dataclass(frozen=True, eq=False)
class Attachments:
    """Each field but the last two is the keyword of `analyze` by that name."""

    embeddings: Any = None
    images: Any = None
    model: Any = None
    layers: Any = None
    saliency: Any = None
    #: Finds image files that do not lie beside the table. The notes say how uploads were taken.
    find: Finder | None = None
    notes: tuple[str, ...] = ()

    def on(self, frame: Frame, earlier: Frame | None = None, *, use_pixels: bool = True) -> Frame:
        """Return the frame with these attachments. Those not given follow an `earlier` frame."""
        frame = replace(frame, notes=(*frame.notes, *self.notes))
        frame = self._with_images(frame, earlier.images if earlier else None)
        if frame.images:
            inherited = earlier.network if earlier else None
            network = inherited if self.model is None else as_network(self.model)
            frame = replace(frame, network=network)
        if self.saliency is not None:
            arrays = named_arrays(self.saliency, "saliency")
            frame = replace(frame, maps={n: _as_maps(frame, each) for n, each in arrays.items()})
        before = _reusable_projection(earlier, frame.network) if earlier else None
        layers, origin = self._layers(frame, before)
        if not layers or (origin == "pixels" and not use_pixels and not before):
            return frame
        before = before if before and before.accepts(layers) else None
        frame = frame.with_embeddings(embeddings := Embeddings.of(layers, origin, before))
        return replace(frame, notes=(*frame.notes, *_notes_on(embeddings)))

    def _with_images(self, frame: Frame, earlier: Images | None) -> Frame:
        shape = earlier.shape if earlier else None
        if self.images is not None:
            return with_images(frame, self.images, self.find, shape)
        columns = earlier.columns if earlier else ()
        if columns and all(matching_column(frame.table.columns, each) for each in columns):
            return with_images(frame, columns, self.find, shape)
        is_needed = self.model is not None or self.saliency is not None
        return with_guessed_images(frame, self.find, is_needed=is_needed)

    def _layers(self, frame: Frame, before: Projection | None) -> tuple[Layers, Origin]:
        wanted = [] if self.layers is None else list(map(str, as_list(self.layers)))
        if self.embeddings is not None:
            name = wanted[0] if len(wanted) == 1 else "embeddings"
            return given_layers(frame, self.embeddings, name), "given"
        if wanted and not frame.network:
            raise InputError("layers= (--layers) names layers of a model. Give model= (--model).")
        if frame.images is None:
            return {}, "given"
        if before and before.origin != "given" and not wanted:
            return extract_layers(frame.images, frame.network, before), before.origin
        if frame.network and (wanted := wanted or frame.network.hidden(frame.images)):
            return frame.network.outputs(frame.images, wanted), "model"
        return {"pixels": frame.images.coarse()}, "pixels"


def _reusable_projection(earlier: Frame, network: Network | None) -> Projection | None:
    """Return the earlier projection, unless it came from a model with other activations."""
    if (embeddings := earlier.embeddings) is None:
        return None
    projection = embeddings.projection
    if projection.origin != "model" or network in (None, earlier.network) or not earlier.images:
        return projection
    with suppress(InputError):
        layers = extract_layers(earlier.images[:COMPARED_IMAGES], network, projection)
        values = projection.concatenate(layers, is_reduced=True)
        return projection if are_close(values, embeddings.values[:COMPARED_IMAGES]) else None
    return None


def given_layers(frame: Frame, embeddings: Any, name: str = "embeddings") -> Layers:
    return {
        layer: frame.per_row(each, "embeddings").reshape(len(frame.table), -1)
        for layer, each in named_arrays(embeddings, name).items()
    }


def extract_layers(images: Images, network: Network | None, projection: Projection) -> Layers:
    """Compute, for further images, the layers from which `projection` was made."""
    if projection.origin == "pixels":
        return {"pixels": images.coarse()}
    if network is None:
        raise InputError(
            "The analysis took its embeddings from a model that it no longer has. Give "
            "embeddings= (--embeddings), or load it with model= (--model)."
        )
    return network.outputs(images, list(projection.layers))


def _as_maps(frame: Frame, saliency: Any) -> Floats:
    """Keep each pixel's largest absolute channel. A map may be coarser than its image."""
    values = frame.per_row(saliency, "saliency").astype(np.float32)
    return np.abs(Images.of(values).pixels).max(axis=3)


def _notes_on(embeddings: Embeddings) -> list[str]:
    projection = embeddings.projection
    activations = f"the activations of {', '.join(map(repr, projection.layers))}"
    what = {"given": "the embeddings", "pixels": "the pixels"}.get(projection.origin, activations)
    if projection.axes is None:
        return [] if projection.origin == "given" else [f"Took {what} as inputs."]
    return [
        f"Took {len(projection.names)} principal components of {what} "
        f"({embeddings.values.shape[1]:,} values per row) as inputs."
    ]
