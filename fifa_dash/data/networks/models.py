"""Wrap the user's `model=` as a `Network`, and check it against the table's predictions."""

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
    # A user with a module has imported PyTorch already, and others are spared the slow import.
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
    is_estimator = hasattr(model, "n_features_in_")
    return Function(partial(_predict_flat, model, predict) if is_estimator else predict)


def _predict_flat(model: Any, predict: Any, images: Any) -> Any:
    """Call a scikit-learn estimator on flattened images, under its feature names."""
    flat = images.reshape(len(images), -1)
    names = getattr(model, "feature_names_in_", None)
    return predict(flat if names is None else pd.DataFrame(flat, columns=names))


def activations(model: Any, images: ArrayLike, layers: str | Sequence[str] | None = None) -> Layers:
    """Return each layer's activations, one row per image, in the form that `embeddings=` takes.

    The default layer is the last hidden one.
    """
    network, pictures = as_network(model), Images.of(as_numbers(images, "images"))
    wanted = [layers] if isinstance(layers, str) else layers
    return network.outputs(pictures, wanted or network.hidden(pictures))
