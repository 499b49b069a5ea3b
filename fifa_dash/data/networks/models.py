"""Take whatever the user gives as `model=`."""

import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from fifa_dash._utils.arrays import as_numbers
from fifa_dash._utils.errors import InputError
from fifa_dash.data.images.images import Images
from fifa_dash.data.networks.network import Function, Layers, Network
from fifa_dash.data.networks.onnx_network import OnnxNetwork


def as_network(model: Any) -> Network:
    if isinstance(model, Network):
        return model
    if isinstance(model, str | os.PathLike):
        return OnnxNetwork.read(Path(model).expanduser())
    # Whoever holds a module has imported PyTorch, so nobody else pays for that.
    if (torch := sys.modules.get("torch")) and isinstance(model, torch.nn.Module):
        from fifa_dash.data.networks.torch_network import TorchNetwork

        return TorchNetwork(model)
    methods = ("predict_proba", "decision_function", "predict")
    predict = next((getattr(model, each) for each in methods if hasattr(model, each)), model)
    if not callable(predict):
        raise InputError(
            "model must be a PyTorch module, the path of an ONNX file, or a function that takes "
            f"a batch of images; got a {type(model).__name__}."
        )
    return Function(
        partial(_on_lines, model, predict) if hasattr(model, "n_features_in_") else predict
    )


def _on_lines(model: Any, predict: Any, images: Any) -> Any:
    """A scikit-learn estimator takes each image as a line, under the names that it learnt."""
    lines = images.reshape(len(images), -1)
    names = getattr(model, "feature_names_in_", None)
    return predict(lines if names is None else pd.DataFrame(lines, columns=names))


def activations(model: Any, images: ArrayLike, layers: str | Sequence[str] | None = None) -> Layers:
    """Per layer, by default the last hidden one, a line per image, as `embeddings=` takes."""
    network, pictures = as_network(model), Images.of(as_numbers(images, "images"))
    wanted = [layers] if isinstance(layers, str) else layers
    return network.outputs(pictures, wanted or network.hidden(pictures))
