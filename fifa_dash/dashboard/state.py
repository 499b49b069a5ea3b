"""Server-side state. The browser holds only the names of things and the selection's steps.

`Sessions` has a `Session` for each user, which has a `Document` for each open analysis.
"""

from __future__ import annotations

import hashlib
import json
import logging
import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Generic, TypedDict, TypeGuard, TypeVar
from urllib.parse import quote

import numpy as np
from flask import Flask, Response, request
from flask_caching import Cache

from fifa_dash._utils.arrays import Mask
from fifa_dash._utils.errors import InputError
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.group import SELECTION, Group
from fifa_dash.analysis.store import Store
from fifa_dash.dashboard.backups import Backup, fingerprint, home
from fifa_dash.dashboard.files.draft import SetupDraft
from fifa_dash.dashboard.files.temporary import TempFolder
from fifa_dash.dashboard.files.uploads import Upload, UploadedTable
from fifa_dash.dashboard.jobs import JOB_LOCK, Job, JobTable
from fifa_dash.data.cleaning import decimal_of
from fifa_dash.data.frames import Frame
from fifa_dash.features.drift.periods import Periods
from fifa_dash.features.drift.settings import DriftSettings
from fifa_dash.features.drift.stream import Stream
from fifa_dash.features.indecision.result import Indecision
from fifa_dash.groups.regions.shapes import Operation
from fifa_dash.groups.validation.selections import RowSelection
from fifa_dash.render.figures.drawing import Drawing
from fifa_dash.samples import SAMPLES

T = TypeVar("T")
COOKIE, SERVED = "fifa-dash-user", "served"
FIRST_SAMPLE = next(iter(SAMPLES))
STALE = "This page is out of date: its analysis was rebuilt or closed. Reload the page."
#: A closed browser tab looks like one that is reloading, so the least recently used are evicted.
MOST_TABS = 20
_tab_lock = threading.RLock()
_analysed: dict[str, Analysis] = {}


def tab_id() -> str:
    """Return the id of the requesting browser tab, which assets/browser_tab.js sends."""
    return request.headers.get("X-Tab") or request.args.get("tab", "")


class PerTab(Generic[T]):
    """A descriptor with one value per browser tab, since tabs share a cookie. Needs a request."""

    def __init__(self, default: Callable[[], T]) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = f"_{name}_by_tab"

    def __get__(self, instance: object, owner: type) -> T:
        with _tab_lock:
            values = self._values(instance)
            value = values[tab_id()] if tab_id() in values else self._default()
            self.__set__(instance, value)
            return value

    def __set__(self, instance: object, value: T) -> None:
        with _tab_lock:
            values = self._values(instance)
            values.pop(tab_id(), None)
            values[tab_id()] = value
            if len(values) > MOST_TABS:
                del values[next(iter(values))]

    def _values(self, instance: object) -> dict[str, T]:
        return vars(instance).setdefault(self._name, {})


class Step(TypedDict, total=False):
    """One way of picking rows. `how` combines them with the rows of the earlier steps."""

    how: Operation
    group: str
    nodes: list[int]
    where: list[list[Any]]
    #: The ends of a brush on the error histogram.
    error: list[float]
    #: Positions in the table, ticked in the grid.
    rows: list[int]
    #: The first and last of a range of periods, and the settings that define the periods.
    periods: list[int]
    period: int | str
    timezone: str | None
    #: The space that a t-SNE maps, and the corners of a lasso on that map.
    space: str
    corners: list[list[float]]
    #: The token of a group on the server, such as one made in Python or on an earlier graph.
    held: str
    sharpen: bool
    #: Whether the user saw held-out errors while picking, which rules out a verdict.
    has_errors: bool


class View(TypedDict):
    """What a page shows: the name of a source in the table menu, and its `Document.key`."""

    source: str
    graph: str


class Selection(View):
    """The browser's selection, as the steps that pick its rows."""

    steps: list[Step]


def matches_view(selection: Selection | None, view: View) -> TypeGuard[Selection]:
    """Return whether there is a selection, and it belongs to the graph that the page shows."""
    return selection is not None and selection["graph"] == view["graph"]


@dataclass(eq=False)
class Document:
    """An analysis that one user has open. It resolves the browser's selections to groups."""

    analysis: Analysis
    backup: Backup
    #: Unique to this graph, so that requests about an earlier graph are recognised as stale.
    key: str = field(default_factory=lambda: f"g{secrets.token_hex(6)}")

    jobs = PerTab[JobTable](dict)
    #: The table that was uploaded to the Drift tab, and the settings that its fields show.
    drift_upload = PerTab[UploadedTable | None](lambda: None)
    drift_fields = PerTab[DriftSettings | None](lambda: None)
    #: The table that was uploaded to the Training data tab, with a result store of its own.
    training_upload = PerTab[tuple[Frame, Store] | None](lambda: None)
    #: The result that the Confidence tab shows, which need not be in the analysis's store.
    indecision = PerTab[Indecision | None](lambda: None)

    def __post_init__(self) -> None:
        self._held: dict[str, Group] = {}
        #: The selection that the browser last had. Python may since have set another.
        self._synced = self.analysis.selection
        # All panels request the same selection at once. The lock and cache give them one group.
        self._lock, self._cached_resolve = threading.RLock(), lru_cache(16)(self._resolve)

    @property
    def decimal(self) -> str | None:
        return decimal_of(self.analysis.dataset.frame, self.analysis.dataset.setup)

    @cached_property
    def drawing(self) -> Drawing:
        analysis = self.analysis
        regions = {analysis.mark(g): analysis.graph.nodes_of(g.members) for g in analysis.groups}
        return Drawing.of(analysis.layout, regions)

    def group(self, selection: Selection) -> Group | None:
        """Return the selected group, or None if nothing is selected."""
        steps = json.dumps(selection["steps"])
        with self._lock:
            group = self._cached_resolve(steps, self.analysis.my_groups.revision)
        return group if group.size or group.name != SELECTION else None

    def other_group(self, name: str, group: Group | None) -> Group | None:
        """Return the named group to compare `group` with, or None for the rest of the rows."""
        other = self.analysis.by_name.get(name)
        return other if other and other.size and other is not group else None

    def rows_and_name(self, selection: Selection) -> tuple[Mask, str]:
        group = self.group(selection) or self._pick({})
        return group.members, group.name

    def publish_selection(self, group: Group | None, *, is_linked: bool) -> None:
        """Set `analysis.selection`, unless Python has set one that the page has yet to show."""
        with self._lock:
            if not is_linked or self.analysis.selection is self._synced:
                self._synced = self.analysis.selection = group

    def pending_steps(self) -> list[Step] | None:
        """Return the steps of a selection that Python has set since the last call, if any."""
        with self._lock:
            if (group := self.analysis.selection) is self._synced:
                return None
            self._synced = group
            return self.steps_to(group)

    def steps_to(self, group: Group | None) -> list[Step]:
        if group is None:
            return []
        if self.analysis.by_name.get(group.name) is group:
            return [{"group": group.name}]
        # Keep the same object if possible, or two linked pages would update each other for ever.
        held = group if group.name == SELECTION else group.copy(name=SELECTION, note="")
        self._held[token := secrets.token_hex(4)] = held
        return [{"held": token}]

    def initial_steps(self) -> list[Step]:
        """Return the steps of the analysis's own selection, or else of its worst group."""
        analysis, kept = self.analysis, self.analysis.selection
        if kept and (kept.name == SELECTION or analysis.by_name.get(kept.name) is kept):
            return self.steps_to(kept)
        return self.steps_to(next(iter(analysis.groups + analysis.episodes), None))

    def _resolve(self, text: str, edition: int) -> Group:
        steps: list[Step] = json.loads(text)
        if not steps:
            return self._pick({})
        *earlier, step = steps
        if not earlier:
            return self._pick(step)
        before = self._cached_resolve(json.dumps(earlier), edition)
        if "sharpen" in step:
            return before.sharpen() if before.size and before.finding.recogniser else before
        return before.combined(step.get("how", "add"), self._pick(step))

    def _pick(self, step: Step) -> Group:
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
            first, last = step["periods"]
            members = (periods.of_row >= first) & (periods.of_row <= last)
        elif "corners" in step:
            members = analysis.tsne_map(step["space"]).rows_within(np.array(step["corners"]))
        return Group(SELECTION, RowSelection(members, is_blind=is_blind), analysis.shared)


def precompute(analysis: Analysis) -> Analysis:
    """Compute what the first screen needs, so that delays and errors occur inside the job."""
    _ = analysis.layout, [group.rule for group in analysis.by_name.values()]
    analysis.describe_totals(analysis.by_name.values())
    if first := next((group for group in analysis.reported if group.has_rest), None):
        first.compare()
    return analysis


class StaleError(InputError):
    def __init__(self, graph: str) -> None:
        super().__init__(STALE)
        self.graph = graph


@dataclass(frozen=True)
class ModalJob:
    """A job behind the progress dialog. A callback passes its result to `on_done`."""

    title: str
    job: Job[Any]
    on_done: Callable[[Any], object]
    #: The id of the element that shows an error.
    alert: str


@dataclass(eq=False)
class Session:
    """One user's open analyses and files. A source is the name of an entry in the table menu."""

    backup_folder: Path
    #: By source, with the most recently shown last.
    documents: dict[str, Document] = field(default_factory=dict)
    #: Each source's uploads, kept so that a new set-up can read them differently.
    uploads: dict[str, list[Upload]] = field(default_factory=dict)
    #: Each browser tab's latest download. Its folder is deleted when the entry is replaced.
    downloads: dict[str, tuple[TempFolder, Path]] = field(default_factory=dict)

    modal = PerTab[ModalJob | None](lambda: None)
    draft = PerTab(SetupDraft)

    def has_open(self, source: str | None, analysis: Analysis) -> bool:
        """Return whether the analysis is still open. Another tab may have closed or replaced it."""
        document = self.documents.get(source or "")
        return document is not None and document.analysis.my_groups is analysis.my_groups

    def add(self, source: str, analysis: Analysis) -> None:
        """Open the analysis as `source`. If it replaces another, it takes over that backup."""
        earlier = self.documents.get(source)
        backup = earlier.backup if earlier else Backup(self.backup_folder / source)
        self.documents[source] = Document(analysis, backup)

    def close(self, source: str) -> None:
        self.uploads.pop(source, None)
        if document := self.documents.pop(source, None):
            document.backup.remove()

    def earlier_analyses(self) -> list[Analysis]:
        """Return the analyses whose settings a new table may inherit, the latest first."""
        return [
            document.analysis
            for source, document in reversed(self.documents.items())
            if source not in SAMPLES or document.analysis.my_groups
        ]


class Sessions:
    """The sessions of one app, by cookie. A linked app has one, which it shares with Python."""

    def __init__(
        self, server: Flask, analysis: Analysis | None, *, is_linked: bool, is_shared: bool
    ) -> None:
        self._cache = Cache(server, config={"CACHE_TYPE": "SimpleCache", "CACHE_THRESHOLD": 500})
        #: The analysis that the server was started with. Each user gets a copy.
        self._offered = {SERVED: analysis} if analysis else {}
        #: Its backup's name, which is the same when the same file is served again.
        self._served_backup = fingerprint(analysis) if analysis and not is_linked else SERVED
        self._sessions: dict[str, Session] = {}
        #: Remote users of a linked analysis must not be offered the host's backups.
        self._lists_backups = not (is_linked and is_shared)
        self.is_linked = is_linked
        if is_linked and analysis:
            backup = Backup(self.current.backup_folder / secrets.token_hex(6))
            backup.set_baseline(analysis)
            self.current.documents[SERVED] = Document(analysis, backup)
        else:
            server.after_request(_with_cookie)
        server.after_request(self._back_up)

    def _back_up(self, response: Response) -> Response:
        """Update the backups after every callback. A failure is reported, and the change stays."""
        session = self._sessions.get("" if self.is_linked else request.cookies.get(COOKIE, ""))
        if session and request.path.endswith("/_dash-update-component"):
            # assets/failures.js shows the header's message, or clears it if it is empty.
            for document in list(session.documents.values()):
                try:
                    if document.backup.sync(document.analysis):
                        response.headers.setdefault("X-Backup-Failure", "")
                except InputError as error:
                    response.headers["X-Backup-Failure"] = quote(str(error))
        return response

    @property
    def current(self) -> Session:
        """The session of the current request."""
        name = "" if self.is_linked else request.cookies.get(COOKIE)
        if name is None:
            raise InputError("Allow cookies for this address: one keeps your work from others'.")
        if name not in self._sessions:
            folder = home() / hashlib.sha256(name.encode()).hexdigest()[:32]
            self._sessions.setdefault(name, Session(folder))
        return self._sessions[name]

    def titles(self) -> dict[str, str]:
        """Return the title of each source: the user's tables, the backups, then the samples."""
        served = {SERVED: self._offered[SERVED].title} if SERVED in self._offered else {}
        documents = self.current.documents
        own = {source: document.analysis.title for source, document in documents.items()}
        samples = {source: sample.title for source, sample in SAMPLES.items()}
        taken = {self._served_backup, *(each.backup.folder.name for each in documents.values())}
        found = Backup.titles_in(self.current.backup_folder) if self._lists_backups else {}
        own |= {name: title for name, title in found.items() if name not in taken}
        return served | {source: own[source] for source in own if source not in samples} | samples

    def open(self, source: str) -> Document:
        """Return the source's document, restoring it from its backup or copying it if needed."""
        session = self.current
        if source not in session.documents:
            if source not in self.titles():
                raise InputError(STALE)
            name = self._served_backup if source == SERVED else source
            backup = Backup(session.backup_folder / name)
            backup.keep_if_empty = source == SERVED and bool(self._offered[SERVED].my_groups)
            try:
                analysis = backup.read(self._offered.get(source))
            except ValueError as error:
                if source not in (SERVED, *SAMPLES):
                    raise
                # A damaged backup is left in place, and the table opens without it.
                logging.getLogger(__name__).warning("%s: %s", backup.folder, error)
                analysis = None
            analysis = analysis or (self._offered.get(source) or analysed_sample(source)).copy()
            backup.set_baseline(analysis)
            session.documents.setdefault(source, Document(analysis, backup))
        return session.documents[source]

    def document(self, view: View) -> Document:
        """Return the document that a page shows, or raise StaleError if it is no longer open."""
        document = self.current.documents.get(view["source"])
        if document is None or document.key != view["graph"]:
            raise StaleError(view["graph"])
        return document

    def cached(self, key: Any, compute: Callable[[], T]) -> T:
        """Cache a small result by `key`. `memoize` uses `repr`, which abbreviates large arrays."""
        name = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
        if (result := self._cache.get(name)) is None:
            self._cache.set(name, result := compute(), timeout=0)
        return result


def analysed_sample(name: str = FIRST_SAMPLE) -> Analysis:
    """Return a sample's analysis, which is computed once. Each user works on a copy."""
    if name not in _analysed:
        with JOB_LOCK:
            _analysed[name] = _analysed.get(name) or precompute(SAMPLES[name].analyze())
    return _analysed[name]


def _with_cookie(response: Response) -> Response:
    if request.path == "/" and response.status_code == 200 and COOKIE not in request.cookies:
        year = 365 * 24 * 3_600
        response.set_cookie(COOKIE, secrets.token_urlsafe(24), year, httponly=True, samesite="Lax")
    return response
