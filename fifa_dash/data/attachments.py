"""What comes with a table: its images, their model, activations and saliency maps."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fifa_dash._utils.errors import InputError
from fifa_dash.data.criteria import several
from fifa_dash.data.embeddings import Embeddings, Origin, Projection, are_alike
from fifa_dash.data.frames import Frame
from fifa_dash.data.images.columns import with_guessed_images, with_images
from fifa_dash.data.images.files import Finder
from fifa_dash.data.images.images import Images
from fifa_dash.data.networks.models import as_network
from fifa_dash.data.networks.network import Layers, Network
from fifa_dash.io.array_files import named_arrays
from fifa_dash.io.column_names import matching_column


@dataclass(frozen=True, eq=False)
class Attachments:
    """Each field but the last two is the keyword of `analyze` by that name."""

    embeddings: Any = None
    images: Any = None
    model: Any = None
    layers: Any = None
    saliency: Any = None
    #: Where image files are, if not beside the table; and how these were told apart.
    find: Finder | None = None
    notes: tuple[str, ...] = ()

    def on(self, frame: Frame, earlier: Frame | None = None, *, use_pixels: bool = True) -> Frame:
        """As in an `earlier` frame, where nothing else is given."""
        frame = replace(frame, notes=(*frame.notes, *self.notes))
        frame = self._with_images(frame, earlier.images if earlier else None)
        if frame.images:
            network = earlier.network if earlier else None
            frame = replace(
                frame, network=network if self.model is None else as_network(self.model)
            )
        if self.saliency is not None:
            frame = _with_maps(frame, self.saliency)
        before = _lasting_projection(earlier, frame.network) if earlier else None
        layers, origin = self._layers(frame, before)
        if not layers or (origin == "pixels" and not use_pixels and not before):
            return frame
        before = before if before and before.takes(layers) else None
        frame = frame.with_embeddings(Embeddings.of(layers, origin, before))
        return replace(frame, notes=(*frame.notes, *_told(frame)))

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
        wanted = [] if self.layers is None else list(map(str, several(self.layers)))
        if self.embeddings is not None:
            name = wanted[0] if len(wanted) == 1 else "embeddings"
            return given_layers(frame, self.embeddings, name), "given"
        if wanted and not frame.network:
            raise InputError("layers= (--layers) names layers of a model. Give model= (--model).")
        if frame.images is None:
            return {}, "given"
        if before and before.origin != "given" and not wanted:
            return taken_layers(frame.images, frame.network, before), before.origin
        if frame.network and (wanted := wanted or frame.network.hidden(frame.images)):
            return frame.network.outputs(frame.images, wanted), "model"
        return {"pixels": frame.images.coarse()}, "pixels"


def _lasting_projection(earlier: Frame, network: Network | None) -> Projection | None:
    """None if the earlier embeddings came from a model, and this one has other neurons."""
    if (embeddings := earlier.embeddings) is None:
        return None
    projection = embeddings.projection
    if projection.origin != "model" or network in (None, earlier.network) or not earlier.images:
        return projection
    with suppress(InputError):
        now = projection.joined(
            taken_layers(earlier.images[:8], network, projection), is_reduced=True
        )
        return projection if are_alike(now, embeddings.values[:8]) else None
    return None


def given_layers(frame: Frame, embeddings: Any, name: str = "embeddings") -> Layers:
    return {
        layer: frame.per_row(each, "embeddings").reshape(len(frame.table), -1)
        for layer, each in named_arrays(embeddings, name).items()
    }


def taken_layers(images: Images, network: Network | None, projection: Projection) -> Layers:
    """From further images, what `projection` was made from."""
    if projection.origin == "pixels":
        return {"pixels": images.coarse()}
    if network is None:
        raise InputError(
            "The analysis took its embeddings from a model that it no longer has. Give "
            "embeddings= (--embeddings), or load it with model= (--model)."
        )
    return network.outputs(images, list(projection.layers))


def _with_maps(frame: Frame, saliency: Any) -> Frame:
    maps = {
        name: _as_maps(frame.per_row(each, "saliency"))
        for name, each in named_arrays(saliency, "saliency").items()
    }
    return replace(frame, maps=maps)


def _as_maps(values: NDArray[Any]) -> NDArray[Any]:
    """The strongest channel, whatever its sign. A map may be coarser than its image."""
    return np.abs(Images.of(values.astype(np.float32)).pixels).max(axis=3)


def _told(frame: Frame) -> list[str]:
    assert frame.embeddings is not None
    projection = frame.embeddings.projection
    what = {
        "given": "the embeddings",
        "pixels": "the pixels",
        "model": f"the activations of {', '.join(map(repr, projection.layers))}",
    }[projection.origin]
    if projection.axes is None:
        return [f"Took {what} as inputs."] * (projection.origin != "given")
    return [
        f"Took {len(projection.names)} principal components of {what} "
        f"({frame.embeddings.values.shape[1]:,} values per row) as inputs."
    ]
