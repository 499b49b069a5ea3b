"""Temporary folders. Those that a killed server leaves are removed when the next one starts."""

import atexit
import shutil
import tempfile
import weakref
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

PREFIX, LOCK = "fifa-dash-", "in-use"


class TempFolder:
    """A folder that is deleted when this object is garbage-collected, or at exit."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(dir=_process_folder(tempfile.gettempdir())))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


def sweep() -> None:
    """Remove the folders whose lock no running server holds."""
    for file in Path(tempfile.gettempdir()).glob(f"{PREFIX}*/{LOCK}"):
        with suppress(OSError):
            if not file.parent.is_symlink():
                (lock := FileLock(file)).acquire(blocking=False)
                _remove(file.parent, lock)


@cache
def _process_folder(parent: str) -> Path:
    """Create this process's folder and lock it. The system releases the lock even on a kill."""
    folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
    (lock := FileLock(folder / LOCK, thread_local=False)).acquire()
    atexit.register(_remove, folder, lock)
    return folder


def _remove(folder: Path, lock: FileLock) -> None:
    lock.release()
    shutil.rmtree(folder, ignore_errors=True)
