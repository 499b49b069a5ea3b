"""A classifier's errors: the confusion matrix, and the probability of each class."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.tasks import Classification, Outcome
from fifa_dash.data.variables import Variable
from fifa_dash.render import theme
from fifa_dash.render.figures.sides import Sides

#: Beyond the second number of classes, their names do not fit side by side.
MOST_CLASSES, MOST_NAMED = 10, 6


def confusion_figure(dataset: Dataset, sides: Sides) -> go.Figure:
    outcome, rows = dataset.outcome, sides.rows if sides.rows.any() else ~sides.rows
    classes = len(outcome.variable.categories)
    shown, here, rest = _confusions(outcome, rows)
    size = len(shown)
    labels = [outcome.variable.categories[code] for code in shown]
    text = [
        [
            f"'{theme.as_text(one)}' taken for '{theme.as_text(other)}': "
            f"{here[i, j]:,} here, {rest[i, j]:,} in the rest"
            for j, other in enumerate(labels)
        ]
        for i, one in enumerate(labels)
    ]
    # Right and wrong have a scale each, or the right ones would fade every mistake.
    right = np.eye(size, dtype=bool)
    depth = np.where(right, -here / max(here.max(), 1), here / here[~right].max(initial=1))
    heatmap = go.Heatmap(
        z=depth.tolist(),
        zmin=-1,
        zmax=1,
        colorscale=theme.RIGHT_TO_WRONG,
        showscale=False,
        xgap=2,
        ygap=2,
        text=[[f"{cell:,}" if cell else "" for cell in line] for line in here],
        texttemplate="%{text}",
        textfont={"color": theme.LIGHT.ink, "size": 11},
        hovertext=text,
        hovertemplate="%{hovertext}<extra></extra>",
    )
    name = sides.names[0] if sides.rows.any() else sides.names[1]
    title = f"{theme.as_text(name, 30)} ({formatting.count(int(rows.sum()), 'row')})"
    title += f": {size} of {classes:,} classes" * bool(here.sum() < rows.sum())
    roles, across, down = dataset.roles, labels, labels
    if size > MOST_NAMED and max(map(len, labels)) > 3:
        across = [f"#{number}" for number in range(1, size + 1)]
        down = [f"{label} {number}" for label, number in zip(labels, across, strict=True)]
    layout = theme.layout(
        **theme.key({theme.SELECTION: title}),
        meta={"x": roles.prediction, "y": roles.truth, "labels": labels, "has_errors": True},
        xaxis=theme.axis_across(across, title=_title("predicted")),
        yaxis=theme.axis_of_labels(down, 22, title=_title("true"), autorange="reversed"),
    )
    return go.Figure([heatmap], layout)


def _confusions(outcome: Outcome, rows: Mask) -> tuple[Ints, Ints, Ints]:
    """The classes with most mistakes here, and their matrix here and in the rest."""
    classes = len(outcome.variable.categories)
    true, predicted = outcome.truth.astype(int), outcome.prediction.astype(int)
    weights = np.tile(1 + 100 * outcome.error[rows], 2)
    shown = _leading(np.bincount(np.append(true[rows], predicted[rows]), weights, classes))
    place = np.full(classes, size := len(shown))
    place[shown] = np.arange(size)
    pairs = place[true] * (size + 1) + place[predicted]
    here, rest = (
        np.bincount(pairs[side], minlength=(size + 1) ** 2).reshape(size + 1, -1)[:size, :size]
        for side in (rows, ~rows)
    )
    return shown, here, rest


def probabilities_figure(outcome: Classification, sides: Sides) -> go.Figure:
    """The paper's Figure 7. Boxes span the quartiles, and whiskers 5% to 95%."""
    assert outcome.confidence is not None
    chances, labels = outcome.probabilities, list(outcome.variable.categories)
    if chances is None:
        chances, labels = outcome.confidence[:, None], ["the predicted class"]
    rows = subsample(np.flatnonzero(sides.rows if sides.rows.any() else ~sides.rows))
    shown = _leading(np.nansum(chances[rows], axis=0) + 1e-9)
    traces = []
    for side, colour in reversed(list(sides)):
        values = chances[subsample(np.flatnonzero(side))][:, shown]
        if len(values := values[~np.isnan(values).any(axis=1)]):
            traces.append(
                go.Box(
                    y=list(range(len(shown))),
                    orientation="h",
                    line={"color": colour, "width": 1.5},
                    name="",
                    **box_parts(values),
                )
            )
    layout = theme.layout(
        **sides.key,
        boxmode="group",
        boxgap=0.15,
        boxgroupgap=0.1,
        yaxis=theme.axis_of_labels([labels[code] for code in shown], 20, autorange="reversed"),
        xaxis=theme.axis_of(
            Variable("predicted probability"), range=[-0.03, 1.03], tickformat=".0%"
        ),
    )
    return go.Figure(traces, layout)


def box_parts(values: Floats) -> dict[str, Any]:
    marks = np.quantile(values, [0.05, 0.25, 0.5, 0.75, 0.95], axis=0).round(3).tolist()
    return dict(zip(("lowerfence", "q1", "median", "q3", "upperfence"), marks, strict=True))


def _title(text: str) -> dict[str, Any]:
    return {"text": text, "standoff": 4, "font": {"size": 12}}


def _leading(weights: Floats | Ints) -> Ints:
    """The classes that matter most here, in their own order."""
    order = np.argsort(-weights, kind="stable")[:MOST_CLASSES]
    return np.sort(order[weights[order] > 0])
