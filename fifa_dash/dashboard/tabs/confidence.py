"""Where a classifier should answer "undecided", and what that gains."""

import time
from typing import Any

from dash import Dash, Input, Output, State, ctx, dcc, html, no_update, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.dashboard import blocks, remote
from fifa_dash.dashboard.opened import Opened, Selection, View
from fifa_dash.dashboard.tabs import is_due, waiting
from fifa_dash.dashboard.widgets import button, dropdown, empty, field, options
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.data.outcome.tasks import Classification
from fifa_dash.features.indecision import view as indecision_view
from fifa_dash.features.indecision.fitting import never_predicted, usual_precision
from fifa_dash.features.indecision.result import Indecision
from fifa_dash.features.indecision.thresholds import Thresholds

NAME, TITLE = "confidence", "Confidence"
#: The controls by id, each of which fills in its value.
BASIS = "threshold-basis"
LEVEL = "threshold-level"
GROUPS = "undecided-groups"
USED = "use-thresholds"


def layout() -> list[Any]:
    tools = [
        dropdown(BASIS, "Set by", searchable=False),
        field("Level", dcc.Slider(0, 100, id=LEVEL, marks=None), id="level-place"),
        dropdown(GROUPS, "Also", multi=True, clearable=True, placeholder="No group is undecided"),
        dcc.Checklist(options({"on": "Save, and use when correcting"}), [], id=USED),
        button("select-undecided", "Select the undecided rows"),
    ]
    maps = [
        html.Div(id="confidence-maps", className="blocks"),
        waiting.layout("maps", "the t-SNE"),
        dcc.Store("maps-wanted"),
    ]
    stage = [
        html.Div(
            [
                html.Div(id="confidence-sheet", className="blocks"),
                html.Div(maps, className="later"),
            ],
            className="sheet",
        ),
        waiting.layout("indecision", "the thresholds"),
    ]
    main = [html.P(id="confidence-alert", role="alert"), html.Div(stage, className="stage")]
    return [
        html.Div(tools, className="aside"),
        html.Div(main, className="leaf"),
        dcc.Store("thresholds-changed"),
    ]


def register(app: Dash, workspace: Workspace) -> None:
    alert = remote.telling("confidence-alert")

    @app.callback(
        Output("confidence-sheet", "children"),
        Input("confidence-selection", "data"),
        Input("thresholds-changed", "data"),
        *waiting.inputs("indecision"),
        State("view", "data"),
    )
    def show_thresholds(selection: Selection | None, *others: Any) -> Any:
        if not is_due(selection, others[-1]):
            return no_update
        opened = workspace.holder(selection)
        analysis = opened.analysis

        def work(progress: Progress) -> Indecision:
            return analysis.indecision()

        if (job := waiting.finished(opened, "indecision", analysis.kept.thresholds, work)) is None:
            return no_update
        try:
            opened.indecision = job.result()
        except InputError as error:
            opened.indecision = None
            return empty("No thresholds can be set.", remote.on_screen(str(error)))
        finally:
            _show_tools(opened)
            set_props("maps-wanted", {"data": {**selection, "at": time.time()}})
        return blocks.drawn(
            indecision_view.score_blocks(opened.indecision, opened.group(selection)), NAME
        )

    # On their own, since the first takes seconds and the figures above need not wait.
    @app.callback(
        Output("confidence-maps", "children"), Input("maps-wanted", "data"), *waiting.inputs("maps")
    )
    def show_maps(selection: Selection, *others: Any) -> Any:
        opened = workspace.holder(selection)
        if (indecision := opened.indecision) is None:
            waiting.show("maps", None)
            return None
        if (job := waiting.finished(opened, "maps", None, opened.analysis.first_map)) is None:
            return no_update
        job.result()
        return blocks.drawn([indecision_view.map_block(indecision, opened.group(selection))], NAME)

    @app.callback(
        *(Input(id, "value") for id in (BASIS, LEVEL, GROUPS, USED)),
        State("view", "data"),
        on_error=alert,
    )
    def change_thresholds(
        basis: str, level: float, groups: list[str], used: list[str], view: View
    ) -> None:
        opened = workspace.holder(view)
        analysis = opened.analysis
        given = {BASIS: basis, LEVEL: level, GROUPS: groups or [], USED: used}
        fired = ctx.triggered_prop_ids
        # Filling in the controls fires this too, with what they were filled with.
        changed = {
            id
            for id, value in _values(opened).items()
            if f"{id}.value" in fired and given[id] != value
        }
        if not changed or level is None:
            return
        has_limits = bool(opened.indecision and opened.indecision.thresholds.limits)
        if (changed == {USED} and not used) or not (has_limits or groups):
            analysis.kept.thresholds = None
        else:
            analysis.keep(analysis.indecision(**_settings(analysis, given, changed)))
        set_props("confidence-alert", {"children": None})
        set_props("thresholds-changed", {"data": time.time()})

    @app.callback(Input("select-undecided", "n_clicks"), State("view", "data"), on_error=alert)
    def select_undecided(clicks: int, view: View) -> None:
        opened = workspace.holder(view)
        if opened.indecision is None or not len(rows := opened.indecision.undecided):
            raise InputError("No row is undecided.")
        remote.select_rows(opened, rows)


def _settings(analysis: Analysis, given: dict[str, Any], changed: set[str]) -> dict[str, Any]:
    """On another basis the slider's level means nothing, so the usual one is taken."""
    settings = {"groups": given[GROUPS]} if GROUPS in changed else {}
    level = None if BASIS in changed else given[LEVEL]
    if given[BASIS]:
        return settings | {"catch_all": given[BASIS], "percentile": level}
    usual = usual_precision(analysis.dataset.outcome)
    return settings | {"precision": usual if level is None else level / 100}


def _values(opened: Opened) -> dict[str, Any]:
    own = opened.indecision.thresholds if opened.indecision else Thresholds(None, 0.9)
    return {
        BASIS: own.catch_all or "",
        LEVEL: own.level if own.catch_all else round(100 * own.level, 4),
        GROUPS: list(own.groups),
        USED: ["on"] * bool(opened.analysis.kept.thresholds),
    }


def _show_tools(opened: Opened) -> None:
    values, outcome = _values(opened), opened.analysis.dataset.outcome
    is_classifier = isinstance(outcome, Classification)
    others = never_predicted(outcome) if isinstance(outcome, Classification) else []
    is_off = not (opened.indecision and opened.indecision.thresholds.limits)
    settings = {
        BASIS: {
            "options": options(
                {each: f"A percentile of {each!r}" for each in others}
                | {"": "A precision to reach (%)"}
            ),
            "disabled": is_off,
        },
        LEVEL: (
            {"min": 0, "max": 100, "step": 1}
            if values[BASIS]
            else {"min": min(50, values[LEVEL]), "max": 99.9, "step": 0.1}
        )
        | {"disabled": is_off},
        GROUPS: {
            "options": list(dict.fromkeys([*values[GROUPS], *_failure_modes(opened.analysis)])),
            "disabled": not is_classifier,
        },
        USED: {},
    }
    for id, properties in settings.items():
        set_props(id, {**properties, "value": values[id]})
    set_props("select-undecided", {"disabled": opened.indecision is None})


def _failure_modes(analysis: Analysis) -> list[str]:
    named = (
        each for each in analysis.my_groups.values() if each.size and each.verdict.is_confirmed
    )
    return [each.name for each in (*analysis.groups, *named)]
