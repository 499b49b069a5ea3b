"""Named groups and notes are on the disk before the page shows them, and so outlive the server."""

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

from fifa_dash.analysis import Analysis
from fifa_dash.errors import InputError
from fifa_dash.opening import load
from fifa_dash.storage.loading import restored_groups
from fifa_dash.storage.saving import stored_groups
from fifa_dash.writing import replacing

TITLE, GROUPS = "title.txt", "groups.txt"


def home() -> Path:
    return Path(os.environ.get("FIFA_DASH_HOME") or platformdirs.user_state_path("fifa-dash"))


def fingerprint(analysis: Analysis) -> str:
    """It is the same when the same file is served with the same settings."""
    dataset, groups = analysis.dataset, analysis.my_groups.values()
    told = (
        analysis.title,
        analysis.settings,
        [(each.name, each.note) for each in groups],
        analysis.kept.thresholds,
    )
    digest = hashlib.sha256(repr(told).encode())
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
    """A folder with the analysis, which is written once, and its named groups, which change."""

    folder: Path
    #: For a served file with groups of its own, which would otherwise come back once deleted.
    keeps_none: bool = False
    #: The analysis that is on the disk, and what this server last saw there of its groups.
    _base: Analysis | None = None
    _seen: bytes | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @staticmethod
    def listed(shelf: Path) -> dict[str, str]:
        """Titles by the folders' names."""
        titles = {}
        for file in sorted(shelf.glob(f"*/{GROUPS}")):
            with suppress(OSError):
                title, changed = file.with_name(TITLE).read_text("utf-8"), file.stat().st_mtime
                titles[file.parent.name] = (
                    f"{title} (recovered, {datetime.fromtimestamp(changed):%Y-%m-%d %H:%M})"
                )
        return titles

    def read(self) -> Analysis | None:
        if (written := self._written()) is None:
            return None
        name, groups = written.split(b"\n", 1)
        saved = load(self.folder / name.decode())
        self._base, self._seen = saved.with_groups(restored_groups(groups, saved.study)), written
        return self._base

    def write(self, analysis: Analysis) -> None:
        with self._lock:
            if self._written() != self._seen:
                # Another server has the same analysis open. Neither may undo the other's work.
                self.folder = self.folder.with_name(secrets.token_hex(6))
                self._base = None
                self._seen = None
            if not (analysis.my_groups or self.keeps_none):
                return self.remove()
            try:
                self._write(analysis)
            except (OSError, InputError) as error:
                raise InputError(
                    f"Your groups could not be backed up, so press Save. {error}"
                ) from error

    def remove(self) -> None:
        if self._written() == self._seen:
            shutil.rmtree(self.folder, ignore_errors=True)
        self._base = self._seen = None

    def _write(self, analysis: Analysis) -> None:
        """The groups' file names its analysis, so one replacement moves both on or neither."""
        self.folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        self.folder.mkdir(exist_ok=True)
        name = (self._seen or b"").split(b"\n", 1)[0].decode()
        if analysis is not self._base:
            analysis.save(self.folder / (name := f"{secrets.token_hex(6)}.fifa"))
            (self.folder / TITLE).write_text(analysis.title, "utf-8")
        with replacing(self.folder / GROUPS) as stream:
            stream.write(written := f"{name}\n".encode() + stored_groups(analysis.my_groups))
        self._base, self._seen = analysis, written
        for file in self.folder.iterdir():
            if file.name not in (name, TITLE, GROUPS):
                file.unlink()

    def _written(self) -> bytes | None:
        with suppress(OSError):
            return (self.folder / GROUPS).read_bytes()
        return None
