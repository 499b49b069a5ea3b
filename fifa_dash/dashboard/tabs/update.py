"""What each way of updating a network would have gained, and the updated network to take away."""

import re
from pathlib import Path
from typing import Any

from dash import Dash, Input, Output, State, ctx, html, no_update, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.report.predictions import write_predicted
from fifa_dash.dashboard import blocks, downloads, guests, remote
from fifa_dash.dashboard.opened import Selection, View
from fifa_dash.dashboard.tabs import is_due, waiting
from fifa_dash.dashboard.widgets import button, dropdown, empty, entry, options, switch
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.features.update.cleaned import NEEDS_US
from fifa_dash.features.update.methods import METHODS
from fifa_dash.features.update.result import Updates

NAME, TITLE = "update", "Update"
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
    sheet = [
        html.Div(id="update-summary", className="blocks"),
        html.Div(id="update-details", className="blocks"),
    ]
    stage = [html.Div(sheet, className="sheet"), waiting.layout("updates", "the replay")]
    return [
        html.Div(tools, className="tools"),
        html.P(id="predicted-note", role="status", className="outcome"),
        html.Div(stage, className="stage"),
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
        kept = workspace.holder(view).analysis.kept.updates
        sizes, when = (kept.batches, kept.replay.when) if kept else ([5, 8], "alarm")
        return ", ".join(map(str, sizes)), when, None, None

    @app.callback(
        Output("update-summary", "children"),
        Output("update-details", "children"),
        Input("update-selection", "data"),
        Input("batches", "value"),
        Input("update-when", "value"),
        Input("version", "value"),
        *waiting.inputs("updates"),
        State("view", "data"),
        State("tab", "value"),
    )
    def show_updates(
        selection: Selection | None, text: str, when: str, version: str, *others: Any
    ) -> Any:
        *_, view, tab = others
        if not is_due(selection, view) or tab != NAME:
            return no_update
        opened = workspace.holder(selection)
        analysis, kept, sizes = opened.analysis, opened.analysis.kept, _sizes(text)

        def work(progress: Progress) -> Updates:
            updates = analysis.updates(kept.model, batches=sizes, when=when, progress=progress)
            progress("Explaining the versions")
            updates.plots()
            return updates

        if not (
            (updates := kept.updates) and (updates.batches, updates.replay.when) == (sizes, when)
        ):
            if (
                job := waiting.finished(opened, "updates", [kept.watch, sizes, when], work)
            ) is None:
                return no_update
            try:
                updates = kept.updates = job.result()
            except InputError as error:
                kept.updates = None
                return empty("No update can be replayed.", remote.on_screen(str(error))), None
        waiting.show("updates", None)
        names = [line.name for line in updates.lines if line.method in METHODS]
        best = f"The best: {updates.line_in_use().name.lower()}"
        best = best if any(line.updates for line in updates.lines) else "None was updated"
        set_props(
            "version",
            {"options": options(dict(zip(names, names, strict=True))), "placeholder": best},
        )
        batch = updates.line(*_named(updates, version)).batch or sizes[0]
        group = opened.group(selection)
        scores = [*view.score_blocks(updates, group), *view.course_blocks(updates, batch)]
        return blocks.drawn(scores, NAME), blocks.drawn(
            view.detail_blocks(updates, batch, group), NAME
        )

    @app.callback(
        Input("take-model", "n_clicks"),
        Input("to-predict", "data"),
        State("version", "value"),
        State("view", "data"),
    )
    def take_away(clicks: int, nonce: int, version: str, view: View) -> None:
        guest = guests.arrived(workspace) if ctx.triggered_id == "to-predict" else None
        if (updates := workspace.holder(view).analysis.kept.updates) is None:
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


def _sizes(text: str | None) -> list[Any]:
    """What is no number is passed on, for the library to refuse."""
    words = dict.fromkeys(re.findall(r"[^\s,;]+", text or ""))
    return [int(each) if each.isdecimal() else each for each in words]


def _named(updates: Updates, name: str | None) -> tuple[str | None, int | None]:
    return next(
        ((each.method, each.batch) for each in updates.lines if each.name == name), (None, None)
    )
