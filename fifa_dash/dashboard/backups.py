"""Back up the user's work before the page shows it, so that it outlives the server."""

from __future__ import annotations

import hashlib
import os
import secrets
import shutil
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import platformdirs

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.writing import TEMP_PREFIX, atomic_write, remove_stale_temp_files
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.loading import restore_my_groups
from fifa_dash.analysis.my_groups import MyGroups
from fifa_dash.analysis.saving import store_my_groups
from fifa_dash.api import load
from fifa_dash.dashboard.decisions import (
    apply_decisions,
    decisions_of,
    digest_of_decisions,
    guessed_columns,
)
from fifa_dash.storage import backups, records

TITLE, GROUPS = "title.txt", "groups.txt"


def home() -> Path:
    return Path(os.environ.get("FIFA_DASH_HOME") or platformdirs.user_state_path("fifa-dash"))


def sweep() -> None:
    """Remove what a server was writing when it was killed."""
    for folder in home().glob("*/*/"):
        if remove_stale_temp_files(folder) and not (folder / GROUPS).exists():
            shutil.rmtree(folder, ignore_errors=True)


def fingerprint(analysis: Analysis) -> str:
    """Return a digest that is the same when the same file is served with the same settings."""
    dataset, groups = analysis.dataset, analysis.my_groups.values()
    # As a record, so that the digest does not depend on names in the code.
    thresholds = decisions_of(analysis).thresholds
    described = (
        analysis.title,
        analysis.settings,
        [(each.name, each.note) for each in groups],
        thresholds and thresholds.model_dump_json(exclude_defaults=True),
    )
    digest = hashlib.sha256(repr(described).encode())
    outcome = dataset.outcome
    for array in (
        outcome.truth,
        outcome.prediction,
        *dataset.columns.values,
        *(g.members for g in groups),
    ):
        digest.update(array.tobytes())
    return digest.hexdigest()[:16]


@dataclass(eq=False)
class Backup:
    """A folder with the analysis, which is written once, and a small file with what changes."""

    folder: Path
    #: Whether it is kept with no groups and nothing changed: a served file's own groups would
    #: otherwise come back once deleted.
    keeps_none: bool = False
    #: The analysis that is on the disk, and what this server last saw there of its groups.
    _base: Analysis | None = None
    _seen: bytes | None = None
    #: Digests of the decisions and the settings with which the analysis was first opened.
    _origin: tuple[str, ...] = ()
    #: The analysis, the edition of its groups and its decisions, when they were last looked at.
    _state: tuple[Analysis, int, records.Decisions] | None = None
    _lock: threading.RLock = field(default_factory=threading.RLock)

    @staticmethod
    def listed(parent: Path) -> dict[str, str]:
        """Return the titles of the backups in a folder, by the names of their own folders."""
        titles = {}
        for file in sorted(parent.glob(f"*/{GROUPS}")):
            with suppress(OSError):
                title, changed = file.with_name(TITLE).read_text("utf-8"), file.stat().st_mtime
                titles[file.parent.name] = (
                    f"{title} (recovered, {datetime.fromtimestamp(changed):%Y-%m-%d %H:%M})"
                )
        return titles

    def read(self, served: Analysis | None = None) -> Analysis | None:
        """Recover the analysis. If the `served` file's decisions have changed, they go first."""
        if (written := self._written()) is None:
            return None
        saved = load(self.folder / backups.file_name_in(written))
        record = backups.record_in(written, saved.dataset.frame.table)
        analysis = saved.with_groups(MyGroups(*restore_my_groups(record, saved.shared)))
        if decisions := record.decisions:
            digest, settings = record.origin
            if served and digest_of_decisions(newer := decisions_of(served)) != digest:
                decisions, digest = newer, digest_of_decisions(newer)
            apply_decisions(decisions, analysis)
            self._origin = (digest, settings)
        self._base, self._seen = analysis, written
        return analysis

    def start_from(self, analysis: Analysis) -> None:
        """Take the analysis as unchanged, so that nothing is written until it changes."""
        self._origin, self._state = self._origin or _digests(analysis), _state_of(analysis)

    def catch_up(self, analysis: Analysis) -> bool:
        """Write if anything has changed, and tell whether it had."""
        with self._lock:
            before, self._state = self._state, (state := _state_of(analysis))
            if state == before:
                return False
            if before and (None, None) != guessed_columns(before[2]) != guessed_columns(state[2]):
                self.keeps_none = True
            self.write(analysis)
            return True

    def write(self, analysis: Analysis) -> None:
        with self._lock:
            self._origin = self._origin or _digests(analysis)
            if self._written() != self._seen:
                # Another server has the same analysis open. Neither may undo the other's work.
                self.folder = self.folder.with_name(secrets.token_hex(6))
                self._base = None
                self._seen = None
            if not (analysis.my_groups or self.keeps_none or _digests(analysis) != self._origin):
                return self.remove()
            try:
                self._write(analysis)
            except (OSError, InputError) as error:
                raise InputError(
                    f"Your work could not be backed up, so press Save. {error}"
                ) from error

    def remove(self) -> None:
        if self._written() == self._seen:
            shutil.rmtree(self.folder, ignore_errors=True)
        self._base = self._seen = None

    def _write(self, analysis: Analysis) -> None:
        """The groups' file names its analysis, so one replacement moves both on or neither."""
        self.folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        self.folder.mkdir(exist_ok=True)
        name = backups.file_name_in(self._seen or b"")
        with atomic_write(self.folder / GROUPS) as stream:
            if analysis is not self._base:
                analysis.save(self.folder / (name := f"{secrets.token_hex(6)}.fifa"))
                (self.folder / TITLE).write_text(analysis.title, "utf-8")
            groups = store_my_groups(analysis.my_groups.values(), analysis.my_groups.shared)
            record = records.Backup(**groups, decisions=decisions_of(analysis), origin=self._origin)
            stream.write(written := backups.encoded(name, record))
        self._base, self._seen = analysis, written
        for file in self.folder.iterdir():
            if file.name not in (name, TITLE, GROUPS) and not file.name.startswith(TEMP_PREFIX):
                file.unlink()

    def _written(self) -> bytes | None:
        with suppress(OSError):
            return (self.folder / GROUPS).read_bytes()
        return None


def _digests(analysis: Analysis) -> tuple[str, str]:
    settings = hashlib.sha256(repr(analysis.settings).encode()).hexdigest()[:16]
    return digest_of_decisions(decisions_of(analysis)), settings


def _state_of(analysis: Analysis) -> tuple[Analysis, int, records.Decisions]:
    return analysis, analysis.my_groups.edition, decisions_of(analysis)
