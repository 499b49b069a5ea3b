"""A regression's errors: prediction against truth, and their histogram."""

import numpy as np
import plotly.graph_objects as go

from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.variables import Variable
from fifa_dash.explain.distributions import distribution
from fifa_dash.render import theme
from fifa_dash.render.figures.distribution import distribution_figure
from fifa_dash.render.figures.sides import Sides

#: The scatter has one dot per cell of a grid this fine, so no outlier is lost to sampling.
CELLS = 48


def parity_figure(dataset: Dataset, sides: Sides) -> go.Figure:
    (truth, x), (prediction, y) = list(dataset.every_column.values())[:2]
    low, high = min(x.min(), y.min()), max(x.max(), y.max())
    cells = _cells(x) * (CELLS + 1) + _cells(y)
    traces = []
    for side, colour in sides:
        firsts = np.zeros((CELLS + 1) ** 2, int)
        firsts[cells[side]] = np.flatnonzero(side)
        counts = np.bincount(cells[side], minlength=len(firsts))
        shown, counts = firsts[counts > 0], counts[counts > 0]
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
    line = {"color": theme.GUIDE, "width": 1, "dash": "dot"}
    layout = theme.layout(
        **sides.key,
        **theme.brushed(x=truth.name, y=prediction.name, has_errors=True),
        shapes=[{"type": "line", "x0": low, "y0": low, "x1": high, "y1": high, "line": line}],
        xaxis=theme.axis_of(truth),
        yaxis=theme.axis_of(Variable("prediction")),
    )
    return go.Figure(traces, layout)


def _cells(values: Floats) -> Ints:
    return ((values - values.min()) / (np.ptp(values) or 1) * CELLS).astype(int)


def histogram_figure(dataset: Dataset, sides: Sides) -> go.Figure:
    outcome = dataset.outcome
    error = Variable(f"error: {outcome.error_meaning}", unit=outcome.variable.unit)
    shown = distribution(error, outcome.error, sides.rows, ~sides.rows)
    return distribution_figure(shown, sides.names, theme.brushed(has_errors=True, is_error=True))
