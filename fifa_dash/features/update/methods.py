"""The ways to update a model: three that fine-tune its network, and a correction layer."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import silent
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.loading import FEWEST_ROWS
from fifa_dash.features.correction.layer import Layer, applied
from fifa_dash.features.correction.operating_point import OperatingPoint
from fifa_dash.features.correction.recipes import TargetGroup, confirmed_groups, local_layer
from fifa_dash.features.update.models import Model
from fifa_dash.groups.discovery import Method, discover, search_context
from fifa_dash.stats.perceptron import Perceptron
from fifa_dash.stats.splits import Split, sequential_holdout

#: The learning rates that an update chooses from. Nothing else is tuned.
RATES = np.array([1e-5, 1e-4, 1e-3, 3e-3, 1e-2, 3e-2, 1e-1])
#: Few steps of Adam keep what the network knew. One step takes at most this many rows.
STEPS, STEP_ROWS = 25, 500
#: The latest updates that an ensemble averages.
MEMBERS = 3
#: The share of its rows that validates an update. They are the latest, as the next rows follow.
VALIDATION_SHARE = 0.2
#: The most rows on which the correction layer searches for groups.
SEARCH_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Version:
    #: The period after which it took over, or -1 for the original.
    period: int = -1
    learning_rate: float = np.nan
    tuning_seconds: float = 0.0
    training_seconds: float = 0.0
    members: tuple[Perceptron, ...] = ()

    @property
    def network(self) -> Perceptron:
        return Perceptron.mean_of(self.members) if len(self.members) > 1 else self.members[0]


class Updater(ABC):
    versions: list[Version]
    #: Whether it updates after every batch from its first update on.
    is_continual = False

    @abstractmethod
    def predict(self, rows: Ints) -> Floats: ...

    @abstractmethod
    def update(self, period: int, past: Ints, window: Ints) -> None:
        """Add a version. `past` is every row so far, and `window` the latest two batches."""


class AllLayers(Updater):
    """Fine-tunes every layer of the latest version."""

    def __init__(self, model: Model, features: Floats, truth: Floats) -> None:
        self.model, self.features = model, features
        self.targets, self.has_target = model.targets(truth)
        self.versions = [Version(members=(model.network,))]

    def predict(self, rows: Ints) -> Floats:
        return self.model.predictions(self.versions[-1].network(self.features[rows]))

    def update(self, period: int, past: Ints, window: Ints) -> None:
        if len(rows := subsample(window[self.has_target[window]], STEPS * STEP_ROWS)) < 2:
            return
        started, held = time.perf_counter(), sequential_holdout(len(rows), VALIDATION_SHARE)
        (network, inputs), targets = self._trainable(self.features[rows]), self.targets[rows]
        tried = network.copies(len(RATES)).trained(_batches(inputs[~held], targets[~held]), RATES)
        losses = ((tried(inputs[held]) - targets[held]) ** 2).sum(axis=(1, 2))
        rate, tuned = float(RATES[np.nan_to_num(losses, nan=np.inf).argmin()]), time.perf_counter()
        members = self._members(network.trained(_batches(inputs, targets), rate))
        seconds = (tuned - started, time.perf_counter() - tuned)
        self.versions.append(Version(period, rate, *seconds, members))

    def _trainable(self, features: Floats) -> tuple[Perceptron, Floats]:
        """Return the layers that are to be trained, and their inputs."""
        return self.versions[-1].network, features

    def _members(self, trained: Perceptron) -> tuple[Perceptron, ...]:
        """Return the networks of the next version, given those layers after training."""
        return (trained,)


class LastLayer(AllLayers):
    """Fine-tunes the output layer, with the hidden layers frozen."""

    def _trainable(self, features: Floats) -> tuple[Perceptron, Floats]:
        network = self.versions[-1].network
        return replace(network, layers=network.layers[-1:]), network.forward(features)[-2]

    def _members(self, trained: Perceptron) -> tuple[Perceptron, ...]:
        return (replace(trained, layers=(*self.versions[-1].network.layers[:-1], *trained.layers)),)


class Ensemble(AllLayers):
    """Fine-tunes a fresh copy of the original each time, and averages the latest copies."""

    is_continual = True

    def _trainable(self, features: Floats) -> tuple[Perceptron, Floats]:
        return self.model.network, features

    def _members(self, trained: Perceptron) -> tuple[Perceptron, ...]:
        earlier = self.versions[-1].members if len(self.versions) > 1 else ()
        return (*earlier, trained)[-MEMBERS:]


METHODS = {"last layer": LastLayer, "all layers": AllLayers, "ensemble": Ensemble}


class CorrectionUpdater(Updater):
    """Leaves the model as it is, and refits a correction layer on top of it.

    The analysis found its groups with the later rows in view. So this searches the past rows for
    groups of its own, each time that those rows have doubled.
    """

    def __init__(self, dataset: Dataset, seed: int) -> None:
        self.dataset, self.method, self.versions = dataset, Method(random_state=seed), [Version()]
        self._groups: list[TargetGroup] = []
        self._point, self._searched = OperatingPoint(), 0
        self._layer: Layer | None = None

    def predict(self, rows: Ints) -> Floats:
        proposals = self._layer.proposals(self.dataset.take(rows)) if self._layer else []
        return applied(self.dataset.outcome.prediction[rows], proposals)

    def update(self, period: int, past: Ints, window: Ints) -> None:
        if len(window := subsample(window)) < 2:
            return
        started = time.perf_counter()
        if len(past) >= max(2 * self._searched, FEWEST_ROWS):
            self._search(past)
        held = sequential_holdout(len(window), VALIDATION_SHARE)
        helps = self._helpful_parts(self._fit(window[~held]), self.dataset.take(window[held]))
        tuned, layer = time.perf_counter(), self._fit(window)
        parts = tuple(part for part, is_on in zip(layer.parts, helps, strict=True) if is_on)
        self._layer = replace(layer, parts=parts)
        self.versions.append(Version(period, np.nan, tuned - started, time.perf_counter() - tuned))

    def _search(self, past: Ints) -> None:
        self._searched = len(past)
        with suppress(InputError):
            context = search_context(self.dataset.take(subsample(past, SEARCH_ROWS)), self.method)
            self._groups = confirmed_groups(discover(context, self.method, silent))
            groups = [each.members for each in self._groups]
            self._point = OperatingPoint.of(context.dataset.outcome, groups)

    def _fit(self, rows: Ints) -> Layer:
        split = Split.in_order(len(rows))
        return local_layer(self.dataset.take(rows), split, self._groups, self._point)

    def _helpful_parts(self, layer: Layer, rows: Dataset) -> list[bool]:
        """Select forwards: a part is kept if it lowers the loss that the kept parts leave."""
        outcome, best, helps = self._point.weighted(rows.outcome), rows.outcome.prediction, []

        def loss(prediction: Floats) -> float:
            return outcome.total(outcome.with_predictions(prediction).training_loss)

        for proposal in layer.proposals(rows):
            helps.append(loss(tried := applied(best, [proposal])) < loss(best))
            best = tried if helps[-1] else best
        return helps


def _batches(inputs: Floats, targets: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Yield a mini-batch per step. They interleave, so that each spans the whole window."""
    parts = -(-len(inputs) // STEP_ROWS)
    for step in range(STEPS):
        yield inputs[step % parts :: parts], targets[step % parts :: parts]
