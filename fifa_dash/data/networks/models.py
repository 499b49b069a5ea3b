"""Wrap the user's `model=` as a `Network`, and check it against the table's predictions."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy
from numpy.typing import ArrayLike

from fifa_dash._utils.arrays import Floats, Ints, as_numbers, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import percent
from fifa_dash.data.images.images import Images
from fifa_dash.data.networks.network import OUTPUT, Function, Layers, Network
from fifa_dash.data.networks.onnx_network import OnnxNetwork
from fifa_dash.data.outcome.tasks import Outcome, Regression
from fifa_dash.data.variables import label_key

#: Below this agreement or correlation with the table's predictions, the user gets a caution.
LEAST_AGREEMENT = 0.8
#: About this many images are tried for a classifier, and half as many for a regressor.
SAMPLE = 64
_ADVICE = (
    "so it may not be the model behind them. Give the images as the model takes them: "
    "bytes are divided by 255, and other values go in as they are."
)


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
            f"a batch of images; got a {type(model).__name__}.",
            option="model",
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


@dataclass(frozen=True)
class ModelCheck:
    #: Per class, the index of its score in the model's output.
    units: dict[int, int]
    caution: str = ""

    @classmethod
    def of(cls, network: Network, images: Images, outcome: Outcome, positions: Ints) -> ModelCheck:
        is_regression, predicted = isinstance(outcome, Regression), outcome.prediction
        everything = np.arange(len(positions))
        rows = subsample(everything, SAMPLE // 2) if is_regression else _stratified(predicted)
        predicted, scores = predicted[rows], scores_of(network, images[positions[rows]], outcome)
        if is_regression:
            least = predicted.std() * scores[:, 0].std() * LEAST_AGREEMENT
            if np.cov(predicted, scores[:, 0], bias=True)[0, 1] >= least:
                return cls({})
            return cls({}, f"The model's output does not follow the table's predictions, {_ADVICE}")
        units, agreement = _match(outcome.variable.categories, predicted.astype(int), scores)
        caution = f"The model agrees with {percent(agreement)} of the predictions tried, {_ADVICE}"
        return cls(units, caution if agreement < LEAST_AGREEMENT else "")


def scores_of(network: Network, images: Images, outcome: Outcome) -> Floats:
    """Return the model's output, one-hot encoded if a function returns labels."""
    values, classes = network.outputs(images, [OUTPUT])[OUTPUT], outcome.variable
    if classes.categories and values.shape[1] == 1 and values.dtype.kind != "f":
        codes = classes.encode(pd.Series(values[:, 0]))
        values = codes[:, None] == np.arange(len(classes.categories))
    return as_numbers(values, "The model's output").astype(float)


def _stratified(predicted: Floats) -> Ints:
    classes = np.unique(predicted)
    each = max(2, SAMPLE // len(classes))
    return np.concatenate([subsample(np.flatnonzero(predicted == c), each) for c in classes])


def _match(classes: Sequence[str], predicted: Ints, scores: Floats) -> tuple[dict[int, int], float]:
    """Assign outputs to classes so that they agree most with the predictions, and say how well.

    The default, for ties and poor agreement, takes labels as indices, or else in sorted order.
    """
    if (width := scores.shape[1]) == 1:
        threshold = 0.5 if scores.min() >= 0 and scores.max() <= 1 else 0
        agreement = float(np.mean((scores[:, 0] >= threshold) == predicted))
        return dict.fromkeys(range(len(classes)), 0), max(agreement, 1 - agreement)
    keys = list(map(label_key, classes))
    are_indices = all(key.isdecimal() and int(key) < width for key in keys)
    default = dict(enumerate(map(int, keys) if are_indices else range(min(len(keys), width))))
    votes, tie_break = np.zeros((2, len(classes), width))
    np.add.at(votes, (predicted, scores.argmax(axis=1)), 1)
    tie_break[list(default), list(default.values())] = 0.5
    found = scipy.optimize.linear_sum_assignment(votes + tie_break, maximize=True)
    if (agreement := votes[found].sum() / len(predicted)) >= LEAST_AGREEMENT:
        return dict(zip(found[0].tolist(), found[1].tolist(), strict=True)), float(agreement)
    return default, float(votes[tie_break > 0].sum() / len(predicted))
