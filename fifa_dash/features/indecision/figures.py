"""A classifier's confidence against its thresholds, and its classes on a map."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Mask, subsample
from fifa_dash.data.variables import Variable
from fifa_dash.explain.tsne import RowMap
from fifa_dash.render import theme
from fifa_dash.render.figures.errors import box_parts
from fifa_dash.render.figures.shares import shares_along

_KINDS = (theme.CATEGORICAL[0], theme.CATEGORICAL[1], theme.GUIDE)
_MARK, MOST_DOTS = theme.CATEGORICAL[5], 2_500


def boxes_figure(
    confidence: Floats,
    classes: Mapping[str, Mask],
    kinds: Mapping[str, Mask],
    limits: Mapping[str, float],
    column: str,
) -> go.Figure:
    """Per predicted class, a box for each kind of row. A click on a threshold picks its class."""
    traces, step = list[Any](), 0.8 / len(kinds)
    for place, (rows, colour) in enumerate(zip(kinds.values(), _KINDS, strict=False)):
        own = (confidence[rows & each & ~np.isnan(confidence)] for each in classes.values())
        if boxes := {at: box_parts(subsample(each)) for at, each in enumerate(own) if len(each)}:
            traces.append(
                go.Box(
                    y=[at - 0.4 + step * (place + 0.5) for at in boxes],
                    **pd.DataFrame(list(boxes.values())).to_dict("list"),
                    width=0.8 * step,
                    orientation="h",
                    line={"color": colour, "width": 1.2},
                    hoverinfo="skip",
                )
            )
    marked = {at: limits[name] for at, name in enumerate(classes) if limits[name] > 0}
    thresholds = go.Scatter(
        x=np.minimum(list(marked.values()), 1.02).tolist(),
        y=list(marked),
        text=[
            f"threshold {formatting.percent(each, 3)}" if each <= 1 else "never decided"
            for each in marked.values()
        ],
        mode="markers",
        marker={"symbol": "line-ns", "size": 17, "line": {"color": _MARK, "width": 3}},
        **theme.HOVER_TEXT,
    )
    key = dict(zip(_KINDS, (theme.as_text(each, 16) for each in kinds), strict=False))
    layout = theme.layout(
        **theme.key(key | {_MARK: "threshold"}),
        yaxis=theme.axis_of_labels(list(classes), 18, range=[len(classes) - 0.5, -0.5]),
        xaxis=theme.axis_of(Variable("confidence"), tickformat=".0%"),
        meta={"y": column, "labels": list(classes), "replaces": True},
    )
    return go.Figure([*traces, thresholds], layout)


def curve_figure(curve: pd.DataFrame, level: float, *, is_precision: bool) -> go.Figure:
    title = Variable("precision to reach" if is_precision else "percentile of the catch-all class")
    axis = theme.axis_of(title, showgrid=False, tickformat=".1~%" if is_precision else None)
    return shares_along(curve.set_index("level")[["precision", "accuracy", "decided"]], axis, level)


def classes_map(
    rows: RowMap,
    codes: Floats,
    labels: Sequence[str],
    coloured: Sequence[int],
    title: str,
    selected: Mask | None,
) -> go.Figure:
    """The first of the `coloured` classes get a colour each, and the others are grey."""
    colours = dict(zip(coloured, theme.CATEGORICAL, strict=False))
    sample, traces = subsample(rows.sample, MOST_DOTS), []
    sizes = np.full(len(codes), 4.0) if selected is None else np.where(selected, 6.5, 3.5)
    for code in sorted(
        np.unique(codes[sample]).astype(int).tolist(), key=lambda c: c not in colours
    ):
        own = sample[codes[sample] == code]
        x, y = rows.places[own].round(3).T.tolist()
        marker = {
            "color": colours.get(code, theme.MUTED),
            "size": sizes[own].tolist(),
            "line": {"width": 0},
        }
        is_listed = code in colours or len(labels) <= 9
        name = theme.as_text(labels[code], 16)
        traces.append(
            go.Scatter(
                x=x,
                y=y,
                name=name,
                mode="markers",
                marker=marker,
                hoverinfo="name",
                showlegend=is_listed,
            )
        )
    hidden = {"visible": False, "fixedrange": True}
    layout = theme.layout(
        xaxis=hidden,
        yaxis=hidden | {"autorange": "reversed"},
        legend={
            "title": {"text": title, "side": "top"},
            "orientation": "h",
            "y": 0,
            "itemclick": False,
            "itemdoubleclick": False,
        },
        dragmode="lasso",
        meta={"space": rows.space, "has_errors": True},
    )
    return go.Figure(traces, layout)
