"""The `Result` that every feature returns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from fifa_dash._utils.writing import PathLike, replacing, unread_path
from fifa_dash.io.table_writers import write_sheets
from fifa_dash.render.blocks import Charts, Section
from fifa_dash.render.html import write_sections


class Result(ABC):
    """What a check or a remedy has found."""

    #: The name of the table, and the files that no export may replace.
    title: str
    files: tuple[Path, ...]
    notes: tuple[str, ...]

    @property
    @abstractmethod
    def statement(self) -> str:
        """The result in a few sentences."""

    @abstractmethod
    def frames(self) -> dict[str, pd.DataFrame]:
        """Its tables by name, as the workbook and `--json` have them."""

    @abstractmethod
    def sections(self) -> list[Section]: ...

    def statements(self) -> list[str]:
        """Its own, after those of the results that it builds on."""
        return [self.statement]

    def sheets(self) -> dict[str, pd.DataFrame]:
        return {name.replace("_", " ").capitalize(): each for name, each in self.frames().items()}

    def facts(self) -> dict[str, Any]:
        """What `--json` has besides the tables."""
        return {"statement": " ".join(self.statements()), "notes": list(self.notes)}

    def plots(self) -> dict[str, go.Figure]:
        """Every figure of its report, by name."""
        blocks = (block for section in self.sections() for block in section.blocks)
        charts = (block for block in blocks if isinstance(block, Charts))
        return {name: figure for each in charts for name, figure in each.draw().items()}

    def report(self, path: PathLike) -> None:
        """Write it as .html or .xlsx."""

        write_result(self, path)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}. {self.statement}>"


ENDINGS = [".html", ".xlsx"]


def write_result(result: Result, path: PathLike) -> None:
    with replacing(file := unread_path(path, ENDINGS, result.files)) as stream:
        if file.suffix.lower() == ".html":
            write_sections(result.title, result.sections(), stream)
        else:
            about = pd.DataFrame({result.title: [*result.statements(), *result.facts()["notes"]]})
            write_sheets({"Summary": about, **result.sheets()}, stream)
