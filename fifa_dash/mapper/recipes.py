"""Recipes: the lenses, metric, cover and clusterer from which a graph is built."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fifa_dash.arrays import Mask
from fifa_dash.data.dataset import Dataset
from fifa_dash.errors import InputError
from fifa_dash.mapper.clustering import Bisector, Clusterer
from fifa_dash.mapper.cover import MOST_INTERVALS, Cover
from fifa_dash.mapper.graph import Graph, build_graph
from fifa_dash.mapper.lenses import Lens, LensChoice, make_lenses
from fifa_dash.mapper.metrics import normalised_points

#: The default cover has about this many cells, which gives a few hundred nodes.
CELLS = 400


@dataclass(frozen=True)
class Settings:
    """The user's choices. The recipe fills in those that are None."""

    lenses: Sequence[LensChoice] | None = None
    metric: str | None = None
    cover: Any = None
    clusterer: Clusterer | None = None

    def __post_init__(self) -> None:
        if self.cover is not None and not hasattr(self.cover, "perc_overlap"):
            raise InputError("cover must be a fifa_dash.Cover or a kmapper.Cover.")
        if self.clusterer is not None and not hasattr(self.clusterer, "fit_predict"):
            raise InputError("clusterer must be a scikit-learn clusterer, such as KMeans(3).")


def paper_graph(dataset: Dataset, search: Mask, settings: Settings) -> Graph:
    """The graph of sections 2.8.1 and 2.9.1."""
    outcome = dataset.outcome
    points = normalised_points(dataset.inputs, settings.metric or outcome.paper_metric, search)
    choices = ["pc1", *outcome.paper_lenses()] if settings.lenses is None else settings.lenses
    lenses = make_lenses(choices, dataset, points, search)
    cover = settings.cover or _default_cover(lenses, int(search.sum()))
    return build_graph(
        np.column_stack([lens.values for lens in lenses]),
        points,
        _with_classes_apart(cover, lenses) if isinstance(cover, Cover) else cover,
        Bisector() if settings.clusterer is None else settings.clusterer,
        search,
        dataset.positions,
    )


def _default_cover(lenses: list[Lens], rows: int) -> Cover:
    cells = min(CELLS, rows / 8) / np.prod([lens.classes or 1 for lens in lenses])
    smooth = sum(lens.classes is None for lens in lenses)
    return Cover(int(np.clip(round(cells ** (1 / max(smooth, 1))), 2, 20)))


def _with_classes_apart(cover: Cover, lenses: list[Lens]) -> Cover:
    settings = [
        (min(lens.classes, MOST_INTERVALS), 0.0) if lens.classes else setting
        for lens, setting in zip(lenses, cover.per_lens(len(lenses)), strict=True)
    ]
    return Cover(*zip(*settings, strict=True))
