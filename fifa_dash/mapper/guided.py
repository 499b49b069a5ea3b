"""The guided graph: its lens is the expected loss, and rows that fail for one reason are close."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask, subsample, union
from fifa_dash.data.bins import Bins
from fifa_dash.data.dataset import Dataset
from fifa_dash.mapper.clustering import Bisector
from fifa_dash.mapper.cover import Cover
from fifa_dash.mapper.error_model import expect
from fifa_dash.mapper.graph import Graph
from fifa_dash.mapper.lenses import Lens, make_lenses
from fifa_dash.mapper.metrics import normalised_points
from fifa_dash.mapper.settings import Settings, default_cover

INTERVALS, OVERLAP = 28, 0.6
MOST_REASONS = 24
#: Once a group is confirmed, this share of its rows' expected loss and reasons is the group's.
GROUP_SHARE = 0.75


@dataclass(frozen=True, eq=False)
class Guide:
    """What the error model says of each row."""

    dataset: Dataset
    search: Mask
    level: Floats
    #: Of length 1, so that the distance between two rows is that of the cosine.
    reasons: Floats

    @classmethod
    def of(cls, dataset: Dataset, bins: Bins, search: Mask, rng: np.random.Generator) -> Guide:
        signals = dataset.outcome.signals(search)
        # Scatter shows as a rise in both directions at once, so it needs no model of its own.
        signals.pop("erratic", None)
        reasons = expect(bins, list(signals.values()), search, rng)
        sample = subsample(np.flatnonzero(search))
        ranks = np.argsort([-each.at(sample).var() for each in reasons], kind="stable").argsort()
        level = np.zeros(dataset.size, np.float32)
        strongest = np.empty((min(len(reasons), MOST_REASONS), dataset.size), np.float32)
        for rank, reason in zip(ranks, reasons, strict=True):
            level += (values := reason.at())
            strongest[rank : rank + 1] = values
        strongest /= np.sqrt(np.einsum("ij,ij->j", strongest, strongest)) + 1e-12
        return cls(dataset, search, level, strongest.T)

    def knowing(self, groups: Sequence[Mask]) -> Guide:
        """The model only blurs the edge that a recogniser has since drawn. With each group as one
        more reason, nodes follow that edge, and a lasso around the group picks its rows.
        """
        loss = self.dataset.outcome.capped_loss(self.search)
        level, reasons = self.level.copy(), np.column_stack([self.reasons, *groups])
        grouped = union(groups, len(level))
        for rows in (*groups, ~grouped):
            if (seen := rows & self.search).any():
                own = level[rows] - level[seen].mean()
                level[rows] = loss[seen].mean() + (1 - GROUP_SHARE) * own
        reasons[grouped, : -len(groups)] *= 1 - GROUP_SHARE
        return Guide(self.dataset, self.search, level, reasons)

    def graph(self, settings: Settings, resolution: float) -> Graph:
        dataset, search = self.dataset, self.search
        lenses = [Lens("expected loss", self._lens())]
        # The lens hardly varies within a cell, but as an axis it guides held-out rows to theirs.
        points = np.empty((dataset.size, self.reasons.shape[1] + 1), np.float32)
        points[:, :-1], points[:, -1] = self.reasons, 5 * lenses[0].values
        cover = Cover(round(resolution * np.clip(search.sum() / 30, 4, INTERVALS)), OVERLAP)
        if settings.metric or settings.lenses is not None:
            plain = normalised_points(
                dataset.inputs, settings.metric or "iqr", search, dataset.components
            )
            points = plain if settings.metric else points
            if settings.lenses is not None:
                lenses = make_lenses(settings.lenses, dataset, plain, search)
                cover = default_cover(lenses, search, resolution)
        clusterer = Bisector(depth=4, spread=0.2, least=0.02 / resolution)
        return settings.build(dataset, search, lenses, points, cover, clusterer)

    def _lens(self) -> Floats:
        """By rank, stretched towards the top so that the worst few rows have intervals of their
        own. Ties are broken by lot, or equal values would leave intervals empty and tear the graph.
        """
        lots = np.argsort(np.random.default_rng(0).random(len(self.level)))
        order = lots[np.argsort(self.level[lots], kind="stable")]
        rank, rows = np.empty(len(order)), self.search.sum()
        rank[order] = np.cumsum(self.search[order]) / rows
        least = max(0.01, 30 / rows)
        return (rank + np.log((1 + least - rank) / (1 + least)) / np.log(least / (1 + least))) / 2
