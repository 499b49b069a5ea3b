"""The user's model, as something that turns images into activations and outputs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fifa_dash._utils.arrays import Floats
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import names
from fifa_dash.data.images.images import Images

#: The layer name that stands for the model's output.
OUTPUT = ""
#: The pixels in one batch.
BATCH = 200_000
Layers = dict[str, NDArray[Any]]


class Network(ABC):
    @abstractmethod
    def hidden(self, images: Images) -> list[str]:
        """Return the layers that serve as embeddings unless the user names others."""

    @abstractmethod
    def run(self, batch: Images, layers: Sequence[str]) -> Layers: ...

    def gradients(self, batch: Images, layer: str, units: Sequence[int]) -> Floats | None:
        """Return gradients of shape (images, units, height, width, channels), if available."""
        return None

    def outputs(self, images: Images, layers: Sequence[str]) -> Layers:
        """Return each layer's values, with one row per image."""
        parts: dict[str, list[NDArray[Any]]] = {layer: [] for layer in layers}
        size = max(1, BATCH // (images.shape[0] * images.shape[1]))
        for start in range(0, len(images), size):
            batch = images[start : start + size]
            with model_errors(batch):
                results = self.run(batch, layers)
            for layer, values in results.items():
                if np.shape(values)[:1] != (len(batch),):
                    raise InputError(
                        f"The model must give one result per image. For {len(batch):,} images, "
                        f"{layer or 'its output'} has the shape {np.shape(values)}."
                    )
                parts[layer].append(np.reshape(values, (len(batch), -1)))
        return {layer: np.concatenate(parts.pop(layer)) for layer in list(parts)}


@dataclass(frozen=True)
class Function(Network):
    """A function from a batch, in the user's layout, to the output or a dict of layers."""

    predict: Callable[[Any], Any]

    def hidden(self, images: Images) -> list[str]:
        with model_errors(images[:2]):
            return [layer for layer in self._all(images[:2]) if layer != OUTPUT]

    def run(self, batch: Images, layers: Sequence[str]) -> Layers:
        results = self._all(batch)
        if lacking := [layer or "output" for layer in layers if layer not in results]:
            raise InputError(
                f"The model's function does not give {lacking[0]!r}. Have it return a dict such "
                "as {'output': scores, 'dense': activations}."
            )
        return {layer: np.asarray(results[layer]) for layer in layers}

    def _all(self, batch: Images) -> Mapping[str, Any]:
        # A copy, since a function may scale its argument in place.
        result = self.predict(batch.as_given().astype(batch.dtype))
        if not isinstance(result, Mapping):
            return {OUTPUT: result}
        return {OUTPUT if name == "output" else str(name): each for name, each in result.items()}


def check_layers(wanted: Sequence[str], known: Sequence[str]) -> None:
    if unknown := [layer for layer in wanted if layer != OUTPUT and layer not in known]:
        raise InputError(
            f"The model has no layer {unknown[0]!r}. From the last back, its layers are "
            f"{names(reversed(known), most=30) or 'out of reach'}."
        )


@contextmanager
def model_errors(batch: Images) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"The model failed on images of shape {batch.as_given().shape}: "
            f"{str(error).strip()[:300]}. Give the images as the model takes them."
        ) from error
