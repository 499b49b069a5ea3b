"""What a correction would gain, with a switch per group."""

from pathlib import Path
from typing import Any

import pandas as pd
from dash import ALL, Dash, Input, Output, State, ctx, html, no_update

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.report.predictions import write_corrected
from fifa_dash.dashboard import downloads, guests, remote
from fifa_dash.dashboard.opened import Selection, View
from fifa_dash.dashboard.tabs import is_due, waiting
from fifa_dash.dashboard.widgets import aria, data, empty, plot, switch
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.features.correction import view as correction_view
from fifa_dash.features.correction.fitting import STAGES
from fifa_dash.features.correction.layer import BIAS
from fifa_dash.features.correction.result import Correction

NAME, TITLE = "correction", "Correction"
LAYERS = {"local": "A model per group", "paper": "As in the paper"}


def layout() -> list[Any]:
    about = "Add corrected predictions to a table that has the inputs and the model's predictions"
    tools = [
        switch("correction-layer", "Kind of correction", LAYERS),
        *guests.chooser("correct", "Correct a new table", about),
    ]
    stage = [html.Div(id="gains", className="sheet"), waiting.layout("gains", "the correction")]
    note = html.P(id="corrected-note", role="status", className="outcome")
    return [
        html.Div(tools, className="tools"),
        note,
        html.Div(stage, className="stage"),
    ]


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("correction-layer", "value"),
        Output("corrected-note", "children"),
        Input("correction-view", "data"),
    )
    def offer_layer(view: View) -> tuple[str, None]:
        return workspace.holder(view).analysis.corrections.usual_layer, None

    @app.callback(
        Output("gains", "children"),
        Input("correction-selection", "data"),
        Input("correction-layer", "value"),
        Input({"part": ALL}, "n_clicks"),
        *waiting.inputs("gains"),
        State({"part": ALL}, "aria-checked"),
        State("view", "data"),
        State("tab", "value"),
    )
    def show_gains(selection: Selection | None, layer: str, *others: Any) -> Any:
        *_, view, tab = others
        if not is_due(selection, view) or tab != NAME:
            return no_update
        opened, pressed = workspace.holder(selection), ctx.triggered_id
        analysis = opened.analysis
        if isinstance(pressed, dict) and not ctx.triggered[0]["value"]:
            return no_update  # The switches have only just been drawn.

        def work(progress: Progress) -> Correction:
            return analysis.correction(layer, progress=progress)

        try:
            if not analysis.corrections.is_ready(layer, analysis.my_groups.values()):
                key = [layer, analysis.my_groups.edition]
                if (job := waiting.finished(opened, "gains", key, work, STAGES)) is None:
                    return no_update
                job.result()
            correction = analysis.correction(layer)
        except InputError as error:
            return empty("No correction can be made.", remote.on_screen(str(error)))
        waiting.show("gains", None)
        analysis.corrections.shelf.chosen = layer
        if isinstance(pressed, dict):
            # By what this page shows, since another browser tab may have switched it already.
            shown = next(each for each in ctx.states_list[0] if each["id"] == pressed)
            correction.switch(pressed["part"], shown["value"] != "true")
        return _sheet(correction, analysis)

    @app.callback(
        Input("to-correct", "data"), State("correction-layer", "value"), State("view", "data")
    )
    def correct(nonce: int, layer: str, view: View) -> None:
        guest, analysis = guests.arrived(workspace), workspace.holder(view).analysis

        def writer(file: Path, announce: Progress) -> list[str]:
            written = guest.table.only_sheet_with(analysis.roles.prediction)
            corrector = analysis.correction(layer, progress=announce).corrector
            announce("Correcting")
            return write_corrected(corrector, analysis.decider, written, file, **guest.beside())

        name = f"{downloads.stem_of(guest.table.path.name)}-corrected"
        downloads.offer(workspace, name, guest.ending, writer, note="corrected-note")


def _sheet(correction: Correction, analysis: Analysis) -> list[Any]:
    head = html.Tr([html.Th(), html.Th(), *map(html.Th, correction_view.GAIN_HEADINGS)])
    gains, listed = correction_view.gain_texts(correction), analysis.by_name
    lines = [row for line in gains.itertuples() for row in _lines(line, line.name in listed)]
    note = f"A gain is the fall in the {correction.outcome.loss_name} on that line's rows."
    if BIAS in correction.on:
        note += " A group's comes on top of the bias's."
    note += " Overall counts just what is switched on."
    grid, figures = correction_view.grid_texts(correction), correction.plots()
    return [
        html.P(correction.statement, id="gain-statement"),
        html.Table([html.Thead(head), html.Tbody(lines)], id="gain-table"),
        html.P(note, className="fit"),
        _table(correction_view.measure_texts(correction), "measure-table"),
        *([] if grid is None else [_table(grid, "grid-table")]),
        html.Div([plot(f"gain-{name}", each) for name, each in figures.items()], className="plots"),
    ]


def _lines(line: Any, is_listed: bool) -> list[html.Tr]:
    toggle = None
    if not pd.isna(line.on):
        state = aria(checked=str(bool(line.on)).lower(), label=f"Correct {line.name}")
        settings: dict[str, Any] = {"role": "switch", "disabled": not line.can_be_on, **state}
        toggle = html.Button(id={"part": line.name}, className="toggle", **settings)
    name = (
        html.Button(line.name, className="link", **data(group=line.name))
        if is_listed
        else line.name
    )
    cells = [html.Td(toggle), html.Th(name, title=line.rule), *map(html.Td, line.cells)]
    reason = [html.Td(), html.Td(line.reason, colSpan=len(cells) - 1)]
    return [
        html.Tr(cells, className=line.kind),
        *[html.Tr(reason, className="reason")] * bool(line.reason),
    ]


def _table(texts: pd.DataFrame, id: str) -> html.Table:
    head = html.Thead(html.Tr([html.Th(), *map(html.Th, texts.columns)]))
    lines = [html.Tr([html.Th(name), *map(html.Td, cells)]) for name, cells in texts.iterrows()]
    return html.Table([head, html.Tbody(lines)], id=id)
