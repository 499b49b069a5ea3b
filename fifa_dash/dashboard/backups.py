"""Back up each change before the page shows it, so that a user's work survives a restart."""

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
from fifa_dash.analysis.corrections import default_layer, set_switches, switches_in
from fifa_dash.analysis.my_groups import MyGroups
from fifa_dash.analysis.persistence import (
    restore_my_groups,
    restore_settings,
    store_my_groups,
    store_settings,
)
from fifa_dash.api import load
from fifa_dash.features.correction.settings import LayerChoice, Switches
from fifa_dash.storage import backups, records

TITLE, GROUPS = "title.txt", "groups.txt"


def home() -> Path:
    return Path(os.environ.get("FIFA_DASH_HOME") or platformdirs.user_state_path("fifa-dash"))


def sweep() -> None:
    """Remove the partial backups that a killed server left behind."""
    for folder in home().glob("*/*/"):
        if remove_stale_temp_files(folder) and not (folder / GROUPS).exists():
            shutil.rmtree(folder, ignore_errors=True)


def fingerprint(analysis: Analysis) -> str:
    """Return a digest that is the same when the same file is served with the same settings."""
    outcome, groups = analysis.dataset.outcome, analysis.my_groups.values()
    # The stored record is hashed, so that the digest does not depend on names in the code.
    record = _decisions_of(analysis).thresholds
    thresholds = record and record.model_dump_json(exclude_defaults=True)
    notes = [(group.name, group.note) for group in groups]
    digest = hashlib.sha256(repr((analysis.title, analysis.settings, notes, thresholds)).encode())
    table = (outcome.truth, outcome.prediction, *analysis.dataset.columns.values)
    for array in (*table, *(group.members for group in groups)):
        digest.update(array.tobytes())
    return digest.hexdigest()[:16]


@dataclass(eq=False)
class Backup:
    """A folder with a .fifa file, written once, and a small file of named groups and decisions."""

    folder: Path
    #: Whether to keep a backup that has no groups and no changes. Without one, the groups that
    #: the user deleted from a served file would come back.
    keep_if_empty: bool = False
    #: The analysis in the .fifa file, and the groups file as this server last read or wrote it.
    _saved: Analysis | None = None
    _last_content: bytes | None = None
    #: Digests of the decisions and the settings with which the analysis was first opened.
    _origin: tuple[str, ...] = ()
    #: The analysis, the edition of its groups and its decisions, at the last `sync`.
    _state: tuple[Analysis, int, records.Decisions] | None = None
    _lock: threading.RLock = field(default_factory=threading.RLock)

    @staticmethod
    def titles_in(parent: Path) -> dict[str, str]:
        """Return the title of each backup in `parent`, by the name of its folder."""
        titles = {}
        for file in sorted(parent.glob(f"*/{GROUPS}")):
            with suppress(OSError):
                title, changed = file.with_name(TITLE).read_text("utf-8"), file.stat().st_mtime
                when = datetime.fromtimestamp(changed)
                titles[file.parent.name] = f"{title} (recovered, {when:%Y-%m-%d %H:%M})"
        return titles

    def read(self, served: Analysis | None = None) -> Analysis | None:
        """Restore the analysis. Decisions that have since changed in the `served` file win."""
        if (content := self._content_on_disk()) is None:
            return None
        saved = load(self.folder / backups.file_name_in(content))
        record = backups.record_in(content, saved.dataset.frame.table)
        analysis = saved.with_groups(MyGroups(*restore_my_groups(record, saved.shared)))
        if decisions := record.decisions:
            digest, settings = record.origin
            if served and _digest_of_decisions(newer := _decisions_of(served)) != digest:
                decisions, digest = newer, _digest_of_decisions(newer)
            _apply_decisions(decisions, analysis)
            self._origin = (digest, settings)
        self._saved, self._last_content = analysis, content
        return analysis

    def set_baseline(self, analysis: Analysis) -> None:
        """Take the analysis as the baseline, so that nothing is written until it changes."""
        self._origin, self._state = self._origin or _digests(analysis), _state_of(analysis)

    def sync(self, analysis: Analysis) -> bool:
        """Write the backup if the analysis has changed, and return whether it had."""
        with self._lock:
            before, self._state = self._state, (state := _state_of(analysis))
            if state == before:
                return False
            if before and (None, None) != _guessed_columns(before[2]) != _guessed_columns(state[2]):
                # The user has changed the guessed columns, which the digest omits.
                self.keep_if_empty = True
            self.write(analysis)
            return True

    def write(self, analysis: Analysis) -> None:
        with self._lock:
            self._origin = self._origin or _digests(analysis)
            if self._content_on_disk() != self._last_content:
                # Another server is writing to this folder. Move, so that neither loses work.
                self.folder = self.folder.with_name(secrets.token_hex(6))
                self._saved = self._last_content = None
            if not (analysis.my_groups or self.keep_if_empty or _digests(analysis) != self._origin):
                return self.remove()
            try:
                self._write(analysis)
            except (OSError, InputError) as error:
                message = f"Your work could not be backed up, so press Save. {error}"
                raise InputError(message) from error

    def remove(self) -> None:
        if self._content_on_disk() == self._last_content:
            shutil.rmtree(self.folder, ignore_errors=True)
        self._saved = self._last_content = None

    def _write(self, analysis: Analysis) -> None:
        """Write atomically: the groups file names its .fifa file, so one rename commits both."""
        self.folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        self.folder.mkdir(exist_ok=True)
        name = backups.file_name_in(self._last_content or b"")
        with atomic_write(self.folder / GROUPS) as stream:
            if analysis is not self._saved:
                analysis.save(self.folder / (name := f"{secrets.token_hex(6)}.fifa"))
                (self.folder / TITLE).write_text(analysis.title, "utf-8")
            groups = store_my_groups(analysis.my_groups.values(), analysis.my_groups.shared)
            record = records.Backup(
                **groups, decisions=_decisions_of(analysis), origin=self._origin
            )
            stream.write(content := backups.encoded(name, record))
        self._saved, self._last_content = analysis, content
        for file in self.folder.iterdir():
            if file.name not in (name, TITLE, GROUPS) and not file.name.startswith(TEMP_PREFIX):
                file.unlink()

    def _content_on_disk(self) -> bytes | None:
        with suppress(OSError):
            return (self.folder / GROUPS).read_bytes()
        return None


def _digests(analysis: Analysis) -> tuple[str, str]:
    settings = hashlib.sha256(repr(analysis.settings).encode()).hexdigest()[:16]
    return _digest_of_decisions(_decisions_of(analysis)), settings


def _state_of(analysis: Analysis) -> tuple[Analysis, int, records.Decisions]:
    return analysis, analysis.my_groups.revision, _decisions_of(analysis)


def _decisions_of(analysis: Analysis) -> records.Decisions:
    """Return the user's choices other than named groups: switches and feature settings."""
    switches = switches_in(analysis.store).states
    return records.Decisions(
        switches=tuple(sorted((*key, on) for key, on in switches.items() if on is not None)),
        layer=default_layer(analysis),
        **store_settings(analysis.store),
    )


def _apply_decisions(decisions: records.Decisions, analysis: Analysis) -> None:
    set_switches(analysis.store, Switches({(a, b): on for a, b, on in decisions.switches}))
    if decisions.layer != default_layer(analysis):
        analysis.store.configure(LayerChoice(decisions.layer))
    restore_settings(decisions, analysis.store)


def _guessed_columns(decisions: records.Decisions) -> tuple[str | None, str | None]:
    """Return the columns for choosing training data, which are guessed when that tab opens."""
    plan = decisions.plan or records.SelectionSettings()
    return plan.category, plan.event


def _digest_of_decisions(decisions: records.Decisions) -> str:
    """Return a digest that changes only when the user changes a decision.

    It omits the guessed columns, and default values, to which a later release may add fields.
    """
    plan = decisions.plan or records.SelectionSettings()
    plan = plan.model_copy(update={"category": None, "event": None})
    content = decisions.model_copy(update={"plan": plan}).model_dump_json(exclude_defaults=True)
    return hashlib.sha256(content.encode()).hexdigest()[:16]
