"""Temporary folders for uploads and downloads."""

import shutil
import tempfile
import weakref
from pathlib import Path


class Folder:
    """It is removed when nothing refers to it any more, or else when the server stops."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="fifa-dash-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)
