"""How alike some categories are: their dendrogram and their distances."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import scipy

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats
from fifa_dash.data.variables import Variable
from fifa_dash.render import theme


def dendrogram_figure(
    tree: Floats, table: pd.DataFrame, cut: float, column: str | None
) -> go.Figure:
    """`table` has each leaf's `category`, `rows` and `cluster`. A click picks rows by `column`."""
    drawn = scipy.cluster.hierarchy.dendrogram(tree, no_plot=True)
    leaves = table.iloc[drawn["leaves"]]
    # SciPy puts the leaves at 5, 15, 25 and so on.
    links = go.Scatter(
        x=[each for link in drawn["dcoord"] for each in (*link, None)],
        y=[
            each
            for link in drawn["icoord"]
            for each in (*((np.array(link) - 5) / 10).tolist(), None)
        ],
        mode="lines",
        line={"color": theme.GUIDE, "width": 1.5},
        hoverinfo="skip",
    )
    colours = [theme.CATEGORICAL[(each - 1) % len(theme.CATEGORICAL)] for each in leaves["cluster"]]
    dots = go.Scatter(
        x=[0] * len(leaves),
        y=list(range(len(leaves))),
        text=[f"{theme.as_text(e.category)}: cluster {e.cluster}" for e in leaves.itertuples()],
        mode="markers",
        marker={"color": colours, "size": 11},
        **theme.HOVER_TEXT,
    )
    ticks = [
        f"{theme.as_text(e.category, 16)} ({formatting.count(e.rows, 'row')})"
        for e in leaves.itertuples()
    ]
    line = {"color": theme.CATEGORICAL[5], "width": 1.5, "dash": "dash"}
    layout = theme.layout(
        showlegend=False,
        shapes=[
            {"type": "line", "x0": cut, "x1": cut, "yref": "paper", "y0": 0, "y1": 1, "line": line}
        ],
        xaxis=theme.axis_of(Variable("distance"), showgrid=False),
        yaxis=theme.axis_of_labels(ticks, 60, ticktext=ticks, autorange="reversed"),
        meta={"y": column, "labels": leaves["category"].tolist(), "replaces": True}
        if column
        else None,
    )
    return go.Figure([links, dots], layout)


def distances_figure(tree: Floats, distances: pd.DataFrame) -> go.Figure:
    order = scipy.cluster.hierarchy.leaves_list(tree)
    table = distances.iloc[order, order]
    labels = list(table.index)
    heatmap = go.Heatmap(
        z=table.to_numpy().tolist(),
        text=table.map(lambda value: formatting.number(round(value, 2), 2)).to_numpy().tolist(),
        texttemplate="%{text}" if len(labels) <= 24 else None,
        textfont={"size": 9, "color": theme.LIGHT.ink},
        colorscale=[(0, "rgba(133,144,163,0.05)"), (1, "rgba(221,102,53,0.8)")],
        showscale=False,
        xgap=1,
        ygap=1,
        **theme.HOVER_TEXT,
    )
    axes = {
        "xaxis": theme.axis_of_labels(labels, 10),
        "yaxis": theme.axis_of_labels(labels, 16, autorange="reversed"),
    }
    return go.Figure([heatmap], theme.layout(**axes))
