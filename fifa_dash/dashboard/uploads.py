"""The files that a user has sent."""

from __future__ import annotations

import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import names
from fifa_dash._utils.writing import safe_filename
from fifa_dash.dashboard.scratch import Folder
from fifa_dash.io.column_names import matching_column
from fifa_dash.io.files import RawTable, read_raw_table
from fifa_dash.io.workbooks import default_sheet_name, sheet_names


@dataclass(eq=False)
class Upload:
    folder: Folder
    path: Path
    #: Known once it has been read.
    columns: tuple[str, ...] = ()

    @classmethod
    def receive(cls, name: str, content: IO[bytes]) -> Upload:
        """The browser's name for the file never chooses where it goes."""
        plain = safe_filename(name)
        folder = Folder()
        path = folder.path / (plain.encode()[-200:].decode(errors="ignore") or "table")
        with path.open("wb") as copy:
            shutil.copyfileobj(content, copy, 1 << 20)
        return cls(folder, path)

    @cached_property
    def sheets(self) -> list[str]:
        return sheet_names(self.path)

    def only_sheet_with(self, column: str) -> RawTable:
        """Where there is no form to choose in, a guess among several would pass unseen."""
        if len(self.sheets) < 2:
            return read_raw_table(self.path)
        fitting = {}
        for sheet in self.sheets:
            with suppress(InputError):
                if matching_column(
                    (written := read_raw_table(self.path, sheet)).table.columns, column
                ):
                    fitting[sheet] = written
        if len(fitting) != 1:
            raise InputError(
                f"The column {column!r} must be on exactly one sheet, and is on "
                f"{names(fitting) or 'none'}. Save that sheet as a file of its own."
            )
        return next(iter(fitting.values()))

    def sheet(self, *wanted: str | None) -> str | None:
        """The first of those that it has, or else its likeliest."""
        if len(self.sheets) < 2:
            return None
        known = next((each for each in wanted if each in self.sheets), None)
        return known or default_sheet_name(self.path)
