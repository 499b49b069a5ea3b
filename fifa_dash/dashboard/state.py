"""What the server holds. The browser holds only a source's name, the detail and the selection."""

import hashlib
import json
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypedDict, TypeVar

import numpy as np
from dash import Input
from flask import Flask
from flask_caching import Cache

from fifa_dash.analysis import Analysis
from fifa_dash.errors import InputError
from fifa_dash.group import Group
from fifa_dash.samples import SAMPLES

T = TypeVar("T")
#: The inputs of a callback that shows what is open.
OPENED = (Input("source", "value"), Input("detail", "value"))
STALE = "The server now shows other data. Reload the page."


class Step(TypedDict, total=False):
    """A listed group by name, or nodes picked by hand, to add or else to subtract."""

    group: str
    nodes: list[int]
    subtract: bool


class Selection(TypedDict):
    source: str
    detail: str
    graph: str
    steps: list[Step]


@dataclass(frozen=True, eq=False)
class Opened:
    analysis: Analysis
    about: str = ""

    @cached_property
    def key(self) -> str:
        """Tells this graph from any other, such as one that a tab knew before a restart."""
        members = self.analysis.graph.members
        content = [members.indices, members.indptr, self.analysis.dataset.outcome.error]
        digest = hashlib.sha256(b"".join(part.tobytes() for part in content))
        return self.analysis.detail + digest.hexdigest()[:10]

    @cached_property
    def listed(self) -> dict[str, Group]:
        analysis = self.analysis
        groups = _with_children(analysis.groups + analysis.episodes + analysis.candidates)
        return {group.name: group for group in groups}

    def group(self, selection: Selection) -> Group | None:
        steps, dataset = selection["steps"], self.analysis.dataset
        if len(steps) == 1 and "group" in steps[0]:
            return self.listed.get(steps[0]["group"])
        members = np.zeros(dataset.size, bool)
        for step in steps:
            rows = (
                self.analysis.graph.rows_in(step["nodes"])
                if "nodes" in step
                else self.listed[step["group"]].members
            )
            members = members & ~rows if step.get("subtract") else members | rows
        return self.analysis.select(dataset.positions[members]) if members.any() else None


class Workspace:
    """Analyses are kept by reference. Only small results per selection go through the cache."""

    def __init__(self, server: Flask, analysis: Analysis | None, title: str) -> None:
        self._cache = Cache(server, config={"CACHE_TYPE": "SimpleCache", "CACHE_THRESHOLD": 500})
        self._lock = threading.Lock()
        self.first_detail = analysis.detail if analysis else "medium"
        #: The title of each source that can be opened. The first is shown at the start.
        self.titles = {name: sample.title for name, sample in SAMPLES.items()}
        self._opened: dict[tuple[str, str], Opened] = {}
        if analysis:
            self.titles = {"table": title or "Your table"}
            self._opened["table", analysis.detail] = Opened(analysis)

    def open(self, source: str, detail: str) -> Opened:
        if source not in self.titles:
            raise InputError(STALE)
        first, wanted = (source, self.first_detail), (source, detail)
        if wanted in self._opened:
            return self._opened[wanted]
        # Heavy work takes turns: two jobs at once are slower than one after the other.
        with self._lock:
            if first not in self._opened:
                self._opened[first] = Opened(SAMPLES[source].analyze(), SAMPLES[source].about)
            if wanted not in self._opened:
                base = self._opened[first]
                self._opened[wanted] = Opened(base.analysis.with_detail(detail), base.about)
            return self._opened[wanted]

    def holder(self, selection: Selection) -> Opened:
        opened = self.open(selection["source"], selection["detail"])
        if opened.key != selection["graph"]:
            raise InputError(STALE)
        return opened

    def cached(self, key: Any, compute: Callable[[], T]) -> T:
        """Keys are explicit: `memoize` goes by `repr`, which is alike for large arrays."""
        name = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
        if (result := self._cache.get(name)) is None:
            self._cache.set(name, result := compute(), timeout=0)
        return result


def _with_children(groups: list[Group]) -> Iterator[Group]:
    for group in groups:
        yield group
        yield from _with_children(group.children)
