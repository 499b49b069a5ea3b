"""Which categories belong in one training set, and whether a detector gains from the choice."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self
from weakref import WeakKeyDictionary

from dash import Dash, Input, State, ctx, dcc, html, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import names, number
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.store import Store
from fifa_dash.dashboard import client
from fifa_dash.dashboard.dialogs.progress import run_modal
from fifa_dash.dashboard.dialogs.upload import take_upload
from fifa_dash.dashboard.files.downloads import start_download
from fifa_dash.dashboard.state import Document, Sessions, View, precompute
from fifa_dash.dashboard.tabs.pane import RenderRequest, ResultPane, render
from fifa_dash.dashboard.widgets import (
    button,
    dropdown,
    entries,
    entry,
    field,
    options,
    upload_button,
)
from fifa_dash.data.frames import Frame, as_frame
from fifa_dash.data.setup import Setup
from fifa_dash.features.training_data import view as training_data_view
from fifa_dash.features.training_data.readings import choices
from fifa_dash.features.training_data.result import Detection, TrainingData
from fifa_dash.features.training_data.settings import SelectionSettings
from fifa_dash.groups.discovery import STAGES

NAME, TITLE = "training_data", "Training data"
PANE = ResultPane(NAME, "the comparison", "The categories cannot be compared yet.")
#: The ids of the dropdowns and the slider, by the settings that they set.
PICKED = {
    "category": "grade-column",
    "event": "event-column",
    "choose": "chosen-cluster",
    "cut": "cut",
}
ALERT = "training-alert"
#: The candidate columns of each table, cached since finding them reads whole columns.
_choices: WeakKeyDictionary[Frame, dict[str, list[str]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class ActiveTable:
    """The table that the tab works on: the open one, or one that was uploaded to this tab."""

    frame: Frame
    store: Store
    analysis: Analysis | None = None

    @classmethod
    def of(cls, document: Document) -> Self:
        if document.training_upload:
            return cls(*document.training_upload)
        return cls(document.analysis.dataset.frame, document.analysis.store, document.analysis)

    @property
    def settings(self) -> SelectionSettings:
        return self.store.settings_or_defaults(SelectionSettings)

    @property
    def choices(self) -> dict[str, list[str]]:
        if self.frame not in _choices:
            _choices[self.frame] = choices(self.frame.table)
        return _choices[self.frame]

    @property
    def tree(self) -> TrainingData | None:
        """The latest comparison, if at most the cut and the chosen cluster have changed since."""
        latest = self.store.latest(TrainingData)
        return latest if latest and latest.settings.of_tree == self.settings.of_tree else None

    def compare(self, progress: Progress) -> TrainingData:
        settings = replace(self.settings, cut=None, choose=None)
        if self.analysis:
            return self.analysis.training_data_with(settings, progress)
        return TrainingData.of(self.frame, Setup(), settings, Analysis.of, progress)

    def change(self, **keywords: Any) -> None:
        settings = self.settings.changed(**keywords)
        if settings.of_tree != self.settings.of_tree:
            settings = replace(settings, cut=None, choose=None)
        if settings != self.settings:
            self.store.configure(settings)
            _redraw()


def layout() -> list[Any]:
    slider = dcc.Slider(0, 1, id="cut", marks=None, allow_direct_input=False)
    lead = "How early to detect an event: rows, or a time such as 4min"
    detectors = "Autoencoders on all data, and on the chosen rows"
    tools = [
        dropdown("grade-column", "Category"),
        dropdown("event-column", "Events"),
        entry("components", "Components", "Of the covariance matrices", size="short"),
        entry("lead", "Lead", lead, size="short"),
        field("Cut", slider),
        dropdown("chosen-cluster", "Choose", searchable=False),
        button("export-chosen", "Export chosen rows"),
        button("detect", "Train detectors", title=detectors),
        button("open-detection", "Open its predictions", title="As an analysis of its own"),
        *upload_button("train", "Another table", "Sensor readings that have no predictions yet"),
        button("close-trained", "Back to this table", hidden=True),
    ]
    main = [html.P(id=ALERT, role="alert"), PANE.layout()]
    return [html.Div(tools, className="aside"), html.Div(main, className="leaf")]


def register(app: Dash, sessions: Sessions) -> None:
    alert = client.error_handler(ALERT)

    @PANE.callback(app, sessions)
    def draw(request: RenderRequest) -> Any:
        active = ActiveTable.of(request.document)
        key = [id(active.store), *active.settings.of_tree]
        try:
            tree = active.tree or request.wait_for(key, active.compare)
            # Record the guessed columns in the settings.
            settings = replace(
                active.settings, category=tree.settings.category, event=tree.settings.event
            )
            active.store.keep(shown := replace(tree, settings=settings))
        except InputError:
            _show_tools(active)
            raise
        _show_tools(active)
        group, detection = active.analysis and request.group, active.store.result(Detection)
        tried = training_data_view.detection_blocks(detection, group) if detection else []
        rows = group and group.rows
        own = training_data_view.blocks(shown, rows, is_linked=bool(active.analysis))
        return render([*tried, *own], NAME)

    @app.callback(
        *(Input(id, "value") for id in PICKED.values()),
        *entries("components", "lead"),
        State("view", "data"),
        on_error=alert,
    )
    def change_settings(*values: Any) -> None:
        *_, components, lead, view = values
        active, fired = ActiveTable.of(sessions.document(view)), ctx.triggered_prop_ids
        picked = zip(PICKED.items(), values, strict=False)
        # Setting the controls from `_show_tools` fires this too, so ignore unchanged values.
        filled = _values(active)
        given = {n: v for (n, id), v in picked if f"{id}.value" in fired and v != filled[id]}
        if not any(each.endswith(".value") for each in fired):
            given = {"components": components or "", "lead": lead or ""}
        active.change(**given)

    @app.callback(
        Input("to-train", "data"),
        Input("close-trained", "n_clicks"),
        State("view", "data"),
        on_error=alert,
    )
    def change_table(nonce: int, clicks: int, view: View) -> None:
        document = sessions.document(view)
        if ctx.triggered_id != "to-train":
            document.training_upload = None
            return _redraw()
        table, dayfirst = take_upload(sessions).table, document.analysis.dataset.setup.dayfirst

        def work(progress: Progress) -> Frame:
            progress("Reading")
            return as_frame(table.path, Setup(sheet=(table.sheet(),), dayfirst=dayfirst))

        def finish(frame: Frame) -> None:
            document.training_upload = frame, Store()
            _redraw()

        return run_modal(sessions, "Opening", work, finish, ALERT)

    @app.callback(Input("export-chosen", "n_clicks"), State("view", "data"), on_error=alert)
    def export(clicks: int, view: View) -> None:
        shown = _shown(ActiveTable.of(sessions.document(view)))
        title, suffix = shown.title, "-training-rows"
        start_download(
            sessions, title, suffix, ".csv", lambda file, _: shown.export(file), alert=ALERT
        )

    @app.callback(
        Input("detect", "n_clicks"), State("lead", "value"), State("view", "data"), on_error=alert
    )
    def detect(clicks: int, lead: str, view: View) -> None:
        active = ActiveTable.of(sessions.document(view))
        active.change(lead=lead or "")
        shown = _shown(active)

        def work(progress: Progress) -> Detection:
            return shown.detect(progress=progress)

        def finish(detection: Detection) -> None:
            active.store.keep(detection)
            _redraw()

        run_modal(sessions, "Training detectors", work, finish, ALERT)

    @app.callback(Input("open-detection", "n_clicks"), State("view", "data"), on_error=alert)
    def open_predictions(clicks: int, view: View) -> None:
        if (detection := ActiveTable.of(sessions.document(view)).store.result(Detection)) is None:
            raise InputError("Train the detectors first.")

        def work(progress: Progress) -> Analysis:
            return precompute(detection.analysis(progress=progress))

        finish = partial(client.show_analysis, sessions)
        run_modal(sessions, "Analysing", work, finish, ALERT, STAGES)


def _redraw() -> None:
    set_props(ALERT, {"children": None})
    PANE.redraw()


def _shown(active: ActiveTable) -> TrainingData:
    if (tree := active.tree) is None:
        raise InputError("Choose a category first.")
    return replace(tree, settings=active.settings)


def _values(active: ActiveTable) -> dict[str, Any]:
    plan, shown = active.settings, active.store.result(TrainingData)
    return {
        "grade-column": plan.category,
        "event-column": plan.event,
        "components": str(plan.components),
        "lead": str(plan.lead),
        "cut": shown.cut if shown else 0,
        "chosen-cluster": shown and shown.chosen[0],
    }


def _show_tools(active: ActiveTable) -> None:
    shown, detection = active.store.result(TrainingData), active.store.result(Detection)
    settings = {id: {"value": value} for id, value in _values(active).items()}
    for role, own in (("category", {}), ("event", {"": "None"})):
        columns = filter(None, [*active.choices[role], getattr(active.settings, role)])
        settings[PICKED[role]]["options"] = options(own | {each: each for each in columns})
    clusters = shown.categories().groupby("cluster")["category"] if shown else []
    labels = {members.iloc[0]: names(members, most=3) for _, members in clusters}
    settings["chosen-cluster"]["options"] = options(labels)
    # The slider ends a little above the dendrogram's root, at a round number.
    top = float(number(1.1 * shown.similarity.tree[-1, 2] or 1, 2).replace(",", "")) if shown else 1
    settings["cut"] |= {"min": top / 100, "max": top, "step": top / 100, "disabled": not shown}
    settings |= {
        "export-chosen": {"disabled": not shown},
        "detect": {"disabled": not shown, "hidden": bool(detection)},
        "open-detection": {"hidden": not detection},
        "train-file": {"hidden": not active.analysis},
        "close-trained": {"hidden": bool(active.analysis)},
    }
    client.update(settings)
