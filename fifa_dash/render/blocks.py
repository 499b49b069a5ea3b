"""The blocks of a result's view. The screen, the HTML report and the terminal each draw them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd
import plotly.graph_objects as go


@dataclass(frozen=True)
class Words:
    text: str
    kind: Literal["lead", "quiet"] = "lead"

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False)
class Grid:
    """A table whose cells are all text."""

    name: str
    caption: str
    cells: pd.DataFrame
    #: The columns that hold words. The others hold numbers, and are set to the right.
    worded: tuple[str, ...] = ()
    #: Per line, whether it stands out.
    marked: Sequence[bool] = ()

    kind = "grid"

    def lines(self) -> list[tuple[bool, list[tuple[str, bool]]]]:
        """Whether each is marked, and its cells with whether they are words."""
        marks = list(self.marked) or [False] * len(self.cells)
        are_words = [is_words for _, is_words in self.headings()]
        return [
            (bool(is_marked), list(zip(cells, are_words, strict=True)))
            for is_marked, cells in zip(marks, self.cells.to_numpy().tolist(), strict=True)
        ]

    def headings(self) -> list[tuple[str, bool]]:
        return [(name, not place or name in self.worded) for place, name in enumerate(self.cells)]

    def __str__(self) -> str:
        lines = [self.headings(), *(cells for _, cells in self.lines())]
        widths = [max(len(text) for text, _ in column) for column in zip(*lines, strict=True)]
        padded = (
            "  ".join(
                f"{text:{'<' if is_words else '>'}{width}}"
                for (text, is_words), width in zip(line, widths, strict=True)
            ).rstrip()
            for line in lines
        )
        return "\n".join(filter(None, [self.caption, *padded]))


@dataclass(frozen=True, eq=False)
class Charts:
    """Figures under one caption, two to a line unless they are wide. The terminal draws none."""

    caption: str
    draw: Callable[[], dict[str, go.Figure]]
    #: In pixels.
    height: int = 200
    is_wide: bool = False

    kind = "charts"

    def __str__(self) -> str:
        return ""


Block = Words | Grid | Charts


@dataclass(frozen=True, eq=False)
class Section:
    name: str
    title: str
    blocks: Sequence[Block]


def notes_of(sentences: Iterable[str]) -> list[Words]:
    return [Words(each, "quiet") for each in sentences if each]
