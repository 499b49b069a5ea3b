"""Figures over periods, and the split heatmap of correlations."""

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
#: More periods than this are pooled, where a figure has a line for each of several things.
MOST_POINTS = 80
#: More dots than this would run into each other in the alarm's figure.
MOST_DOTS = 400


@dataclass(frozen=True, eq=False)
class Course:
    """The periods along a figure's axis."""

    variable: Variable
    places: Floats
    labels: Sequence[str]
    #: What assets/brushes.js adds to the points' periods to make a step of the selection.
    picks: dict[str, Any] | None

    @property
    def x(self) -> list[float]:
        return theme.along(self.variable, self.places)

    def pools(self, first: int = 0) -> list[np.ndarray]:
        periods = np.arange(first, len(self.places))
        return np.split(periods, np.arange(0, len(periods), -(-len(periods) // MOST_POINTS))[1:])

    def pooled(self, pools: list[np.ndarray]) -> dict[str, Any]:
        """The part of a trace that places its points, and says which periods each holds."""
        starts = self.places[[pool[0] for pool in pools]]
        spans = [[int(pool[0]), int(pool[-1])] for pool in pools]
        return {"x": theme.along(self.variable, starts), "customdata": spans}

    def label(self, pool: np.ndarray) -> str:
        more = f" and the next {len(pool) - 1}" * (len(pool) > 1)
        return theme.as_text(self.labels[pool[0]]) + more

    def layout(self, key: dict[str, str], yaxis: dict[str, Any], **settings: Any) -> dict[str, Any]:
        is_dated = self.variable.kind == "date"
        return theme.layout(
            **theme.key(key),
            **(theme.brushed(picks=self.picks, has_errors=True) if self.picks else {}),
            xaxis=theme.axis_of(self.variable, showgrid=False)
            | ({"title": None} if is_dated else {}),
            yaxis=yaxis,
            **settings,
        )


def error_axis(name: str, outcome: Outcome) -> dict[str, Any]:
    variable = outcome.error_variable(name)
    return theme.axis_of(variable, rangemode="tozero", tickformat=outcome.tick_format)


def level(height: float) -> dict[str, Any]:
    line = {"color": ALARM, "width": 1, "dash": "dash"}
    return {
        "type": "line",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "y0": height,
        "y1": height,
        "line": line,
    }


def _run_length(periods: int) -> int:
    return -(-2 * periods // MOST_DOTS)


def thinning(periods: int, noun: str) -> str:
    """What the alarm's figure leaves out, if anything."""
    run = formatting.count(_run_length(periods), noun)
    return f"Of every {run}, the best and the worst are drawn." * (periods > MOST_DOTS)


def _extremes(table: pd.DataFrame, measure: str) -> Ints:
    """Means would hide a bad day among good ones. One that rang is worse than any other."""
    if len(table) <= MOST_DOTS:
        return np.arange(len(table))
    keys = pd.DataFrame({"rang": table["state"] == "alarm", "error": table[measure]})
    ranked = keys.dropna().sort_values(["rang", "error"])
    runs = ranked.groupby(ranked.index // _run_length(len(table)))
    return np.union1d(runs.head(1).index, runs.tail(1).index)


def alarm_figure(
    course: Course,
    table: pd.DataFrame,
    measures: list[str],
    limit: float,
    outcome: Outcome,
    unanswered: Sequence[tuple[float, float]],
) -> go.Figure:
    """`table` has a line per period. The first of its `measures` is the alarm's.

    `unanswered` are the stretches in which it rang for lack of answers.
    """
    show = outcome.show_size
    table = table.iloc[shown := _extremes(table, measures[0])]
    x, y = np.array(course.x)[shown], table[measures[0]].to_numpy()
    text = np.array(
        [
            f"{theme.as_text(line['period'])}<br>{formatting.count(line['rows'], 'row')}: "
            + theme.as_text(", ".join(f"{name} {show(line[name])}" for name in measures), 120)
            + f"<br>{line['state']}"
            for line in table.to_dict("records")
        ]
    )
    size = 7 if len(table) <= 60 else 5

    def dots(rows: Mask, **marker: Any) -> go.Scatter:
        at = np.flatnonzero(rows & ~np.isnan(y))
        points = {"x": x[at].tolist(), "y": y[at].tolist(), "text": text[at].tolist()}
        spans = np.column_stack([shown[at], shown[at]]).tolist()
        return go.Scatter(
            **points,
            customdata=spans,
            mode="markers",
            marker={"size": size, **marker},
            **theme.HOVER_TEXT,
        )

    state, is_reference = table["state"].to_numpy(), table["reference"].to_numpy()
    colours = dict(zip((ERROR, theme.CATEGORICAL[4]), measures, strict=False))
    lines = [
        go.Scatter(
            x=x.tolist(),
            y=table[name].tolist(),
            mode="lines",
            hoverinfo="skip",
            line={"color": colour, "width": 1},
            opacity=0.6,
        )
        for colour, name in reversed(colours.items())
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
    key = (
        colours
        | {ALARM: "alarm and its limit"}
        | ({theme.GUIDE: "reference"} if is_reference.any() else {})
        | ({NO_ANSWER: "no answer"} if unanswered else {})
    )
    band = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "opacity": 0.2}
    bands = [
        band | {"x0": start, "x1": end, "fillcolor": NO_ANSWER, "line": {"width": 0}}
        for start, end in (theme.along(course.variable, np.array(each)) for each in unanswered)
    ]
    axis = error_axis(measures[0] if len(measures) == 1 else "error", outcome)
    return go.Figure([*lines, *marks], course.layout(key, axis, shapes=[level(limit), *bands]))


def shares_figure(course: Course, table: pd.DataFrame, column: str, title: str) -> go.Figure:
    """`table` has each group's periods in turn, and those of the other rows last."""
    groups, pools = list(table.groupby("group", sort=False)), course.pools()
    amounts = np.array(
        [each["rows"] * (1 if column == "share" else each["loss"].fillna(0)) for _, each in groups]
    )
    sums = np.add.reduceat(amounts, [pool[0] for pool in pools], axis=1)
    shares = sums / np.where(sums.any(axis=0), sums.sum(axis=0), np.nan)
    key = dict(
        zip(theme.CATEGORICAL[:5], (theme.as_text(n, 14) for n, _ in groups[:-1]), strict=False)
    )
    traces = [
        go.Scatter(
            **course.pooled(pools),
            y=line.tolist(),
            text=[
                f"{name}, {course.label(p)}: {formatting.percent(s)}"
                for p, s in zip(pools, line, strict=True)
            ],
            mode="lines+markers",
            line={"color": colour, "width": 1.5},
            marker={"size": 3},
            **theme.HOVER_TEXT,
        )
        for (colour, name), line in zip(key.items(), shares, strict=False)
    ]
    axis = theme.axis_of(Variable(title), rangemode="tozero", tickformat=".0%")
    return go.Figure(traces, course.layout(key, axis))


def correlations_figure(table: pd.DataFrame, later: str) -> go.Figure:
    labels, values = list(table.index), table.to_numpy(float, copy=True)
    np.fill_diagonal(values, np.nan)
    text = [
        [
            f"{theme.as_text(one)} and {theme.as_text(other)}<br>"
            f"Reference {formatting.number(values[max(i, j), min(i, j)], 2)}, "
            f"{theme.as_text(later)} {formatting.number(values[min(i, j), max(i, j)], 2)}"
            for j, other in enumerate(labels)
        ]
        for i, one in enumerate(labels)
    ]
    scale = [
        (0, "rgba(62,130,196,0.85)"),
        (0.5, "rgba(133,144,163,0.05)"),
        (1, "rgba(221,102,53,0.85)"),
    ]
    heatmap = go.Heatmap(
        z=values.tolist(),
        text=np.where(np.isnan(values), "", np.char.mod("%.1f", values.round(1) + 0.0)).tolist(),
        hovertext=text,
        texttemplate="%{text}",
        textfont={"size": 9, "color": theme.LIGHT.ink},
        hovertemplate="%{hovertext}<extra></extra>",
        hoverongaps=False,
        colorscale=scale,
        zmin=-1,
        zmax=1,
        showscale=False,
        xgap=1,
        ygap=1,
    )
    end = len(labels) - 0.5
    diagonal = {
        "type": "line",
        "x0": -0.5,
        "y0": -0.5,
        "x1": end,
        "y1": end,
        "line": {"color": theme.GUIDE, "width": 1},
    }
    layout = theme.layout(
        xaxis=theme.axis_of_labels(labels, 16, tickangle=-45),
        yaxis=theme.axis_of_labels(labels, 20, autorange="reversed"),
        shapes=[diagonal],
    )
    return go.Figure([heatmap], layout)
