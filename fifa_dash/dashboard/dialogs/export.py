"""The Save button and the Export dialog."""

from typing import Any

from dash import ALL, Dash, Input, State, ctx, dcc, html, set_props

from fifa_dash._utils.formatting import count
from fifa_dash.dashboard import client
from fifa_dash.dashboard.files.downloads import start_download
from fifa_dash.dashboard.state import Selection, Sessions, View
from fifa_dash.dashboard.widgets import dialog, options, switch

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
    scope = switch("exported", "What to export", {"all": "All groups"})
    return dialog("export", "Export", [scope, *formats, dcc.Store("download")], [])


def register(app: Dash, sessions: Sessions) -> None:
    @app.callback(Input("save", "n_clicks"), State("view", "data"))
    def save(clicks: int, view: View) -> None:
        analysis = sessions.document(view).analysis
        start_download(sessions, analysis.title, "", ".fifa", lambda file, _: analysis.save(file))

    @app.callback(Input("start-export", "n_clicks"), State("selection", "data"))
    def offer(clicks: int, selection: Selection) -> None:
        document = sessions.document(selection)
        choices = {"all": "All groups"}
        if group := document.group(selection):
            choices["one"] = f"Only {group.name} ({count(group.size, 'row')})"
        set_props("exported", {"options": options(choices), "value": "all"})
        client.show_dialog("export")

    @app.callback(
        Input({"export": ALL}, "n_clicks"),
        State("exported", "value"),
        State("selection", "data"),
        on_error=client.error_handler("export-alert"),
    )
    def export(clicks: list[int], exported: str, selection: Selection) -> None:
        pressed: Any = ctx.triggered_id
        document = sessions.document(selection)
        analysis, group = (
            document.analysis,
            document.group(selection) if exported == "one" else None,
        )
        start_download(
            sessions,
            analysis.title,
            f"-{group.name if group else 'groups'}",
            f".{pressed['export']}",
            lambda file, progress: analysis.report(file, group, progress),
            alert="export-alert",
        )
