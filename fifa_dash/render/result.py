"""The `Result` that every feature returns, and the `Settings` that it was computed under."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import pandas as pd
import plotly.graph_objects as go

from fifa_dash._utils.errors import check_choice
from fifa_dash._utils.writing import PathLike, atomic_write, check_not_input
from fifa_dash.data.dataset import Dataset
from fifa_dash.io.table_writers import write_sheets
from fifa_dash.render.blocks import Charts, Section
from fifa_dash.render.html import write_sections


@dataclass(frozen=True)
class Settings:
    """What the user has decided about one feature. An analysis keeps it for later calls."""

    #: The feature's name in `FEATURES`.
    feature: ClassVar[str]

    def changed(self, **keywords: Any) -> Self:
        """A copy with those keywords that are not None, each of them checked."""
        given = {name: value for name, value in keywords.items() if value is not None}
        for name in given:
            check_choice("A setting", name, list(vars(self)))
        return replace(self, **{name: self.checked(name, value) for name, value in given.items()})

    @staticmethod
    def checked(name: str, value: Any) -> Any:
        """The value as its field holds it. A wrong one raises `InputError`."""
        return value

    def carried(self, then: Dataset, now: Dataset) -> Self | None:
        """What still applies in an analysis that follows this one through `like=`."""
        return None


class Result(ABC):
    """What a feature has found: a statement, tables, and sections that any renderer can draw."""

    #: The feature's name in `FEATURES`.
    feature: ClassVar[str]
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
    def sections(self) -> list[Section]:
        """Its view, for the report and the terminal."""

    @property
    def base(self) -> Result | None:
        """The result that this one builds on, and is shown after."""
        return None

    @property
    def used_settings(self) -> Settings | None:
        """What later calls start from, once this result is kept."""
        return self.base.used_settings if self.base else None

    @property
    def variant(self) -> str | None:
        """What tells it from others of its class, if an analysis holds several side by side."""
        return None

    @property
    def is_notable(self) -> bool:
        """Whether it belongs in a report that did not ask for it."""
        return True

    def is_of(self, dataset: Dataset) -> bool:
        return self.base.is_of(dataset) if self.base else getattr(self, "dataset", None) is dataset

    def copy(self) -> Self:
        """For a copy of the analysis. A result that cannot change is shared."""
        return self

    def statements(self) -> list[str]:
        return [*(self.base.statements() if self.base else ()), self.statement]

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
        with atomic_write(file := check_not_input(path, [".html", ".xlsx"], self.files)) as stream:
            if file.suffix.lower() == ".html":
                write_sections(self.title, self.sections(), stream)
            else:
                about = pd.DataFrame({self.title: [*self.statements(), *self.facts()["notes"]]})
                write_sheets({"Summary": about, **self.sheets()}, stream)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}. {self.statement}>"
