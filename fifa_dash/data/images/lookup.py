"""Find the image that a table names among given files, folders and zips, and nowhere else."""

import io
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import IO

from fifa_dash._utils import limits
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.writing import safe_filename

_Location = Path | tuple[zipfile.ZipFile, str]


class GivenFiles:
    """A `Finder` that looks in the given files, folders and zips, and nowhere else.

    It matches by file name, and among several of one name by their parent folders.
    """

    def __init__(self, paths: Iterable[Path]) -> None:
        self._files: dict[str, list[tuple[list[str], _Location]]] = {}
        self._claimed: dict[_Location, list[str]] = {}
        for path in paths:
            for name, place in _contents(path):
                *folders, last = _parts(name)
                self._files.setdefault(last, []).append((folders, place))

    def __call__(self, name: str) -> Path | IO[bytes]:
        *folders, last = parts = _parts(name)
        if not (alike := self._files.get(last)):
            raise InputError(f"{name!r} is not among the files. Add the images, or a .zip of them.")
        shared = [_common_suffix(folders, own) for own, _ in alike]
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


def _contents(path: Path) -> list[tuple[str, _Location]]:
    if path.is_dir():
        return [(str(file.relative_to(path)), file) for file in path.rglob("*") if file.is_file()]
    if path.suffix.lower() != ".zip":
        return [(path.name, path)]
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, OSError):
        raise InputError(f"{path.name} is missing or damaged. Pack the images again.") from None
    return [(name, (archive, name)) for name in archive.namelist()]


def _common_suffix(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(reversed(one), reversed(other), strict=False))
    return next((depth for depth, (a, b) in pairs if a != b), min(len(one), len(other)))


def _parts(name: str) -> list[str]:
    """Split a path, and normalise special characters as an upload does."""
    parts = PureWindowsPath(name).parts or ("",)
    return [safe_filename(part).lower() for part in parts]
