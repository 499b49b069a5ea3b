"""The ways to update a network. Each tunes its learning rate, and nothing else."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash.features.update.models import Model
from fifa_dash.stats.perceptron import Perceptron
from fifa_dash.stats.splits import sequential_holdout

RATES = np.array([1e-5, 1e-4, 1e-3, 3e-3, 1e-2, 3e-2, 1e-1])
#: Few steps keep what the network knew. One step takes at most this many rows.
STEPS, STEP_ROWS = 25, 500
MEMBERS = 3
#: The latest rows tune an update, since it is for the rows that come next.
TUNING_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Version:
    #: The period after which it took over; -1 for the original.
    period: int = -1
    rate: float = np.nan
    tuning_seconds: float = 0.0
    training_seconds: float = 0.0
    members: tuple[Perceptron, ...] = ()

    @property
    def network(self) -> Perceptron:
        return Perceptron.mean_of(self.members) if len(self.members) > 1 else self.members[0]


class Updater(ABC):
    versions: list[Version]
    #: Whether, once it has been updated, it is so after every batch.
    goes_on = False

    @abstractmethod
    def predict(self, rows: Ints) -> Floats: ...

    @abstractmethod
    def update(self, period: int, past: Ints, window: Ints) -> None:
        """`past` is every row so far, and `window` the failed batch and the one before."""


@dataclass(frozen=True, eq=False)
class Examples:
    """Every row as the network takes it."""

    model: Model
    features: Floats
    targets: Floats
    can_teach: Mask


@dataclass(eq=False)
class NoUpdate(Updater):
    examples: Examples
    versions: list[Version] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.versions.append(Version(members=(self.examples.model.network,)))

    def predict(self, rows: Ints) -> Floats:
        outputs = self.versions[-1].network(self.examples.features[rows])
        return self.examples.model.predictions(outputs)

    def update(self, period: int, past: Ints, window: Ints) -> None:
        pass


class AllLayers(NoUpdate):
    def update(self, period: int, past: Ints, window: Ints) -> None:
        rows = subsample(window[self.examples.can_teach[window]], STEPS * STEP_ROWS)
        if len(rows) < 2:
            return
        started, tuning = time.perf_counter(), sequential_holdout(len(rows), TUNING_SHARE)
        network, inputs = self._to_train(self.examples.features[rows])
        targets = self.examples.targets[rows]
        tried = network.copies(len(RATES)).trained(
            _batches(inputs[~tuning], targets[~tuning]), RATES
        )
        misses = ((tried(inputs[tuning]) - targets[tuning]) ** 2).sum(axis=(1, 2))
        rate, tuned = float(RATES[np.nan_to_num(misses, nan=np.inf).argmin()]), time.perf_counter()
        members = self._with(network.trained(_batches(inputs, targets), rate))
        seconds = (tuned - started, time.perf_counter() - tuned)
        self.versions.append(Version(period, rate, *seconds, members))

    def _to_train(self, features: Floats) -> tuple[Perceptron, Floats]:
        """The part that learns, and its inputs."""
        return self.versions[-1].network, features

    def _with(self, trained: Perceptron) -> tuple[Perceptron, ...]:
        return (trained,)


class LastLayer(AllLayers):
    def _to_train(self, features: Floats) -> tuple[Perceptron, Floats]:
        network = self.versions[-1].network
        return replace(network, layers=network.layers[-1:]), network.signals(features)[-2]

    def _with(self, trained: Perceptron) -> tuple[Perceptron, ...]:
        return (replace(trained, layers=(*self.versions[-1].network.layers[:-1], *trained.layers)),)


class Ensemble(AllLayers):
    """Each update trains a fresh copy of the original, and the latest few are averaged."""

    goes_on = True

    def _to_train(self, features: Floats) -> tuple[Perceptron, Floats]:
        return self.versions[0].network, features

    def _with(self, trained: Perceptron) -> tuple[Perceptron, ...]:
        earlier = self.versions[-1].members if len(self.versions) > 1 else ()
        return (*earlier, trained)[-MEMBERS:]


METHODS = {"last layer": LastLayer, "all layers": AllLayers, "ensemble": Ensemble}


def _batches(inputs: Floats, targets: Floats) -> Iterator[tuple[Floats, Floats]]:
    parts = -(-len(inputs) // STEP_ROWS)
    return (
        (inputs[step % parts :: parts], targets[step % parts :: parts]) for step in range(STEPS)
    )
