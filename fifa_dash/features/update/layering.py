"""The correction layer as an update: the model stays, and the layer on top of it is refitted."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import silent
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.loading import FEWEST_ROWS
from fifa_dash.features.correction.layer import Layer, applied
from fifa_dash.features.correction.operating_point import OperatingPoint
from fifa_dash.features.correction.recipes import local_layer
from fifa_dash.features.correction.subjects import Subject, confirmed_subjects
from fifa_dash.features.update.methods import TUNING_SHARE, Updater, Version
from fifa_dash.groups.discovery import Method, discover, search_context
from fifa_dash.stats.splits import Split, sequential_holdout


@dataclass(eq=False)
class Layering(Updater):
    """The analysis's own groups were found with later rows in view, so it finds its own."""

    dataset: Dataset
    seed: int
    versions: list[Version] = field(default_factory=lambda: [Version()])
    _groups: list[Subject] = field(default_factory=list)
    _point: OperatingPoint = field(default_factory=OperatingPoint)
    _searched: int = 0
    _layer: Layer | None = None

    def predict(self, rows: Ints) -> Floats:
        prediction = self.dataset.outcome.prediction[rows]
        return (
            applied(prediction, self._layer.proposals(self.dataset.take(rows)))
            if self._layer
            else prediction
        )

    def update(self, period: int, past: Ints, window: Ints) -> None:
        if len(window := subsample(window)) < 2:
            return
        started = time.perf_counter()
        if len(past) >= max(2 * self._searched, FEWEST_ROWS):
            self._search(past)
        tuning = sequential_holdout(len(window), TUNING_SHARE)
        helps = self._helps(self._fitted(window[~tuning]), self.dataset.take(window[tuning]))
        tuned, layer = time.perf_counter(), self._fitted(window)
        parts = tuple(part for part, is_on in zip(layer.parts, helps, strict=True) if is_on)
        self._layer = replace(layer, parts=parts)
        self.versions.append(Version(period, np.nan, tuned - started, time.perf_counter() - tuned))

    def _search(self, past: Ints) -> None:
        self._searched, method = len(past), Method(random_state=self.seed)
        with suppress(InputError):
            context = search_context(self.dataset.take(subsample(past, 50_000)), method)
            self._groups = confirmed_subjects(discover(context, method, silent))
            groups = [each.members for each in self._groups]
            self._point = OperatingPoint.of(context.dataset.outcome, groups)

    def _fitted(self, rows: Ints) -> Layer:
        split = Split.in_order(len(rows))
        return local_layer(self.dataset.take(rows), split, self._groups, self._point)

    def _helps(self, layer: Layer, rows: Dataset) -> list[bool]:
        """Per part, whether it lowers the error that the parts before it leave."""
        outcome, best, helps = self._point.weighted(rows.outcome), rows.outcome.prediction, []

        def misses(prediction: Floats) -> float:
            return outcome.total(outcome.with_predictions(prediction).training_loss)

        for proposal in layer.proposals(rows):
            helps.append(misses(tried := applied(best, [proposal])) < misses(best))
            best = tried if helps[-1] else best
        return helps
