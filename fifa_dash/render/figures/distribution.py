"""Plot one variable's distribution in the selection and in the rest, with a bar for gaps."""

from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go

from fifa_dash._utils.formatting import count, distinct_digits, percent
from fifa_dash.explain.distributions import MOST_CATEGORIES, TRIM, Curves, Distribution
from fifa_dash.render import theme

#: The tick steps from which the axis of shares takes the smallest that fits.
_STEPS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.25)


def distribution_figure(
    shown: Distribution, names: tuple[str, str], brush: dict[str, Any] | None = None
) -> go.Figure:
    """Plot each bar as a share of its side's rows, so that sides of any size are comparable."""
    has_gaps, is_numeric = bool(shown.gaps.any()), shown.edges is not None
    bars = []
    for side, colour, opacity in ((1, theme.REST, 1.0), (0, theme.SELECTION, 0.75)):
        style = {
            "type": "bar",
            "name": theme.as_text(names[side]),
            "marker": {"color": colour, "opacity": opacity},
            "textposition": "none",
            **theme.HOVER_TEXT,
        }
        if shown.sizes[side]:
            bars += [
                style | bar for bar in (_histogram if is_numeric else _categories)(shown, side)
            ]
    tallest = (shown.counts / np.maximum(shown.sizes, 1)[:, None]).max()
    step = next(each for each in _STEPS if tallest <= 4 * each)
    shares = theme.axis(tickformat=".0%" if step >= 0.01 else ".1%", dtick=step)
    if is_numeric:
        domain = [0, 0.88 if has_gaps else 1]
        axes = {
            "xaxis": theme.axis_of(shown.variable, showgrid=False, domain=domain),
            "yaxis": shares,
            **(brush or theme.brushed(x=shown.variable.name)),
        }
        if has_gaps:
            axes["xaxis2"] = theme.axis(domain=[0.92, 1], anchor="y", showgrid=False)
    else:
        # A click on the bar of pooled categories (False) selects nothing. The gaps have no label.
        labels = [each if n < MOST_CATEGORIES else False for n, each in enumerate(shown.labels)]
        axes = {
            "xaxis": shares | {"title": theme.axis_of(shown.variable)["title"]},
            "yaxis": theme.axis_of_labels(_labels(shown), 24, autorange="reversed"),
            "meta": {"y": shown.variable.name, "labels": labels},
        }
    key = theme.key_of_sides(names, shown.sizes)
    return go.Figure(bars, theme.layout(barmode="overlay", **key, **axes))


def cumulative_figure(curves: Curves, names: tuple[str, str]) -> go.Figure:
    x, gap = theme.along(curves.variable, curves.values), curves.shares[:, curves.widest]
    lines = [
        go.Scatter(
            x=x,
            y=curves.shares[side].round(4).tolist(),
            name=theme.as_text(names[side]),
            # Plotly draws a brush only where there are markers.
            mode="lines+markers",
            marker={"size": 1, "maxdisplayed": 1},
            line={"color": colour, "shape": "hv", "width": 2},
            hovertemplate="%{y:.0%} up to %{x}<extra></extra>",
        )
        for side, colour in ((1, theme.REST), (0, theme.SELECTION))
    ]
    is_left = x[curves.widest] < (x[0] + x[-1]) / 2
    widest = go.Scatter(
        x=[x[curves.widest]] * 3,
        y=[gap[0], gap.mean(), gap[1]],
        name="KS",
        mode="lines+text",
        text=["", f" KS {abs(gap[0] - gap[1]):.2f} ", ""],
        textposition="middle right" if is_left else "middle left",
        textfont={"color": theme.CATEGORICAL[5]},
        line={"color": theme.CATEGORICAL[5], "width": 2, "dash": "dot"},
        hoverinfo="skip",
    )
    layout = theme.layout(
        **theme.key_of_sides(names, curves.sizes),
        **theme.brushed(x=curves.variable.name),
        xaxis=theme.axis_of(curves.variable, showgrid=False),
        yaxis=theme.axis(tickformat=".0%", range=[-0.03, 1.03], dtick=0.25),
    )
    return go.Figure([*lines, widest], layout)


def trim_note(shown: Distribution) -> str:
    if shown.edges is None:
        return "Bars are shares of each side's rows."
    if not shown.trimmed:
        return f"The scale trims the extreme {TRIM:.1%}; here all values fit."
    return f"The extreme {TRIM:.1%} is trimmed: {count(shown.trimmed, 'value')}."


def _histogram(shown: Distribution, side: int) -> list[dict[str, Any]]:
    assert shown.edges is not None
    digits = distinct_digits(shown.edges[0], shown.edges[-1])
    ends = [shown.variable.show(edge, digits) for edge in shown.edges]
    labels = [f"{low} to {high}" for low, high in pairwise(ends)]
    edges = np.array(theme.along(shown.variable, shown.edges))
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
    bars = zip(map(theme.as_text, labels), counts, strict=True)
    text = [f"{label}: {count(rows, 'row')}, {percent(rows / size)}" for label, rows in bars]
    return (counts / size).tolist(), text
