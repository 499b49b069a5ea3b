"""One variable's distribution: the selection over the faded rest, with a bar for gaps."""

from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go

from fifa_dash import phrasing
from fifa_dash.explain.distributions import TRIM, Distribution
from fifa_dash.figures import theme


def distribution_figure(shown: Distribution, names: tuple[str, str]) -> go.Figure:
    """Bars are shares of each side's rows, so sides of any size can be compared."""
    has_gaps, upright = bool(shown.gaps.any()), shown.edges is not None
    sides = [
        f"{theme.as_text(name)} ({phrasing.count(size, 'row')})"
        for name, size in zip(names, shown.sizes, strict=True)
    ]
    bars = []
    for side, colour, opacity in ((1, theme.REST, 1.0), (0, theme.SELECTION, 0.72)):
        style = {
            "name": sides[side],
            "marker": {"color": colour, "opacity": opacity},
            "textposition": "none",
            "hovertemplate": "%{text}<extra></extra>",
        }
        bars += [{**style, **bar} for bar in (_histogram if upright else _categories)(shown, side)]
    shares = theme.axis(
        tickformat=".0%" if _tallest(shown) > 0.05 else ".1%", nticks=5, ticklabelstandoff=4
    )
    if upright:
        title = {"text": theme.as_text(shown.variable.name), "standoff": 6}
        kind = "date" if shown.variable.kind == "date" else "linear"
        along = theme.axis(
            title=title, type=kind, showgrid=False, domain=[0, 0.88 if has_gaps else 1]
        )
        axes = {"xaxis": along, "yaxis": shares}
        if has_gaps:
            axes["xaxis2"] = theme.axis(domain=[0.92, 1], anchor="y", showgrid=False)
    else:
        labels = [theme.as_text(label, 24) for label in _labels(shown)]
        ticks = {"tickvals": list(range(len(labels))), "ticktext": labels, "ticklabelstandoff": 6}
        axes = {"xaxis": shares, "yaxis": theme.axis(**ticks, autorange="reversed", showgrid=False)}
    key = theme.key(dict(zip((theme.SELECTION, theme.REST), sides, strict=True)))
    return go.Figure([go.Bar(bar) for bar in bars], theme.layout(barmode="overlay", **key, **axes))


def trim_note(shown: Distribution) -> str:
    if shown.edges is None:
        return "Bars are shares of each side's rows."
    if not shown.trimmed:
        return f"The scale trims the extreme {TRIM:.1%}, but here every value fits."
    left_out = phrasing.count(shown.trimmed, "value")
    return f"The extreme {TRIM:.1%} of each side is trimmed: {left_out} not shown."


def _histogram(shown: Distribution, side: int) -> list[dict[str, Any]]:
    assert shown.edges is not None
    digits = phrasing.distinct_digits(shown.edges[0], shown.edges[-1])
    ends = [shown.variable.show(edge, digits) for edge in shown.edges]
    labels = [f"{low} to {high}" for low, high in pairwise(ends)]
    edges = shown.edges * (1_000 if shown.variable.kind == "date" else 1)
    shares, text = _heights(shown.counts[side], shown.sizes[side], labels)
    centres, width = ((edges[1:] + edges[:-1]) / 2).tolist(), 0.92 * (edges[1] - edges[0])
    bars = [{"x": centres, "y": shares, "text": text, "width": width}]
    if shown.gaps.any():
        shares, text = _heights(shown.gaps[[side]], shown.sizes[side], ["gaps"])
        bars.append({"x": ["gaps"], "y": shares, "text": text, "xaxis": "x2"})
    return bars


def _categories(shown: Distribution, side: int) -> list[dict[str, Any]]:
    labels = _labels(shown)
    counts = np.append(shown.counts[side], shown.gaps[side])[: len(labels)]
    shares, text = _heights(counts, shown.sizes[side], labels)
    places, width = list(range(len(labels))), 0.8 if side else 0.45
    return [{"y": places, "x": shares, "text": text, "orientation": "h", "width": width}]


def _labels(shown: Distribution) -> list[str]:
    return [*shown.labels, *(["(gaps)"] if shown.gaps.any() else [])]


def _heights(counts: np.ndarray, size: int, labels: list[str]) -> tuple[list[float], list[str]]:
    text = [
        f"{theme.as_text(label)}: {phrasing.count(rows, 'row')}, {phrasing.percent(rows / size)}"
        for label, rows in zip(labels, counts, strict=True)
    ]
    return (counts / size).tolist(), text


def _tallest(shown: Distribution) -> float:
    return float((shown.counts / shown.sizes[:, None]).max())
