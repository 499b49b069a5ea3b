"""Colour the graph's nodes by the error or by any column, without the held-out rows."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.data.variables import Variable
from fifa_dash.mapper.graph import Graph
from fifa_dash.render import theme
from fifa_dash.render.theme import Palette


@dataclass(frozen=True)
class Legend:
    """A gradient with labels spread along it, or one label per colour."""

    title: str
    scale: tuple[str, ...]
    labels: tuple[str, ...]
    is_gradient: bool = True


@dataclass(frozen=True)
class Colouring:
    #: For each node: its colour, and its value as text.
    colours: list[str]
    values: list[str]
    legend: Legend


def by_error(graph: Graph, outcome: Outcome, palette: Palette) -> Colouring:
    means, show = outcome.mean_error(graph.grouping), outcome.show_error
    title = f"{outcome.error_name} ({outcome.error_meaning})"
    if not outcome.signed:
        return _by_excess(title, graph, means, outcome, palette)
    # Quantiles set the scale, so that outliers do not fade the rest, nor noise look alarming.
    typical = np.quantile(outcome.absolute_error[graph.search], 0.8)
    limit = max(np.quantile(np.abs(means), 0.96), typical) or np.abs(means).max() or 1
    limit, legend = diverging(title, float(limit), palette)
    colours = theme.shades(palette.diverging, (means / limit + 1) / 2)
    return Colouring(colours, list(map(show, means)), legend)


def diverging(title: str, limit: float, palette: Palette) -> tuple[float, Legend]:
    """Return the rounded error at which a diverging colour scale ends, and its legend."""
    limit = float(f"{limit:.2g}")
    size = formatting.number(limit)
    return limit, Legend(title, palette.diverging, (f"{size} too low", "0", f"{size} too high"))


def by_loss(graph: Graph, outcome: Outcome, palette: Palette) -> Colouring:
    return _by_excess(outcome.loss_name, graph, outcome.mean_loss(graph.grouping), outcome, palette)


def by_column(graph: Graph, variable: Variable, values: Floats, palette: Palette) -> Colouring:
    if variable.kind == "category":
        return _by_category(graph, variable, values, palette)
    means = graph.means(values)
    seen = means[~np.isnan(means)] if not np.isnan(means).all() else np.zeros(1)
    low, high = np.quantile(seen, [0.02, 0.98])
    digits = formatting.distinct_digits(low, high)
    ends = (variable.show(low, digits), variable.show(high, digits))
    return Colouring(
        theme.shades(palette.sequential, (means - low) / ((high - low) or 1)),
        [variable.show(mean, digits) for mean in means],
        Legend(f"mean {variable.title}", palette.sequential, ends),
    )


def _by_excess(
    title: str, graph: Graph, means: Floats, outcome: Outcome, palette: Palette
) -> Colouring:
    """Colour nodes grey up to the overall loss, and warmer the more they exceed it."""
    show, overall = outcome.show_loss, outcome.mean_loss(graph.search)
    worst = max(float(np.quantile(means, 0.98)), min(2 * overall, float(outcome.loss.max())))
    colours = theme.shades(palette.rising, (means - overall) / ((worst - overall) or 1))
    labels = (f"{show(overall)} or less", show(worst))
    return Colouring(colours, list(map(show, means)), Legend(title, palette.rising, labels))


def _by_category(graph: Graph, variable: Variable, values: Floats, palette: Palette) -> Colouring:
    labels = (*variable.categories, "missing")
    codes = np.nan_to_num(values, nan=len(labels) - 1).astype(int)
    one_hot = sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))
    counts = graph.search_members @ one_hot
    modes = counts.argmax(axis=1)
    shares = counts.max(axis=1).toarray() / counts.sum(axis=1)
    distinct, nodes = np.unique(modes, return_counts=True)
    shown = np.sort(distinct[np.argsort(-nodes, kind="stable")[: len(theme.CATEGORICAL)]])
    colours = dict(zip(shown, theme.CATEGORICAL, strict=False))
    legend = [(colour, labels[code]) for code, colour in colours.items()]
    if len(distinct) > len(shown):
        legend.append((palette.ordinary, "others"))
    scale, names = zip(*legend, strict=True)
    return Colouring(
        [colours.get(code, palette.ordinary) for code in modes],
        [f"{labels[c]} ({formatting.percent(s)})" for c, s in zip(modes, shares, strict=True)],
        Legend(f"commonest {variable.readable}", scale, names, is_gradient=False),
    )
