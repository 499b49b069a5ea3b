"""Save and export. The file is written by a job, and then fetched from the route here."""

import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dash import ALL, Dash, Input, State, ctx, dcc, html, set_props
from flask import abort, send_file
from flask.typing import ResponseReturnValue

from fifa_dash.dashboard import remote
from fifa_dash.dashboard.dialogs import progress
from fifa_dash.dashboard.draft import Draft
from fifa_dash.dashboard.extras import attachments
from fifa_dash.dashboard.opened import Selection, View
from fifa_dash.dashboard.uploads import Folder
from fifa_dash.dashboard.widgets import dialog, in_browser, options, switch
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.data.files import WORKBOOKS
from fifa_dash.errors import InputError
from fifa_dash.groups.discovery import Progress
from fifa_dash.phrasing import count
from fifa_dash.report.corrected import write_corrected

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
    @app.server.get("/download")
    def send() -> ResponseReturnValue:
        try:
            _, file = workspace.user.download or abort(404)
        except InputError:
            abort(404)
        response = send_file(file, as_attachment=True, conditional=False, etag=False)
        response.cache_control.no_store = True
        return response

    def write(name: str, ending: str, writer: Callable[[Path, Progress], Any], alert: str) -> None:
        """What the writer returns is a list of sentences for the tab Correction."""

        def work(announce: Progress) -> Callable[[], None]:
            folder = Folder()
            stem = re.sub(r"[^\w-]+", "_", name).strip("_")[:60] or "analysis"
            notes = writer(file := folder.path / f"{stem}{ending}", announce)

            def finish() -> None:
                workspace.user.download = (folder, file)
                remote.show_dialog("export", False)
                if notes:
                    set_props("corrected-note", {"children": f"{file.name}: {' '.join(notes)}"})
                set_props("download", {"data": time.time()})

            return finish

        progress.start(workspace, "Writing the file", work, alert)

    @app.callback(Input("save", "n_clicks"), State("view", "data"))
    def save(clicks: int, view: View) -> None:
        analysis = workspace.holder(view).analysis
        write(_stem(analysis.title), ".fifa", lambda file, _: analysis.save(file), "failure")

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
        write(
            f"{_stem(analysis.title)}-{group.name if group else 'groups'}",
            f".{pressed['export']}",
            lambda file, announce: analysis.report(file, group, announce),
            "export-alert",
        )

    @app.callback(Input("to-correct", "data"), State("view", "data"))
    def correct(nonce: int, view: View) -> None:
        draft, analysis = workspace.user.draft, workspace.holder(view).analysis
        workspace.user.draft = Draft()
        remote.show_dialog("upload", False)
        if len(draft.tables) != 1:
            raise InputError(
                "Choose one table to correct, with its images or arrays if it has any."
            )
        (table,) = draft.tables

        def writer(file: Path, announce: Progress) -> list[str]:
            written = table.only_sheet_with(analysis.roles.prediction)
            corrector, sent = (
                analysis.correction(progress=announce).corrector,
                attachments(draft.extras),
            )
            announce("Correcting")
            beside = {name: getattr(sent, name) for name in ("embeddings", "images", "find")}
            return write_corrected(corrector, written, file, **beside)

        ending = ".xlsx" if table.path.suffix.lower() in WORKBOOKS else ".csv"
        write(f"{_stem(table.path.name)}-corrected", ending, writer, "failure")

    in_browser(app, "download", Input("download", "data"))


def _stem(title: str) -> str:
    return re.sub(r"(\.[a-zA-Z]{2,7})+(?= \(|$)", "", title.split(" + ")[0])[:36]
