"""Find the image that a table names among given files, folders and zips, and nowhere else."""

import io
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath
from typing import IO

from fifa_dash._utils import limits
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.writing import safe_filename

Place = Path | tuple[zipfile.ZipFile, str]


class GivenFiles:
    """By the file's name, and among several of one name by the folders above it."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._files: dict[str, list[tuple[list[str], Place]]] = {}
        self._claimed: dict[Place, list[str]] = {}
        for path in paths:
            for name, place in _contents(path):
                *folders, last = _parts(name)
                self._files.setdefault(last, []).append((folders, place))

    def __call__(self, name: str) -> Path | IO[bytes]:
        *folders, last = parts = _parts(name)
        if not (alike := self._files.get(last)):
            raise InputError(f"{name!r} is not among the files. Add the images, or a .zip of them.")
        shared = [_shared(folders, own) for own, _ in alike]
        place = alike[shared.index(max(shared))][1]
        if shared.count(max(shared)) > 1 or self._claimed.setdefault(place, parts) != parts:
            raise InputError(
                f"Several images have the name of {name!r}. Zip them in their folders."
            )
        if isinstance(place, Path):
            return place
        archive, entry = place
        limits.IMAGE_FILE.check(archive.getinfo(entry).file_size, repr(name))
        try:
            return io.BytesIO(archive.read(entry))
        except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise InputError(f"{name!r} cannot be unpacked. Zip it with no password.") from error


def _contents(path: Path) -> list[tuple[str, Place]]:
    if path.is_dir():
        return [(str(file.relative_to(path)), file) for file in path.rglob("*") if file.is_file()]
    if path.suffix.lower() != ".zip":
        return [(path.name, path)]
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, OSError):
        raise InputError(f"{path.name} is missing or damaged. Pack the images again.") from None
    return [(name, (archive, name)) for name in archive.namelist()]


def _parts(name: str) -> list[str]:
    """Odd characters count alike, as an upload does not keep them."""
    parts = PureWindowsPath(name).parts or ("",)
    return [safe_filename(part).lower() for part in parts]


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    """The folders that two paths have in common, counted from the file."""
    pairs = enumerate(zip(reversed(one), reversed(other), strict=False))
    return next((depth for depth, (a, b) in pairs if a != b), min(len(one), len(other)))
