"""The pane in which a feature's tab starts a job, polls it, and renders its result or error."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from dash import Dash, Input, Output, State, dcc, html, no_update, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.group import Group
from fifa_dash.dashboard import client, jobs
from fifa_dash.dashboard.state import Document, Selection, Sessions, matches_view
from fifa_dash.dashboard.widgets import empty, plot
from fifa_dash.render.blocks import Block, Charts, Grid

T = TypeVar("T")
Draw = Callable[..., Any]
#: Components that replace cells of a grid, by the names of the grid, the row and the column.
Controls = Mapping[tuple[str, str, str], Any]


class _PendingError(Exception):
    """The job is still running. The next poll calls the callback again."""


@dataclass(frozen=True)
class RenderRequest:
    """The document and the selection for which a pane is being rendered."""

    document: Document
    selection: Selection
    pane: str

    @property
    def analysis(self) -> Analysis:
        return self.document.analysis

    @property
    def group(self) -> Group | None:
        return self.document.group(self.selection)

    def wait_for(self, key: Any, work: Callable[[Progress], T], stages: Sequence[str] = ()) -> T:
        """Return the result of `work`, run once per `key`. Rendering stops here until it ends."""
        if (job := jobs.start_or_poll(self.document.jobs, self.pane, key, work, stages)) is None:
            raise _PendingError
        return job.result()


@dataclass(frozen=True)
class ResultPane:
    """A part of a tab that shows a result, and is redrawn whenever the selection changes."""

    name: str
    #: What is being computed, for screen readers.
    what: str
    #: The headline above the library's message, if the result cannot be computed.
    failure: str = "This cannot be shown."
    #: For a slow pane beneath a tab's main pane: that pane, which triggers this with `redraw`.
    parent: ResultPane | None = None

    def layout(self, *below: Any, over: Any = None) -> html.Div:
        """Return the pane, with components that scroll `below` it and one that lies `over` it."""
        parts = [jobs.overlay(self.name, self.what), dcc.Store(f"{self.name}-redraw")]
        own = html.Div(id=f"{self.name}-sheet", className="blocks")
        if self.parent:
            return html.Div([own, *parts], className="later")
        scrolling = html.Div([own, *below], className="sheet")
        return html.Div([scrolling, over, *parts], className="stage")

    def redraw(self) -> None:
        set_props(f"{self.name}-redraw", {"data": time.time()})

    def callback(
        self, app: Dash, sessions: Sessions, *controls: Input | State
    ) -> Callable[[Draw], None]:
        """Register a function that takes a `RenderRequest` and the controls' values."""
        tab = (self.parent or self).name
        selection = (State if self.parent else Input)(f"{tab}-selection", "data")
        wiring = {
            "selection": selection,
            "values": list(controls),
            "view": State("view", "data"),
            "open_tab": State("tab", "value"),
            "signals": [Input(f"{self.name}-redraw", "data"), *jobs.polling_inputs(self.name)],
        }

        def register(draw: Draw) -> None:
            @app.callback(output=Output(f"{self.name}-sheet", "children"), inputs=wiring)
            def show(selection: Any, values: Any, view: Any, open_tab: str, signals: Any) -> Any:
                if not matches_view(selection, view) or open_tab != tab:
                    return no_update
                request = RenderRequest(sessions.document(selection), selection, self.name)
                try:
                    content = draw(request, *values)
                except _PendingError:
                    return no_update
                except InputError as error:
                    content = empty(self.failure, client.error_message(error))
                jobs.hide_overlay(self.name)
                return content

        return register


def render(blocks: Iterable[Block], tab: str, controls: Controls | None = None) -> list[Any]:
    """Return the Dash components for a result's blocks."""
    return [part for block in blocks for part in _parts(block, tab, controls or {})]


def _parts(block: Block, tab: str, controls: Controls) -> list[Any]:
    if isinstance(block, Grid):
        return [_table(block, f"{tab}-{block.name}", controls)]
    if not isinstance(block, Charts):
        return [html.P(block.text, className="fit" if block.kind == "quiet" else "lead")]
    charts = []
    for place, (name, figure) in enumerate(block.draw().items()):
        # A figure's `meta` describes the rows that a click selects. The dock wires these ids.
        id = {"chart": f"{tab} {name}"} if figure.layout.meta else None
        charts.append(plot(id or f"{tab}-{place}-{name.split()[0]}", figure))
    kind = "charts full" if block.is_wide else "charts"
    style = {"gridAutoRows": f"{block.height}px"}
    return [html.H3(block.caption), html.Div(charts, className=kind, style=style)]


def _table(grid: Grid, id: str, controls: Controls) -> html.Table:
    classes = ["words" if is_words else None for is_words in grid.are_words]

    def cells(kind: Any, contents: Iterable[Any]) -> list[Any]:
        return [kind(each, className=name) for each, name in zip(contents, classes, strict=True)]

    lines = []
    for line in grid.lines():
        pairs = zip(grid.headings, line.cells, strict=True)
        contents = (controls.get((grid.name, line.cells[0], head), text) for head, text in pairs)
        kind = "marked" if line.is_marked else ""
        lines.append(html.Tr(cells(html.Td, contents), className=kind))
        if line.remark:
            lines.append(html.Tr(html.Td(line.remark, colSpan=len(classes)), className="remark"))
    head = html.Thead(html.Tr(cells(html.Th, grid.headings)))
    parts = [html.Caption(grid.caption), head, html.Tbody(lines)]
    return html.Table(parts, id=id, className="lines")
