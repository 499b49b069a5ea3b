"""Plot the model's errors on a set of rows, beside those on the rest.

A figure's `layout.meta` names the columns on its axes, so that a brush can become conditions.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import plotly.graph_objects as go

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.tasks import Classification, Grouping, Outcome
from fifa_dash.data.variables import Variable
from fifa_dash.explain.distributions import distribution
from fifa_dash.render import theme
from fifa_dash.render.figures.distribution import distribution_figure

#: The plot over time has at most this many periods.
PERIODS = 60
#: The scatter plot shows one row per cell of a grid this fine, so that no outlier is sampled away.
CELLS = 48
#: The most classes that are shown, and the most whose names fit side by side.
MOST_CLASSES, MOST_NAMED = 10, 6


class Sides:
    """A selection and the rest. Iteration gives the rows and colour of each that is not empty."""

    def __init__(self, rows: Mask, name: str) -> None:
        self.rows, self.names = rows, (name, "Rest" if rows.any() else "All")
        self.key = theme.key_of_sides(self.names, [rows.sum(), (~rows).sum()])
        #: What a plot of a single side shows: the selection, or all rows if there is none.
        self.main, self.main_name = (rows, name) if rows.any() else (~rows, "All")

    def __iter__(self) -> Iterator[tuple[Mask, str]]:
        sides = ((~self.rows, theme.REST), (self.rows, theme.SELECTION))
        return ((side, colour) for side, colour in sides if side.any())


def outcome_figures(dataset: Dataset, rows: Mask, name: str) -> dict[str, go.Figure]:
    """Plot the two figures that suit the task, or one for a classifier without probabilities."""
    outcome, sides = dataset.outcome, Sides(rows, name)
    if not isinstance(outcome, Classification):
        error = outcome.error_variable(f"error: {outcome.error_meaning}")
        shown = distribution(error, outcome.error, rows, ~rows)
        brush = theme.brushed(has_errors=True, is_error=True)
        histogram = distribution_figure(shown, sides.names, brush)
        return {"parity": parity_figure(dataset, sides), "histogram": histogram}
    figures = {"confusion": confusion_figure(dataset, sides)}
    if outcome.confidence is not None:
        figures["probabilities"] = probabilities_figure(outcome, sides)
    return figures


def before_and_after(dataset: Dataset, before: Outcome, after: Outcome) -> dict[str, go.Figure]:
    """Draw the errors of the same rows before a correction and after it."""
    if isinstance(before, Classification):
        rows = np.ones(len(before.error), bool)
        figures = {
            name.lower(): confusion_figure(replace(dataset, outcome=outcome), Sides(rows, name))
            for name, outcome in {"Before": before, "Corrected": after}.items()
        }
    else:
        error = before.error_variable(f"error: {before.error_meaning}")
        is_after = np.arange(2 * len(before.error)) < len(after.error)
        shown = distribution(error, np.append(after.error, before.error), is_after, ~is_after)
        figures = {"errors": distribution_figure(shown, ("Corrected", "Before"))}
    return {name: each.update_layout(dragmode=False, meta=None) for name, each in figures.items()}


def time_figure(dataset: Dataset, rows: Mask, name: str) -> go.Figure:
    """Plot the mean error in periods that have equal numbers of rows."""
    assert dataset.time is not None
    (variable, times), outcome, sides = dataset.time, dataset.outcome, Sides(rows, name)
    known = ~np.isnan(times)
    periods = np.linspace(0, 1, int(np.clip(known.sum() // 20, 5, PERIODS)) + 1)[1:-1]
    period = np.searchsorted(np.quantile(subsample(times[known]), periods), times)
    traces = []
    for side, colour in sides:
        at = side & known
        counts = np.bincount(period[at])
        grouping = Grouping(at, period[at], len(counts))
        when, error = (outcome.mean(each, grouping)[counts > 0] for each in (times, outcome.error))
        counts = counts[counts > 0]
        sizes = 3 + 4 * np.sqrt(counts / counts.max(initial=1))
        text = [
            f"Around {variable.show(moment, 12)}: {theme.as_text(outcome.show_error(mean))}, "
            f"{formatting.count(size, 'row')}"
            for moment, mean, size in zip(when, error, counts, strict=True)
        ]
        points = {"x": theme.along(variable, when), "y": error.tolist(), "text": text}
        marker = {"size": sizes.tolist(), "line": {"width": 0}, "opacity": 1}
        traces.append(theme.line_trace(colour, marker, **points, **theme.HOVER_TEXT))
    title = Variable(outcome.error_name)
    axis = theme.axis_of(title, zeroline=True, tickformat=outcome.tick_format)
    brush = theme.brushed(x=variable.name, has_errors=True)
    layout = theme.layout(**sides.key, **brush, xaxis=theme.time_axis(variable), yaxis=axis)
    return go.Figure(traces, layout)


def parity_figure(dataset: Dataset, sides: Sides) -> go.Figure:
    (truth, x), (prediction, y) = list(dataset.every_column.values())[:2]
    ends = min(x.min(), y.min()), max(x.max(), y.max())
    across, up = (((v - v.min()) / (np.ptp(v) or 1) * CELLS).astype(int) for v in (x, y))
    cells = across * (CELLS + 1) + up
    traces = []
    for side, colour in sides:
        examples = np.zeros((CELLS + 1) ** 2, int)
        examples[cells[side]] = np.flatnonzero(side)
        counts = np.bincount(cells[side], minlength=len(examples))
        shown, counts = examples[counts > 0], counts[counts > 0]
        # One trace per shade is far quicker to draw than a shade per dot.
        shades = np.ceil(2 * np.log(counts) / np.log(counts.max() + 1))
        traces += [
            go.Scatter(
                x=x[shown[shades == shade]].tolist(),
                y=y[shown[shades == shade]].tolist(),
                mode="markers",
                marker={"color": colour, "size": 4 + shade, "opacity": 0.6 + 0.2 * shade},
                hovertemplate="truth %{x:,}, prediction %{y:,}<extra></extra>",
            )
            for shade in np.unique(shades).tolist()
        ]
    layout = theme.layout(
        **sides.key,
        **theme.brushed(x=truth.name, y=prediction.name, has_errors=True),
        shapes=[theme.segment(ends, ends, dash="dot")],
        xaxis=theme.axis_of(truth),
        yaxis=theme.axis_of(Variable("prediction")),
    )
    return go.Figure(traces, layout)


def confusion_figure(dataset: Dataset, sides: Sides) -> go.Figure:
    outcome, rows = dataset.outcome, sides.main
    shown, here, rest = _confusions(outcome, rows)
    size = len(shown)
    labels = [outcome.variable.categories[code] for code in shown]
    hover = [
        [
            f"'{theme.as_text(one)}' taken for '{theme.as_text(other)}': "
            f"{here[i, j]:,} here, {rest[i, j]:,} in the rest"
            for j, other in enumerate(labels)
        ]
        for i, one in enumerate(labels)
    ]
    # The diagonal has its own colour scale, or its large counts would fade every mistake.
    right = np.eye(size, dtype=bool)
    depth = np.where(right, -here / max(here.max(), 1), here / here[~right].max(initial=1))
    text = [[f"{cell:,}" if cell else "" for cell in line] for line in here]
    heatmap = theme.heatmap(depth, theme.RIGHT_TO_WRONG, size=11, gap=2, text=text, hovertext=hover)
    title = f"{theme.as_text(sides.main_name, 30)} ({formatting.count(int(rows.sum()), 'row')})"
    if here.sum() < rows.sum():
        title += f": {size} of {len(outcome.variable.categories):,} classes"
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
    """Return the classes with most mistakes, and their confusion matrices here and in the rest."""
    classes = len(outcome.variable.categories)
    true, predicted = outcome.truth.astype(int), outcome.prediction.astype(int)
    # A mistake weighs far more than a right answer in choosing the classes to show.
    weights = np.tile(1 + 100 * outcome.error[rows], 2)
    shown = _top_classes(np.bincount(np.append(true[rows], predicted[rows]), weights, classes))
    place = np.full(classes, size := len(shown))
    place[shown] = np.arange(size)
    pairs = place[true] * (size + 1) + place[predicted]
    here, rest = (
        np.bincount(pairs[side], minlength=(size + 1) ** 2).reshape(size + 1, -1)[:size, :size]
        for side in (rows, ~rows)
    )
    return shown, here, rest


def probabilities_figure(outcome: Classification, sides: Sides) -> go.Figure:
    """Plot the paper's Figure 7. Boxes span the quartiles, and whiskers 5% to 95%."""
    assert outcome.confidence is not None
    probabilities, labels = outcome.probabilities, list(outcome.variable.categories)
    if probabilities is None:
        probabilities, labels = outcome.confidence[:, None], ["the predicted class"]
    rows = subsample(np.flatnonzero(sides.main))
    shown = _top_classes(np.nansum(probabilities[rows], axis=0) + 1e-9)
    traces = []
    for side, colour in reversed(list(sides)):
        values = probabilities[subsample(np.flatnonzero(side))][:, shown]
        if len(values := values[~np.isnan(values).any(axis=1)]):
            style = {"orientation": "h", "line": {"color": colour, "width": 1.5}, "name": ""}
            traces.append(go.Box(y=list(range(len(shown))), **style, **box_parts(values)))
    title = Variable("predicted probability")
    layout = theme.layout(
        **sides.key,
        boxmode="group",
        boxgap=0.15,
        boxgroupgap=0.1,
        yaxis=theme.axis_of_labels([labels[code] for code in shown], 20, autorange="reversed"),
        xaxis=theme.axis_of(title, range=[-0.03, 1.03], tickformat=".0%"),
    )
    return go.Figure(traces, layout)


def box_parts(values: Floats) -> dict[str, Any]:
    marks = np.quantile(values, [0.05, 0.25, 0.5, 0.75, 0.95], axis=0).round(3).tolist()
    return dict(zip(("lowerfence", "q1", "median", "q3", "upperfence"), marks, strict=True))


def _title(text: str) -> dict[str, Any]:
    return {"text": text, "standoff": 4, "font": {"size": 12}}


def _top_classes(weights: Floats | Ints) -> Ints:
    """Return the codes of the classes with the largest weights, in ascending order."""
    order = np.argsort(-weights, kind="stable")[:MOST_CLASSES]
    return np.sort(order[weights[order] > 0])
