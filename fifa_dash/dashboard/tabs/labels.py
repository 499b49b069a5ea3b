"""The rows whose true class may be wrong, each with its evidence."""

from typing import Any

from dash import Dash, Input, State, ctx, html, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash.dashboard import blocks, downloads, remote
from fifa_dash.dashboard.opened import Selection
from fifa_dash.dashboard.sheets import Request, Sheet
from fifa_dash.dashboard.widgets import button, entry, switch
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.features.labels import view as labels_view
from fifa_dash.features.labels.result import Suspects

NAME, TITLE = "labels", "Labels"
SHEET = Sheet(NAME, "the check", "The labels cannot be checked.")


def layout() -> list[Any]:
    about = "How many of the most doubted rows to list"
    tools = [
        entry("most-suspects", "List", about, placeholder="clear ones", debounce=True),
        switch("suspects-of", "Which suspects", {"all": "All", "selection": "In the selection"}),
        button("select-suspects", "Select these rows", disabled=True),
        button("export-suspects", "Export these rows", disabled=True),
    ]
    return [html.Div(tools, className="tools"), SHEET.layout()]


def register(app: Dash, workspace: Workspace) -> None:
    @SHEET.drawn_by(app, workspace, Input("most-suspects", "value"), Input("suspects-of", "value"))
    def draw(request: Request, most: str | None, among: str) -> Any:
        analysis = request.analysis
        for name in ("select-suspects", "export-suspects"):
            set_props(name, {"disabled": analysis.task != "classification"})
        ranked = request.wait_for(
            None, lambda tell: analysis.store.result(Suspects) or analysis.suspects(progress=tell)
        )
        analysis.keep(suspects := ranked.first((most or "").strip() or None))
        shown = labels_view.blocks(suspects, request.group, is_narrowed=among == "selection")
        return blocks.drawn(shown, NAME)

    @app.callback(
        Input("select-suspects", "n_clicks"),
        Input("export-suspects", "n_clicks"),
        State("suspects-of", "value"),
        State("selection", "data"),
    )
    def take_rows(selects: int, exports: int, among: str, selection: Selection) -> None:
        opened = workspace.holder(selection)
        suspects = opened.analysis.store.result(Suspects)
        group = opened.group(selection) if among == "selection" else None
        if suspects is None or (table := suspects.table(group)).empty:
            raise InputError("No row is listed.")
        if ctx.triggered_id == "select-suspects":
            return remote.select_rows(opened, table.index)
        name = f"{downloads.stem_of(suspects.title)}-suspect-labels"
        return downloads.offer(
            workspace, name, ".csv", lambda file, _: suspects.export(file, group)
        )
