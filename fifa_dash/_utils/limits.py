"""Limits on the size of inputs and graphs. Each is checked before the work that it guards."""

import os
import zipfile
from dataclasses import dataclass

from fifa_dash._utils.errors import InputError, check_integer

#: The environment variable that multiplies every limit.
FACTOR = "FIFA_DASH_LIMIT_FACTOR"
OUT_OF_MEMORY = "This machine has too little memory for that. Give fewer rows or columns."
_SHORTER = "Give a shorter period, or fewer columns."


@dataclass(frozen=True)
class Limit:
    usual: int
    unit: str
    remedy: str

    @property
    def most(self) -> int:
        return self.usual * check_integer(FACTOR, os.environ.get(FACTOR) or 1, 1)

    def check(self, amount: float, subject: str) -> None:
        if amount > self.most:
            raise InputError(self.refusal(subject))

    def refusal(self, subject: str) -> str:
        most, unit = (self.most / 1e6, "MB") if self.unit == "bytes" else (self.most, self.unit)
        return f"{subject} is over the limit of {most:,.0f} {unit}. {self.remedy}"


#: The size of an upload or a table file, and the unpacked size of a gzipped table or a workbook.
FILE = Limit(2_000_000_000, "bytes", _SHORTER)
#: The unpacked size of a saved analysis, a Parquet file or a NumPy file.
ARRAYS = Limit(16_000_000_000, "bytes", f"On a machine with the memory, set {FACTOR}=2.")
ROWS = Limit(20_000_000, "rows", _SHORTER)
COLUMNS = Limit(20_000, "columns", "Give activations or pixels as an array, not as columns.")
CELLS = Limit(500_000_000, "cells", _SHORTER)
SHEET = Limit(50_000_000, "cells", "Delete any stray cell far from the table, or save it as CSV.")
IMAGE = Limit(80_000_000, "pixels", "Scale it down.")
IMAGE_FILE = Limit(200_000_000, "bytes", "Scale it down.")

_COARSER = "Use fewer lenses, intervals or clusters."
NODES = Limit(20_000, "nodes", _COARSER)
COVER = Limit(100_000, "cells", _COARSER)
MEMBERS = Limit(100_000_000, "rows in all its cells", "Use fewer lenses, or less overlap.")
#: The rows in one cell of the cover, for clusterers whose cost is quadratic in the rows.
CELL = Limit(10_000, "rows for this clusterer", "Use more intervals, or k-means.")


def check_table(rows: int, columns: int, subject: str = "The table") -> None:
    for limit, amount in ((ROWS, rows), (COLUMNS, columns), (CELLS, rows * columns)):
        limit.check(amount, subject)


def check_unpacked(archive: zipfile.ZipFile, limit: Limit, name: str) -> None:
    limit.check(sum(entry.file_size for entry in archive.infolist()), f"Unpacked, {name}")
