"""A Dask DataFrame. Nothing else in the package knows Dask."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from fifa_dash.arrays import Ints
from fifa_dash.data.frames import Frame, as_frame
from fifa_dash.data.setup import Setup
from fifa_dash.errors import InputError, check_whole
from fifa_dash.phrasing import count

T = TypeVar("T")
USUAL_SAMPLE, SAMPLE_CELLS = 1_000_000, 50_000_000
#: It gets a partition, and the position of its first row in the whole.
Task = Callable[[pd.DataFrame, int], T]


def is_partitioned(table: object) -> bool:
    if isinstance(table, str | os.PathLike):
        return Path(table).expanduser().is_dir()
    return not isinstance(table, pd.DataFrame) and hasattr(table, "npartitions")


def connect(scheduler: str) -> Any:
    """Dask works there until the client is closed."""
    _dask()
    from distributed import Client

    try:
        return Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}. Check its address.") from error


@dataclass(frozen=True, eq=False)
class Partitions:
    parts: list[Any]
    width: int
    folder: Path | None = None

    @classmethod
    def of(cls, table: Any) -> Partitions:
        """From a Dask DataFrame, or a folder of Parquet files."""
        folder = None
        if isinstance(table, str | os.PathLike):
            if not any((folder := Path(table).expanduser().resolve()).rglob("*.p*q*")):
                raise InputError(f"{table} is a folder with no Parquet file. Give a table file.")
            dask = _dask()
            try:
                table = dask.dataframe.read_parquet(folder)
            except (OSError, ValueError) as error:
                raise InputError(f"{folder} cannot be read as Parquet ({error}).") from error
        return cls(table.to_delayed(), len(table.columns), folder)

    @cached_property
    def starts(self) -> list[int]:
        """The last is the number of rows."""
        sizes = _computed([_dask().delayed(len)(part) for part in self.parts])
        return np.cumsum([0, *sizes]).tolist()

    @property
    def size(self) -> int:
        return self.starts[-1]

    def map(self, task: Task[T]) -> list[T]:
        """A task may run twice, as when its worker dies, so it must change nothing but its file."""
        delayed = _dask().delayed
        shared = delayed(_Sealed(task), traverse=False)
        return _computed(
            [delayed(_run)(shared, *each) for each in zip(self.parts, self.starts, strict=False)]
        )

    def sample(self, most: int | None) -> tuple[Frame, Ints]:
        """About that many rows, and their positions. It does not depend on the partitions."""
        usual = min(USUAL_SAMPLE, SAMPLE_CELLS // max(self.width, 1))
        share = (usual if most is None else check_whole("sample", most, 100)) / max(self.size, 1)

        def draw(part: pd.DataFrame, start: int) -> tuple[pd.DataFrame, Ints]:
            lots = pd.util.hash_array(np.arange(start, start + len(part))) / 2.0**64
            return part[lots <= share], start + np.flatnonzero(lots <= share)

        tables, positions = zip(*self.map(draw), strict=True)
        frame = as_frame(pd.concat(tables), Setup())
        note = (
            f"Groups are found, judged and drawn on a sample of {len(frame.table):,} of the "
            f"{count(self.size, 'row')}. Only figures for the whole table count them all."
        )
        title = f"{self.folder.name if self.folder else frame.title} (sample)"
        return replace(frame, notes=(note,), title=title, labels=None), np.concatenate(positions)


@dataclass(frozen=True, eq=False)
class _Sealed:
    """Sent to each worker once. Dask would call a bare function."""

    task: Task[Any]


def _run(sealed: _Sealed, part: pd.DataFrame, start: int) -> Any:
    return sealed.task(part, start)


def _computed(tasks: list[Any]) -> list[Any]:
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
        raise InputError('A folder of Parquet files needs Dask: pip install ".[dask]".') from None
    return dask
