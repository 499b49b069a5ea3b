"""The set-up dialog: correct what was guessed of a table, and start the analysis."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.dashboard import remote
from fifa_dash.dashboard.dialogs import criterion, progress
from fifa_dash.dashboard.dialogs import setup_form as form
from fifa_dash.dashboard.draft import Draft
from fifa_dash.dashboard.opened import View, made_ready
from fifa_dash.dashboard.widgets import in_browser, number_in
from fifa_dash.dashboard.workspace import SERVED, Workspace
from fifa_dash.data.loading import dataset_of
from fifa_dash.data.outcome.tasks import takes
from fifa_dash.data.preview import with_role
from fifa_dash.data.setup import EVERY_COLUMN, Setup
from fifa_dash.groups.discovery import STAGES, Method

layout = form.layout
ALERT = "setup-alert"


def show_form(draft: Draft) -> None:
    remote.show_dialog("setup")
    grid = {"rowData": form.lines(draft), "selectedRows": [], "filterModel": {}}
    _set({**form.controls(draft), **form.outcome(draft), "columns": grid})


def analyse(workspace: Workspace, draft: Draft, alert: str) -> None:
    frame, setup, earlier = draft.frame, draft.setup, draft.earlier if draft.follows else None
    assert frame is not None
    # What is open stays so if Python holds it, or if another sheet makes this another table.
    is_same = draft.earlier is not None and frame.has_the_table_of(draft.earlier.dataset.frame)
    is_held = workspace.is_linked and draft.source == SERVED
    source = draft.source if is_same and not is_held else None

    def work(announce: Progress) -> Callable[[], None]:
        announce(STAGES[0])
        method = earlier.method if earlier else Method()
        analysis = made_ready(Analysis.of(dataset_of(frame, setup), announce, method, earlier))

        def finish() -> None:
            workspace.user.draft = Draft()
            remote.show_dialog("setup", False)
            is_current = draft.earlier and workspace.user.still_has(source, draft.earlier)
            shown = remote.show_analysis(workspace, analysis, source if is_current else None)
            if draft.tables:
                workspace.user.tables[shown] = draft.tables + draft.extras

        return finish

    progress.start(workspace, f"Analysing {frame.title}", work, alert, STAGES)


def register(app: Dash, workspace: Workspace) -> None:
    in_browser(app, "afterEditing", Output("analyse", "data"), Input("press-analyse", "n_clicks"))
    criterion.register(app, "out", lambda view, name: workspace.user.draft.variable(name))

    @app.callback(Input("edit-setup", "n_clicks"), State("view", "data"))
    def reopen(clicks: int, view: View) -> None:
        user, source = workspace.user, view["source"]
        user.draft = Draft.of(workspace.holder(view).analysis, source, user.tables.get(source, []))
        show_form(user.draft)

    @app.callback(
        Input({"sheet": ALL}, "value"),
        Input({"key": ALL}, "value"),
        Input({"unwanted": ALL}, "n_clicks"),
        Input("decimal", "value"),
        Input("date-order", "value"),
        on_error=remote.telling(ALERT),
    )
    def read_again(
        sheets: list[Any], keys: list[Any], unwanted: list[int], decimal: str, order: str
    ) -> None:
        draft, known = workspace.user.draft, workspace.user.known()
        if not 0 < len(draft.tables) == len(sheets):
            return
        setup = replace(
            draft.setup,
            sheet=tuple(sheets),
            join_on=draft.setup.join_on if keys == draft.keys else tuple(keys),
            decimal=decimal,
            dayfirst=form.ORDERS.get(order),
        )
        removed = [place for place, clicks in enumerate(unwanted) if clicks]
        if not removed and setup == draft.setup:
            return

        def work(announce: Progress) -> Callable[[], None]:
            announce("Reading")
            with draft.lock:
                if removed:
                    draft.remove(removed[0], known)
                else:
                    draft.read_again(setup, known)
            return lambda: show_form(draft)

        progress.start(workspace, "Opening", work, ALERT)

    @app.callback(Input("follows", "value"), on_error=remote.telling(ALERT))
    def follow(ticked: list[str]) -> None:
        if (draft := workspace.user.draft).follows != bool(ticked):
            draft.follow(bool(ticked))
            show_form(draft)

    # One callback, so that Analyse sees an edit that the same click has only just ended.
    @app.callback(
        inputs={
            "edits": Input("columns", "cellValueChanged"),
            "values": [Input(name, "value") for name in ("task", "loss", "tolerance", "gaps")],
            "outcome": [Input(role, "value") for role in form.OUTCOME],
            "removed": Input({"out": ALL}, "n_clicks"),
            "buttons": [Input("out-add", "n_clicks"), Input("analyse", "data")],
        },
        state={"typed": criterion.states("out"), "ticked": State("columns", "selectedRows")},
        on_error=remote.telling(ALERT),
    )
    def edit(**fields: Any) -> None:
        draft, pressed = workspace.user.draft, list(ctx.triggered_prop_ids.values())
        with draft.lock:
            if draft.frame is None:
                if "analyse" in pressed:
                    raise draft.shown.problem or InputError("Open the table again.")
                return
            before, setup = draft.shown, _edited(draft, pressed, fields)
            if setup != draft.setup:
                draft.change(setup)
            # Its own output sets this callback off again, which must then come to rest.
            if draft.shown is not before or _is_by_hand(pressed):
                _set(form.outcome(draft))
            # Not while a name is being typed: new lines would end the next cell's edit.
            is_role = "columns" in pressed and fields["edits"][0]["colId"] == "role"
            if is_role or (draft.shown.roles, draft.shown.types) != (before.roles, before.types):
                set_props("columns", {"rowData": form.lines(draft), "selectedRows": []})
        if "analyse" in pressed and not draft.shown.problem:
            analyse(workspace, draft, ALERT)


def _is_by_hand(pressed: list[Any]) -> bool:
    return any(isinstance(each, str) and each not in form.OUTCOME for each in pressed)


def _edited(draft: Draft, pressed: list[Any], fields: dict[str, Any]) -> Setup:
    assert draft.frame is not None
    setup = draft.setup
    for role, column in zip(form.OUTCOME, fields["outcome"], strict=True):
        if role in pressed and column not in (None, draft.shown.holder(role)):
            setup = with_role(draft.frame, setup, column, role)
    if "columns" in pressed and fields["edits"] != draft.last_edit:
        draft.last_edit, ticked = fields["edits"], [row["column"] for row in fields["ticked"] or ()]
        for edit in fields["edits"]:
            column = edit["data"]["column"]
            for each in ticked if column in ticked and edit["colId"] != "names" else [column]:
                draft.refused.pop(cell := (each, edit["colId"]), None)
                try:
                    setup = _with_cell(draft, setup, *cell, edit["value"])
                except InputError as error:
                    draft.refused[cell] = error
                    raise
    if "analyse" in pressed and draft.refused:
        # The click that ended the edit must not start an analysis without it.
        set_props("columns", {"rowData": form.lines(draft)})
        refusal, draft.refused = next(iter(draft.refused.values())), {}
        raise refusal
    removed = [place for place, clicks in enumerate(fields["removed"]) if clicks]
    kept = [each for place, each in enumerate(setup.leave_out) if place not in removed]
    # A condition that was filled in but not added is meant too.
    if "out-add" in pressed or ("analyse" in pressed and fields["typed"][0]):
        kept.append(added := criterion.stated(fields["typed"], draft.decimal))
        added.checked(draft.variable(added.column))
        set_props("out-column", {"value": None})
    return _with_values(
        draft, replace(setup, leave_out=tuple(dict.fromkeys(kept))), *fields["values"]
    )


def _with_values(
    draft: Draft, setup: Setup, task: str | None, loss: str | None, tolerance: str, gaps: str
) -> Setup:
    return replace(
        setup,
        task=task,
        loss=loss if loss != "absolute" and takes(task, "loss") else None,
        tolerance=number_in(tolerance, draft.decimal, "The tolerance")
        if takes(task, "tolerance")
        else None,
        gaps=_with_entry(setup.gaps, EVERY_COLUMN, form.placeholders(gaps, draft)),
    )


def _with_cell(draft: Draft, setup: Setup, column: str, field: str, value: str | None) -> Setup:
    assert draft.frame is not None
    if field == "role":
        return with_role(draft.frame, setup, column, str(value))
    keyword = "types" if field == "type" else field
    entry = form.placeholders(value, draft) if field == "gaps" else (value or "").strip()
    changes: Any = {keyword: _with_entry(getattr(setup, keyword), column, entry)}
    return replace(setup, **changes)


def _with_entry(settings: dict[str, Any], column: str, entry: Any) -> dict[str, Any]:
    return {name: each for name, each in (settings | {column: entry}).items() if each}


def _set(props: form.Props) -> None:
    for id, changes in props.items():
        set_props(id, changes)
