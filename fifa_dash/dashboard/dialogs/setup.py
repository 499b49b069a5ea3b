"""The Set-up dialog: correct the guesses about a table, and start the analysis."""

import re
from dataclasses import replace
from typing import Any

import dash_ag_grid as dag
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count
from fifa_dash._utils.progress import Progress
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.dashboard import client
from fifa_dash.dashboard.dialogs import conditions
from fifa_dash.dashboard.dialogs.progress import run_modal
from fifa_dash.dashboard.files.draft import SetupDraft
from fifa_dash.dashboard.state import SERVED, Sessions, View, precompute
from fifa_dash.dashboard.widgets import (
    aria,
    button,
    clientside,
    close_button,
    data,
    dialog,
    dropdown,
    field,
    options,
    parse_number,
)
from fifa_dash.data.loading import FIELDS, dataset_of, with_role
from fifa_dash.data.outcome.tasks import LOSSES, TASKS, takes
from fifa_dash.data.setup import EVERY_COLUMN, TYPES, Setup
from fifa_dash.explain.rows import cell_text
from fifa_dash.groups.discovery import STAGES, Method
from fifa_dash.io.typed_numbers import format_entry, unambiguous_entry

ALERT = "setup-alert"
OUTCOME = ("truth", "prediction")
ORDERS = {"day": True, "month": False}
_ROLES = (
    "Groups are formed from inputs. Context is only compared: use it for what is known only "
    "afterwards. The entity is the machine, batch or patient that many rows share. "
    "Tick several columns to give them a role at once."
)


def layout() -> html.Dialog:
    guessed: dict[str, Any] = {"searchable": False, "clearable": True, "placeholder": "Guess"}
    orders = {"day": "Day first", "month": "Month first"}
    formats = [
        dropdown("decimal", "Decimal mark", options=options({".": "1.5", ",": "1,5"}), **guessed),
        dropdown("date-order", "Dates", options=options(orders), **guessed),
    ]
    add = html.Button("Add a file", className="plain", **data(chooses="more"))
    reading = [html.Div(id="files"), html.Div(formats, className="pair"), add]
    losses = {name: f"{name.capitalize()} error" for name in LOSSES}
    scoring = [
        dropdown("loss", "Loss", options=options(losses), searchable=False),
        field("Tolerance (±)", dcc.Input(id="tolerance", debounce=True, placeholder="None")),
    ]
    gaps = dcc.Input(id="gaps", debounce=True, placeholder="-200; 9999")
    general = [
        dropdown("truth", "True values"),
        dropdown("prediction", "Predictions"),
        dropdown("task", "Task", options=list(TASKS), **guessed),
        field("Placeholders for gaps", gaps),
    ]
    aside = [
        dcc.Checklist(id="follows", options=[], value=[]),
        html.Div(reading, id="reading"),
        html.Div(general, className="pair"),
        html.Div(scoring, id="scoring", className="pair"),
        html.H3("Leave out the rows where"),
        html.Ul(id="out-list", className="chips"),
        conditions.editor("out", "Leave out"),
    ]
    columns = [
        html.P(_ROLES, className="fit"),
        html.Div(_grid(), className="grid"),
        html.Ul(id="setup-notes", tabIndex=0, **aria(label="Notes on the table")),
    ]
    body = [
        html.Div(columns, className="columns"),
        html.Div(aside, className="aside"),
        dcc.Store("analyse"),
    ]
    actions = [html.Span(id="setup-size"), button("press-analyse", "Analyse", is_main=True)]
    return dialog("setup", "Set-up", body, actions, "wide")


def _grid() -> dag.AgGrid:
    def column(name: str, title: str, width: int, **settings: Any) -> dict[str, Any]:
        return {"field": name, "headerName": title, "width": width, **settings}

    def choice(name: str, values: Any, width: int) -> dict[str, Any]:
        editor = {"cellEditor": "agSelectCellEditor", "cellEditorParams": {"values": list(values)}}
        return {"field": name, "editable": True, "cellClass": "choice", "width": width, **editor}

    typed = {"editable": True, "cellClass": "typed"}
    searched = {"filter": True, "floatingFilter": True, "suppressFloatingFilterButton": True}
    return dag.AgGrid(
        id="columns",
        rowData=[],
        columnDefs=[
            column("column", "Column (type to find)", 180, tooltipField="column", **searched),
            choice("role", FIELDS, 124),
            choice("type", TYPES, 104),
            {"field": "values", "flex": 1, "minWidth": 120, "cellClass": "fit"},
            column("names", "Readable name", 140, **typed),
            column("units", "Unit", 66, **typed),
            column("gaps", "Placeholders", 106, **typed),
        ],
        defaultColDef={
            "cellDataType": False,
            "suppressMovable": True,
            "suppressHeaderFilterButton": True,
        },
        getRowId="params.data.column",
        dashGridOptions={
            "rowSelection": {"mode": "multiRow", "selectAll": "filtered"},
            "selectionColumnDef": {"width": 38},
            "singleClickEdit": True,
            "stopEditingWhenCellsLoseFocus": True,
            "rowHeight": 28,
            "headerHeight": 30,
            "localeText": {"noRowsToShow": "The file could not be read yet."},
        },
        style={"height": "100%"},
    )


def _control_props(draft: SetupDraft) -> client.Props:
    """Return the controls' properties, for a set-up that did not come from these controls."""
    setup, earlier = draft.setup, draft.earlier
    offer = {}
    if earlier and not draft.source:
        named = len(earlier.my_groups)
        groups = f" and {count(named, 'named group')}" if named else ""
        offer["yes"] = f"Use the settings{groups} of {earlier.title}"
    order = next((name for name, first in ORDERS.items() if first is setup.dayfirst), None)
    tolerance = "" if setup.tolerance is None else format_entry(setup.tolerance, draft.decimal)
    return {
        "follows": {"options": options(offer), "value": ["yes"] if draft.inherits else []},
        "reading": {"hidden": not draft.tables},
        "files": {"children": [_file(draft, place) for place in range(len(draft.tables))]},
        "decimal": {"value": setup.decimal},
        "date-order": {"value": order},
        "task": {"value": setup.task},
        "loss": {"value": setup.loss or "absolute"},
        "tolerance": {"value": tolerance},
        "gaps": {"value": "; ".join(setup.gaps.get(EVERY_COLUMN, ()))},
        "out-column": {"options": list(draft.preview.roles), "value": None},
    }


def _preview_props(draft: SetupDraft) -> client.Props:
    """Return the properties that show the preview: its size, notes, roles and any problem."""
    shown, frame = draft.preview, draft.frame
    size = f"{shown.size:,} of {count(len(frame.table), 'row')} will be analysed" if frame else ""
    return {
        "setup-alert": {"children": shown.problem and client.error_message(shown.problem)},
        "setup-size": {"children": "" if shown.problem else size},
        "setup-notes": {"children": [html.Li(note) for note in shown.notes]},
        **{role: {"options": list(shown.roles), "value": shown.holder(role)} for role in OUTCOME},
        "scoring": {"hidden": not takes(shown.task, "loss")},
        "out-list": {"children": conditions.chips("out", draft.setup.leave_out)},
    }


def _grid_rows(draft: SetupDraft) -> list[dict[str, str]]:
    if draft.frame is None:
        return []
    setup, head = draft.setup, draft.frame.table.head(200)

    def examples(name: str) -> str:
        distinct = dict.fromkeys(map(cell_text, head[name].dropna()))
        return ";  ".join(list(distinct)[:4])[:120]

    return [
        {
            "column": name,
            "role": draft.preview.roles[name],
            "type": draft.preview.types[name],
            "values": examples(name),
            "names": setup.names.get(name, ""),
            "units": setup.units.get(name) or draft.frame.units.get(name, ""),
            "gaps": "; ".join(setup.gaps.get(name, ())),
        }
        for name in draft.order
    ]


def _placeholders(text: str | None, draft: SetupDraft) -> tuple[str, ...]:
    """Split a list of placeholders. A comma with no space after it may be a decimal mark."""
    typed = filter(None, map(str.strip, re.split(r";|,\s|(?<=\d)\s+(?=-?\d)", text or "")))
    # Values that are already in the set-up are shown as stored, and must not be parsed again.
    known = {each for given in draft.setup.gaps.values() for each in given}
    return tuple(
        each if each in known else unambiguous_entry(each, draft.decimal) for each in typed
    )


def _file(draft: SetupDraft, place: int) -> html.Div:
    table, is_alone = draft.tables[place], len(draft.tables) == 1

    def choice(label: str, kind: str, offered: Any, value: Any, hidden: bool) -> html.Label:
        settings: Any = {"id": {kind: place}, "placeholder": "Choose", "clearable": False}
        control = dcc.Dropdown(offered, value, **settings)
        return html.Label([label, control], className="field", hidden=hidden)

    remove = close_button(f"Remove {table.path.name}", id={"unwanted": place}, hidden=is_alone)
    parts = [
        html.Div([html.Strong(table.path.name), remove]),
        choice("Sheet", "sheet", table.sheets, draft.setup.sheet[place], len(table.sheets) < 2),
        choice("Id column", "key", table.columns, draft.keys[place], is_alone or not table.columns),
    ]
    return html.Div(parts, className="file")


def show_form(draft: SetupDraft) -> None:
    client.show_dialog("setup")
    grid = {"rowData": _grid_rows(draft), "selectedRows": [], "filterModel": {}}
    client.update({**_control_props(draft), **_preview_props(draft), "columns": grid})


def analyse(sessions: Sessions, draft: SetupDraft, alert: str) -> None:
    frame, setup, earlier = draft.frame, draft.setup, draft.earlier if draft.inherits else None
    assert frame is not None
    # The open analysis is replaced, unless Python holds it or this is now another table.
    is_same = draft.earlier is not None and frame.has_the_table_of(draft.earlier.dataset.frame)
    is_held = sessions.is_linked and draft.source == SERVED
    source = draft.source if is_same and not is_held else None

    def work(progress: Progress) -> Analysis:
        progress(STAGES[0])
        method = earlier.method if earlier else Method()
        return precompute(Analysis.of(dataset_of(frame, setup), progress, method, earlier))

    def finish(analysis: Analysis) -> None:
        sessions.current.draft = SetupDraft()
        client.show_dialog("setup", False)
        is_current = draft.earlier and sessions.current.has_open(source, draft.earlier)
        shown = client.show_analysis(sessions, analysis, source if is_current else None)
        if draft.tables:
            sessions.current.uploads[shown] = draft.tables + draft.attachments

    run_modal(sessions, f"Analysing {frame.title}", work, finish, alert, STAGES)


def register(app: Dash, sessions: Sessions) -> None:
    clientside(app, "afterEditing", Output("analyse", "data"), Input("press-analyse", "n_clicks"))
    conditions.register_editor(app, "out", lambda view, name: sessions.current.draft.variable(name))

    @app.callback(Input("edit-setup", "n_clicks"), State("view", "data"))
    def reopen(clicks: int, view: View) -> None:
        session, source = sessions.current, view["source"]
        analysis = sessions.document(view).analysis
        session.draft = SetupDraft.of(analysis, source, session.uploads.get(source, []))
        show_form(session.draft)

    @app.callback(
        Input({"sheet": ALL}, "value"),
        Input({"key": ALL}, "value"),
        Input({"unwanted": ALL}, "n_clicks"),
        Input("decimal", "value"),
        Input("date-order", "value"),
        on_error=client.error_handler(ALERT),
    )
    def read_again(
        sheets: list[Any], keys: list[Any], unwanted: list[int], decimal: str, order: str
    ) -> None:
        draft, known = sessions.current.draft, sessions.current.earlier_analyses()
        if not 0 < len(draft.tables) == len(sheets):
            return
        setup = replace(
            draft.setup,
            sheet=tuple(sheets),
            join_on=draft.setup.join_on if keys == draft.keys else tuple(keys),
            decimal=decimal,
            dayfirst=ORDERS.get(order),
        )
        removed = [place for place, clicks in enumerate(unwanted) if clicks]
        if not removed and setup == draft.setup:
            return

        def work(progress: Progress) -> SetupDraft:
            progress("Reading")
            with draft.lock:
                if removed:
                    draft.remove(removed[0], known)
                else:
                    draft.read_again(setup, known)
            return draft

        run_modal(sessions, "Opening", work, show_form, ALERT)

    @app.callback(Input("follows", "value"), on_error=client.error_handler(ALERT))
    def follow(ticked: list[str]) -> None:
        if (draft := sessions.current.draft).inherits != bool(ticked):
            draft.inherit(bool(ticked))
            show_form(draft)

    # One callback for all fields, so that Analyse sees the edit that its own click commits.
    @app.callback(
        inputs={
            "edits": Input("columns", "cellValueChanged"),
            "values": [Input(name, "value") for name in ("task", "loss", "tolerance", "gaps")],
            "outcome": [Input(role, "value") for role in OUTCOME],
            "removed": Input({"out": ALL}, "n_clicks"),
            "buttons": [Input("out-add", "n_clicks"), Input("analyse", "data")],
        },
        state={
            "typed": conditions.editor_states("out"),
            "ticked": State("columns", "selectedRows"),
        },
        on_error=client.error_handler(ALERT),
    )
    def edit(**fields: Any) -> None:
        draft, pressed = sessions.current.draft, list(ctx.triggered_prop_ids.values())
        with draft.lock:
            if draft.frame is None:
                if "analyse" in pressed:
                    raise draft.preview.problem or InputError("Open the table again.")
                return
            before, setup = draft.preview, _edited(draft, pressed, fields)
            if setup != draft.setup:
                draft.change(setup)
            # This update triggers the callback again, so it must be conditional or would loop.
            is_by_user = any(isinstance(id, str) and id not in OUTCOME for id in pressed)
            if draft.preview is not before or is_by_user:
                client.update(_preview_props(draft))
            # Replace the rows only if needed, since that interrupts the edit of the next cell.
            is_role = "columns" in pressed and fields["edits"][0]["colId"] == "role"
            after = draft.preview
            if is_role or (after.roles, after.types) != (before.roles, before.types):
                set_props("columns", {"rowData": _grid_rows(draft), "selectedRows": []})
        if "analyse" in pressed and not draft.preview.problem:
            analyse(sessions, draft, ALERT)


def _edited(draft: SetupDraft, pressed: list[Any], fields: dict[str, Any]) -> Setup:
    """Return the draft's set-up with the edits in the form's `fields` applied."""
    assert draft.frame is not None
    setup = draft.setup
    for role, column in zip(OUTCOME, fields["outcome"], strict=True):
        if role in pressed and column not in (None, draft.preview.holder(role)):
            setup = with_role(draft.frame, setup, column, role)
    if "columns" in pressed and fields["edits"] != draft.last_edit:
        draft.last_edit, ticked = fields["edits"], [row["column"] for row in fields["ticked"] or ()]
        for edit in fields["edits"]:
            column = edit["data"]["column"]
            for each in ticked if column in ticked and edit["colId"] != "names" else [column]:
                draft.cell_errors.pop(cell := (each, edit["colId"]), None)
                try:
                    setup = _with_cell(draft, setup, *cell, edit["value"])
                except InputError as error:
                    draft.cell_errors[cell] = error
                    raise
    if "analyse" in pressed and draft.cell_errors:
        # The click that commits a rejected edit must not start an analysis without it.
        set_props("columns", {"rowData": _grid_rows(draft)})
        refusal, draft.cell_errors = next(iter(draft.cell_errors.values())), {}
        raise refusal
    removed = [place for place, clicks in enumerate(fields["removed"]) if clicks]
    kept = [each for place, each in enumerate(setup.leave_out) if place not in removed]
    # A condition that is filled in counts, even if the user did not add it.
    if "out-add" in pressed or ("analyse" in pressed and fields["typed"][0]):
        kept.append(added := conditions.parse_editor(fields["typed"], draft.decimal))
        added.checked(draft.variable(added.column))
        set_props("out-column", {"value": None})
    task, loss, typed_tolerance, gaps = fields["values"]
    tolerance = typed_tolerance if takes(task, "tolerance") else None
    return replace(
        setup,
        leave_out=tuple(dict.fromkeys(kept)),
        task=task,
        loss=loss if loss != "absolute" and takes(task, "loss") else None,
        tolerance=parse_number(tolerance, draft.decimal, "The tolerance"),
        gaps=_with_entry(setup.gaps, EVERY_COLUMN, _placeholders(gaps, draft)),
    )


def _with_cell(draft: SetupDraft, setup: Setup, column: str, key: str, value: str | None) -> Setup:
    assert draft.frame is not None
    if key == "role":
        return with_role(draft.frame, setup, column, str(value))
    keyword = "types" if key == "type" else key
    entry = _placeholders(value, draft) if key == "gaps" else (value or "").strip()
    changes: Any = {keyword: _with_entry(getattr(setup, keyword), column, entry)}
    return replace(setup, **changes)


def _with_entry(settings: dict[str, Any], column: str, entry: Any) -> dict[str, Any]:
    return {name: each for name, each in (settings | {column: entry}).items() if each}
