"""The container: a zip of JSON, one Arrow table and plain arrays. None of them can hold code."""

import io
import json
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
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
from fifa_dash._utils.writing import replacing
from fifa_dash.io.arrow import as_pandas, fits_as_nested, holds_arrays

#: Raise this with any change to what is stored, and keep a file of each in tests/storage/.
VERSION = 4
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, pa.ArrowException),
    *(ValueError, LookupError, TypeError, RuntimeError, OSError),
)


@dataclass(frozen=True, eq=False)
class Archive:
    record: bytes
    table: pd.DataFrame
    arrays: dict[str, NDArray[Any]]
    version: int = VERSION

    def write(self, path: Path) -> None:
        stamp = {"format": "fifa-dash", "version": VERSION, "written_by": version("fifa-dash")}
        with (
            replacing(path) as stream,
            zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            archive.writestr("format.json", json.dumps(stamp))
            archive.writestr("analysis.json", self.record)
            _storable(self.table).to_feather(table := io.BytesIO(), compression="zstd")
            archive.writestr("table.arrow", table.getbuffer(), zipfile.ZIP_STORED)
            for name, array in self.arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                    np.save(entry, array, allow_pickle=False)


@contextmanager
def opened(path: Path) -> Iterator[Archive]:
    """What goes wrong while the caller takes it apart is damage too."""
    if not path.is_file():
        raise missing_file(path)
    try:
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
            yield Archive(archive.read("analysis.json"), table, arrays, stamp["version"])
    except _RefusedError:
        raise
    except PermissionError as error:
        raise InputError(f"{path} cannot be opened ({error.strerror}).") from error
    except DAMAGE as error:
        raise InputError(
            f"{path.name} is damaged, or is no saved analysis. Copy it again from where it was "
            "saved, or analyse the table anew."
        ) from error


class _RefusedError(InputError):
    """The file may be sound."""


def _refusing(check: Callable[..., None], *arguments: Any) -> None:
    try:
        check(*arguments)
    except InputError as error:
        raise _RefusedError(*error.args) from None


def _table(content: bytes, name: str) -> pd.DataFrame:
    """It is packed once more inside the archive, so it is measured as it is read."""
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
