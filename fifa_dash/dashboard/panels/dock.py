"""The tabs beneath the graph. Only the open one follows the selection."""

from importlib import import_module

from dash import ALL, Dash, Input, Output, State, dcc, html

from fifa_dash.dashboard.state import Sessions
from fifa_dash.dashboard.tabs import errors, images, over_time, rows, tsne
from fifa_dash.dashboard.widgets import clientside, register_brush, switch
from fifa_dash.features import FEATURES

_FEATURE_TABS = [import_module(f"fifa_dash.dashboard.tabs.{each.name}") for each in FEATURES]
TABS = {tab.NAME: tab for tab in (rows, errors, over_time, tsne, images, *_FEATURE_TABS)}


def layout() -> html.Section:
    persisted = {"persistence": True, "persistence_type": "session"}
    sizes = {"folded": "Hide", "usual": "Small", "large": "Large"}
    bar = [
        switch("tab", "Panel", {name: tab.TITLE for name, tab in TABS.items()}, **persisted),
        switch("dock-size", "Size of this panel", sizes, value="usual", **persisted),
    ]
    pages = [html.Div(id={"tab": name}, className=f"leaf {name}", hidden=True) for name in TABS]
    # The page loads much sooner if each tab is mounted only when it is first opened.
    layouts = {
        name: [*tab.layout(), dcc.Store(f"{name}-view"), dcc.Store(f"{name}-selection")]
        for name, tab in TABS.items()
    }
    parts = [html.Div(bar, className="bar"), *pages, dcc.Store("tab-layouts", data=layouts)]
    return html.Section(parts, className="panel dock")


def register(app: Dash, sessions: Sessions) -> None:
    controls = (Input("tab", "value"), Input("dock-size", "value"))
    shown = (Output({"tab": ALL}, "hidden"), Output("dock-size", "value"))
    clientside(app, "showTab", *shown, *controls, at_start=True)
    # This sets the open tab's stores itself. As outputs, every tab's would cost time at each call.
    wiring = (Input("selection", "data"), *controls, State("tab-layouts", "data"))
    clientside(app, "feedTab", *wiring, at_start=True)
    register_brush(app, {"chart": ALL}, "setByChart")
    for tab in TABS.values():
        tab.register(app, sessions)
