"""Step 2 of `groups.discovery`: each recipe's lenses, metric, cover and clusterer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fifa_dash._utils import limits
from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash._utils.errors import InputError
from fifa_dash.data.dataset import Dataset
from fifa_dash.mapper.clustering import Bisector, NamedClusterer
from fifa_dash.mapper.cover import MOST_INTERVALS, Cover
from fifa_dash.mapper.error_model import ErrorModel
from fifa_dash.mapper.graph import Graph, build_graph
from fifa_dash.mapper.lenses import Lens, LensChoice, make_lenses
from fifa_dash.stats.design import normalised_points

#: The default cover has about this many cells, which gives a few hundred nodes. A small table gets
#: fewer, with this many rows each.
CELLS, ROWS_PER_CELL = 400, 8
#: The guided cover has one interval per 30 rows within these limits, and this overlap.
ROWS_PER_INTERVAL, INTERVALS, OVERLAP = 30, (4, 28), 0.6
#: The lens hardly varies within a cell, but as an axis of this weight it leads held-out rows there.
LENS_WEIGHT = 5
#: The guided lens stretches the upper tail down to this share of the rows, or one interval's rows.
FINEST_TAIL = 0.01


@dataclass(frozen=True)
class GraphSettings:
    """The parts of a recipe that the user replaces. The recipe fills in those that are None."""

    lenses: Sequence[LensChoice] | None = None
    metric: str | None = None
    cover: Any = None
    clusterer: Any = None

    def __post_init__(self) -> None:
        if isinstance(named := self.clusterer, str | tuple):
            parts = (named,) if isinstance(named, str) else named
            object.__setattr__(self, "clusterer", NamedClusterer(*parts))
        if self.cover is not None and not hasattr(self.cover, "perc_overlap"):
            raise InputError("cover must be a fifa_dash.Cover or a kmapper.Cover.", option="cover")
        if self.clusterer is not None and not hasattr(self.clusterer, "fit_predict"):
            raise InputError(
                "clusterer must be a scikit-learn clusterer, such as KMeans(3).", option="clusterer"
            )


def paper_graph(dataset: Dataset, search: Mask, given: GraphSettings, resolution: float) -> Graph:
    """Build the graph of the paper's sections 2.8.1 and 2.9.1."""
    metric = given.metric or dataset.outcome.paper_metric
    points = normalised_points(dataset.inputs, metric, search, dataset.components)
    choices = ["pc1", *dataset.outcome.paper_lenses()] if given.lenses is None else given.lenses
    lenses = make_lenses(choices, dataset, points, search)
    lens, cover = _covered(lenses, given.cover, _default_cover(lenses, search, resolution))
    clusterer = Bisector() if given.clusterer is None else given.clusterer
    return build_graph(lens, points, cover, clusterer, search, dataset.positions)


def guided_graph(model: ErrorModel, given: GraphSettings, resolution: float) -> Graph:
    """Build the graph whose lens is the expected loss, and whose points are its contributions."""
    dataset, search = model.dataset, model.search
    lenses = [Lens(_stretched_ranks(model.expected_loss, search))]
    points = np.empty((dataset.size, model.contributions.shape[1] + 1), np.float32)
    points[:, :-1], points[:, -1] = model.contributions, LENS_WEIGHT * lenses[0].values
    own = Cover(round(resolution * np.clip(search.sum() / ROWS_PER_INTERVAL, *INTERVALS)), OVERLAP)
    if given.metric or given.lenses is not None:
        plain = normalised_points(dataset.inputs, given.metric or "iqr", search, dataset.components)
        points = plain if given.metric else points
        if given.lenses is not None:
            lenses = make_lenses(given.lenses, dataset, plain, search)
            own = _default_cover(lenses, search, resolution)
    lens, cover = _covered(lenses, given.cover, own)
    bisector = Bisector(depth=4, total_share=0.2, least_variance=0.02 / resolution)
    clusterer = bisector if given.clusterer is None else given.clusterer
    return build_graph(lens, points, cover, clusterer, search, dataset.positions)


def _stretched_ranks(values: Floats, search: Mask) -> Floats:
    """Average the rank and its log from the top, so that the worst rows get their own intervals.

    Ties are broken at random, or equal values would leave intervals empty and tear the graph.
    """
    shuffled = np.argsort(np.random.default_rng(0).random(len(values)))
    order = shuffled[np.argsort(values[shuffled], kind="stable")]
    rank, rows = np.empty(len(order)), search.sum()
    rank[order] = np.cumsum(search[order]) / rows
    least = max(FINEST_TAIL, ROWS_PER_INTERVAL / rows)
    return (rank + np.log((1 + least - rank) / (1 + least)) / np.log(least / (1 + least))) / 2


def _default_cover(lenses: list[Lens], search: Mask, resolution: float) -> Cover:
    classes = np.prod([lens.classes or 1 for lens in lenses])
    cells = resolution**2 * min(CELLS, search.sum() / ROWS_PER_CELL) / classes
    smooth = sum(lens.classes is None for lens in lenses)
    return Cover(int(np.clip(round(cells ** (1 / max(smooth, 1))), 2, 20)))


def _covered(lenses: list[Lens], given: Any, default: Cover) -> tuple[Floats, Any]:
    """Return the lenses as columns, and the cover to use. In ours, each class has an interval."""
    cover = given or default
    if isinstance(cover, Cover):
        own = cover.completed(default).per_lens(len(lenses))
        settings = [
            (min(lens.classes, MOST_INTERVALS), 0.0) if lens.classes else setting
            for lens, setting in zip(lenses, own, strict=True)
        ]
        cover = Cover(*zip(*settings, strict=True))
    else:
        # kmapper's own cover visits every cell, empty or not.
        cells = np.broadcast_to(getattr(cover, "n_cubes", 1), len(lenses))
        limits.COVER.check(float(cells.prod(dtype=float)), "This cover")
    return np.column_stack([lens.values for lens in lenses]), cover
