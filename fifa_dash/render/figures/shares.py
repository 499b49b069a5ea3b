"""A few shares, each as a line along one setting."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from fifa_dash.render import theme


def shares_along(table: pd.DataFrame, xaxis: dict[str, Any], marked: float | None) -> go.Figure:
    """The index is the setting, and a dashed line stands at its `marked` value."""
    colours = dict(zip(theme.CATEGORICAL, table, strict=False))
    traces = [
        go.Scatter(
            x=table.index.tolist(),
            y=table[name].tolist(),
            mode="lines+markers",
            line={"color": colour, "width": 1.5},
            marker={"size": 4},
            hovertemplate=f"{name} %{{y:.1%}}<extra></extra>",
        )
        for colour, name in colours.items()
    ]
    line = {"color": theme.CATEGORICAL[5], "width": 1.5, "dash": "dash"}
    mark = {"type": "line", "x0": marked, "x1": marked, "yref": "paper", "y0": 0, "y1": 1}
    layout = theme.layout(
        **theme.key(colours),
        xaxis=xaxis,
        yaxis=theme.axis(tickformat=".0%"),
        hovermode="x",
        shapes=[mark | {"line": line}] * (marked is not None),
    )
    return go.Figure(traces, layout)
