"""What is sent with a table: images, arrays and a model. Names and shapes tell their roles."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fifa_dash._utils.errors import InputError
from fifa_dash.dashboard.uploads import Upload
from fifa_dash.data.attachments import Attachments
from fifa_dash.data.images import files
from fifa_dash.data.images.lookup import GivenFiles
from fifa_dash.io import array_files
from fifa_dash.io.workbooks import WORKBOOK_SUFFIXES

_IMAGES = (*files.ENDINGS, ".zip")
#: Models in these forms are code, which the server never runs.
_CODE = (".pt", ".pth", ".h5", ".keras", ".pkl", ".joblib")
_ROLES = {"images": "the images", "saliency": "saliency maps", "embeddings": "embeddings"}


def is_extra(upload: Upload) -> bool:
    name = upload.path.name.lower()
    return name.endswith((*array_files.ENDINGS, *_IMAGES, *_CODE, ".onnx", ".onnx.data"))


def attachments(uploads: Sequence[Upload]) -> Attachments:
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
    """A table that was sent to a tab, with its extras."""

    table: Upload
    extras: list[Upload]

    @property
    def ending(self) -> str:
        """For a file that is made from it."""
        return ".xlsx" if self.table.path.suffix.lower() in WORKBOOK_SUFFIXES else ".csv"

    def beside(self) -> dict[str, Any]:
        sent = attachments(self.extras)
        return {name: getattr(sent, name) for name in ("embeddings", "images", "find")}
