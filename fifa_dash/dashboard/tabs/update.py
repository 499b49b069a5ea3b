"""The gain from each way of updating a network, and downloads of the updated network."""

import re
from pathlib import Path
from typing import Any

from dash import Dash, Input, Output, State, ctx, html, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.predictions import write_predicted
from fifa_dash.dashboard.dialogs.upload import take_upload
from fifa_dash.dashboard.files.downloads import start_download
from fifa_dash.dashboard.state import Sessions, View
from fifa_dash.dashboard.tabs.pane import RenderRequest, ResultPane, render
from fifa_dash.dashboard.widgets import button, dropdown, entry, options, switch, upload_button
from fifa_dash.features.drift.settings import DriftSettings
from fifa_dash.features.update import view as update_view
from fifa_dash.features.update.cleaned import NEEDS_US
from fifa_dash.features.update.methods import METHODS
from fifa_dash.features.update.result import Updates

NAME, TITLE = "update", "Update"
PANE = ResultPane(NAME, "the replay", "No update can be replayed.")
WHEN = {"alarm": "At alarms", "batch": "Every batch"}


def layout() -> list[Any]:
    about = "The batch sizes to try, in the periods of the tab Drift"
    tools = [
        entry("batches", "Batches", about, size="short", debounce=True),
        switch("update-when", "When to update", WHEN),
        dropdown("version", "Use", searchable=False, placeholder="The best"),
        button("take-model", "Download model", title="For scikit-learn, as a .joblib file"),
        *upload_button("predict", "Predict a new table", "Add the updated network's predictions"),
    ]
    note = html.P(id="predicted-note", role="status", className="outcome")
    return [html.Div(tools, className="tools"), note, PANE.layout()]


def register(app: Dash, sessions: Sessions) -> None:
    @app.callback(
        Output("batches", "value"),
        Output("update-when", "value"),
        Output("version", "value"),
        Output("predicted-note", "children"),
        Input("update-view", "data"),
    )
    def offer_settings(view: View) -> tuple[Any, ...]:
        kept = sessions.document(view).analysis.store.result(Updates)
        sizes, when = (kept.batches, kept.backtest.when) if kept else ([5, 8], "alarm")
        return ", ".join(map(str, sizes)), when, None, None

    @PANE.callback(
        app, sessions, *(Input(id, "value") for id in ("batches", "update-when", "version"))
    )
    def draw(request: RenderRequest, text: str, when: str, version: str) -> Any:
        updates = _replayed(request, sizes := _sizes(text), when)
        names = {line.name: line.name for line in updates.replays if line.method in METHODS}
        best = f"The best: {updates.replay_in_use().name.lower()}"
        best = best if any(line.updates for line in updates.replays) else "None was updated"
        set_props("version", {"options": options(names), "placeholder": best})
        batch = updates.replay(*_named(updates, version)).batch or sizes[0]
        shown = [
            *update_view.score_blocks(updates, request.group),
            *update_view.timeline_blocks(updates, batch),
            *update_view.detail_blocks(updates, batch, request.group),
        ]
        return render(shown, NAME)

    @app.callback(
        Input("take-model", "n_clicks"),
        Input("to-predict", "data"),
        State("version", "value"),
        State("view", "data"),
    )
    def download(clicks: int, nonce: int, version: str, view: View) -> None:
        upload = take_upload(sessions) if ctx.triggered_id == "to-predict" else None
        if (updates := sessions.document(view).analysis.store.result(Updates)) is None:
            raise InputError("There is no updated network until the replay has ended.")
        which = _named(updates, version)

        def writer(file: Path, progress: Progress) -> list[str]:
            if upload:
                written = upload.table.only_sheet_with(updates.original.inputs[0].name)
                return write_predicted(updates, written, file, *which, **upload.keywords())
            updates.save_model(file, *which)
            sentence = f"{updates.describe(*which)}."
            return [sentence, NEEDS_US] if updates.needs_cleaning else [sentence]

        title = upload.table.path.name if upload else updates.title
        extension = upload.extension if upload else ".joblib"
        start_download(sessions, title, "-updated", extension, writer, note="predicted-note")


def _replayed(request: RenderRequest, sizes: list[int], when: str) -> Updates:
    analysis, store = request.analysis, request.analysis.store
    if (kept := store.result(Updates)) and (kept.batches, kept.backtest.when) == (sizes, when):
        return kept

    def work(progress: Progress) -> Updates:
        # Reuse the user's own network, if one was given in Python.
        earlier = store.latest(Updates)
        model = earlier.original.estimator if earlier and not earlier.is_stand_in else None
        updates = analysis.updates(model, batches=sizes, when=when, progress=progress)
        progress("Explaining the versions")
        updates.plots()
        return updates

    try:
        store.add(updates := request.wait_for([store.settings(DriftSettings), sizes, when], work))
    except InputError:
        store.outdate(Updates)
        raise
    return updates


def _sizes(text: str | None) -> list[Any]:
    """Split a list of batch sizes. Other words are left for the library to reject."""
    words = dict.fromkeys(re.findall(r"[^\s,;]+", text or ""))
    return [int(each) if each.isdecimal() else each for each in words]


def _named(updates: Updates, name: str | None) -> tuple[str | None, int | None]:
    """Return the method and the batch size of the version with that name."""
    matches = ((line.method, line.batch) for line in updates.replays if line.name == name)
    return next(matches, (None, None))
