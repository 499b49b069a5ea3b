"""Validate output paths, and write files atomically through a temporary file, the draft."""

import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import listing

PathLike = str | os.PathLike[str]
TABLE_SUFFIXES = [".csv", ".xlsx", ".parquet"]
#: The prefix of the names of a draft and of its lock file.
TEMP_PREFIX = ".fifa-dash-"


def check_output_path(path: PathLike, endings: list[str]) -> Path:
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() not in endings:
        raise InputError(f"Give a file name that ends in {listing(endings, 'or')}; got '{path}'.")
    return _in_a_folder(Path(path).expanduser())


def _in_a_folder(path: Path) -> Path:
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Create it, or choose another.")
    return path


def is_one_of(file: Path, others: Iterable[Path]) -> bool:
    """Whether `file` is among `others`, even through a link or a differently written path."""
    return file.exists() and any(other.exists() and file.samefile(other) for other in others)


def check_not_input(path: PathLike, endings: list[str], read: Iterable[Path]) -> Path:
    """Return the validated output path, which must not overwrite an input file in `read`."""
    if is_one_of(file := check_output_path(path, endings), read):
        raise InputError(f"{path} is one of the files that are read. Choose another name.")
    return file


def check_new_folder(path: PathLike, read: Iterable[PathLike]) -> Path:
    folder = Path(path).expanduser().resolve()
    if folder.suffix.lower() in {".csv", ".xlsx"}:
        raise InputError(f"Partitions are written as a folder of Parquet files; got {path}.")
    if folder.exists():
        raise InputError(f"{path} exists already. Give a new name for the folder.")
    if any(folder.is_relative_to(Path(each).expanduser().resolve()) for each in read):
        raise InputError(f"{path} lies in the folder that is read. Choose another place.")
    return _in_a_folder(folder)


def safe_filename(name: str) -> str:
    """Replace the characters that could lead out of a folder, or that a file system refuses."""
    return re.sub(r"[^\w .,()+&-]", "_", name).strip(". ")


@contextmanager
def temporary_path(folder: Path) -> Iterator[Path]:
    """Yield a temporary path in `folder`, and remove it on exit or, after a crash, on a later call.

    A file lock marks the draft as in use. The system releases it however the process ends.
    """
    remove_stale_temp_files(folder)
    lock = folder / f"{TEMP_PREFIX}{secrets.token_hex(6)}.lock"
    # FileLock would create a folder that is not there.
    lock.touch(exist_ok=False)
    with ExitStack() as cleanup:
        cleanup.callback(lock.unlink, missing_ok=True)
        cleanup.enter_context(FileLock(lock))
        cleanup.callback(_remove, draft := lock.with_suffix(".part"))
        yield draft


def remove_stale_temp_files(folder: Path) -> bool:
    """Remove the drafts that killed processes left, and return whether there were any."""
    found = False
    for draft in folder.glob(f"{TEMP_PREFIX}*.part"):
        # A lock that is held raises an OSError too.
        with suppress(OSError):
            with FileLock(lock := draft.with_suffix(".lock"), blocking=False):
                _remove(draft)
            lock.unlink()
            found = True
    return found


def _remove(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft, ignore_errors=True)
    else:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yield a stream whose content replaces `path` only once all of it is on the disk."""
    target = path.resolve()
    with reporting_write_errors(path), temporary_path(target.parent) as draft:
        with draft.open("xb") as stream:
            if target.is_file():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)


@contextmanager
def reporting_write_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror or error}).") from error
