"""The Conditions dialog, and the editor of one condition, which the Set-up dialog uses too."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, no_update, set_props

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count
from fifa_dash.dashboard import client
from fifa_dash.dashboard.state import Sessions, View
from fifa_dash.dashboard.widgets import button, close_button, dialog, dropdown, field, options
from fifa_dash.data.conditions import ORDERED, TESTS, Criterion
from fifa_dash.data.variables import Variable
from fifa_dash.explain.rows import RowTable
from fifa_dash.io.typed_numbers import unambiguous_entry

#: The most categories that a dropdown lists.
MOST_OFFERED = 5_000
_WORDS = {"<": "is below", "<=": "is at most", ">": "is above", ">=": "is at least"}


def layout() -> html.Dialog:
    body = [
        html.P("The rows that meet all of these are selected. You can then name them."),
        html.Ul(id="where-list", className="chips"),
        editor("where", "Add another"),
        html.P(id="where-count", className="fit", role="status"),
        dcc.Store("where", data=[]),
    ]
    actions = [button("apply-where", "Select", is_main=True)]
    return dialog("conditions", "Conditions", body, actions, "roomy")


def register(app: Dash, sessions: Sessions) -> None:
    def variable_of(view: View, name: str) -> Variable:
        return sessions.document(view).analysis.dataset.variable(name, "a test")

    register_editor(app, "where", variable_of)

    @app.callback(
        Output("where", "data"),
        Output("where-list", "children"),
        Output("where-count", "children"),
        Output("where-column", "value"),
        Input("start-conditions", "n_clicks"),
        Input("where-add", "n_clicks"),
        Input("apply-where", "n_clicks"),
        Input({"where": ALL}, "n_clicks"),
        State("view", "data"),
        State("where", "data"),
        *editor_states("where"),
        on_error=client.error_handler("conditions-alert"),
    )
    def edit(
        start: int, add: int, apply: int, removed: Any, view: View, kept: Any, *typed: Any
    ) -> Any:
        pressed: Any = ctx.triggered_id
        analysis, criteria = sessions.document(view).analysis, list(map(Criterion.of, kept))
        set_props("conditions-alert", {"children": None})
        if pressed == "start-conditions":
            rows, criteria = RowTable(analysis.dataset), []
            titles = {name: rows.title(name) for name in analysis.dataset.frame.table}
            set_props("where-column", {"options": options(titles)})
            client.show_dialog("conditions")
        elif pressed == "where-add" or (pressed == "apply-where" and (typed[0] or not criteria)):
            criteria.append(parse_editor(typed, sessions.document(view).decimal))
        elif pressed != "apply-where":
            if not any(removed):
                return no_update
            del criteria[pressed["where"]]
        size = analysis.where(*criteria).size if criteria else None
        listed = [list(astuple(each)) for each in criteria]
        if pressed == "apply-where":
            if not size:
                raise InputError("No row meets all of these.")
            client.select([{"where": listed}])
            client.show_dialog("conditions", False)
        counted = "" if size is None else f"{count(size, 'row')} so far."
        return listed, chips("where", criteria), counted, None


def editor(name: str, action: str) -> html.Div:
    """Return the controls for one condition, with ids that start with `name`."""
    labels = dropdown(f"{name}-labels", "Values", multi=True)
    first = field("Value", dcc.Input(id=f"{name}-first"))
    second = field("and", dcc.Input(id=f"{name}-second"))
    parts = [
        dropdown(f"{name}-column", "Column"),
        dropdown(f"{name}-test", "Test", searchable=False, maxHeight=300),
        html.Div(labels, id=f"{name}-labels-place", hidden=True),
        html.Div(first, id=f"{name}-first-place"),
        html.Div(second, id=f"{name}-second-place", hidden=True),
        button(f"{name}-add", action),
    ]
    return html.Div(parts, className="criterion")


def editor_states(name: str) -> list[State]:
    parts = ("column", "test", "labels", "first", "second")
    return [State(f"{name}-{part}", "value") for part in parts]


def parse_editor(values: Sequence[Any], decimal: str | None) -> Criterion:
    """Return the condition that the values of `editor_states` describe."""
    column, test, labels, first, second = values
    if not column or not test:
        raise InputError("Choose a column and a test.")
    if TESTS[test] == 0:
        return Criterion.of((column, test, []))
    typed = [each.strip() for each in (first, second)[: TESTS[test] or 1] if each and each.strip()]
    given = labels or [unambiguous_entry(each, decimal) for each in typed]
    return Criterion.of((column, test, given))


def chips(name: str, criteria: Sequence[Criterion]) -> list[html.Li]:
    return [
        html.Li([html.Span(str(each)), close_button(f"Remove: {each}", id={name: place})])
        for place, each in enumerate(criteria)
    ]


def register_editor(app: Dash, name: str, variable_of: Callable[[View, str], Variable]) -> None:
    @app.callback(
        Output(f"{name}-test", "options"),
        Output(f"{name}-test", "value"),
        Output(f"{name}-labels", "options"),
        Output(f"{name}-labels", "value"),
        Output(f"{name}-first", "value"),
        Output(f"{name}-second", "value"),
        Output(f"{name}-first", "placeholder"),
        Output(f"{name}-second", "placeholder"),
        Input(f"{name}-column", "value"),
        State("view", "data"),
    )
    def offer_tests(column: str | None, view: View) -> tuple[Any, ...]:
        variable = variable_of(view, column) if column else Variable("")
        tests = [test for test in TESTS if variable.kind != "category" or test not in ORDERED]
        first = {"category": "is", "number": ">", "date": "between"}[variable.kind]
        hint = "2025-03-31" if variable.kind == "date" else variable.unit
        offered = options({test: _WORDS.get(test, test) for test in tests})
        return offered, first, variable.categories[:MOST_OFFERED], [], "", "", hint, hint

    @app.callback(
        *(Output(f"{name}-{part}-place", "hidden") for part in ("labels", "first", "second")),
        Input(f"{name}-test", "value"),
        Input(f"{name}-labels", "options"),
    )
    def offer_values(test: str, labels: list[str]) -> tuple[bool, bool, bool]:
        wanted = TESTS[test]
        return wanted == 0 or not labels, wanted == 0 or bool(labels), wanted != 2
