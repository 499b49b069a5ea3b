"""What the server holds for each user. The browser holds only names and the selection's steps."""

from __future__ import annotations

import hashlib
import json
import logging
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

from flask import Flask, Response, request
from flask_caching import Cache

from fifa_dash._utils.errors import InputError
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.dashboard.backups import Backup, fingerprint, home
from fifa_dash.dashboard.browser_tabs import PerTab
from fifa_dash.dashboard.draft import Draft
from fifa_dash.dashboard.jobs import HEAVY, Job
from fifa_dash.dashboard.opened import Opened, View, made_ready
from fifa_dash.dashboard.scratch import Folder
from fifa_dash.dashboard.uploads import Upload
from fifa_dash.samples import SAMPLES

T = TypeVar("T")
COOKIE, SERVED = "fifa-dash-user", "served"
FIRST_SAMPLE = next(iter(SAMPLES))
_analysed: dict[str, Analysis] = {}
STALE = "This page is out of date: its analysis was rebuilt or closed. Reload the page."


class StaleError(InputError):
    def __init__(self, graph: str) -> None:
        super().__init__(STALE)
        self.graph = graph


@dataclass(frozen=True)
class Task:
    """A job that the user waits for. Its result is what to do then, within a callback."""

    title: str
    job: Job[Callable[[], None]]
    #: The element that tells of a failure.
    alert: str


@dataclass(eq=False)
class User:
    #: The folder of this user's backups.
    shelf: Path
    #: By source, the latest last.
    opened: dict[str, Opened] = field(default_factory=dict)
    #: The files behind each source, kept so that its set-up can read them another way.
    tables: dict[str, list[Upload]] = field(default_factory=dict)
    #: By browser tab, its latest export. That folder goes when the next one takes its place.
    downloads: dict[str, tuple[Folder, Path]] = field(default_factory=dict)

    task = PerTab[Task | None](lambda: None)
    draft = PerTab(Draft)

    def still_has(self, source: str | None, analysis: Analysis) -> bool:
        """Another browser tab may have closed it or set it up anew, and named groups since."""
        opened = self.opened.get(source or "")
        return opened is not None and opened.analysis.my_groups is analysis.my_groups

    def add(self, source: str, analysis: Analysis) -> Opened:
        """In place of what is open as `source`, whose backup it takes over."""
        earlier = self.opened.get(source)
        self.opened[source] = Opened(
            analysis, earlier.backup if earlier else Backup(self.shelf / source)
        )
        return self.opened[source]

    def close(self, source: str) -> None:
        self.tables.pop(source, None)
        if opened := self.opened.pop(source, None):
            opened.backup.remove()

    def known(self) -> list[Analysis]:
        """The analyses from which a new table may take its settings, the latest first."""
        return [
            opened.analysis
            for source, opened in reversed(self.opened.items())
            if source not in SAMPLES or opened.analysis.my_groups
        ]


class Workspace:
    """Analyses are kept by reference. Only small results per selection go through the cache."""

    def __init__(
        self, server: Flask, analysis: Analysis | None, *, is_linked: bool, is_shared: bool
    ) -> None:
        self._cache = Cache(server, config={"CACHE_TYPE": "SimpleCache", "CACHE_THRESHOLD": 500})
        #: What every user may open. Each gets a copy, with groups and a selection of their own.
        self._offered = {SERVED: analysis} if analysis else {}
        #: The name of its backups, by which they are known when the same file is served again.
        self._served = fingerprint(analysis) if analysis and not is_linked else SERVED
        self._users: dict[str, User] = {}
        #: Those who share one linked analysis must not be offered the host's earlier ones.
        self._recovers = not (is_linked and is_shared)
        #: Whether the one user is also at the Python prompt, and shares the analysis with it.
        self.is_linked = is_linked
        if is_linked and analysis:
            (backup := Backup(self.user.shelf / secrets.token_hex(6))).start_from(analysis)
            self.user.opened[SERVED] = Opened(analysis, backup)
        else:
            server.after_request(_with_cookie)
        server.after_request(self._backed_up)

    def _backed_up(self, response: Response) -> Response:
        """After any callback, so that none can forget it. A change holds even if this fails."""
        user = self._users.get("" if self.is_linked else request.cookies.get(COOKIE, ""))
        if user and request.path.endswith("/_dash-update-component"):
            # For assets/failures.js, which shows or clears the message.
            for opened in list(user.opened.values()):
                try:
                    if opened.backup.catch_up(opened.analysis):
                        response.headers.setdefault("X-Backup-Failure", "")
                except InputError as error:
                    response.headers["X-Backup-Failure"] = quote(str(error))
        return response

    @property
    def user(self) -> User:
        name = "" if self.is_linked else request.cookies.get(COOKIE)
        if name is None:
            raise InputError("Allow cookies for this address: one keeps your work from others'.")
        if name not in self._users:
            self._users.setdefault(
                name, User(home() / hashlib.sha256(name.encode()).hexdigest()[:32])
            )
        return self._users[name]

    def titles(self) -> dict[str, str]:
        """By source: the user's own tables, those of an earlier server, then the samples."""
        served = {SERVED: self._offered[SERVED].title} if SERVED in self._offered else {}
        own = {source: opened.analysis.title for source, opened in self.user.opened.items()}
        samples = {source: sample.title for source, sample in SAMPLES.items()}
        taken = {self._served, *(each.backup.folder.name for each in self.user.opened.values())}
        found = Backup.listed(self.user.shelf) if self._recovers else {}
        own |= {name: title for name, title in found.items() if name not in taken}
        return served | {source: own[source] for source in own if source not in samples} | samples

    def open(self, source: str) -> Opened:
        user = self.user
        if source not in user.opened:
            if source not in self.titles():
                raise InputError(STALE)
            backup = Backup(user.shelf / (self._served if source == SERVED else source))
            backup.keeps_none = source == SERVED and bool(self._offered[SERVED].my_groups)
            try:
                analysis = backup.read(self._offered.get(source))
            except ValueError as error:
                if source not in (SERVED, *SAMPLES):
                    raise
                # A damaged backup stays where it is, and must not bar the table itself.
                logging.getLogger(__name__).warning("%s: %s", backup.folder, error)
                analysis = None
            backup.start_from(analysis := analysis or self._copy_of(source))
            user.opened.setdefault(source, Opened(analysis, backup))
        return user.opened[source]

    def _copy_of(self, source: str) -> Analysis:
        return (self._offered.get(source) or analysed_sample(source)).copy()

    def holder(self, view: View) -> Opened:
        opened = self.user.opened.get(view["source"])
        if opened is None or opened.key != view["graph"]:
            raise StaleError(view["graph"])
        return opened

    def cached(self, key: Any, compute: Callable[[], T]) -> T:
        """Keys are explicit: `memoize` goes by `repr`, which is alike for large arrays."""
        name = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
        if (result := self._cache.get(name)) is None:
            self._cache.set(name, result := compute(), timeout=0)
        return result


def analysed_sample(name: str = FIRST_SAMPLE) -> Analysis:
    """Once for all users, who each work on a copy."""
    if name not in _analysed:
        with HEAVY:
            _analysed[name] = _analysed.get(name) or made_ready(SAMPLES[name].analyze())
    return _analysed[name]


def _with_cookie(response: Response) -> Response:
    if request.path == "/" and response.status_code == 200 and COOKIE not in request.cookies:
        year = 365 * 24 * 3_600
        response.set_cookie(COOKIE, secrets.token_urlsafe(24), year, httponly=True, samesite="Lax")
    return response
