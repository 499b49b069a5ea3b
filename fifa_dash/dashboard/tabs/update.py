"""What each way of updating a network would have gained, and the updated network to take away."""

import re
from pathlib import Path
from typing import Any

from dash import Dash, Input, Output, State, ctx, html, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.report.predictions import write_predicted
from fifa_dash.dashboard import blocks, downloads, guests
from fifa_dash.dashboard.opened import View
from fifa_dash.dashboard.sheets import Request, Sheet
from fifa_dash.dashboard.widgets import button, dropdown, entry, options, switch
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.features.drift.settings import DriftSettings
from fifa_dash.features.update import view as update_view
from fifa_dash.features.update.cleaned import NEEDS_US
from fifa_dash.features.update.methods import METHODS
from fifa_dash.features.update.result import Updates

NAME, TITLE = "update", "Update"
SHEET = Sheet(NAME, "the replay", "No update can be replayed.")
WHEN = {"alarm": "At alarms", "batch": "Every batch"}


def layout() -> list[Any]:
    tools = [
        entry(
            "batches",
            "Batches",
            "The batch sizes to try, in the periods of the tab Drift",
            size="short",
            debounce=True,
        ),
        switch("update-when", "When to update", WHEN),
        dropdown("version", "Use", searchable=False, placeholder="The best"),
        button("take-model", "Download model", title="For scikit-learn, as a .joblib file"),
        *guests.chooser("predict", "Predict a new table", "Add the updated network's predictions"),
    ]
    return [
        html.Div(tools, className="tools"),
        html.P(id="predicted-note", role="status", className="outcome"),
        SHEET.layout(),
    ]


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("batches", "value"),
        Output("update-when", "value"),
        Output("version", "value"),
        Output("predicted-note", "children"),
        Input("update-view", "data"),
    )
    def offer_settings(view: View) -> tuple[Any, ...]:
        kept = workspace.holder(view).analysis.store.result(Updates)
        sizes, when = (kept.batches, kept.replay.when) if kept else ([5, 8], "alarm")
        return ", ".join(map(str, sizes)), when, None, None

    @SHEET.drawn_by(
        app, workspace, *(Input(id, "value") for id in ("batches", "update-when", "version"))
    )
    def draw(request: Request, text: str, when: str, version: str) -> Any:
        updates = _replayed(request, sizes := _sizes(text), when)
        names = [line.name for line in updates.lines if line.method in METHODS]
        best = f"The best: {updates.line_in_use().name.lower()}"
        best = best if any(line.updates for line in updates.lines) else "None was updated"
        set_props(
            "version",
            {"options": options(dict(zip(names, names, strict=True))), "placeholder": best},
        )
        batch = updates.line(*_named(updates, version)).batch or sizes[0]
        shown = [
            *update_view.score_blocks(updates, request.group),
            *update_view.course_blocks(updates, batch),
            *update_view.detail_blocks(updates, batch, request.group),
        ]
        return blocks.drawn(shown, NAME)

    @app.callback(
        Input("take-model", "n_clicks"),
        Input("to-predict", "data"),
        State("version", "value"),
        State("view", "data"),
    )
    def take_away(clicks: int, nonce: int, version: str, view: View) -> None:
        guest = guests.arrived(workspace) if ctx.triggered_id == "to-predict" else None
        if (updates := workspace.holder(view).analysis.store.result(Updates)) is None:
            raise InputError("There is no updated network until the replay has ended.")
        which = _named(updates, version)

        def writer(file: Path, announce: Progress) -> list[str]:
            if guest:
                written = guest.table.only_sheet_with(updates.original.inputs[0].name)
                return write_predicted(updates, written, file, *which, **guest.beside())
            updates.save_model(file, *which)
            told = f"{updates.describe(*which)}."
            return [told, NEEDS_US] if updates.needs_cleaning else [told]

        title, ending = (
            (guest.table.path.name, guest.ending) if guest else (updates.title, ".joblib")
        )
        downloads.offer(
            workspace, f"{downloads.stem_of(title)}-updated", ending, writer, note="predicted-note"
        )


def _replayed(request: Request, sizes: list[int], when: str) -> Updates:
    analysis, store = request.analysis, request.analysis.store
    if (kept := store.result(Updates)) and (kept.batches, kept.replay.when) == (sizes, when):
        return kept

    def work(progress: Progress) -> Updates:
        # The user's own network, if it was given in Python, also serves under other settings.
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
    """What is no number is passed on, for the library to refuse."""
    words = dict.fromkeys(re.findall(r"[^\s,;]+", text or ""))
    return [int(each) if each.isdecimal() else each for each in words]


def _named(updates: Updates, name: str | None) -> tuple[str | None, int | None]:
    return next(
        ((each.method, each.batch) for each in updates.lines if each.name == name), (None, None)
    )
