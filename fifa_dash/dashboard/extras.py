"""What is sent with a table: images, arrays and a model. Names and shapes tell their roles."""

import io
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import IO, Any

import numpy as np

from fifa_dash.dashboard.uploads import Upload, plain_name
from fifa_dash.data import array_files
from fifa_dash.data.attachments import Attachments
from fifa_dash.errors import InputError
from fifa_dash.vision import files

ENDINGS = (*array_files.ENDINGS, *files.ENDINGS, ".zip", ".onnx")
LARGEST_IMAGE = 200e6


def is_extra(upload: Upload) -> bool:
    return upload.path.suffix.lower() in ENDINGS


def attachments(uploads: Sequence[Upload]) -> Attachments:
    paths = [upload.path for upload in uploads]
    roles: dict[str, dict[str, Any]] = {"embeddings": {}, "images": {}, "saliency": {}}
    for path in (each for each in paths if each.suffix.lower() in array_files.ENDINGS):
        for name, array in array_files.named_arrays(path, path.stem).items():
            roles[_role(f"{path.stem} {name}".lower(), array)][name] = array
    models = [path for path in paths if path.suffix.lower() == ".onnx"]
    if len(roles["images"]) > 1 or len(models) > 1:
        raise InputError(
            "Open one model and one array of images. An array of saliency maps needs 'saliency' in "
            "its name, and one of activations 'activations'."
        )
    images, layers = next(iter(roles["images"].values()), None), roles["embeddings"]
    return Attachments(
        embeddings=(layers if len(layers) > 1 else next(iter(layers.values()), None)),
        images=images,
        model=next(iter(models), None),
        saliency=roles["saliency"] or None,
        find=_Sent(paths),
    )


def _role(name: str, array: Any) -> str:
    if "salienc" in name:
        return "saliency"
    is_named = "activation" in name or "embedding" in name
    is_picture = np.ndim(array) > 2 or "image" in name or "pixel" in name
    return "images" if is_picture and not is_named else "embeddings"


class _Sent:
    """Finds an image among the files that were sent. A name never reaches the server's own."""

    def __init__(self, paths: Sequence[Path]) -> None:
        #: By the file's name: its folders, and where it is.
        self._files: dict[
            str, list[tuple[tuple[str, ...], Path | tuple[zipfile.ZipFile, str]]]
        ] = {}
        self._claimed: dict[object, tuple[str, ...]] = {}
        for path in paths:
            if path.suffix.lower() != ".zip":
                self._files.setdefault(path.name.lower(), []).append(((), path))
                continue
            try:
                archive = zipfile.ZipFile(path)
            except zipfile.BadZipFile:
                raise InputError(f"{path.name} is damaged. Pack the images again.") from None
            for name in archive.namelist():
                *folders, last = _parts(name)
                self._files.setdefault(last, []).append((tuple(folders), (archive, name)))

    def __call__(self, name: str) -> Path | IO[bytes]:
        *folders, last = parts = _parts(name)
        if not (alike := self._files.get(last)):
            raise InputError(f"{name!r} is not among the files. Add the images, or a .zip of them.")
        shared = [_shared(folders, own) for own, _ in alike]
        place = alike[shared.index(max(shared))][1]
        if shared.count(max(shared)) > 1 or self._claimed.setdefault(place, parts) != parts:
            raise InputError(f"Several images are called {last!r}. Zip them in their folders.")
        if isinstance(place, Path):
            return place
        if place[0].getinfo(place[1]).file_size > LARGEST_IMAGE:
            raise InputError(f"{name!r} is over {LARGEST_IMAGE / 1e6:.0f} MB. Scale it down.")
        try:
            return io.BytesIO(place[0].read(place[1]))
        except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise InputError(
                f"{name!r} cannot be unpacked. Zip it again, with no password."
            ) from error


def _parts(name: str) -> tuple[str, ...]:
    return tuple(plain_name(part).lower() for part in PureWindowsPath(name).parts) or ("",)


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    """The folders that two paths have in common, counted from the file."""
    pairs = enumerate(zip(reversed(one), reversed(other), strict=False))
    return next((depth for depth, (a, b) in pairs if a != b), min(len(one), len(other)))
