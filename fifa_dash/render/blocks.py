"""The blocks of a result's view, which the dashboard, the HTML report and the terminal draw."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd
import plotly.graph_objects as go


@dataclass(frozen=True)
class Paragraph:
    text: str
    kind: Literal["lead", "quiet"] = "lead"

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class GridRow:
    cells: list[str]
    is_marked: bool
    remark: str


@dataclass(frozen=True, eq=False)
class Grid:
    """A table whose cells are already formatted as strings."""

    name: str
    caption: str
    cells: pd.DataFrame
    #: The columns that hold text. The others hold numbers, and are aligned right.
    worded: tuple[str, ...] = ()
    #: For each row, whether it is highlighted.
    marked: Sequence[bool] = ()
    #: For each row, a sentence to show beneath it.
    remarks: Sequence[str] = ()

    kind = "grid"

    def lines(self) -> list[GridRow]:
        size = len(self.cells)
        marks, remarks = list(self.marked) or [False] * size, self.remarks or [""] * size
        return list(map(GridRow, self.cells.to_numpy().tolist(), map(bool, marks), remarks))

    @property
    def headings(self) -> list[str]:
        return list(self.cells)

    @property
    def are_words(self) -> list[bool]:
        """For each column, whether it holds text. The first always does, as it names the row."""
        return [not place or name in self.worded for place, name in enumerate(self.cells)]

    def __str__(self) -> str:
        rows = [self.headings, *(line.cells for line in self.lines())]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        padded = (
            "  ".join(
                text.ljust(width) if is_text else text.rjust(width)
                for text, is_text, width in zip(row, self.are_words, widths, strict=True)
            ).rstrip()
            for row in rows
        )
        remarks = (f"{line.cells[0]}: {line.remark}" for line in self.lines() if line.remark)
        return "\n".join(filter(None, [self.caption, *padded, *remarks]))


@dataclass(frozen=True, eq=False)
class Charts:
    """Figures under one caption, two to a row unless they are wide. The terminal omits them."""

    caption: str
    draw: Callable[[], dict[str, go.Figure]]
    #: In pixels.
    height: int = 200
    is_wide: bool = False

    kind = "charts"

    def __str__(self) -> str:
        return ""


Block = Paragraph | Grid | Charts


@dataclass(frozen=True, eq=False)
class Section:
    name: str
    title: str
    blocks: Sequence[Block]


def notes_of(sentences: Iterable[str]) -> list[Paragraph]:
    return [Paragraph(each, "quiet") for each in sentences if each]
