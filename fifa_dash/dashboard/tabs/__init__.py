"""The tabs of the dock. Each module has a NAME, a TITLE, a layout and its callbacks."""

from dash import Dash, Input, Output, State, dcc

from fifa_dash.dashboard.widgets import in_browser


def feed(name: str) -> dcc.Store:
    """A store that gets the selection only while its tab is open, which spares the server."""
    return dcc.Store(f"{name}-selection")


def register_feed(app: Dash, name: str) -> None:
    in_browser(
        app,
        "feedTab",
        Output(f"{name}-selection", "data"),
        Input("selection", "data"),
        Input("tab", "value"),
        Input("dock-size", "value"),
        State({"tab": name}, "id"),
    )
