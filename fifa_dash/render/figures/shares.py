"""A line plot of shares against one setting."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from fifa_dash.render import theme


def shares_along(table: pd.DataFrame, xaxis: dict[str, Any], marked: float | None) -> go.Figure:
    """Plot each column of shares against the index, with a dashed line at the `marked` value."""
    colours = dict(zip(theme.CATEGORICAL, table, strict=False))
    traces, shapes = [], []
    for colour, name in colours.items():
        points = {"x": table.index.tolist(), "y": table[name].tolist()}
        hover = f"{name} %{{y:.1%}}<extra></extra>"
        traces.append(theme.line_trace(colour, {"size": 4}, **points, hovertemplate=hover))
    if marked is not None:
        style = {"color": theme.CATEGORICAL[5], "width": 1.5, "dash": "dash"}
        shapes.append(theme.segment((marked, marked), (0, 1), **style) | {"yref": "paper"})
    axes = {"xaxis": xaxis, "yaxis": theme.axis(tickformat=".0%")}
    layout = theme.layout(**theme.key(colours), **axes, hovermode="x", shapes=shapes)
    return go.Figure(traces, layout)
