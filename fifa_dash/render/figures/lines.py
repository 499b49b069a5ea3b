"""Line plots over periods or along a setting, and the correlations before and after drift."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.data.variables import Variable
from fifa_dash.render import theme

ALARM, ERROR = theme.CATEGORICAL[5], theme.CATEGORICAL[0]
NO_ANSWER = theme.CATEGORICAL[1]
#: A figure with several lines pools its periods into at most this many points.
MOST_POINTS = 80
#: More dots than this would overlap in the alarm's figure.
MOST_DOTS = 400


@dataclass(frozen=True, eq=False)
class PeriodAxis:
    """The periods on a figure's horizontal axis."""

    variable: Variable
    places: Floats
    labels: Sequence[str]
    #: The settings that assets/brushes.js needs to select brushed periods. None disables the brush.
    picks: dict[str, Any] | None

    @property
    def x(self) -> list[float]:
        return theme.along(self.variable, self.places)

    def pools(self, first: int = 0) -> list[np.ndarray]:
        periods = np.arange(first, len(self.places))
        return np.split(periods, np.arange(0, len(periods), -(-len(periods) // MOST_POINTS))[1:])

    def pooled(self, pools: list[np.ndarray]) -> dict[str, Any]:
        """Return a trace's `x`, and each point's first and last period as `customdata`."""
        starts = self.places[[pool[0] for pool in pools]]
        spans = [[int(pool[0]), int(pool[-1])] for pool in pools]
        return {"x": theme.along(self.variable, starts), "customdata": spans}

    def label(self, pool: np.ndarray) -> str:
        first = theme.as_text(self.labels[pool[0]])
        return f"{first} and the next {len(pool) - 1}" if len(pool) > 1 else first

    def layout(self, key: dict[str, str], yaxis: dict[str, Any], **settings: Any) -> dict[str, Any]:
        brush = theme.brushed(picks=self.picks, has_errors=True) if self.picks else {}
        xaxis = theme.time_axis(self.variable, showgrid=False)
        return theme.layout(**theme.key(key), **brush, xaxis=xaxis, yaxis=yaxis, **settings)


def error_axis(name: str, outcome: Outcome) -> dict[str, Any]:
    variable = outcome.error_variable(name)
    return theme.axis_of(variable, rangemode="tozero", tickformat=outcome.tick_format)


def _run_length(periods: int) -> int:
    return -(-2 * periods // MOST_DOTS)


def subsampling_note(periods: int, noun: str) -> str:
    """Return a note on the periods that the alarm's figure leaves out, if any."""
    run = formatting.count(_run_length(periods), noun)
    return f"Of every {run}, the best and the worst are drawn." if periods > MOST_DOTS else ""


def _extremes(table: pd.DataFrame, measure: str) -> Ints:
    """Return the best and worst period of each run, an alarm being worst. Means hide bad days."""
    if len(table) <= MOST_DOTS:
        return np.arange(len(table))
    keys = pd.DataFrame({"rang": table["state"] == "alarm", "error": table[measure]})
    ranked = keys.dropna().sort_values(["rang", "error"])
    runs = ranked.groupby(ranked.index // _run_length(len(table)))
    return np.union1d(runs.head(1).index, runs.tail(1).index)


def alarm_figure(
    x_axis: PeriodAxis,
    table: pd.DataFrame,
    measures: list[str],
    limit: float,
    outcome: Outcome,
    unanswered: Sequence[tuple[float, float]],
) -> go.Figure:
    """Plot the error per period, from a `table` with a row for each.

    The first of `measures` is the alarm's. `unanswered` has the spans with too few predictions.
    """
    show = outcome.show_size
    table = table.iloc[shown := _extremes(table, measures[0])]
    x, y = np.array(x_axis.x)[shown], table[measures[0]].to_numpy()
    text = [
        f"{theme.as_text(line['period'])}<br>{formatting.count(line['rows'], 'row')}: "
        + theme.as_text(", ".join(f"{name} {show(line[name])}" for name in measures), 120)
        + f"<br>{line['state']}"
        for line in table.to_dict("records")
    ]
    size = 7 if len(table) <= 60 else 5

    def dots(rows: Mask, **marker: Any) -> go.Scatter:
        at = np.flatnonzero(rows & ~np.isnan(y))
        points = {"x": x[at].tolist(), "y": y[at].tolist(), "text": [text[n] for n in at]}
        points["customdata"] = np.column_stack([shown[at], shown[at]]).tolist()
        marker = {"size": size, **marker}
        return go.Scatter(**points, mode="markers", marker=marker, **theme.HOVER_TEXT)

    state = table["state"].to_numpy()
    colours = dict(zip((ERROR, theme.CATEGORICAL[4]), measures, strict=False))
    faint = {"mode": "lines", "hoverinfo": "skip", "opacity": 0.6}
    lines = [
        go.Scatter(x=x.tolist(), y=table[name].tolist(), line={"color": c, "width": 1}, **faint)
        for c, name in reversed(colours.items())
    ]
    ring = {"symbol": "circle-open", "color": theme.SELECTION, "line": {"width": 2}}
    marks = [
        dots(np.isin(state, ["below", "above", "no answer"]), color=ERROR),
        dots(state == "usual spikes", color=ERROR, symbol="circle-open"),
        dots(state == "not watched", color=theme.GUIDE),
        dots(state == "too few rows", color=theme.GUIDE, symbol="circle-open"),
        dots(state == "alarm", color=ALARM),
        dots(table["picked"].to_numpy(), **ring, size=size + 5),
    ]
    key = colours | {ALARM: "alarm and its limit"}
    if table["reference"].any():
        key[theme.GUIDE] = "reference"
    if unanswered:
        key[NO_ANSWER] = "no answer"
    level = theme.segment((0, 1), (limit, limit), color=ALARM, dash="dash") | {"xref": "paper"}
    band = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "opacity": 0.2}
    bands = [
        band | {"x0": start, "x1": end, "fillcolor": NO_ANSWER, "line": {"width": 0}}
        for start, end in (theme.along(x_axis.variable, np.array(each)) for each in unanswered)
    ]
    axis = error_axis(measures[0] if len(measures) == 1 else "error", outcome)
    return go.Figure([*lines, *marks], x_axis.layout(key, axis, shapes=[level, *bands]))


def shares_figure(x_axis: PeriodAxis, table: pd.DataFrame, column: str, title: str) -> go.Figure:
    """Plot each group's share per period. `table` has the groups in turn, and the rest last."""
    groups, pools = list(table.groupby("group", sort=False)), x_axis.pools()
    amounts = np.array(
        [each["rows"] * (1 if column == "share" else each["loss"].fillna(0)) for _, each in groups]
    )
    sums = np.add.reduceat(amounts, [pool[0] for pool in pools], axis=1)
    shares = sums / np.where(sums.any(axis=0), sums.sum(axis=0), np.nan)
    names = (theme.as_text(name, 14) for name, _ in groups[:-1])
    key, traces = dict(zip(theme.CATEGORICAL[:5], names, strict=False)), []
    for (colour, name), line in zip(key.items(), shares, strict=False):
        pairs = zip(pools, line, strict=True)
        text = [f"{name}, {x_axis.label(pool)}: {formatting.percent(s)}" for pool, s in pairs]
        points = x_axis.pooled(pools) | {"y": line.tolist(), "text": text}
        traces.append(theme.line_trace(colour, {"size": 3}, **points, **theme.HOVER_TEXT))
    axis = theme.axis_of(Variable(title), rangemode="tozero", tickformat=".0%")
    return go.Figure(traces, x_axis.layout(key, axis))


def correlations_figure(table: pd.DataFrame, later: str) -> go.Figure:
    labels, values = list(table.index), table.to_numpy(float, copy=True)
    np.fill_diagonal(values, np.nan)
    hover = [
        [
            f"{theme.as_text(one)} and {theme.as_text(other)}<br>"
            f"Reference {formatting.number(values[max(i, j), min(i, j)], 2)}, "
            f"{theme.as_text(later)} {formatting.number(values[min(i, j), max(i, j)], 2)}"
            for j, other in enumerate(labels)
        ]
        for i, one in enumerate(labels)
    ]
    scale = ["rgba(62,130,196,0.85)", "rgba(133,144,163,0.05)", "rgba(221,102,53,0.85)"]
    text = np.where(np.isnan(values), "", np.char.mod("%.1f", values.round(1) + 0.0)).tolist()
    parts = {"text": text, "hovertext": hover, "hoverongaps": False}
    heatmap = theme.heatmap(values, scale, size=9, gap=1, **parts)
    ends = (-0.5, len(labels) - 0.5)
    layout = theme.layout(
        xaxis=theme.axis_of_labels(labels, 16, tickangle=-45),
        yaxis=theme.axis_of_labels(labels, 20, autorange="reversed"),
        shapes=[theme.segment(ends, ends)],
    )
    return go.Figure([heatmap], layout)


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
