"""The error over time."""

from typing import Any

from dash import Dash, Input, Output, html, no_update

from fifa_dash.dashboard.state import Selection, Sessions
from fifa_dash.dashboard.widgets import empty, plot, register_brush
from fifa_dash.render.figures.errors import time_figure

NAME, TITLE = "time", "Over time"


def layout() -> list[Any]:
    lacking = empty("This table has no time.", "Under Set-up, give a column the role 'time'.")
    hint = "Each dot is the mean of one period. Drag to select a stretch of time."
    return [html.Div([plot("time-plot"), html.P(hint, className="fit"), lacking], id="time-place")]


def register(app: Dash, sessions: Sessions) -> None:
    register_brush(app, "time-plot")

    @app.callback(
        Output("time-plot", "figure"),
        Output("time-place", "className"),
        Input("time-selection", "data"),
    )
    def show_time(selection: Selection) -> tuple[Any, str]:
        document = sessions.document(selection)
        if (dataset := document.analysis.dataset).time is None:
            return no_update, "lacking"
        return time_figure(dataset, *document.rows_and_name(selection)), ""
