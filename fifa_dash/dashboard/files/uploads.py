"""Uploaded files: tables, and their attachments (images, arrays and a model)."""

from __future__ import annotations

import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import names
from fifa_dash._utils.writing import safe_filename
from fifa_dash.dashboard.files.temporary import TempFolder
from fifa_dash.data.attachments import Attachments
from fifa_dash.data.images import sources
from fifa_dash.data.images.sources import GivenFiles
from fifa_dash.io import array_files
from fifa_dash.io.column_names import matching_column
from fifa_dash.io.files import RawTable, read_raw_table
from fifa_dash.io.workbooks import WORKBOOK_SUFFIXES, default_sheet_name, sheet_names

_IMAGES = (*sources.ENDINGS, ".zip")
#: Loading a model in these formats runs code, so the server refuses them.
_CODE = (".pt", ".pth", ".h5", ".keras", ".pkl", ".joblib")
_ROLES = {"images": "the images", "saliency": "saliency maps", "embeddings": "embeddings"}


@dataclass(eq=False)
class Upload:
    folder: TempFolder
    path: Path
    #: Set once the file has been read.
    columns: tuple[str, ...] = ()

    @classmethod
    def receive(cls, name: str, content: IO[bytes]) -> Upload:
        """Stream the content into a new temporary folder, under a sanitised name."""
        folder, safe = TempFolder(), safe_filename(name)
        path = folder.path / (safe.encode()[-200:].decode(errors="ignore") or "table")
        with path.open("wb") as copy:
            shutil.copyfileobj(content, copy, 1 << 20)
        return cls(folder, path)

    @cached_property
    def sheets(self) -> list[str]:
        return sheet_names(self.path)

    def only_sheet_with(self, column: str) -> RawTable:
        """Read the one sheet that has `column`. A wrong guess among several would go unnoticed."""
        if len(self.sheets) < 2:
            return read_raw_table(self.path)
        fitting = {}
        for sheet in self.sheets:
            with suppress(InputError):
                raw = read_raw_table(self.path, sheet)
                if matching_column(raw.table.columns, column):
                    fitting[sheet] = raw
        if len(fitting) != 1:
            raise InputError(
                f"The column {column!r} must be on exactly one sheet, and is on "
                f"{names(fitting) or 'none'}. Save that sheet as a file of its own."
            )
        return next(iter(fitting.values()))

    def sheet(self, *wanted: str | None) -> str | None:
        """Return the first `wanted` sheet or the default one, or None if there is no choice."""
        if len(self.sheets) < 2:
            return None
        known = next((each for each in wanted if each in self.sheets), None)
        return known or default_sheet_name(self.path)


def is_attachment(upload: Upload) -> bool:
    name = upload.path.name.lower()
    return name.endswith((*array_files.ENDINGS, *_IMAGES, *_CODE, ".onnx", ".onnx.data"))


def read_attachments(uploads: Sequence[Upload]) -> Attachments:
    """Read images, arrays and a model. An array's role is guessed from its name and shape."""

    def ending_in(*endings: str) -> list[Path]:
        return [each.path for each in uploads if each.path.name.lower().endswith(endings)]

    if code := ending_in(*_CODE):
        raise InputError(f"{code[0].name} cannot be opened here. Export the model as ONNX.")
    roles: dict[str | None, dict[str, Any]] = {role: {} for role in (*_ROLES, None)}
    notes = []
    for path in ending_in(*array_files.ENDINGS):
        for name, array in array_files.named_arrays(path, path.stem).items():
            role = _role(f"{path.stem} {name}".lower(), array, has_files=bool(ending_in(*_IMAGES)))
            roles[role][name] = array
            what = path.name if name == path.stem else f"{name!r} of {path.name}"
            notes.append(f"Took {what} as {_ROLES[role]}." if role else f"Passed over {what}.")
    models, layers = ending_in(".onnx"), roles["embeddings"]
    if len(roles["images"]) > 1 or len(models) > 1:
        raise InputError(
            "Open one model and one array of images. An array of saliency maps needs 'saliency' in "
            "its name, and one of activations 'activations'."
        )
    # PyTorch exports the weights as a second file, which must lie beside the first.
    for weights in ending_in(".onnx.data") if models else ():
        shutil.copy(weights, models[0].parent)
    return Attachments(
        embeddings=(layers if len(layers) > 1 else next(iter(layers.values()), None)),
        images=next(iter(roles["images"].values()), None),
        model=next(iter(models), None),
        saliency=roles["saliency"] or None,
        find=GivenFiles(ending_in(*_IMAGES)),
        notes=tuple(notes),
    )


def _role(name: str, array: Any, *, has_files: bool) -> str | None:
    if np.ndim(array) < 2:
        return None
    if re.search("activation|embedding", name):
        return "embeddings"
    if re.search(r"salienc|cam\b|heat|maps?\b", name) or (has_files and np.ndim(array) > 2):
        return "saliency"
    return "images" if np.ndim(array) > 2 or re.search("image|pixel", name) else "embeddings"


@dataclass(frozen=True, eq=False)
class UploadedTable:
    """A table that was uploaded to a tab, to be checked or predicted rather than analysed."""

    table: Upload
    attachments: list[Upload]

    @property
    def extension(self) -> str:
        """The file extension for a download that is made from this table."""
        return ".xlsx" if self.table.path.suffix.lower() in WORKBOOK_SUFFIXES else ".csv"

    def keywords(self) -> dict[str, Any]:
        """Return the attachments, as keywords for the library's functions that take a new table."""
        sent = read_attachments(self.attachments)
        return {name: getattr(sent, name) for name in ("embeddings", "images", "find")}
