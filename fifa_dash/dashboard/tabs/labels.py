"""The rows whose true class may be wrong, each with its evidence."""

from typing import Any

from dash import Dash, Input, Output, State, ctx, html, no_update, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.dashboard import blocks, downloads, remote
from fifa_dash.dashboard.opened import Selection
from fifa_dash.dashboard.tabs import is_due, waiting
from fifa_dash.dashboard.widgets import button, empty, entry, switch
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.features.labels import view as labels_view
from fifa_dash.features.labels.result import Suspects

NAME, TITLE = "labels", "Labels"


def layout() -> list[Any]:
    about = "How many of the most doubted rows to list"
    tools = [
        entry("most-suspects", "List", about, placeholder="clear ones", debounce=True),
        switch("suspects-of", "Which suspects", {"all": "All", "selection": "In the selection"}),
        button("select-suspects", "Select these rows", disabled=True),
        button("export-suspects", "Export these rows", disabled=True),
    ]
    stage = [
        html.Div(id="labels-sheet", className="sheet blocks"),
        waiting.layout("suspects", "the check"),
    ]
    return [html.Div(tools, className="tools"), html.Div(stage, className="stage")]


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("labels-sheet", "children"),
        Input("labels-selection", "data"),
        Input("most-suspects", "value"),
        Input("suspects-of", "value"),
        *waiting.inputs("suspects"),
        State("view", "data"),
    )
    def show_suspects(selection: Selection | None, most: Any, among: str, *others: Any) -> Any:
        if not is_due(selection, others[-1]):
            return no_update
        opened = workspace.holder(selection)
        analysis = opened.analysis

        def work(progress: Progress) -> Suspects:
            return analysis.kept.suspects or analysis.suspects(progress=progress)

        _offer_rows(opened.analysis.task == "classification")
        if (job := waiting.finished(opened, "suspects", None, work)) is None:
            return no_update
        try:
            analysis.keep(suspects := job.result().first((most or "").strip() or None))
        except InputError as error:
            return empty("The labels cannot be checked.", remote.on_screen(str(error)))
        shown = labels_view.blocks(
            suspects, opened.group(selection), is_narrowed=among == "selection"
        )
        return blocks.drawn(shown, NAME)

    @app.callback(
        Input("select-suspects", "n_clicks"),
        Input("export-suspects", "n_clicks"),
        State("suspects-of", "value"),
        State("selection", "data"),
    )
    def take_rows(selects: int, exports: int, among: str, selection: Selection) -> None:
        opened = workspace.holder(selection)
        suspects = opened.analysis.kept.suspects
        group = opened.group(selection) if among == "selection" else None
        if suspects is None or (table := suspects.table(group)).empty:
            raise InputError("No row is listed.")
        if ctx.triggered_id == "select-suspects":
            return remote.select_rows(opened, table.index)
        name = f"{downloads.stem_of(suspects.title)}-suspect-labels"
        return downloads.offer(
            workspace, name, ".csv", lambda file, _: suspects.export(file, group)
        )


def _offer_rows(is_offered: bool) -> None:
    for name in ("select-suspects", "export-suspects"):
        set_props(name, {"disabled": not is_offered})
