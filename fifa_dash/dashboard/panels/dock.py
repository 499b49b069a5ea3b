"""The tabs beneath the graph. Only the open one follows the selection."""

from importlib import import_module

from dash import ALL, Dash, Input, Output, State, dcc, html

from fifa_dash.dashboard import blocks
from fifa_dash.dashboard.tabs import errors, images, over_time, rows, tsne
from fifa_dash.dashboard.widgets import in_browser, switch
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.features import FEATURES

_OF_FEATURES = [import_module(f"fifa_dash.dashboard.tabs.{each.name}") for each in FEATURES]
TABS = {tab.NAME: tab for tab in (rows, errors, over_time, tsne, images, *_OF_FEATURES)}


def layout() -> html.Section:
    kept = {"persistence": True, "persistence_type": "session"}
    sizes = {"folded": "Hide", "usual": "Small", "large": "Large"}
    bar = [
        switch("tab", "Panel", {name: tab.TITLE for name, tab in TABS.items()}, **kept),
        switch("dock-size", "Size of this panel", sizes, value="usual", **kept),
    ]
    pages = [html.Div(id={"tab": name}, className=f"leaf {name}", hidden=True) for name in TABS]
    # The page starts much sooner if a tab is drawn only when it is first opened.
    layouts = dcc.Store(
        "tab-layouts", data={name: [*tab.layout(), *_feeds(name)] for name, tab in TABS.items()}
    )
    return html.Section([html.Div(bar, className="bar"), *pages, layouts], className="panel dock")


def _feeds(name: str) -> list[dcc.Store]:
    return [dcc.Store(f"{name}-view"), dcc.Store(f"{name}-selection")]


def register(app: Dash, workspace: Workspace) -> None:
    in_browser(
        app,
        "showTab",
        Output({"tab": ALL}, "hidden"),
        Output("dock-size", "value"),
        Input("tab", "value"),
        Input("dock-size", "value"),
        at_start=True,
    )
    # One callback without outputs: Dash would spend time on every tab's store at each selection.
    in_browser(
        app,
        "feedTab",
        Input("selection", "data"),
        Input("tab", "value"),
        Input("dock-size", "value"),
        State("tab-layouts", "data"),
        at_start=True,
    )
    blocks.register(app)
    for tab in TABS.values():
        tab.register(app, workspace)
