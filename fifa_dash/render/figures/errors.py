"""How the model goes wrong on a set of rows, beside the rest.

A figure's `layout.meta` names the columns along its axes, so that a brush can become conditions.
"""

import numpy as np
import plotly.graph_objects as go

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Mask, subsample
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.tasks import Classification
from fifa_dash.data.variables import Variable
from fifa_dash.render import theme
from fifa_dash.render.figures.classification import confusion_figure, probabilities_figure
from fifa_dash.render.figures.regression import histogram_figure, parity_figure
from fifa_dash.render.figures.sides import Sides

PERIODS = 60


def outcome_figures(dataset: Dataset, rows: Mask, name: str) -> dict[str, go.Figure]:
    """Two figures that suit the task, or one for a classifier without probabilities."""
    outcome, sides = dataset.outcome, Sides(rows, name)
    if not isinstance(outcome, Classification):
        return {
            "parity": parity_figure(dataset, sides),
            "histogram": histogram_figure(dataset, sides),
        }
    figures = {"confusion": confusion_figure(dataset, sides)}
    if outcome.confidence is not None:
        figures["probabilities"] = probabilities_figure(outcome, sides)
    return figures


def time_figure(dataset: Dataset, rows: Mask, name: str) -> go.Figure:
    """The mean error in periods of equally many rows."""
    assert dataset.time is not None
    (variable, times), outcome, sides = dataset.time, dataset.outcome, Sides(rows, name)
    known = ~np.isnan(times)
    periods = np.linspace(0, 1, int(np.clip(known.sum() // 20, 5, PERIODS)) + 1)[1:-1]
    period = np.searchsorted(np.quantile(subsample(times[known]), periods), times)
    traces = []
    for side, colour in sides:
        at = side & known
        counts = np.bincount(period[at])
        when, error = (
            np.bincount(period[at], each[at])[counts > 0] / counts[counts > 0]
            for each in (times, outcome.error)
        )
        counts = counts[counts > 0]
        sizes = 3 + 4 * np.sqrt(counts / counts.max(initial=1))
        text = [
            f"Around {variable.show(moment, 12)}: {theme.as_text(outcome.show_error(mean))}, "
            f"{formatting.count(size, 'row')}"
            for moment, mean, size in zip(when, error, counts, strict=True)
        ]
        traces.append(
            go.Scatter(
                x=theme.along(variable, when),
                y=error.tolist(),
                text=text,
                mode="lines+markers",
                line={"color": colour, "width": 1.5},
                marker={"size": sizes.tolist(), "line": {"width": 0}, "opacity": 1},
                **theme.HOVER_TEXT,
            )
        )
    layout = theme.layout(
        **sides.key,
        **theme.brushed(x=variable.name, has_errors=True),
        xaxis=theme.axis_of(variable) | ({"title": None} if variable.kind == "date" else {}),
        yaxis=theme.axis_of(
            Variable(outcome.error_name), zeroline=True, tickformat="" if outcome.signed else ".0%"
        ),
    )
    return go.Figure(traces, layout)
