"""An ONNX model. Any value in its graph can serve as a layer."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from fifa_dash._utils.errors import InputError, missing_file
from fifa_dash.data.images.images import CHANNELS, Images
from fifa_dash.data.networks.network import Layers, Network, check_layers

_WEIGHTED = {"Gemm", "MatMul", "Conv"}


@dataclass(frozen=True, eq=False)
class OnnxNetwork(Network):
    #: The whole model, weights included, so that a saved analysis can hold it.
    content: bytes = field(repr=False)
    _sessions: dict[tuple[str, ...], Any] = field(default_factory=dict, repr=False)

    @classmethod
    def read(cls, path: Path) -> OnnxNetwork:
        import onnx

        if not path.is_file():
            raise missing_file(path, "model")
        try:
            onnx.checker.check_model(model := onnx.load(path, format="protobuf"))
            return cls(model.SerializeToString())
        except Exception as error:
            raise InputError(
                f"{path.name} cannot be read as an ONNX model. Export it again, as one file of "
                "under 2 GB that includes its weights."
            ) from error

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxNetwork, (self.content,)

    def hidden(self, images: Images) -> list[str]:
        """Return the input of the last layer that has weights."""
        weighted = [node for node in self._model().graph.node if node.op_type in _WEIGHTED]
        return [node.input[0] for node in weighted[-1:] if node.input[0] in self._layers]

    def run(self, batch: Images, layers: Sequence[str]) -> Layers:
        session = self._session(tuple(filter(None, layers)))
        (given,) = session.get_inputs()
        wanted = [layer or self._output for layer in layers]
        pixels = _as_input(batch, given.shape, given.type)
        # Many exports fix the size of a batch, so the last one is padded.
        size = given.shape[0] if isinstance(given.shape[0], int) else len(pixels)
        pixels = pixels[np.arange(-(-len(batch) // size) * size) % len(batch)]
        parts = np.split(pixels, len(pixels) // size)
        results = [session.run(wanted, {given.name: part}) for part in parts]
        values = [np.concatenate(each)[: len(batch)] for each in zip(*results, strict=True)]
        return dict(zip(layers, values, strict=True))

    @cached_property
    def _layers(self) -> list[str]:
        return [name for node in self._model().graph.node for name in node.output]

    @cached_property
    def _output(self) -> str:
        """The first output that holds scores. Converters often put the label before it."""
        outputs = self._session(()).get_outputs()
        return next((o for o in outputs if o.type == "tensor(float)"), outputs[0]).name

    def _model(self) -> Any:
        import onnx

        model = onnx.load_model_from_string(self.content)
        if any(getattr(part, "external_data", None) for part in _parts(model)):
            raise InputError("The ONNX model refers to other files. Export it with its weights.")
        return model

    def _session(self, layers: tuple[str, ...]) -> Any:
        if layers not in self._sessions:
            # ONNX Runtime sends telemetry unless this is set before the import.
            os.environ["ORT_DISABLE_TELEMETRY"] = "1"
            import onnxruntime

            onnxruntime.disable_telemetry_events()
            check_layers(layers, self._layers)
            model, options = self._model(), onnxruntime.SessionOptions()
            for layer in set(layers) - {each.name for each in model.graph.output}:
                model.graph.output.add().name = layer
            options.log_severity_level = 4
            self._sessions[layers] = onnxruntime.InferenceSession(
                model.SerializeToString(), options, ["CPUExecutionProvider"]
            )
        return self._sessions[layers]


def _parts(message: Any) -> Iterator[Any]:
    """Yield every message inside a protocol buffer, recursively."""
    for part, value in message.ListFields():
        for each in (value if part.is_repeated else [value]) if part.message_type else ():
            yield each
            yield from _parts(each)


def _as_input(batch: Images, shape: list[Any], kind: str) -> np.ndarray:
    """Convert a batch to the layout, size and type that the model declares."""
    pixels = (batch if kind == "tensor(uint8)" else batch.as_floats()).pixels
    is_first = len(shape) == 4 and (shape[1] in CHANNELS or shape[3] not in CHANNELS)
    sides = shape[2:] if is_first else shape[1:3]
    if len(sides) == 2 and all(isinstance(side, int) for side in sides):
        zoom = np.divide(sides, batch.shape[:2])
        pixels = pixels if (zoom == 1).all() else scipy.ndimage.zoom(pixels, (1, *zoom, 1), order=1)
    if len(shape) == 4:
        if shape[1 if is_first else 3] == 3 and batch.shape[2] != 3:
            pixels = pixels[..., [0, 0, 0] if batch.shape[2] == 1 else [0, 1, 2]]
        pixels = np.moveaxis(pixels, 3, 1) if is_first else pixels
    else:
        pixels = Images(pixels, "grey" if len(shape) == 3 else batch.layout).as_given()
        pixels = pixels.reshape(len(batch), -1) if len(shape) == 2 else pixels
    types = {"tensor(uint8)": np.uint8, "tensor(double)": np.float64, "tensor(float16)": np.float16}
    return np.ascontiguousarray(pixels, types.get(kind, np.float32))
