"""Where a classifier should answer "undecided", and what that gains."""

from typing import Any

from dash import Dash, Input, State, ctx, dcc, html, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.dashboard import client
from fifa_dash.dashboard.state import Document, Sessions, View
from fifa_dash.dashboard.tabs.pane import RenderRequest, ResultPane, render
from fifa_dash.dashboard.widgets import button, dropdown, field, options
from fifa_dash.data.outcome.tasks import Classification
from fifa_dash.features.indecision import view as indecision_view
from fifa_dash.features.indecision.result import Indecision
from fifa_dash.features.indecision.settings import Thresholds, never_predicted, usual_precision

NAME, TITLE = "indecision", "Confidence"
PANE = ResultPane(NAME, "the thresholds", "No thresholds can be set.")
#: A separate pane, since the t-SNE takes seconds and the figures above need not wait for it.
MAPS = ResultPane("maps", "the t-SNE", parent=PANE)
#: The ids of the controls.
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
    main = [html.P(id="confidence-alert", role="alert"), PANE.layout(MAPS.layout())]
    return [html.Div(tools, className="aside"), html.Div(main, className="leaf")]


def register(app: Dash, sessions: Sessions) -> None:
    alert = client.error_handler("confidence-alert")

    @PANE.callback(app, sessions)
    def draw(request: RenderRequest) -> Any:
        analysis = request.analysis
        try:
            key = analysis.store.settings(Thresholds)
            indecision = request.wait_for(key, lambda report: analysis.indecision(progress=report))
        except InputError:
            _show(request.document, None)
            raise
        _show(request.document, indecision)
        return render(indecision_view.score_blocks(indecision, request.group), NAME)

    @MAPS.callback(app, sessions)
    def draw_maps(request: RenderRequest) -> Any:
        if (indecision := request.document.indecision) is None:
            return None
        request.wait_for(None, request.analysis.default_tsne_map)
        return render([indecision_view.map_block(indecision, request.group)], NAME)

    @app.callback(
        *(Input(id, "value") for id in (BASIS, LEVEL, GROUPS, USED)),
        State("view", "data"),
        on_error=alert,
    )
    def change_thresholds(
        basis: str, level: float, groups: list[str], used: list[str], view: View
    ) -> None:
        document = sessions.document(view)
        analysis = document.analysis
        given = {BASIS: basis, LEVEL: level, GROUPS: groups or [], USED: used}
        fired = ctx.triggered_prop_ids
        # Setting the controls from `_show` fires this too, so ignore unchanged values.
        shown = _values(document)
        changed = {id for id in given if f"{id}.value" in fired and given[id] != shown[id]}
        if not changed or level is None:
            return
        has_limits = bool(document.indecision and document.indecision.thresholds.limits)
        if (changed == {USED} and not used) or not (has_limits or groups):
            analysis.store.reset(Thresholds)
        else:
            analysis.keep(analysis.indecision(**_settings(analysis, given, changed)))
        set_props("confidence-alert", {"children": None})
        PANE.redraw()

    @app.callback(Input("select-undecided", "n_clicks"), State("view", "data"), on_error=alert)
    def select_undecided(clicks: int, view: View) -> None:
        document = sessions.document(view)
        if document.indecision is None or not len(rows := document.indecision.undecided):
            raise InputError("No row is undecided.")
        client.select_rows(document, rows)


def _settings(analysis: Analysis, given: dict[str, Any], changed: set[str]) -> dict[str, Any]:
    """Return keywords for `Analysis.indecision`. A new basis resets the level to its default."""
    settings = {"groups": given[GROUPS]} if GROUPS in changed else {}
    level = None if BASIS in changed else given[LEVEL]
    if given[BASIS]:
        return settings | {"catch_all": given[BASIS], "percentile": level}
    usual = usual_precision(analysis.dataset.outcome)
    return settings | {"precision": usual if level is None else level / 100}


def _values(document: Document) -> dict[str, Any]:
    own = document.indecision.thresholds if document.indecision else Thresholds(None, 0.9)
    return {
        BASIS: own.catch_all or "",
        LEVEL: own.level if own.catch_all else round(100 * own.level, 4),
        GROUPS: list(own.groups),
        USED: ["on"] if document.analysis.store.settings(Thresholds) else [],
    }


def _show(document: Document, indecision: Indecision | None) -> None:
    """Remember the result, and update the controls and the t-SNE pane to match it."""
    document.indecision = indecision
    MAPS.redraw()
    values, outcome = _values(document), document.analysis.dataset.outcome
    others = never_predicted(outcome) if isinstance(outcome, Classification) else None
    is_off = not (document.indecision and document.indecision.thresholds.limits)
    bases = {each: f"A percentile of {each!r}" for each in others or ()}
    percentiles = {"min": 0, "max": 100, "step": 1}
    precisions = {"min": min(50, values[LEVEL]), "max": 99.9, "step": 0.1}
    groups = list(dict.fromkeys([*values[GROUPS], *_failure_modes(document.analysis)]))
    settings: client.Props = {
        BASIS: {"options": options(bases | {"": "A precision to reach (%)"}), "disabled": is_off},
        LEVEL: {**(percentiles if values[BASIS] else precisions), "disabled": is_off},
        GROUPS: {"options": groups, "disabled": others is None},
        USED: {},
    }
    for id, properties in settings.items():
        set_props(id, {**properties, "value": values[id]})
    set_props("select-undecided", {"disabled": document.indecision is None})


def _failure_modes(analysis: Analysis) -> list[str]:
    named = (g for g in analysis.my_groups.values() if g.size and g.verdict.is_confirmed)
    return [each.name for each in (*analysis.groups, *named)]
