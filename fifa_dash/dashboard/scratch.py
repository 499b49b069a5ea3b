"""Temporary folders. Those of a server that was killed go when the next one starts."""

import shutil
import tempfile
import weakref
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

PREFIX, LOCK = "fifa-dash-", "in-use"


class Folder:
    """It is removed when nothing refers to it any more, or else when the server stops."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(dir=_root(tempfile.gettempdir()).path))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


class _Root:
    """The system lets go of its lock however the process ends."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=PREFIX))
        self._lock = FileLock(self.path / LOCK, thread_local=False)
        self._lock.acquire()
        weakref.finalize(self, _remove, self.path, self._lock)


def sweep() -> None:
    for file in Path(tempfile.gettempdir()).glob(f"{PREFIX}*/{LOCK}"):
        with suppress(OSError):
            if not file.parent.is_symlink():
                (lock := FileLock(file)).acquire(blocking=False)
                _remove(file.parent, lock)


@cache
def _root(parent: str) -> _Root:
    return _Root()


def _remove(folder: Path, lock: FileLock) -> None:
    lock.release()
    shutil.rmtree(folder, ignore_errors=True)
