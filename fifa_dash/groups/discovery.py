"""From a dataset to its graph and findings, by either recipe."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from threadpoolctl import ThreadpoolController

from fifa_dash.arrays import Mask
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.split import Split, split_rows
from fifa_dash.errors import InputError, check_choice
from fifa_dash.groups.episodes import beyond_episodes, find_episodes
from fifa_dash.groups.findings import Examiner, Finding
from fifa_dash.groups.guided import guided_findings
from fifa_dash.groups.paper import paper_findings
from fifa_dash.groups.rotation import rotated
from fifa_dash.groups.search import Region, Search
from fifa_dash.mapper.graph import Graph
from fifa_dash.mapper.guided import Guide
from fifa_dash.mapper.paper import paper_graph
from fifa_dash.mapper.settings import Settings

Progress = Callable[[str], object]
#: Per level of detail: the graph's resolution, and the ratio of loss at which a core is listed
#: apart from its surroundings.
DETAILS = {"coarse": (0.6, np.inf), "medium": (1.0, 1.5), "fine": (1.6, 1.0)}
_SEARCHING = "Finding groups and judging them on held-out rows"
_THREADS = ThreadpoolController()


@dataclass(frozen=True)
class Method:
    recipe: str
    detail: str
    settings: Settings
    holdout: float
    random_state: int

    def __post_init__(self) -> None:
        check_choice("recipe", self.recipe, ("guided", "paper"))
        check_choice("detail", self.detail, DETAILS)
        if not isinstance(seed := self.random_state, Integral) or seed < 0:
            raise InputError(f"random_state must be a whole number of 0 or more; got {seed!r}.")


@dataclass(frozen=True, eq=False)
class Discovery:
    method: Method
    examiner: Examiner
    graph: Graph
    findings: list[Finding]
    episodes: list[Finding]
    #: The rows that no confirmed group holds.
    ungrouped: Mask


def discover(dataset: Dataset, method: Method, progress: Progress) -> Discovery:
    # The matrices are small: threads cost more than they save, and could change the last digits.
    with _THREADS.limit(limits=1):
        split = split_rows(dataset, method.holdout, np.random.default_rng(method.random_state))
        examiner = Examiner(dataset, split)
        progress("Building the graph")
        recipe = _paper if method.recipe == "paper" else _guided
        graph, findings = recipe(examiner, method, progress)
        ungrouped = examiner.nothing_taken.plus(findings).free
        episodes = find_episodes(examiner, ungrouped)
    return Discovery(method, examiner, graph, findings, episodes, ungrouped)


def _paper(examiner: Examiner, method: Method, progress: Progress) -> tuple[Graph, list[Finding]]:
    resolution, _ = DETAILS[method.detail]
    graph = paper_graph(examiner.dataset, examiner.split.search, method.settings, resolution)
    progress(_SEARCHING)
    return graph, beyond_episodes(paper_findings(examiner, graph), examiner)


def _guided(examiner: Examiner, method: Method, progress: Progress) -> tuple[Graph, list[Finding]]:
    dataset, (resolution, apart) = examiner.dataset, DETAILS[method.detail]

    def guide_of(examiner: Examiner) -> Guide:
        rng = np.random.default_rng(method.random_state)
        return Guide.of(dataset, examiner.fitter.bins, examiner.split.search, rng)

    def search_again(split: Split) -> list[Region]:
        other = Examiner(dataset, split)
        graph = guide_of(other).graph(method.settings, resolution)
        return Search(other, graph).regions()

    guide = guide_of(examiner)
    graph = guide.graph(method.settings, resolution)
    progress(_SEARCHING)
    regions = Search(examiner, graph).regions()
    findings = beyond_episodes(
        rotated(guided_findings(examiner, regions, apart), examiner, search_again), examiner
    )
    if groups := [finding.members for finding in findings if finding.is_confirmed]:
        graph = guide.knowing(groups).graph(method.settings, resolution)
    return graph, findings
