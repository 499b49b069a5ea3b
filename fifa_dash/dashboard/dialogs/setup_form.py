"""The controls of the set-up dialog, and what they show of a draft."""

import re
from typing import Any

import dash_ag_grid as dag
from dash import dcc, html

from fifa_dash._utils.formatting import count
from fifa_dash.dashboard.dialogs import criterion
from fifa_dash.dashboard.draft import Draft
from fifa_dash.dashboard.remote import on_screen
from fifa_dash.dashboard.widgets import aria, button, data, dialog, dropdown, field, options
from fifa_dash.data.outcome.tasks import LOSSES, TASKS, takes
from fifa_dash.data.preview import FIELDS
from fifa_dash.data.setup import EVERY_COLUMN, TYPES
from fifa_dash.explain.rows import cell_text
from fifa_dash.io.typed_numbers import format_entry, unambiguous_entry

Props = dict[str, dict[str, Any]]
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
    reading = [
        html.Div(id="files"),
        html.Div(
            [
                dropdown(
                    "decimal", "Decimal mark", options=options({".": "1.5", ",": "1,5"}), **guessed
                ),
                dropdown("date-order", "Dates", options=options(orders), **guessed),
            ],
            className="pair",
        ),
        html.Button("Add a file", className="plain", **data(chooses="more")),
    ]
    losses = {name: f"{name.capitalize()} error" for name in LOSSES}
    scoring = [
        dropdown("loss", "Loss", options=options(losses), searchable=False),
        field("Tolerance (±)", dcc.Input(id="tolerance", debounce=True, placeholder="None")),
    ]
    general = [
        dropdown("truth", "True values", placeholder="Choose"),
        dropdown("prediction", "Predictions", placeholder="Choose"),
        dropdown("task", "Task", options=list(TASKS), **guessed),
        field(
            "Placeholders for gaps", dcc.Input(id="gaps", debounce=True, placeholder="-200; 9999")
        ),
    ]
    aside = [
        dcc.Checklist(id="follows", options=[], value=[]),
        html.Div(reading, id="reading"),
        html.Div(general, className="pair"),
        html.Div(scoring, id="scoring", className="pair"),
        html.H3("Leave out the rows where"),
        html.Ul(id="out-list", className="chips"),
        criterion.layout("out", "Leave out"),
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
    def choice(name: str, values: Any, width: int) -> dict[str, Any]:
        editor = {"cellEditor": "agSelectCellEditor", "cellEditorParams": {"values": list(values)}}
        return {"field": name, "editable": True, "cellClass": "choice", "width": width, **editor}

    def text(name: str, title: str, width: int) -> dict[str, Any]:
        return {
            "field": name,
            "headerName": title,
            "editable": True,
            "cellClass": "typed",
            "width": width,
        }

    searched = {"filter": True, "floatingFilter": True, "suppressFloatingFilterButton": True}
    return dag.AgGrid(
        id="columns",
        rowData=[],
        columnDefs=[
            {
                "field": "column",
                "headerName": "Column (type to find)",
                "width": 180,
                "tooltipField": "column",
                **searched,
            },
            choice("role", FIELDS, 124),
            choice("type", TYPES, 104),
            {"field": "values", "flex": 1, "minWidth": 120, "cellClass": "fit"},
            text("names", "Readable name", 140),
            text("units", "Unit", 66),
            text("gaps", "Placeholders", 106),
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


def controls(draft: Draft) -> Props:
    """The controls' values, for when the setup has come from elsewhere."""
    setup, earlier = draft.setup, draft.earlier
    offer = {}
    if earlier and not draft.source:
        groups = f" and {count(len(earlier.my_groups), 'named group')}" * bool(earlier.my_groups)
        offer["yes"] = f"Use the settings{groups} of {earlier.title}"
    order = next((name for name, first in ORDERS.items() if first is setup.dayfirst), None)
    return {
        "follows": {"options": options(offer), "value": ["yes"] * draft.follows},
        "reading": {"hidden": not draft.tables},
        "files": {"children": [_file(draft, place) for place in range(len(draft.tables))]},
        "decimal": {"value": setup.decimal},
        "date-order": {"value": order},
        "task": {"value": setup.task},
        "loss": {"value": setup.loss or "absolute"},
        "tolerance": {
            "value": "" if setup.tolerance is None else format_entry(setup.tolerance, draft.decimal)
        },
        "gaps": {"value": "; ".join(setup.gaps.get(EVERY_COLUMN, ()))},
        "out-column": {"options": list(draft.shown.roles), "value": None},
    }


def outcome(draft: Draft) -> Props:
    """What the setup comes to."""
    shown, frame = draft.shown, draft.frame
    size = f"{shown.size:,} of {count(len(frame.table), 'row')} will be analysed" if frame else ""
    return {
        "setup-alert": {"children": shown.problem and on_screen(shown.problem)},
        "setup-size": {"children": "" if shown.problem else size},
        "setup-notes": {"children": [html.Li(note) for note in shown.notes]},
        **{role: {"options": list(shown.roles), "value": shown.holder(role)} for role in OUTCOME},
        "scoring": {"hidden": not takes(shown.task, "loss")},
        "out-list": {"children": criterion.chips("out", draft.setup.leave_out)},
    }


def lines(draft: Draft) -> list[dict[str, str]]:
    if draft.frame is None:
        return []
    setup, glance = draft.setup, draft.frame.table.head(200)
    return [
        {
            "column": name,
            "role": draft.shown.roles[name],
            "type": draft.shown.types[name],
            "values": ";  ".join(list(dict.fromkeys(map(cell_text, glance[name].dropna())))[:4])[
                :120
            ],
            "names": setup.names.get(name, ""),
            "units": setup.units.get(name) or draft.frame.units.get(name, ""),
            "gaps": "; ".join(setup.gaps.get(name, ())),
        }
        for name in draft.order
    ]


def placeholders(text: str | None, draft: Draft) -> tuple[str, ...]:
    """A comma without a space may be a decimal mark, and so parts nothing."""
    typed = filter(None, map(str.strip, re.split(r";|,\s|(?<=\d)\s+(?=-?\d)", text or "")))
    # The fields show the setup's own as they are stored.
    known = {each for given in draft.setup.gaps.values() for each in given}
    return tuple(
        each if each in known else unambiguous_entry(each, draft.decimal) for each in typed
    )


def _file(draft: Draft, place: int) -> html.Div:
    table, is_alone = draft.tables[place], len(draft.tables) == 1

    def choice(
        label: str, kind: str, offered: Any, value: str | None, *, hidden: bool
    ) -> html.Label:
        settings: Any = {"id": {kind: place}, "placeholder": "Choose", "clearable": False}
        return html.Label(
            [label, dcc.Dropdown(offered, value, **settings)], className="field", hidden=hidden
        )

    remove = html.Button(
        "\u00d7",
        id={"unwanted": place},
        className="close",
        hidden=is_alone,
        **aria(label=f"Remove {table.path.name}"),
    )
    return html.Div(
        [
            html.Div([html.Strong(table.path.name), remove]),
            choice(
                "Sheet",
                "sheet",
                table.sheets,
                draft.setup.sheet[place],
                hidden=len(table.sheets) < 2,
            ),
            choice(
                "Id column",
                "key",
                table.columns,
                draft.keys[place],
                hidden=is_alone or not table.columns,
            ),
        ],
        className="file",
    )
