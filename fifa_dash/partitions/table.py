"""Run a task on each partition of a table. No other module imports Dask."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from fifa_dash._utils.arrays import Ints
from fifa_dash._utils.errors import InputError, check_integer
from fifa_dash._utils.formatting import names
from fifa_dash.data.frames import Frame, as_frame
from fifa_dash.data.setup import Setup
from fifa_dash.partitions.folder import ParquetFolder, as_pandas

T = TypeVar("T")
#: The default sample has at most this many rows, and this many cells.
SAMPLE_ROWS, SAMPLE_CELLS = 1_000_000, 50_000_000


@dataclass(frozen=True, eq=False)
class Partition:
    """The argument of a task."""

    table: pd.DataFrame
    #: The position of its first row in the whole table.
    start: int
    #: For a folder, the rows with their Parquet types, some of which pandas would change.
    stored: pa.Table | None = None


Task = Callable[[Partition], T]


def is_partitioned(table: object) -> bool:
    if isinstance(table, str | os.PathLike):
        return Path(table).expanduser().is_dir()
    return not isinstance(table, pd.DataFrame) and hasattr(table, "npartitions")


def connect(scheduler: str) -> Any:
    """Return a Dask client. Tasks run on its cluster until it is closed."""
    _dask()
    from distributed import Client

    try:
        return Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}. Check its address.") from error


@dataclass(frozen=True, eq=False)
class Partitions:
    parts: list[Any]
    #: The position of each partition's first row, followed by the number of rows.
    starts: list[int]
    width: int
    folder: ParquetFolder | None = None

    @classmethod
    def of(cls, table: Any, decimal: str | None = None) -> Partitions:
        """Open a Dask DataFrame, or a folder of Parquet files."""
        if not is_partitioned(table):
            raise InputError("Give a Dask DataFrame, or a folder of Parquet files.")
        if isinstance(table, str | os.PathLike):
            folder = ParquetFolder.of(Path(table).expanduser().resolve(), decimal)
            parts = [_dask().delayed(each.read)() for each in folder.pieces]
            sizes, width = [each.size for each in folder.pieces], len(folder.pieces[0].schema)
        else:
            folder, parts, width = None, table.to_delayed(), len(table.columns)
            sizes = _compute([_dask().delayed(len)(part) for part in parts])
        return cls(parts, np.cumsum([0, *sizes]).tolist(), width, folder)

    @property
    def title(self) -> str:
        return self.folder.root.name if self.folder else Frame.title

    @property
    def notes(self) -> list[str]:
        return self.folder.notes if self.folder else []

    @property
    def size(self) -> int:
        return self.starts[-1]

    def map(self, task: Task[T]) -> list[T]:
        """Run the task on each partition. It must be idempotent, in case a worker dies."""
        shared, run = _dask().delayed(_Opaque(task), traverse=False), _dask().delayed(_run)
        return _compute([run(shared, *each) for each in zip(self.parts, self.starts, strict=False)])

    @property
    def usual_sample(self) -> int:
        return min(SAMPLE_ROWS, SAMPLE_CELLS // max(self.width, 1))

    def sample(self, most: int) -> tuple[Frame, Ints]:
        """Draw about `most` rows by a hash of their positions, so the partitions do not matter."""
        share = check_integer("sample", most, 100) / max(self.size, 1)

        def draw(part: Partition) -> tuple[pd.DataFrame, Ints]:
            positions = part.start + np.arange(len(part.table))
            is_drawn = pd.util.hash_array(positions) / 2.0**64 <= share
            return part.table[is_drawn], positions[is_drawn]

        tables, positions = zip(*self.map(draw), strict=True)
        calendar = self.folder.calendar if self.folder else []
        frame = as_frame(pd.concat(tables).drop(columns=calendar), Setup())
        notes = [*self.notes]
        if calendar:
            notes.append(f"Left out {names(calendar)} of the folders' names: the time tells that.")
        title = f"{self.title} (sample)" if len(frame.table) < self.size else self.title
        frame = replace(frame, notes=tuple(notes), title=title, labels=None)
        return frame, np.concatenate(positions)


@dataclass(frozen=True, eq=False)
class _Opaque:
    """Wraps a task as data that each worker gets once. Dask would call a bare function."""

    task: Task[Any]


def _run(shared: _Opaque, rows: pd.DataFrame | pa.Table, start: int) -> Any:
    if isinstance(rows, pa.Table):
        return shared.task(Partition(as_pandas(rows), start, rows))
    return shared.task(Partition(rows, start))


def _compute(tasks: list[Any]) -> list[Any]:
    try:
        return list(_dask().compute(*tasks))
    except InputError:
        raise
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"A partition cannot be read or written ({error}).") from error


def _dask() -> Any:
    try:
        import dask
        import dask.dataframe
    except ImportError:
        remedy = 'pip install "dask[dataframe,distributed]"'
        raise InputError(f"A folder of Parquet files needs Dask: {remedy}.") from None
    return dask
