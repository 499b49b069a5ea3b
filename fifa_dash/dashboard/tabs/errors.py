"""Prediction against truth and the error histogram, or the confusions and the probabilities."""

from typing import Any

from dash import Dash, Input, Output, html, no_update

from fifa_dash.dashboard.state import Selection, Sessions
from fifa_dash.dashboard.widgets import empty, plot, register_brush
from fifa_dash.render.figures.errors import outcome_figures

NAME, TITLE = "errors", "Errors"
HINTS = {
    "parity": "Drag in either plot to select its rows.",
    "confusion": "Click a cell to keep only its rows.",
    "probabilities": "Boxes span the middle half of the rows.",
}


def layout() -> list[Any]:
    lacking = empty(
        "There are no probabilities.",
        "Under Set-up, give the role 'probabilities' to one column per class.",
    )
    plots = [plot("first-plot"), html.Div([plot("second-plot"), lacking], id="second-place")]
    return [html.Div(plots, className="plots"), html.P(id="errors-hint", className="fit")]


def register(app: Dash, sessions: Sessions) -> None:
    register_brush(app, "first-plot")
    register_brush(app, "second-plot")

    @app.callback(
        Output("first-plot", "figure"),
        Output("second-plot", "figure"),
        Output("second-place", "className"),
        Output("errors-hint", "children"),
        Input("errors-selection", "data"),
    )
    def show_errors(selection: Selection) -> tuple[Any, ...]:
        document = sessions.document(selection)
        figures = outcome_figures(document.analysis.dataset, *document.rows_and_name(selection))
        first, *second = figures.values()
        hint = " ".join(HINTS[name] for name in figures if name in HINTS)
        return first, *(second or [no_update]), "" if second else "lacking", hint
