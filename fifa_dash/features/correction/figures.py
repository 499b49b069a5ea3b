"""The same rows before a correction and after it."""

from dataclasses import replace

import numpy as np
import plotly.graph_objects as go

from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.data.variables import Variable
from fifa_dash.explain.distributions import distribution
from fifa_dash.render.figures.classification import confusion_figure
from fifa_dash.render.figures.distribution import distribution_figure
from fifa_dash.render.figures.sides import Sides


def before_and_after(dataset: Dataset, before: Outcome, after: Outcome) -> dict[str, go.Figure]:
    if before.signed:
        error = Variable(f"error: {before.error_meaning}", unit=before.variable.unit)
        is_after = np.arange(2 * len(before.error)) < len(after.error)
        shown = distribution(error, np.append(after.error, before.error), is_after, ~is_after)
        figures = {"errors": distribution_figure(shown, ("Corrected", "Before"))}
    else:
        rows = np.ones(len(before.error), bool)
        figures = {
            name.lower(): confusion_figure(replace(dataset, outcome=outcome), Sides(rows, name))
            for name, outcome in {"Before": before, "Corrected": after}.items()
        }
    return {name: each.update_layout(dragmode=False, meta=None) for name, each in figures.items()}
