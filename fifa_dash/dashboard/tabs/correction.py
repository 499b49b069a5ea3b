"""What a correction would gain, with a switch per group."""

from pathlib import Path
from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, html, stringify_id
from dash.exceptions import PreventUpdate

from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.corrections import default_layer, is_fitted
from fifa_dash.analysis.predictions import write_corrected
from fifa_dash.dashboard.dialogs.upload import take_upload
from fifa_dash.dashboard.files.downloads import start_download
from fifa_dash.dashboard.state import Sessions, View
from fifa_dash.dashboard.tabs.pane import Controls, RenderRequest, ResultPane, render
from fifa_dash.dashboard.widgets import aria, data, switch, upload_button
from fifa_dash.features.correction import view as correction_view
from fifa_dash.features.correction.fitting import STAGES
from fifa_dash.features.correction.result import Correction

NAME, TITLE = "correction", "Correction"
PANE = ResultPane(NAME, "the correction", "No correction can be made.")
LAYERS = {"local": "A model per group", "paper": "As in the paper"}


def layout() -> list[Any]:
    about = "Add corrected predictions to a table that has the inputs and the model's predictions"
    tools = [
        switch("correction-layer", "Kind of correction", LAYERS),
        *upload_button("correct", "Correct a new table", about),
    ]
    note = html.P(id="corrected-note", role="status", className="outcome")
    return [html.Div(tools, className="tools"), note, PANE.layout()]


def register(app: Dash, sessions: Sessions) -> None:
    @app.callback(
        Output("correction-layer", "value"),
        Output("corrected-note", "children"),
        Input("correction-view", "data"),
    )
    def offer_layer(view: View) -> tuple[str, None]:
        return default_layer(sessions.document(view).analysis), None

    @PANE.callback(
        app,
        sessions,
        Input("correction-layer", "value"),
        Input({"part": ALL}, "n_clicks"),
        State({"part": ALL}, "aria-checked"),
    )
    def draw(request: RenderRequest, layer: str, clicks: Any, states: Any) -> Any:
        analysis, pressed = request.analysis, ctx.triggered_id
        if isinstance(pressed, dict) and not ctx.triggered[0]["value"]:
            raise PreventUpdate  # The switches have only just been drawn.
        if not is_fitted(analysis, layer):
            key = [layer, analysis.my_groups.revision]
            request.wait_for(
                key, lambda report: analysis.correction(layer, progress=report), STAGES
            )
        analysis.keep(correction := analysis.correction(layer))
        if isinstance(pressed, dict):
            # Toggle what this page shows, since another browser tab may have switched it.
            shown = ctx.states[f"{stringify_id(pressed)}.aria-checked"]
            correction.switch(pressed["part"], shown != "true")
        return render(correction_view.blocks(correction), NAME, _controls(correction, analysis))

    @app.callback(
        Input("to-correct", "data"), State("correction-layer", "value"), State("view", "data")
    )
    def correct(nonce: int, layer: str, view: View) -> None:
        upload, analysis = take_upload(sessions), sessions.document(view).analysis

        def writer(file: Path, progress: Progress) -> list[str]:
            written = upload.table.only_sheet_with(analysis.roles.prediction)
            corrector = analysis.correction(layer, progress=progress).corrector
            progress("Correcting")
            return write_corrected(corrector, analysis.decider, written, file, **upload.keywords())

        title = upload.table.path.name
        start_download(
            sessions, title, "-corrected", upload.extension, writer, note="corrected-note"
        )


def _controls(correction: Correction, analysis: Analysis) -> Controls:
    """Return a switch for each part of the correction, and a link that selects its group."""
    controls: dict[tuple[str, str, str], Any] = {}
    for part in correction.fitted.layer.parts:
        state = aria(checked=str(part.name in correction.on).lower(), label=f"Correct {part.name}")
        controls["gains", part.name, correction_view.IN_USE] = html.Button(
            id={"part": part.name},
            className="toggle",
            role="switch",
            disabled=not part.model,
            **state,
        )
        if part.name in analysis.by_name:
            controls["gains", part.name, ""] = html.Button(
                part.name, className="link", title=part.about, **data(group=part.name)
            )
    return controls
