"""The sequence that every feature's tab follows: start a job, wait, then draw or explain."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from dash import Dash, Input, Output, State, dcc, html, no_update, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.group import Group
from fifa_dash.dashboard import remote, waiting
from fifa_dash.dashboard.opened import Opened, Selection
from fifa_dash.dashboard.tabs import is_due
from fifa_dash.dashboard.widgets import empty
from fifa_dash.dashboard.workspace import Workspace

T = TypeVar("T")
Draw = Callable[..., Any]


class _PendingError(Exception):
    """The job has not ended. The callback will be called again."""


@dataclass(frozen=True)
class Request:
    """What a sheet is asked to show."""

    opened: Opened
    selection: Selection
    sheet: str

    @property
    def analysis(self) -> Analysis:
        return self.opened.analysis

    @property
    def group(self) -> Group | None:
        return self.opened.group(self.selection)

    def wait_for(self, key: Any, work: Callable[[Progress], T], stages: Sequence[str] = ()) -> T:
        """The result of `work`, which runs once per `key`. Until then, drawing stops here."""
        if (job := waiting.finished(self.opened, self.sheet, key, work, stages)) is None:
            raise _PendingError
        return job.result()


@dataclass(frozen=True)
class Sheet:
    """A part of a tab that shows a result. It is drawn again whenever the selection changes."""

    name: str
    #: What is being computed, for screen readers.
    what: str
    #: Said first when the result cannot be had. The library's message follows.
    failure: str = "This cannot be shown."
    #: For a slow part beneath a tab's main sheet: that sheet, which asks for it with `redraw`.
    follows: Sheet | None = None

    def layout(self, *below: Any, over: Any = None) -> html.Div:
        """With parts that scroll `below` it, and one that lies `over` it."""
        parts = [waiting.cover(self.name, self.what), dcc.Store(f"{self.name}-redraw")]
        own = html.Div(id=f"{self.name}-sheet", className="blocks")
        if self.follows:
            return html.Div([own, *parts], className="later")
        return html.Div(
            [html.Div([own, *below], className="sheet"), over, *parts], className="stage"
        )

    def redraw(self) -> None:
        set_props(f"{self.name}-redraw", {"data": time.time()})

    def drawn_by(
        self, app: Dash, workspace: Workspace, *controls: Input | State
    ) -> Callable[[Draw], None]:
        """Decorate a function of a `Request` and the controls' values that gives the content."""
        tab = (self.follows or self).name
        selection = (State if self.follows else Input)(f"{tab}-selection", "data")
        wiring = {
            "selection": selection,
            "values": list(controls),
            "view": State("view", "data"),
            "open_tab": State("tab", "value"),
            "signals": [Input(f"{self.name}-redraw", "data"), *waiting.inputs(self.name)],
        }

        def register(draw: Draw) -> None:
            @app.callback(output=Output(f"{self.name}-sheet", "children"), inputs=wiring)
            def show(selection: Any, values: Any, view: Any, open_tab: str, signals: Any) -> Any:
                if not is_due(selection, view) or open_tab != tab:
                    return no_update
                request = Request(workspace.holder(selection), selection, self.name)
                try:
                    content = draw(request, *values)
                except _PendingError:
                    return no_update
                except InputError as error:
                    content = empty(self.failure, remote.on_screen(error))
                waiting.uncover(self.name)
                return content

        return register
