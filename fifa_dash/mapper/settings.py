"""The parts of a recipe that the user may replace."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fifa_dash._utils import limits
from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash._utils.errors import InputError
from fifa_dash.data.dataset import Dataset
from fifa_dash.mapper.clustering import Clusterer, NamedClusterer
from fifa_dash.mapper.cover import MOST_INTERVALS, Cover
from fifa_dash.mapper.graph import Graph, build_graph
from fifa_dash.mapper.lenses import Lens, LensChoice

#: The default cover has about this many cells, which gives a few hundred nodes.
CELLS = 400


@dataclass(frozen=True)
class Settings:
    """The recipe fills in those that are None."""

    lenses: Sequence[LensChoice] | None = None
    metric: str | None = None
    cover: Any = None
    clusterer: Any = None

    def __post_init__(self) -> None:
        if isinstance(named := self.clusterer, str | tuple):
            parts = (named,) if isinstance(named, str) else named
            object.__setattr__(self, "clusterer", NamedClusterer(*parts))
        if self.cover is not None and not hasattr(self.cover, "perc_overlap"):
            raise InputError("cover must be a fifa_dash.Cover or a kmapper.Cover.")
        if self.clusterer is not None and not hasattr(self.clusterer, "fit_predict"):
            raise InputError("clusterer must be a scikit-learn clusterer, such as KMeans(3).")

    def build(
        self,
        dataset: Dataset,
        search: Mask,
        lenses: list[Lens],
        points: Floats,
        cover: Cover,
        clusterer: Clusterer,
    ) -> Graph:
        """With the recipe's `cover` and `clusterer`, unless the user chose others."""
        chosen = self.cover or cover
        if isinstance(chosen, Cover):
            chosen = _with_classes_apart(chosen.completed(cover), lenses)
        else:
            # kmapper's own visits every cell, empty or not.
            cells = np.broadcast_to(getattr(chosen, "n_cubes", 1), len(lenses))
            limits.COVER.check(float(cells.prod(dtype=float)), "This cover")
        return build_graph(
            np.column_stack([lens.values for lens in lenses]),
            points,
            chosen,
            clusterer if self.clusterer is None else self.clusterer,
            search,
            dataset.positions,
        )


def default_cover(lenses: list[Lens], search: Mask, resolution: float) -> Cover:
    classes = np.prod([lens.classes or 1 for lens in lenses])
    cells = resolution**2 * min(CELLS, search.sum() / 8) / classes
    smooth = sum(lens.classes is None for lens in lenses)
    return Cover(int(np.clip(round(cells ** (1 / max(smooth, 1))), 2, 20)))


def _with_classes_apart(cover: Cover, lenses: list[Lens]) -> Cover:
    settings = [
        (min(lens.classes, MOST_INTERVALS), 0.0) if lens.classes else setting
        for lens, setting in zip(lenses, cover.per_lens(len(lenses)), strict=True)
    ]
    return Cover(*zip(*settings, strict=True))
