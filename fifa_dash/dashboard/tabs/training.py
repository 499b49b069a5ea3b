"""Which categories belong in one training set, and whether a detector gains from the choice."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from dash import Dash, Input, Output, State, ctx, dcc, html, no_update, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import names, number
from fifa_dash._utils.progress import Progress
from fifa_dash.dashboard import blocks, downloads, guests, remote
from fifa_dash.dashboard.bench import Bench
from fifa_dash.dashboard.dialogs import progress
from fifa_dash.dashboard.opened import Selection, View, made_ready
from fifa_dash.dashboard.tabs import is_due, waiting
from fifa_dash.dashboard.widgets import button, dropdown, empty, entries, entry, field, options
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.data.frames import as_frame
from fifa_dash.data.setup import Setup
from fifa_dash.features.training_data import view as training_data_view
from fifa_dash.features.training_data.result import TrainingData
from fifa_dash.groups.discovery import STAGES

NAME, TITLE = "training", "Training data"
PICKED = {
    "category": "grade-column",
    "event": "event-column",
    "choose": "chosen-cluster",
    "cut": "cut",
}


def layout() -> list[Any]:
    slider = dcc.Slider(0, 1, id="cut", marks=None, allow_direct_input=False)
    tools = [
        dropdown("grade-column", "Category"),
        dropdown("event-column", "Events"),
        entry("components", "Components", "Of the covariance matrices", size="short"),
        entry(
            "lead",
            "Lead",
            "How early to detect an event: rows, or a time such as 4min",
            size="short",
        ),
        field("Cut", slider),
        dropdown("chosen-cluster", "Choose", searchable=False),
        button("export-chosen", "Export chosen rows"),
        button(
            "detect", "Train detectors", title="Autoencoders on all data, and on the chosen rows"
        ),
        button("open-detection", "Open its predictions", title="As an analysis of its own"),
        *guests.chooser("train", "Another table", "Sensor readings that have no predictions yet"),
        button("close-trained", "Back to this table", hidden=True),
    ]
    stage = [
        html.Div(id="training-sheet", className="sheet blocks"),
        waiting.layout("tree", "the comparison"),
    ]
    main = [html.P(id="training-alert", role="alert"), html.Div(stage, className="stage")]
    return [
        html.Div(tools, className="aside"),
        html.Div(main, className="leaf"),
        dcc.Store("plan-changed"),
    ]


def register(app: Dash, workspace: Workspace) -> None:
    alert = remote.telling("training-alert")

    @app.callback(
        Output("training-sheet", "children"),
        Input("training-selection", "data"),
        Input("plan-changed", "data"),
        *waiting.inputs("tree"),
        State("view", "data"),
    )
    def show_tree(selection: Selection | None, *others: Any) -> Any:
        if not is_due(selection, others[-1]):
            return no_update
        opened = workspace.holder(selection)
        bench = opened.workbench()
        try:
            if not (tree := bench.tree):
                if (job := waiting.finished(opened, "tree", bench.key, bench.compared)) is None:
                    return no_update
                tree = job.result()
            shown = bench.show(tree)
        except InputError as error:
            _show_tools(bench)
            return empty("The categories cannot be compared yet.", remote.on_screen(str(error)))
        waiting.show("tree", None)
        _show_tools(bench)
        group, detection = bench.analysis and opened.group(selection), bench.kept.detection
        tried = training_data_view.detection_blocks(detection, group) if detection else []
        own = training_data_view.blocks(shown, group and group.rows, is_linked=bool(bench.analysis))
        return blocks.drawn([*tried, *own], NAME)

    @app.callback(
        *(Input(id, "value") for id in PICKED.values()),
        *entries("components", "lead"),
        State("view", "data"),
        on_error=alert,
    )
    def change_plan(*values: Any) -> None:
        *_, components, lead, view = values
        bench, fired = workspace.holder(view).workbench(), ctx.triggered_prop_ids
        picked = zip(PICKED.items(), values, strict=False)
        # Filling in the controls fires this too, with what they were filled with.
        filled = _values(bench)
        given = {n: v for (n, id), v in picked if f"{id}.value" in fired and v != filled[id]}
        if not any(each.endswith(".value") for each in fired):
            given = {"components": components or "", "lead": lead or ""}
        if bench.change(**given):
            _redraw()

    @app.callback(
        Input("to-train", "data"),
        Input("close-trained", "n_clicks"),
        State("view", "data"),
        on_error=alert,
    )
    def change_table(nonce: int, clicks: int, view: View) -> None:
        opened = workspace.holder(view)
        if ctx.triggered_id != "to-train":
            opened.bench = None
            return _redraw()
        table, dayfirst = guests.arrived(workspace).table, opened.analysis.dataset.setup.dayfirst

        def work(announce: Progress) -> Callable[[], None]:
            announce("Reading")
            bench = Bench(as_frame(table.path, Setup(sheet=(table.sheet(),), dayfirst=dayfirst)))

            def finish() -> None:
                opened.bench = bench
                _redraw()

            return finish

        return progress.start(workspace, "Opening", work, "training-alert")

    @app.callback(Input("export-chosen", "n_clicks"), State("view", "data"), on_error=alert)
    def export(clicks: int, view: View) -> None:
        shown = _shown(workspace.holder(view).workbench())
        name = f"{downloads.stem_of(shown.title)}-training-rows"
        downloads.offer(
            workspace, name, ".csv", lambda file, _: shown.export(file), alert="training-alert"
        )

    @app.callback(
        Input("detect", "n_clicks"), State("lead", "value"), State("view", "data"), on_error=alert
    )
    def detect(clicks: int, lead: str, view: View) -> None:
        bench = workspace.holder(view).workbench()
        bench.change(lead=lead or "")
        shown = replace(_shown(bench), plan=bench.plan)

        def work(announce: Progress) -> Callable[[], None]:
            detection = shown.detect(progress=announce)

            def finish() -> None:
                bench.kept.detection = detection
                _redraw()

            return finish

        progress.start(workspace, "Training detectors", work, "training-alert")

    @app.callback(Input("open-detection", "n_clicks"), State("view", "data"), on_error=alert)
    def open_predictions(clicks: int, view: View) -> None:
        if (detection := workspace.holder(view).workbench().kept.detection) is None:
            raise InputError("Train the detectors first.")

        def work(announce: Progress) -> Callable[[], Any]:
            analysis = made_ready(detection.analysis(progress=announce))
            return lambda: remote.show_analysis(workspace, analysis)

        progress.start(workspace, "Analysing", work, "training-alert", STAGES)


def _redraw() -> None:
    set_props("training-alert", {"children": None})
    set_props("plan-changed", {"data": time.time()})


def _shown(bench: Bench) -> TrainingData:
    if bench.shown is None:
        raise InputError("Choose a category first.")
    return bench.shown


def _values(bench: Bench) -> dict[str, Any]:
    plan, shown = bench.plan, bench.shown
    return {
        "grade-column": plan.category,
        "event-column": plan.event,
        "components": str(plan.components),
        "lead": str(plan.lead),
        "cut": shown.cut if shown else 0,
        "chosen-cluster": shown and shown.chosen[0],
    }


def _show_tools(bench: Bench) -> None:
    shown, settings = bench.shown, {id: {"value": value} for id, value in _values(bench).items()}
    for role, own in (("category", {}), ("event", {"": "None"})):
        columns = dict.fromkeys(filter(None, [*bench.choices[role], getattr(bench.plan, role)]))
        settings[PICKED[role]]["options"] = options(own | {each: each for each in columns})
    clusters = shown.categories().groupby("cluster")["category"] if shown else []
    settings["chosen-cluster"]["options"] = options(
        {e.iloc[0]: names(e, most=3) for _, e in clusters}
    )
    top = float(number(1.1 * shown.likeness.tree[-1, 2] or 1, 2).replace(",", "")) if shown else 1
    settings["cut"] |= {"min": top / 100, "max": top, "step": top / 100, "disabled": not shown}
    settings |= {
        "export-chosen": {"disabled": not shown},
        "detect": {"disabled": not shown, "hidden": bool(bench.kept.detection)},
        "open-detection": {"hidden": not bench.kept.detection},
        "train-file": {"hidden": not bench.analysis},
        "close-trained": {"hidden": bool(bench.analysis)},
    }
    for id, properties in settings.items():
        set_props(id, properties)
