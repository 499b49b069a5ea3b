"""From a dataset to its graph and its findings, in the steps of docs/method.md.

1. Model the error: `mapper.error_model`.
2. Build the Mapper graph: `mapper.recipes`.
3. Grow the graph's communities into regions: `search.guided`, which fits shapes with `regions`.
4. Test the regions on held-out rows: `validation.guided`.
5. Scan for bad entities and stretches of time: `search.scans`.
6. Build the graph again, with the confirmed groups in the error model.

The paper's recipe has no steps 1 and 6, and takes steps 3 and 4 in `search.paper`.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from fifa_dash._utils.arrays import Mask
from fifa_dash._utils.errors import InputError, check_choice
from fifa_dash._utils.progress import Progress, silent
from fifa_dash._utils.threads import one_thread
from fifa_dash.data.dataset import Dataset
from fifa_dash.groups.findings import Finding, SearchContext
from fifa_dash.groups.search.guided import Candidates, Search
from fifa_dash.groups.search.paper import paper_findings
from fifa_dash.groups.search.scans import demote_time_proxies, find_episodes, with_bad_entities
from fifa_dash.groups.validation.guided import cross_fitted, guided_findings
from fifa_dash.mapper.error_model import ErrorModel
from fifa_dash.mapper.graph import Graph
from fifa_dash.mapper.layout import Layout, lay_out
from fifa_dash.mapper.recipes import GraphSettings, guided_graph, paper_graph
from fifa_dash.stats.splits import blocked_holdout

#: Per level of detail: the graph's resolution, and the ratio of loss at which a core is listed
#: apart from its surroundings.
DETAILS = {"coarse": (0.6, np.inf), "medium": (1.0, 1.5), "fine": (1.6, 1.0)}
#: The stages reported to `progress`, in order: reading, and then the six steps.
STAGES = READING, MODELLING, BUILDING, SEARCHING, TESTING, SCANNING, REDRAWING = (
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
    """The options of `analyze` that steer the search."""

    recipe: str = "guided"
    detail: str = "medium"
    settings: GraphSettings = field(default_factory=GraphSettings)
    holdout: float = 0.25
    random_state: int = 0

    def __post_init__(self) -> None:
        check_choice("recipe", self.recipe, ("guided", "paper"))
        check_choice("detail", self.detail, DETAILS)
        if not isinstance(seed := self.random_state, Integral) or seed < 0:
            raise InputError(f"random_state must be a whole number of 0 or more; got {seed!r}.")

    def changed(self, **keywords: Any) -> "Method":
        """Return a copy with these keywords of `analyze` set, unless they are None."""
        given = {name: value for name, value in keywords.items() if value is not None}
        parts = {name: given.pop(name) for name in vars(self.settings) if name in given}
        return replace(self, settings=replace(self.settings, **parts), **given)

    def keywords(self) -> dict[str, Any]:
        """Return the options as keywords of `analyze`."""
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
        return self.context.claimed_by(self.findings).free

    @cached_property
    def layout(self) -> Layout:
        return lay_out(self.graph, self.context.dataset.outcome.error)


def search_context(dataset: Dataset, method: Method) -> SearchContext:
    rng = np.random.default_rng(method.random_state)
    return SearchContext(dataset, blocked_holdout(dataset, method.holdout, rng))


def discover(context: SearchContext, method: Method, progress: Progress) -> Discovery:
    with one_thread():
        return (_paper if method.recipe == "paper" else _guided)(context, method, progress)


def _paper(context: SearchContext, method: Method, progress: Progress) -> Discovery:
    resolution, _ = DETAILS[method.detail]
    progress(BUILDING)
    graph = paper_graph(context.dataset, context.split.search, method.settings, resolution)
    progress(SEARCHING)
    findings = paper_findings(context, graph)
    progress(SCANNING)
    return Discovery(method, context, graph, *_scan(context, findings))


def _guided(context: SearchContext, method: Method, progress: Progress) -> Discovery:
    dataset, (resolution, core_ratio) = context.dataset, DETAILS[method.detail]

    def search(context: SearchContext, report: Progress) -> tuple[ErrorModel, Graph, Candidates]:
        report(MODELLING)
        rng = np.random.default_rng(method.random_state)
        model = ErrorModel.fit(dataset, context.fitter.bins, context.split.search, rng)
        report(BUILDING)
        graph = guided_graph(model, method.settings, resolution)
        report(SEARCHING)
        return model, graph, Search(context, graph).regions()

    model, graph, regions = search(context, progress)
    progress(TESTING)
    findings = guided_findings(context, regions, core_ratio)
    findings = cross_fitted(findings, context, lambda fold: search(fold, silent)[-1])
    progress(SCANNING)
    findings, episodes = _scan(context, findings)
    if groups := [finding.members for finding in findings if finding.is_confirmed]:
        progress(REDRAWING)
        model = model.with_groups(groups)
        del graph  # Free its points before the next graph takes as much memory.
        graph = guided_graph(model, method.settings, resolution)
    return Discovery(method, context, graph, findings, episodes)


def _scan(context: SearchContext, findings: list[Finding]) -> tuple[list[Finding], list[Finding]]:
    findings = demote_time_proxies(with_bad_entities(findings, context), context)
    return findings, find_episodes(context, context.claimed_by(findings).free)
