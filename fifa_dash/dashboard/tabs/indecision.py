"""Where a classifier should answer "undecided", and what that gains."""

from typing import Any

from dash import Dash, Input, State, ctx, dcc, html, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.dashboard import blocks, remote
from fifa_dash.dashboard.opened import Opened, View
from fifa_dash.dashboard.sheets import Request, Sheet
from fifa_dash.dashboard.widgets import button, dropdown, field, options
from fifa_dash.dashboard.workspace import Workspace
from fifa_dash.data.outcome.tasks import Classification
from fifa_dash.features.indecision import view as indecision_view
from fifa_dash.features.indecision.fitting import never_predicted, usual_precision
from fifa_dash.features.indecision.result import Indecision
from fifa_dash.features.indecision.thresholds import Thresholds

NAME, TITLE = "indecision", "Confidence"
SHEET = Sheet(NAME, "the thresholds", "No thresholds can be set.")
#: On their own, since the first takes seconds and the figures above need not wait.
MAPS = Sheet("maps", "the t-SNE", follows=SHEET)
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
    main = [html.P(id="confidence-alert", role="alert"), SHEET.layout(MAPS.layout())]
    return [html.Div(tools, className="aside"), html.Div(main, className="leaf")]


def register(app: Dash, workspace: Workspace) -> None:
    alert = remote.telling("confidence-alert")

    @SHEET.drawn_by(app, workspace)
    def draw(request: Request) -> Any:
        analysis = request.analysis
        try:
            key = analysis.store.settings(Thresholds)
            indecision = request.wait_for(key, lambda tell: analysis.indecision(progress=tell))
        except InputError:
            _show(request.opened, None)
            raise
        _show(request.opened, indecision)
        return blocks.drawn(indecision_view.score_blocks(indecision, request.group), NAME)

    @MAPS.drawn_by(app, workspace)
    def draw_maps(request: Request) -> Any:
        if (indecision := request.opened.indecision) is None:
            return None
        request.wait_for(None, request.analysis.first_map)
        return blocks.drawn([indecision_view.map_block(indecision, request.group)], NAME)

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
            analysis.store.reset(Thresholds)
        else:
            analysis.keep(analysis.indecision(**_settings(analysis, given, changed)))
        set_props("confidence-alert", {"children": None})
        SHEET.redraw()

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
        USED: ["on"] * bool(opened.analysis.store.settings(Thresholds)),
    }


def _show(opened: Opened, indecision: Indecision | None) -> None:
    """Bring the tools and the maps in line with it."""
    opened.indecision = indecision
    MAPS.redraw()
    values, outcome = _values(opened), opened.analysis.dataset.outcome
    others = never_predicted(outcome) if isinstance(outcome, Classification) else None
    is_off = not (opened.indecision and opened.indecision.thresholds.limits)
    settings = {
        BASIS: {
            "options": options(
                {each: f"A percentile of {each!r}" for each in others or ()}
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
            "disabled": others is None,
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
