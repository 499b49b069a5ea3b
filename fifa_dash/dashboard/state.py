"""What the server holds. The browser holds only a source's name and the selection."""

import hashlib
import json
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypedDict, TypeVar

import numpy as np
from flask import Flask
from flask_caching import Cache

from fifa_dash.analysis import Analysis
from fifa_dash.errors import InputError
from fifa_dash.group import Group
from fifa_dash.samples import SAMPLES

T = TypeVar("T")
OWN_TABLE = "table"
STALE = "The server now shows other data. Reload the page."


class Selection(TypedDict, total=False):
    """A listed group by name, or nodes picked by hand, or with neither, nothing."""

    source: str
    graph: str
    group: str
    nodes: list[int]


@dataclass(frozen=True, eq=False)
class Opened:
    analysis: Analysis
    about: str = ""

    @cached_property
    def key(self) -> str:
        """Tells this graph from any other, such as one that a tab knew before a restart."""
        members = self.analysis.graph.members
        content = [members.indices, members.indptr, self.analysis.dataset.outcome.error]
        return hashlib.sha256(b"".join(part.tobytes() for part in content)).hexdigest()[:10]

    @cached_property
    def listed(self) -> dict[str, Group]:
        return {group.name: group for group in self.analysis.groups + self.analysis.candidates}

    def group(self, selection: Selection) -> Group | None:
        graph = self.analysis.graph
        if nodes := selection.get("nodes"):
            return self.analysis.select(np.concatenate([graph.nodes[node] for node in nodes]))
        return self.listed.get(selection.get("group", ""))


class Workspace:
    """Analyses are kept by reference. Only small results per selection go through the cache."""

    def __init__(self, server: Flask, analysis: Analysis | None, title: str) -> None:
        self._cache = Cache(server, config={"CACHE_TYPE": "SimpleCache", "CACHE_THRESHOLD": 500})
        self._lock = threading.Lock()
        self._opened = {} if analysis is None else {OWN_TABLE: Opened(analysis)}
        #: The title of each source that can be opened. The first is shown at the start.
        self.titles = dict.fromkeys(self._opened, title or "Your table") or {
            name: sample.title for name, sample in SAMPLES.items()
        }

    def open(self, source: str) -> Opened:
        if source not in self.titles:
            raise InputError(STALE)
        with self._lock:
            if source not in self._opened:
                self._opened[source] = Opened(SAMPLES[source].analyze(), SAMPLES[source].about)
            return self._opened[source]

    def holder(self, selection: Selection) -> Opened:
        opened = self.open(selection["source"])
        if opened.key != selection["graph"]:
            raise InputError(STALE)
        return opened

    def cached(self, key: Any, compute: Callable[[], T]) -> T:
        """Keys are explicit: `memoize` goes by `repr`, which is alike for large arrays."""
        name = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
        if (result := self._cache.get(name)) is None:
            self._cache.set(name, result := compute(), timeout=0)
        return result
