"""The paper's graph (sections 2.8.1 and 2.9.1)."""

from fifa_dash._utils.arrays import Mask
from fifa_dash.data.dataset import Dataset
from fifa_dash.mapper.clustering import Bisector
from fifa_dash.mapper.graph import Graph
from fifa_dash.mapper.lenses import make_lenses
from fifa_dash.mapper.metrics import normalised_points
from fifa_dash.mapper.settings import Settings, default_cover


def paper_graph(dataset: Dataset, search: Mask, settings: Settings, resolution: float) -> Graph:
    outcome = dataset.outcome
    points = normalised_points(
        dataset.inputs, settings.metric or outcome.paper_metric, search, dataset.components
    )
    choices = ["pc1", *outcome.paper_lenses()] if settings.lenses is None else settings.lenses
    lenses = make_lenses(choices, dataset, points, search)
    cover = default_cover(lenses, search, resolution)
    return settings.build(dataset, search, lenses, points, cover, Bisector())
