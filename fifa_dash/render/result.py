"""The base classes of the features' results and settings, and the writer of HTML pages."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Self

import jinja2
import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from fifa_dash._utils.errors import check_choice
from fifa_dash._utils.writing import PathLike, atomic_write, check_not_input
from fifa_dash.data.dataset import Dataset
from fifa_dash.io.table_writers import write_sheets
from fifa_dash.render.blocks import Charts, Section

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("fifa_dash.render", "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["static_json"] = lambda f: f.update_layout(dragmode=False, meta=None).to_json()


@dataclass(frozen=True)
class FeatureSettings:
    """The user's choices for one feature, which an analysis keeps for later calls."""

    #: The feature's name in `FEATURES`.
    feature: ClassVar[str]

    def changed(self, **keywords: Any) -> Self:
        """Return a copy with the keywords that are not None, after validating each."""
        given = {name: value for name, value in keywords.items() if value is not None}
        for name in given:
            check_choice("A setting", name, list(vars(self)))
        return replace(self, **{name: self.checked(name, value) for name, value in given.items()})

    @staticmethod
    def checked(name: str, value: Any) -> Any:
        """Return the value in its field's type, or raise `InputError` if it is invalid."""
        return value

    def transferred(self, then: Dataset, now: Dataset) -> Self | None:
        """Return what still applies in a later analysis that was made with `like=`."""
        return None


class Result(ABC):
    """What a feature has found: a `statement`, tables, figures and a report."""

    #: The feature's name in `FEATURES`.
    feature: ClassVar[str]
    #: The table's name, and its files, which an export must not overwrite.
    title: str
    files: tuple[Path, ...]
    notes: tuple[str, ...]

    @property
    @abstractmethod
    def statement(self) -> str:
        """The result in a few sentences."""

    @abstractmethod
    def frames(self) -> dict[str, pd.DataFrame]:
        """Return the result's tables by name, as the workbook and `--json` have them."""

    @abstractmethod
    def sections(self) -> list[Section]:
        """Return the result's view, for the report and the terminal."""

    @property
    def base(self) -> Result | None:
        """The result that this one builds on, and is shown after."""
        return None

    @property
    def used_settings(self) -> FeatureSettings | None:
        """The settings that become the defaults when this result is kept."""
        return self.base.used_settings if self.base else None

    @property
    def variant(self) -> str | None:
        """The key that distinguishes results of one class, if an analysis holds several."""
        return None

    @property
    def is_notable(self) -> bool:
        """Whether a report should include this result without being asked to."""
        return True

    def is_of(self, dataset: Dataset) -> bool:
        return self.base.is_of(dataset) if self.base else getattr(self, "dataset", None) is dataset

    def copy(self) -> Self:
        """Return the result for a copy of the analysis. An immutable one is shared."""
        return self

    def statements(self) -> list[str]:
        return [*(self.base.statements() if self.base else ()), self.statement]

    def sheets(self) -> dict[str, pd.DataFrame]:
        return {name.replace("_", " ").capitalize(): each for name, each in self.frames().items()}

    def facts(self) -> dict[str, Any]:
        """Return what `--json` prints besides the tables."""
        return {"statement": " ".join(self.statements()), "notes": list(self.notes)}

    def plots(self) -> dict[str, go.Figure]:
        """Return every figure of the report, by name."""
        blocks = (block for section in self.sections() for block in section.blocks)
        charts = (block for block in blocks if isinstance(block, Charts))
        return {name: figure for each in charts for name, figure in each.draw().items()}

    def report(self, path: PathLike) -> None:
        """Write the result to an .html or .xlsx file."""
        with atomic_write(file := check_not_input(path, [".html", ".xlsx"], self.files)) as stream:
            if file.suffix.lower() == ".html":
                context = {"heading": "FiFa Dash", "title": self.title, "results": self.sections()}
                write_page("result.html", stream, has_charts=True, **context)
            else:
                about = pd.DataFrame({self.title: [*self.statements(), *self.facts()["notes"]]})
                write_sheets({"Summary": about, **self.sheets()}, stream)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}. {self.statement}>"


def write_page(template: str, stream: BinaryIO, *, has_charts: bool, **context: Any) -> None:
    """Write a single HTML file that needs no network and prints on A4 or Letter."""
    plotly = get_plotlyjs() if has_charts else ""
    page = _TEMPLATES.get_template(template).render(today=date.today(), plotly=plotly, **context)
    stream.write(page.encode(errors="replace"))
