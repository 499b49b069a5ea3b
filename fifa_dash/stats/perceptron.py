"""A multilayer perceptron as plain arrays, so that several copies can be trained at once.

scikit-learn's MLP can neither freeze layers nor train more than one network in a step.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats

#: Adam's 1 - beta1, 1 - beta2 and epsilon, at their usual values.
MEAN_RATE, SQUARE_RATE, EPSILON = 0.1, 0.001, 1e-8
#: By scikit-learn's names. Each derivative is a function of the activation's output.
ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "identity": lambda sums: sums,
    "relu": lambda sums: np.maximum(sums, 0),
    "tanh": np.tanh,
    "logistic": lambda sums: scipy.special.expit(sums),
    "softmax": lambda sums: scipy.special.softmax(sums, axis=-1),
    "exp": lambda sums: np.exp(np.minimum(sums, 50)),
}
DERIVATIVES: dict[str, Callable[[Floats], Floats]] = {
    "identity": np.ones_like,
    "relu": np.sign,
    "tanh": lambda output: 1 - output**2,
    "logistic": lambda output: output * (1 - output),
}


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Each layer is inputs by units, with the biases as a last row. Copies add a first axis."""

    layers: tuple[Floats, ...]
    activation: str
    output: str = "identity"

    @classmethod
    def initialised(
        cls, widths: Sequence[int], copies: int, rng: np.random.Generator, activation: str
    ) -> Perceptron:
        """Return untrained copies, with Glorot's uniform initialisation."""
        layers = (
            rng.uniform(-1, 1, (copies, inputs + 1, units)) * np.sqrt(6 / (inputs + units))
            for inputs, units in pairwise(widths)
        )
        return cls(tuple(each.astype(np.float32) for each in layers), activation)

    @classmethod
    def mean_of(cls, members: Sequence[Perceptron]) -> Perceptron:
        """Return one wider network, whose output before activation is the members' mean."""
        layers = []
        for place, parts in enumerate(zip(*(each.layers for each in members), strict=True)):
            weights, biases = [each[:-1] for each in parts], [each[-1:] for each in parts]
            if len(members[0].layers) == 1:
                layers.append(np.mean(parts, axis=0))
            elif place == len(members[0].layers) - 1:
                layers.append(np.vstack([*weights, np.sum(biases, axis=0)]) / len(members))
            else:
                joined = scipy.linalg.block_diag(*weights) if place else np.hstack(weights)
                layers.append(np.vstack([joined, np.hstack(biases)]))
        return replace(members[0], layers=tuple(layers))

    def __call__(self, inputs: Floats) -> Floats:
        return self.forward(inputs)[-1]

    def forward(self, inputs: Floats) -> list[Floats]:
        """Run the forward pass, and return the inputs followed by each layer's output."""
        activations = [inputs]
        for place, layer in enumerate(self.layers, 1):
            sums = activations[-1] @ layer[..., :-1, :]
            sums += layer[..., -1:, :]
            name = self.output if place == len(self.layers) else self.activation
            activations.append(ACTIVATIONS[name](sums))
        return activations

    def copies(self, count: int) -> Perceptron:
        return replace(self, layers=tuple(np.stack([each] * count) for each in self.layers))

    def copy_at(self, place: int) -> Perceptron:
        return replace(self, layers=tuple(each[place] for each in self.layers))

    def trained(self, batches: Iterable[tuple[Floats, Floats]], rate: float | Floats) -> Perceptron:
        """Take one Adam step per batch of inputs and targets. Copies may have a `rate` each."""
        network = replace(self, layers=tuple(each.copy() for each in self.layers))
        rate = np.asarray(rate, self.layers[0].dtype)[..., None, None]
        moments = [np.zeros((2, *each.shape), each.dtype) for each in self.layers]
        for step, (inputs, targets) in enumerate(batches, 1):
            length = rate * ((1 - (1 - SQUARE_RATE) ** step) ** 0.5 / (1 - (1 - MEAN_RATE) ** step))
            layers = zip(network.layers, network._gradients(inputs, targets), moments, strict=True)
            for layer, gradient, (mean, square) in layers:
                mean += MEAN_RATE * (gradient - mean)
                square += SQUARE_RATE * (gradient * gradient - square)
                layer -= length * mean / (np.sqrt(square) + EPSILON)
        return network

    def _gradients(self, inputs: Floats, targets: Floats) -> list[Floats]:
        """Backpropagate the output's canonical loss: squared error, cross-entropy or deviance."""
        *activations, outputs = self.forward(inputs)
        delta, gradients = (outputs - targets) / outputs.shape[-2], list[Floats]()
        ones = np.ones((1, outputs.shape[-2]), delta.dtype)
        for layer, signal in zip(self.layers[::-1], activations[::-1], strict=True):
            gradients.insert(0, np.concatenate([signal.mT @ delta, ones @ delta], axis=-2))
            if signal is not inputs:
                delta = (delta @ layer[..., :-1, :].mT) * DERIVATIVES[self.activation](signal)
        return gradients
