"""The ways to look at a set of rows: beside other rows, as plots, and as images."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from PIL import Image

from fifa_dash._utils.arrays import Floats, Mask, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress, silent
from fifa_dash.analysis.shared import SharedContext
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.images.tiles import contact_sheet
from fifa_dash.data.variables import Variable
from fifa_dash.explain.distributions import Distribution, cumulative_curves, distribution
from fifa_dash.explain.images import gallery
from fifa_dash.explain.images.saliency import Saliency
from fifa_dash.io.column_names import find_column
from fifa_dash.render.figures.distribution import cumulative_figure, distribution_figure
from fifa_dash.render.figures.errors import outcome_figures, time_figure

#: As in the paper's Table 4.
NEURONS, CLASSES = 5, 3


class Views:
    """The part of a `Group` that needs only its rows."""

    name: str
    members: Mask
    shared: SharedContext
    _dataset: Dataset

    def compare(self, other: Views | None = None) -> pd.DataFrame:
        """How each variable differs from the rest, or from `other`; the most different first."""
        sides = self._sides(other)
        return self.shared.comparer.compare(sides[0], None if other is None else sides[1])

    def distribution(self, variable: str, other: Views | None = None) -> Distribution:
        """The binned values of `variable`, here and in the rest or in `other`."""
        return distribution(*self._column(variable), *self._sides(other))

    def plot(
        self, variable: str, other: Views | None = None, *, cumulative: bool = False
    ) -> go.Figure:
        """The figure of `distribution`, or the cumulative curves with the KS gap marked."""
        names, column = (self.name, other.name if other else "Rest"), self._column(variable)
        if cumulative and (curves := cumulative_curves(*column, *self._sides(other))):
            return cumulative_figure(curves, names)
        return distribution_figure(self.distribution(variable, other), names)

    def error_plots(self) -> dict[str, go.Figure]:
        """By name: "parity" and "histogram", or "confusion" and "probabilities"; and "time"."""
        figures = outcome_figures(self._dataset, self.members, self.name)
        if self._dataset.time:
            figures["time"] = time_figure(self._dataset, self.members, self.name)
        return figures

    def gallery(self, most: int = 32) -> Image.Image:
        """A picture of images spread over its rows, each with its truth and its prediction."""
        rows = subsample(np.flatnonzero(self._sides(None)[0]), most)
        return contact_sheet(gallery.row_tiles(self._dataset, rows))

    def mean_images(self, other: Views | None = None) -> tuple[Floats, Floats]:
        """Its mean image and that of the rest, or of `other`, as height by width by channels."""
        here, there = (gallery.mean_image(self._dataset, side) for side in self._sides(other))
        return here, there

    def neurons(self, layer: str | None = None, other: Views | None = None) -> pd.DataFrame:
        """KS per neuron of a layer of the embeddings, against the rest or `other`."""
        neurons, (here, there) = self.shared.neurons, self._sides(other)
        return neurons.compare(neurons.checked(layer), here, None if other is None else there)

    def neuron_saliency(
        self,
        layer: str | None = None,
        other: Views | None = None,
        *,
        neurons: int | Sequence[int] | None = None,
        most: int | None = None,
        progress: Progress = silent,
    ) -> list[Saliency]:
        """For these neurons, or else the five that set it apart most, on `most` of its images."""
        layer = self.shared.neurons.checked(layer)
        if neurons is None:
            neurons = self.neurons(layer, other)["neuron"].head(NEURONS).tolist()
        chosen = np.ravel(neurons).tolist()
        return self.shared.explainer.of_neurons(self._sides(None)[0], layer, chosen, most, progress)

    def class_saliency(
        self, *classes: object, most: int | None = None, progress: Progress = silent
    ) -> list[Saliency]:
        """For these classes, or else those most confused here; or for a regression's output."""
        explainer, members = self.shared.explainer, self._sides(None)[0]
        labels = classes or explainer.leading_classes(members, CLASSES)
        return explainer.of_classes(members, list(labels), most, progress)

    def own_saliency(self, *, most: int | None = None) -> list[Saliency]:
        """The maps that you brought with `saliency=`, for its images."""
        if not (maps := self._dataset.frame.maps):
            raise InputError("The analysis has no maps of yours. Give saliency= (--saliency).")
        return [self.shared.explainer.brought(self._sides(None)[0], name, most) for name in maps]

    def _column(self, variable: str) -> tuple[Variable, Floats]:
        columns = self._dataset.every_column
        return columns[find_column(columns, variable, "a distribution")]

    def _sides(self, other: Views | None) -> tuple[Mask, Mask]:
        if other is not None:
            self._check(other)
        for group in (self, other or self):
            if not group.members.any():
                raise InputError(f"{group.name} has no rows in this table, so nothing to compare.")
        return self.members, ~self.members if other is None else other.members

    def _check(self, other: Views) -> None:
        if not isinstance(other, Views) or other._dataset is not self._dataset:
            raise InputError("Give a group of the same analysis, or one from its select().")
