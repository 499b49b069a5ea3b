"""Save and export."""

from typing import Any

from dash import ALL, Dash, Input, State, ctx, dcc, html, set_props

from fifa_dash._utils.formatting import count
from fifa_dash.dashboard import downloads, remote
from fifa_dash.dashboard.downloads import stem_of
from fifa_dash.dashboard.opened import Selection, View
from fifa_dash.dashboard.widgets import dialog, options, switch
from fifa_dash.dashboard.workspace import Workspace

FORMATS = {
    ".html": ("Report", "One HTML file that opens offline, and prints to PDF"),
    ".xlsx": ("Excel workbook", "The groups, what sets each apart, their rows and the settings"),
    ".csv": ("Rows as CSV", "Each row once, with its id and its groups"),
    ".png": ("Graph as PNG", "With the groups outlined"),
    ".graphml": ("Graph as GraphML", "For Cytoscape, Gephi or networkx"),
}


def layout() -> html.Dialog:
    formats = [
        html.Button([html.Strong(title), about], id={"export": ending[1:]}, className="card")
        for ending, (title, about) in FORMATS.items()
    ]
    body = [
        switch("exported", "What to export", {"all": "All groups"}),
        *formats,
        dcc.Store("download"),
    ]
    return dialog("export", "Export", body, [])


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(Input("save", "n_clicks"), State("view", "data"))
    def save(clicks: int, view: View) -> None:
        analysis = workspace.holder(view).analysis
        downloads.offer(
            workspace, stem_of(analysis.title), ".fifa", lambda file, _: analysis.save(file)
        )

    @app.callback(Input("start-export", "n_clicks"), State("selection", "data"))
    def offer(clicks: int, selection: Selection) -> None:
        opened = workspace.holder(selection)
        choices = {"all": "All groups"}
        if group := opened.group(selection):
            choices["one"] = f"Only {group.name} ({count(group.size, 'row')})"
        set_props("exported", {"options": options(choices), "value": "all"})
        remote.show_dialog("export")

    @app.callback(
        Input({"export": ALL}, "n_clicks"),
        State("exported", "value"),
        State("selection", "data"),
        on_error=remote.telling("export-alert"),
    )
    def export(clicks: list[int], exported: str, selection: Selection) -> None:
        pressed: Any = ctx.triggered_id
        opened = workspace.holder(selection)
        analysis, group = opened.analysis, opened.group(selection) if exported == "one" else None
        downloads.offer(
            workspace,
            f"{stem_of(analysis.title)}-{group.name if group else 'groups'}",
            f".{pressed['export']}",
            lambda file, announce: analysis.report(file, group, announce),
            alert="export-alert",
        )
