"""An analysis as one user has it open, and the group that the browser's selection stands for."""

from __future__ import annotations

import json
import secrets
import threading
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, TypedDict

import numpy as np

from fifa_dash._utils.arrays import Mask
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.group import SELECTION, Group
from fifa_dash.analysis.store import Store
from fifa_dash.dashboard.backups import Backup
from fifa_dash.dashboard.browser_tabs import PerTab
from fifa_dash.dashboard.extras import UploadedTable
from fifa_dash.dashboard.jobs import Job
from fifa_dash.data.frames import Frame
from fifa_dash.data.typed_settings import decimal_of
from fifa_dash.features.drift.periods import Periods
from fifa_dash.features.drift.settings import DriftSettings
from fifa_dash.features.drift.stream import Stream
from fifa_dash.features.indecision.result import Indecision
from fifa_dash.groups.regions.shapes import Operation
from fifa_dash.groups.validation.selections import Choice
from fifa_dash.render.figures.drawing import Drawing


class Step(TypedDict, total=False):
    """One way of picking rows, and `how` they join those picked before."""

    how: Operation
    group: str
    nodes: list[int]
    where: list[list[Any]]
    #: The ends of a brush on the error histogram.
    error: list[float]
    #: Positions in the table, ticked in the grid.
    rows: list[int]
    #: The first and the last of a run of periods, and how the time was cut into those.
    periods: list[int]
    period: int | str
    timezone: str | None
    #: A lasso on the t-SNE of a space.
    space: str
    corners: list[list[float]]
    #: A selection that the server holds, as one made in Python or on an earlier graph.
    held: str
    sharpen: bool
    #: Whether the view showed held-out errors.
    has_errors: bool


class View(TypedDict):
    source: str
    graph: str


class Selection(View):
    steps: list[Step]


@dataclass(eq=False)
class Opened:
    analysis: Analysis
    backup: Backup
    #: Tells this graph from any other, such as one that a tab knew before a restart.
    key: str = field(default_factory=lambda: f"g{secrets.token_hex(6)}")

    #: What each tab waits for, by what it has asked.
    jobs = PerTab[dict[str, dict[str, Job[Any]]]](dict)
    #: A new table that the tab Drift checks, and the settings that its fields show.
    watched = PerTab[UploadedTable | None](lambda: None)
    watch = PerTab[DriftSettings | None](lambda: None)
    #: A table without predictions that was sent to the tab Training data, with its own store.
    readings = PerTab[tuple[Frame, Store] | None](lambda: None)
    #: What the tab Confidence shows, whether or not it is kept.
    indecision = PerTab[Indecision | None](lambda: None)

    def __post_init__(self) -> None:
        self._held: dict[str, Group] = {}
        #: The selection as the browser last had it. Python may since have set another.
        self._shown = self.analysis.selection
        # All panels ask for the same selection at once, and share one group.
        self._lock, self._resolved = threading.RLock(), lru_cache(16)(self._resolve)

    @property
    def decimal(self) -> str | None:
        return decimal_of(self.analysis.dataset.frame, self.analysis.dataset.setup)

    @cached_property
    def drawing(self) -> Drawing:
        analysis = self.analysis
        regions = {analysis.mark(g): analysis.graph.nodes_of(g.members) for g in analysis.groups}
        return Drawing.of(analysis.layout, regions)

    def group(self, selection: Selection) -> Group | None:
        with self._lock:
            group = self._resolved(json.dumps(selection["steps"]), self.analysis.my_groups.edition)
        return group if group.size or group.name != SELECTION else None

    def compared(self, selection: Selection) -> Group | None:
        """The selection, if it has rows and leaves some."""
        group = self.group(selection)
        return group if group and group.has_rest else None

    def other(self, name: str, group: Group | None) -> Group | None:
        """The group to compare with. None stands for the rest."""
        other = self.analysis.by_name.get(name)
        return other if other and other.size and other is not group else None

    def rows_and_name(self, selection: Selection) -> tuple[Mask, str]:
        group = self.group(selection) or self._picked({})
        return group.members, group.name

    def publish(self, group: Group | None, *, is_linked: bool) -> None:
        """Never over a selection from Python that the page has yet to get."""
        with self._lock:
            if not is_linked or self.analysis.selection is self._shown:
                self._shown = self.analysis.selection = group

    def news(self) -> list[Step] | None:
        """The steps to a selection that the browser does not have."""
        with self._lock:
            if (group := self.analysis.selection) is self._shown:
                return None
            self._shown = group
            return self.steps_to(group)

    def steps_to(self, group: Group | None) -> list[Step]:
        if group is None:
            return []
        if self.analysis.by_name.get(group.name) is group:
            return [{"group": group.name}]
        # The very same object where it can be, or two linked pages would take turns for ever.
        held = group if group.name == SELECTION else group.copy(name=SELECTION, note="")
        self._held[token := secrets.token_hex(4)] = held
        return [{"held": token}]

    def first_steps(self) -> list[Step]:
        """What the user had picked by hand, or else the worst group."""
        analysis, kept = self.analysis, self.analysis.selection
        if kept and (kept.name == SELECTION or analysis.by_name.get(kept.name) is kept):
            return self.steps_to(kept)
        return self.steps_to(next(iter(analysis.groups + analysis.episodes), None))

    def _resolve(self, text: str, edition: int) -> Group:
        steps: list[Step] = json.loads(text)
        if not steps:
            return self._picked({})
        *earlier, step = steps
        if not earlier:
            return self._picked(step)
        before = self._resolved(json.dumps(earlier), edition)
        if "sharpen" in step:
            return before.sharpen() if before.size and before.finding.recogniser else before
        return before.combined(step.get("how", "add"), self._picked(step))

    def _picked(self, step: Step) -> Group:
        analysis, dataset = self.analysis, self.analysis.dataset
        is_blind, members = not step.get("has_errors"), np.zeros(dataset.size, bool)
        if group := analysis.by_name.get(step.get("group", "")):
            return group
        if "held" in step:
            return self._held[step["held"]]
        if "where" in step:
            return analysis.where(*step["where"], judge=is_blind)
        if "nodes" in step:
            members = analysis.graph.rows_in(step["nodes"])
        elif "rows" in step:
            members = np.isin(dataset.positions, step["rows"])
        elif "error" in step:
            low, high = step["error"]
            members = (dataset.outcome.error >= low) & (dataset.outcome.error <= high)
        elif "periods" in step:
            periods = Periods.of(Stream.of(dataset), step["period"], step["timezone"])
            members = (periods.of_row >= step["periods"][0]) & (
                periods.of_row <= step["periods"][1]
            )
        elif "corners" in step:
            members = analysis.row_map(step["space"]).rows_within(np.array(step["corners"]))
        return Group(SELECTION, Choice(members, is_blind=is_blind), analysis.shared)


def made_ready(analysis: Analysis) -> Analysis:
    """Do what the first screen needs, so that it is timed, and can fail, with the job."""
    _ = analysis.layout, [group.rule for group in analysis.by_name.values()]
    analysis.told_totals(analysis.by_name.values())
    if first := next((group for group in analysis.reported if group.has_rest), None):
        first.compare()
    return analysis
