"""The `.fifa` file: a zip of JSON, one Arrow table and plain arrays. None of them holds code."""

import io
import itertools
import json
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api import types

from fifa_dash._utils import limits
from fifa_dash._utils.errors import InputError, missing_file
from fifa_dash._utils.writing import atomic_write
from fifa_dash.io.arrow import as_pandas, fits_as_nested, holds_arrays
from fifa_dash.storage import records
from fifa_dash.storage.migrations import Arrays, Stored, migrated
from fifa_dash.storage.records import VERSION

#: What reading a damaged file can raise.
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, pa.ArrowException),
    *(ValueError, LookupError, TypeError, RuntimeError, OSError),
)
#: How the names begin of the arrays that have an entry per row of the table, and of those that
#: have a length of their own. Any other has an entry per analysed row.
_PER_TABLE_ROW = ("table/embeddings", "table/images", "table/maps/")
_NOT_PER_ROW = ("node_", "edges", "past/", "table/", "correction/")


def write(path: Path, record: records.File, table: pd.DataFrame, arrays: Arrays) -> None:
    """Replace the file in one step. Arrays that are None are left out."""
    stamp = {"format": "fifa-dash", "version": VERSION, "written_by": version("fifa-dash")}
    with (
        atomic_write(path) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr("format.json", json.dumps(stamp))
        archive.writestr("analysis.json", record.model_dump_json())
        _storable(table).to_feather(content := io.BytesIO(), compression="zstd")
        archive.writestr("table.arrow", content.getbuffer(), zipfile.ZIP_STORED)
        for name, array in arrays.items():
            if array is not None:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                    np.save(entry, array, allow_pickle=False)


@contextmanager
def opened(path: Path) -> Iterator[tuple[records.File, pd.DataFrame, Arrays]]:
    """Give the file's contents in the present format. An error in the block counts as damage."""
    if not path.is_file():
        raise missing_file(path)
    try:
        stored = _read(path)
        record = migrated(stored, records.File)
        _check_lengths(stored.table, stored.arrays)
        yield record, stored.table, stored.arrays
    except _RefusedError:
        raise
    except PermissionError as error:
        raise InputError(f"{path} cannot be opened ({error.strerror}).") from error
    except DAMAGE as error:
        raise InputError(
            f"{path.name} is damaged, or is no saved analysis. Copy it again from where it was "
            "saved, or analyse the table anew."
        ) from error


def named_groups_in(path: Path) -> list[records.NamedGroup] | None:
    """Read the named groups alone, or return None if they cannot be read as they are."""
    try:
        with zipfile.ZipFile(path) as archive:
            named = json.loads(archive.read("analysis.json"))["my_groups"]
        return list(map(records.NamedGroup.model_validate, named))
    except DAMAGE:
        return None


def copy_as_earlier(path: Path) -> Path:
    """Copy the file to the first free name such as `NAME (earlier).fifa`, and return that."""
    labels = itertools.chain(["earlier"], (f"earlier {number}" for number in itertools.count(2)))
    copies = (path.with_stem(f"{path.stem} ({label})") for label in labels)
    copy = next(each for each in copies if not each.exists())
    with atomic_write(copy) as stream, path.open("rb") as original:
        shutil.copyfileobj(original, stream)
    shutil.copymode(path, copy)
    return copy


def _read(path: Path) -> Stored:
    with zipfile.ZipFile(path) as archive:
        _refusing(limits.check_unpacked, archive, limits.ARRAYS, path.name)
        stamp = json.loads(archive.read("format.json"))
        if stamp["version"] > VERSION:
            raise _RefusedError(
                f"{path.name} was saved by a newer FiFa Dash ({stamp['written_by']}, format "
                f"{stamp['version']}; this one reads up to {VERSION}). Upgrade to open it."
            )
        arrays = {
            name.removesuffix(".npy"): _array(archive, name)
            for name in archive.namelist()
            if name.endswith(".npy")
        }
        table = _table(archive.read("table.arrow"), path.name)
        return Stored(stamp["version"], json.loads(archive.read("analysis.json")), table, arrays)


def _check_lengths(table: pd.DataFrame, arrays: Arrays) -> None:
    for name, array in arrays.items():
        if name.startswith(_PER_TABLE_ROW) and len(array) != len(table):
            raise ValueError(f"{name} has another number of rows than the table.")
        if not name.startswith(_NOT_PER_ROW) and len(array) != len(arrays["positions"]):
            raise ValueError(f"{name} has another number of rows than were analysed.")


class _RefusedError(InputError):
    """A refusal that is no sign of damage: the file is too new, or too large."""


def _refusing(check: Callable[..., None], *arguments: Any) -> None:
    try:
        check(*arguments)
    except InputError as error:
        raise _RefusedError(*error.args) from None


def _table(content: bytes, name: str) -> pd.DataFrame:
    """The table has a compression of its own, so its size is checked batch by batch."""
    reader, batches, size = pa.ipc.open_file(content), [], 0
    for batch in map(reader.get_batch, range(reader.num_record_batches)):
        batches.append(batch)
        _refusing(limits.ARRAYS.check, size := size + batch.nbytes, f"Unpacked, {name}")
    return as_pandas(pa.Table.from_batches(batches, reader.schema))


def _array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    with archive.open(name) as entry:
        array = np.lib.format.read_array(entry, allow_pickle=False)
        entry.read()  # The checksum is compared at the end of the entry.
    return array


def _storable(table: pd.DataFrame) -> pd.DataFrame:
    """Cells of mixed or unusual types become the text that the analysis took them for."""

    def is_plain(values: pd.Series | pd.Index) -> bool:
        plain = {"string", "boolean", "date", "empty"}
        if values.dtype != object:
            plain |= {"integer", "floating", "datetime64", "timedelta64"}
        return types.infer_dtype(values) in plain and not isinstance(values.dtype, pd.SparseDtype)

    table = table.copy(deep=False)
    for name, column in table.items():
        if not isinstance(column.dtype, pd.CategoricalDtype):
            if not (is_plain(column) or (holds_arrays(column) and fits_as_nested(column))):
                table[name] = column.astype("str")
        elif not is_plain(column.cat.categories):
            table[name] = column.astype("str").astype("category")
    return table
