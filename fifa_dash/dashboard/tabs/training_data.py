"""Which categories belong in one training set, and whether a detector gains from the choice."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self
from weakref import WeakKeyDictionary

from dash import Dash, Input, State, ctx, dcc, html, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import names, number
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.store import Store
from fifa_dash.dashboard import blocks, downloads, guests, remote
from fifa_dash.dashboard.dialogs import progress
from fifa_dash.dashboard.opened import Opened, View, made_ready
from fifa_dash.dashboard.sheets import Request, Sheet
from fifa_dash.dashboard.widgets import button, dropdown, entries, entry, field, options
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.data.frames import Frame, as_frame
from fifa_dash.data.setup import Setup
from fifa_dash.features.training_data import view as training_data_view
from fifa_dash.features.training_data.detection import Detection
from fifa_dash.features.training_data.readings import choices
from fifa_dash.features.training_data.result import TrainingData
from fifa_dash.features.training_data.settings import SelectionSettings
from fifa_dash.groups.discovery import STAGES

NAME, TITLE = "training_data", "Training data"
SHEET = Sheet(NAME, "the comparison", "The categories cannot be compared yet.")
PICKED = {
    "category": "grade-column",
    "event": "event-column",
    "choose": "chosen-cluster",
    "cut": "cut",
}

#: Kept per table, since finding them reads whole columns.
_choices: WeakKeyDictionary[Frame, dict[str, list[str]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Source:
    """The table that the tab works on: the open one, or one that was sent to this tab alone."""

    frame: Frame
    store: Store
    analysis: Analysis | None = None

    @classmethod
    def of(cls, opened: Opened) -> Self:
        own = opened.analysis
        return cls(*opened.readings) if opened.readings else cls(own.dataset.frame, own.store, own)

    @property
    def settings(self) -> SelectionSettings:
        return self.store.settings(SelectionSettings) or SelectionSettings()

    @property
    def choices(self) -> dict[str, list[str]]:
        if self.frame not in _choices:
            _choices[self.frame] = choices(self.frame.table)
        return _choices[self.frame]

    @property
    def tree(self) -> TrainingData | None:
        """The latest comparison, if only its cut has changed since."""
        latest = self.store.latest(TrainingData)
        return latest if latest and latest.plan.of_tree == self.settings.of_tree else None

    def compare(self, progress: Progress) -> TrainingData:
        settings = replace(self.settings, cut=None, choose=None)
        if self.analysis:
            return self.analysis.training_data_under(settings, progress)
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
    main = [html.P(id="training-alert", role="alert"), SHEET.layout()]
    return [html.Div(tools, className="aside"), html.Div(main, className="leaf")]


def register(app: Dash, workspace: Workspace) -> None:
    alert = remote.telling("training-alert")

    @SHEET.drawn_by(app, workspace)
    def draw(request: Request) -> Any:
        source = Source.of(request.opened)
        key = [id(source.store), *source.settings.of_tree]
        try:
            tree = source.tree or request.wait_for(key, source.compare)
            # From now on the settings name the columns that were guessed.
            settings = replace(source.settings, category=tree.plan.category, event=tree.plan.event)
            source.store.keep(shown := replace(tree, plan=settings))
        except InputError:
            _show_tools(source)
            raise
        _show_tools(source)
        group, detection = source.analysis and request.group, source.store.result(Detection)
        tried = training_data_view.detection_blocks(detection, group) if detection else []
        own = training_data_view.blocks(
            shown, group and group.rows, is_linked=bool(source.analysis)
        )
        return blocks.drawn([*tried, *own], NAME)

    @app.callback(
        *(Input(id, "value") for id in PICKED.values()),
        *entries("components", "lead"),
        State("view", "data"),
        on_error=alert,
    )
    def change_plan(*values: Any) -> None:
        *_, components, lead, view = values
        source, fired = Source.of(workspace.holder(view)), ctx.triggered_prop_ids
        picked = zip(PICKED.items(), values, strict=False)
        # Filling in the controls fires this too, with what they were filled with.
        filled = _values(source)
        given = {n: v for (n, id), v in picked if f"{id}.value" in fired and v != filled[id]}
        if not any(each.endswith(".value") for each in fired):
            given = {"components": components or "", "lead": lead or ""}
        source.change(**given)

    @app.callback(
        Input("to-train", "data"),
        Input("close-trained", "n_clicks"),
        State("view", "data"),
        on_error=alert,
    )
    def change_table(nonce: int, clicks: int, view: View) -> None:
        opened = workspace.holder(view)
        if ctx.triggered_id != "to-train":
            opened.readings = None
            return _redraw()
        table, dayfirst = guests.arrived(workspace).table, opened.analysis.dataset.setup.dayfirst

        def work(announce: Progress) -> Callable[[], None]:
            announce("Reading")
            frame = as_frame(table.path, Setup(sheet=(table.sheet(),), dayfirst=dayfirst))

            def finish() -> None:
                opened.readings = frame, Store()
                _redraw()

            return finish

        return progress.start(workspace, "Opening", work, "training-alert")

    @app.callback(Input("export-chosen", "n_clicks"), State("view", "data"), on_error=alert)
    def export(clicks: int, view: View) -> None:
        shown = _shown(Source.of(workspace.holder(view)))
        name = f"{downloads.stem_of(shown.title)}-training-rows"
        downloads.offer(
            workspace, name, ".csv", lambda file, _: shown.export(file), alert="training-alert"
        )

    @app.callback(
        Input("detect", "n_clicks"), State("lead", "value"), State("view", "data"), on_error=alert
    )
    def detect(clicks: int, lead: str, view: View) -> None:
        source = Source.of(workspace.holder(view))
        source.change(lead=lead or "")
        shown = _shown(source)

        def work(announce: Progress) -> Callable[[], None]:
            detection = shown.detect(progress=announce)

            def finish() -> None:
                source.store.keep(detection)
                _redraw()

            return finish

        progress.start(workspace, "Training detectors", work, "training-alert")

    @app.callback(Input("open-detection", "n_clicks"), State("view", "data"), on_error=alert)
    def open_predictions(clicks: int, view: View) -> None:
        if (detection := Source.of(workspace.holder(view)).store.result(Detection)) is None:
            raise InputError("Train the detectors first.")

        def work(announce: Progress) -> Callable[[], Any]:
            analysis = made_ready(detection.analysis(progress=announce))
            return lambda: remote.show_analysis(workspace, analysis)

        progress.start(workspace, "Analysing", work, "training-alert", STAGES)


def _redraw() -> None:
    set_props("training-alert", {"children": None})
    SHEET.redraw()


def _shown(source: Source) -> TrainingData:
    if (tree := source.tree) is None:
        raise InputError("Choose a category first.")
    return replace(tree, plan=source.settings)


def _values(source: Source) -> dict[str, Any]:
    plan, shown = source.settings, source.store.result(TrainingData)
    return {
        "grade-column": plan.category,
        "event-column": plan.event,
        "components": str(plan.components),
        "lead": str(plan.lead),
        "cut": shown.cut if shown else 0,
        "chosen-cluster": shown and shown.chosen[0],
    }


def _show_tools(source: Source) -> None:
    shown, detection = source.store.result(TrainingData), source.store.result(Detection)
    settings = {id: {"value": value} for id, value in _values(source).items()}
    for role, own in (("category", {}), ("event", {"": "None"})):
        columns = dict.fromkeys(
            filter(None, [*source.choices[role], getattr(source.settings, role)])
        )
        settings[PICKED[role]]["options"] = options(own | {each: each for each in columns})
    clusters = shown.categories().groupby("cluster")["category"] if shown else []
    settings["chosen-cluster"]["options"] = options(
        {e.iloc[0]: names(e, most=3) for _, e in clusters}
    )
    top = float(number(1.1 * shown.likeness.tree[-1, 2] or 1, 2).replace(",", "")) if shown else 1
    settings["cut"] |= {"min": top / 100, "max": top, "step": top / 100, "disabled": not shown}
    settings |= {
        "export-chosen": {"disabled": not shown},
        "detect": {"disabled": not shown, "hidden": bool(detection)},
        "open-detection": {"hidden": not detection},
        "train-file": {"hidden": not source.analysis},
        "close-trained": {"hidden": bool(source.analysis)},
    }
    for id, properties in settings.items():
        set_props(id, properties)
