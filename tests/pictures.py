"""Simulated images, and a model whose right saliency is known.

The class is the brighter of two squares. Neuron 0 sums the left one and neuron 1 the right, each
less a threshold, and neuron 2 sums the top left corner. A smudge in that corner, which has nothing
to do with the class, makes the model answer "left".
"""

import numpy as np
import pandas as pd
from onnx import TensorProto, helper, numpy_helper

from fifa_dash.data.networks.onnx_network import OnnxNetwork

SIDE = 14
LEFT, RIGHT, CORNER = np.s_[6:10, 2:6], np.s_[6:10, 8:12], np.s_[0:2, 0:4]
AREAS = np.zeros((3, SIDE, SIDE), np.float32)
for area, where in zip(AREAS, (LEFT, RIGHT, CORNER), strict=True):
    area[where] = 1
THRESHOLDS = np.float32([-6, -6, -4])
#: The outputs are "right" and then "left": not their sorted order.
SCORES = np.float32([[0, 1], [1, 0], [0, 9]])


def layers(images):
    flat = images.reshape(len(images), -1) / np.float32(255)
    hidden = np.maximum(flat @ AREAS.reshape(3, -1).T + THRESHOLDS, 0)
    return {"hidden": hidden, "output": hidden @ SCORES}


def marked(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    images = rng.integers(0, 40, (rows, SIDE, SIDE), np.uint8)
    is_left, is_smudged = rng.random(rows) < 0.5, rng.random(rows) < 0.25
    for chosen, where in ((is_left, LEFT), (~is_left, RIGHT), (is_smudged, CORNER)):
        images[chosen, *where] += 200
    table = {
        "truth": np.where(is_left, "left", "right"),
        "prediction": np.array(["right", "left"])[layers(images)["output"].argmax(axis=1)],
    }
    return pd.DataFrame(table), images


def is_smudged(images):
    return images[:, 0, 0] > 100


def onnx_graph(batch="rows"):
    weights = {"areas": AREAS.reshape(3, -1).T, "thresholds": THRESHOLDS, "scores": SCORES}
    nodes = [
        helper.make_node("Flatten", ["images"], ["flat"]),
        helper.make_node("Gemm", ["flat", "areas", "thresholds"], ["sums"]),
        helper.make_node("Relu", ["sums"], ["hidden"]),
        helper.make_node("MatMul", ["hidden", "scores"], ["output"]),
    ]
    graph = helper.make_graph(
        nodes,
        "squares",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, [batch, 1, SIDE, SIDE])],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, [batch, 2])],
        [numpy_helper.from_array(each, name) for name, each in weights.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def onnx_model(batch="rows"):
    return OnnxNetwork(onnx_graph(batch).SerializeToString())
