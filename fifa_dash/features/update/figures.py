"""Ways of updating a network, side by side."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, subsample
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.data.variables import Variable
from fifa_dash.render import theme
from fifa_dash.render.figures.periods import Course, error_axis

#: In the order of the replays, of which the first is not updated.
COLOURS = (theme.GUIDE, *theme.CATEGORICAL)


def course_figure(
    course: Course, table: pd.DataFrame, measure: str, power: int, outcome: Outcome
) -> go.Figure:
    """`table` has the `rows` of each period, and then a column of errors per replay."""
    table = table.reindex(range(len(course.places)), fill_value=0)
    pools, rows = course.pools(int(table["rows"].gt(0).argmax())), table.pop("rows").to_numpy()
    firsts, traces = [pool[0] for pool in pools], []
    sizes = np.add.reduceat(rows, firsts)
    key = dict(zip(COLOURS, table, strict=False))
    for colour, name in key.items():
        sums = np.add.reduceat(rows * table[name].to_numpy() ** power, firsts)
        errors = (sums / np.where(sizes, sizes, np.nan)) ** (1 / power)
        shown = (theme.as_text(outcome.show_size(each)) for each in errors)
        text = [f"{course.label(p)}, {name}: {e}" for p, e in zip(pools, shown, strict=True)]
        style = {
            "mode": "lines+markers",
            "line": {"color": colour, "width": 1.5},
            "marker": {"size": 3},
        }
        traces.append(
            go.Scatter(
                **course.pooled(pools), y=errors.tolist(), text=text, **style, **theme.HOVER_TEXT
            )
        )
    return go.Figure(traces, course.layout(key, error_axis(measure, outcome)))


def weights_figure(weights: dict[str, Floats], layer: int) -> go.Figure:
    violins = [
        go.Violin(
            x0=place,
            y=subsample(np.sort(values), 400).round(5).tolist(),
            name=name,
            line={"color": colour, "width": 1},
            points=False,
            spanmode="hard",
            hoverinfo="skip",
        )
        for place, (colour, (name, values)) in enumerate(
            zip(COLOURS, weights.items(), strict=False)
        )
    ]
    axes = {
        "xaxis": theme.axis_across(list(weights)),
        "yaxis": theme.axis_of(Variable(f"layer {layer}")),
    }
    return go.Figure(violins, theme.layout(showlegend=False, **axes))


def importance_figure(table: pd.DataFrame, method: str, top: float) -> go.Figure:
    heatmap = go.Heatmap(
        z=table.to_numpy().tolist(),
        text=table.map(lambda value: formatting.number(round(value, 4), 2)).to_numpy().tolist(),
        texttemplate="%{text}",
        textfont={"size": 9, "color": theme.LIGHT.ink},
        hoverinfo="skip",
        colorscale=[(0, "rgba(108,92,231,0.03)"), (1, "rgba(108,92,231,0.65)")],
        zmin=0,
        zmax=top or 1,
        showscale=False,
        xgap=1,
        ygap=1,
    )
    versions = [f"V{number}" if number else "original" for number in table]
    layout = theme.layout(
        **theme.key({theme.SELECTION: method}),
        xaxis=theme.axis_of_labels(versions, 10),
        yaxis=theme.axis_of_labels(list(table.index), 24, autorange="reversed"),
    )
    return go.Figure([heatmap], layout)


def seconds_figure(scores: pd.DataFrame) -> go.Figure:
    key = {theme.CATEGORICAL[4]: "tuning", theme.CATEGORICAL[0]: "training"}
    bars = [
        go.Bar(
            x=scores[f"{name}_seconds"].tolist(),
            y=list(range(len(scores))),
            orientation="h",
            marker={"color": colour},
            hovertemplate=f"{name} %{{x:.3f}} s<extra></extra>",
        )
        for colour, name in key.items()
    ]
    axes = {
        "xaxis": theme.axis_of(Variable("seconds")),
        "yaxis": theme.axis_of_labels(list(scores["name"]), 40, autorange="reversed"),
    }
    return go.Figure(bars, theme.layout(barmode="stack", **theme.key(key), **axes))
