"""The rows whose true class may be wrong, each with its evidence."""

from typing import Any

from dash import Dash, Input, State, ctx, html, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.dashboard import client
from fifa_dash.dashboard.files.downloads import start_download
from fifa_dash.dashboard.state import Selection, Sessions
from fifa_dash.dashboard.tabs.pane import RenderRequest, ResultPane, render
from fifa_dash.dashboard.widgets import button, entry, switch
from fifa_dash.features.labels import view as labels_view
from fifa_dash.features.labels.result import Suspects

NAME, TITLE = "labels", "Labels"
PANE = ResultPane(NAME, "the check", "The labels cannot be checked.")


def layout() -> list[Any]:
    about = "How many of the most doubted rows to list"
    tools = [
        entry("most-suspects", "List", about, placeholder="clear ones", debounce=True),
        switch("suspects-of", "Which suspects", {"all": "All", "selection": "In the selection"}),
        button("select-suspects", "Select these rows", disabled=True),
        button("export-suspects", "Export these rows", disabled=True),
    ]
    return [html.Div(tools, className="tools"), PANE.layout()]


def register(app: Dash, sessions: Sessions) -> None:
    @PANE.callback(app, sessions, Input("most-suspects", "value"), Input("suspects-of", "value"))
    def draw(request: RenderRequest, most: str | None, among: str) -> Any:
        analysis = request.analysis
        for name in ("select-suspects", "export-suspects"):
            set_props(name, {"disabled": analysis.task != "classification"})

        def work(progress: Progress) -> Suspects:
            return analysis.store.result(Suspects) or analysis.suspects(progress=progress)

        ranked = request.wait_for(None, work)
        analysis.keep(suspects := ranked.first((most or "").strip() or None))
        shown = labels_view.blocks(suspects, request.group, is_narrowed=among == "selection")
        return render(shown, NAME)

    @app.callback(
        Input("select-suspects", "n_clicks"),
        Input("export-suspects", "n_clicks"),
        State("suspects-of", "value"),
        State("selection", "data"),
    )
    def take_rows(selects: int, exports: int, among: str, selection: Selection) -> None:
        document = sessions.document(selection)
        suspects = document.analysis.store.result(Suspects)
        group = document.group(selection) if among == "selection" else None
        if suspects is None or (table := suspects.table(group)).empty:
            raise InputError("No row is listed.")
        if ctx.triggered_id == "select-suspects":
            return client.select_rows(document, table.index)
        return start_download(
            sessions,
            suspects.title,
            "-suspect-labels",
            ".csv",
            lambda file, _: suspects.export(file, group),
        )
