"""From a dataset to its graph and findings, by either recipe."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from fifa_dash._utils.arrays import Mask
from fifa_dash._utils.errors import InputError, check_choice
from fifa_dash._utils.progress import Progress
from fifa_dash._utils.threads import one_thread
from fifa_dash.data.dataset import Dataset
from fifa_dash.groups.findings import Finding, SearchContext
from fifa_dash.groups.search.bad_entities import with_bad_entities
from fifa_dash.groups.search.cross_fitting import cross_fitted
from fifa_dash.groups.search.episodes import beyond_episodes, find_episodes
from fifa_dash.groups.search.growing import Region, Search
from fifa_dash.groups.search.guided import guided_findings
from fifa_dash.groups.search.paper import paper_findings
from fifa_dash.mapper.graph import Graph
from fifa_dash.mapper.guided import Guide
from fifa_dash.mapper.layout import Layout, lay_out
from fifa_dash.mapper.paper import paper_graph
from fifa_dash.mapper.settings import Settings
from fifa_dash.stats.splits import Split, blocked_holdout

#: Per level of detail: the graph's resolution, and the ratio of loss at which a core is listed
#: apart from its surroundings.
DETAILS = {"coarse": (0.6, np.inf), "medium": (1.0, 1.5), "fine": (1.6, 1.0)}
#: What `progress` is told, in this order. An error raised there cancels the work.
STAGES = READING, MODELLING, BUILDING, SEARCHING, JUDGING, SCANNING, REDRAWING = (
    "Reading the table",
    "Modelling the error",
    "Building the graph",
    "Finding groups",
    "Judging them on held-out rows",
    "Looking for bad stretches of time",
    "Drawing the groups into the graph",
)


@dataclass(frozen=True)
class Method:
    recipe: str = "guided"
    detail: str = "medium"
    settings: Settings = field(default_factory=Settings)
    holdout: float = 0.25
    random_state: int = 0

    def __post_init__(self) -> None:
        check_choice("recipe", self.recipe, ("guided", "paper"))
        check_choice("detail", self.detail, DETAILS)
        if not isinstance(seed := self.random_state, Integral) or seed < 0:
            raise InputError(f"random_state must be a whole number of 0 or more; got {seed!r}.")

    def changed(self, **keywords: Any) -> "Method":
        """With those keywords of `analyze` that are not None."""
        given = {name: value for name, value in keywords.items() if value is not None}
        parts = {name: given.pop(name) for name in vars(self.settings) if name in given}
        return replace(self, settings=replace(self.settings, **parts), **given)

    def keywords(self) -> dict[str, Any]:
        """All of it, as `analyze` takes it."""
        everything = {**vars(self), **vars(self.settings), "settings": None}
        return {name: value for name, value in everything.items() if value is not None}


@dataclass(frozen=True, eq=False)
class Discovery:
    method: Method
    context: SearchContext
    graph: Graph
    findings: list[Finding]
    episodes: list[Finding]

    @cached_property
    def ungrouped(self) -> Mask:
        """The rows that no confirmed group holds."""
        return self.context.nothing_taken.plus(self.findings).free

    @cached_property
    def layout(self) -> Layout:
        return lay_out(self.graph, self.context.dataset.outcome.error)


def search_context(dataset: Dataset, method: Method) -> SearchContext:
    rng = np.random.default_rng(method.random_state)
    return SearchContext(dataset, blocked_holdout(dataset, method.holdout, rng))


def discover(context: SearchContext, method: Method, progress: Progress) -> Discovery:
    with one_thread():
        return (_paper if method.recipe == "paper" else _guided)(context, method, progress)


def _with_episodes(
    context: SearchContext,
    method: Method,
    graph: Graph,
    findings: list[Finding],
    progress: Progress,
) -> Discovery:
    progress(SCANNING)
    findings = beyond_episodes(with_bad_entities(findings, context), context)
    episodes = find_episodes(context, context.nothing_taken.plus(findings).free)
    return Discovery(method, context, graph, findings, episodes)


def _paper(context: SearchContext, method: Method, progress: Progress) -> Discovery:
    resolution, _ = DETAILS[method.detail]
    progress(BUILDING)
    graph = paper_graph(context.dataset, context.split.search, method.settings, resolution)
    progress(SEARCHING)
    return _with_episodes(context, method, graph, paper_findings(context, graph), progress)


def _guided(context: SearchContext, method: Method, progress: Progress) -> Discovery:
    dataset, (resolution, apart) = context.dataset, DETAILS[method.detail]

    def guide_of(context: SearchContext) -> Guide:
        rng = np.random.default_rng(method.random_state)
        return Guide.of(dataset, context.fitter.bins, context.split.search, rng)

    def search_again(split: Split) -> list[Region]:
        other = SearchContext(dataset, split)
        graph = guide_of(other).graph(method.settings, resolution)
        return Search(other, graph).regions()

    progress(MODELLING)
    guide = guide_of(context)
    progress(BUILDING)
    graph = guide.graph(method.settings, resolution)
    progress(SEARCHING)
    regions = Search(context, graph).regions()
    progress(JUDGING)
    findings = cross_fitted(guided_findings(context, regions, apart), context, search_again)
    found = _with_episodes(context, method, graph, findings, progress)
    if not (groups := [finding.members for finding in found.findings if finding.is_confirmed]):
        return found
    progress(REDRAWING)
    findings, episodes, guide = found.findings, found.episodes, guide.knowing(groups)
    del found, graph  # Its points are as large as the next one's.
    return Discovery(method, context, guide.graph(method.settings, resolution), findings, episodes)
