"""The controls that state one condition on a column. Two dialogs have a set each."""

from collections.abc import Callable, Sequence
from typing import Any

from dash import Dash, Input, Output, State, dcc, html

from fifa_dash._utils.errors import InputError
from fifa_dash.dashboard.opened import View
from fifa_dash.dashboard.widgets import aria, button, dropdown, field, options
from fifa_dash.data.criteria import ORDERED, TESTS, Criterion
from fifa_dash.data.variables import Variable
from fifa_dash.io.typed_numbers import unambiguous_entry

MOST_OFFERED = 5_000
_WORDS = {"<": "is below", "<=": "is at most", ">": "is above", ">=": "is at least"}


def layout(name: str, action: str) -> html.Div:
    return html.Div(
        [
            dropdown(f"{name}-column", "Column", placeholder="Choose"),
            dropdown(f"{name}-test", "Test", searchable=False, maxHeight=300),
            html.Div(
                dropdown(f"{name}-labels", "Values", multi=True),
                id=f"{name}-labels-place",
                hidden=True,
            ),
            html.Div(field("Value", dcc.Input(id=f"{name}-first")), id=f"{name}-first-place"),
            html.Div(
                field("and", dcc.Input(id=f"{name}-second")), id=f"{name}-second-place", hidden=True
            ),
            button(f"{name}-add", action),
        ],
        className="criterion",
    )


def states(name: str) -> list[State]:
    return [
        State(f"{name}-{part}", "value") for part in ("column", "test", "labels", "first", "second")
    ]


def stated(values: Sequence[Any], decimal: str | None) -> Criterion:
    """From the `values` of its `states`."""
    column, test, labels, first, second = values
    if not column or not test:
        raise InputError("Choose a column and a test.")
    typed = [each.strip() for each in (first, second)[: TESTS[test] or 1] if each and each.strip()]
    given = (
        [] if TESTS[test] == 0 else labels or [unambiguous_entry(each, decimal) for each in typed]
    )
    return Criterion.of((column, test, given))


def chips(name: str, criteria: list[Criterion] | tuple[Criterion, ...]) -> list[html.Li]:
    return [
        html.Li(
            [
                html.Span(str(each)),
                html.Button(
                    "\u00d7", id={name: place}, className="close", **aria(label=f"Remove: {each}")
                ),
            ]
        )
        for place, each in enumerate(criteria)
    ]


def register(app: Dash, name: str, variable_of: Callable[[View, str], Variable]) -> None:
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
