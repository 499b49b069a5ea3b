"""The tabs of the dock. Each module has a NAME, a TITLE, a layout and its callbacks."""

from typing import TypeGuard

from dash import dcc

from fifa_dash.dashboard.opened import Selection, View


def feed(name: str) -> dcc.Store:
    """A store that gets the selection only while its tab is open, which spares the server."""
    return dcc.Store(f"{name}-selection")


def is_due(selection: Selection | None, view: View) -> TypeGuard[Selection]:
    """Whether the tab has been fed a selection of the graph that is on show."""
    return selection is not None and selection["graph"] == view["graph"]
