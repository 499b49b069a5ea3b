"""The colours, fonts and axes that all figures share. The page's own are in assets/style.css."""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash._utils.formatting import count
from fifa_dash.data.variables import Variable

# These suit a light page and a dark one. The style sheet recolours a dark page's text and grid.
SELECTION, REST, GUIDE = "#6c5ce7", "rgba(154,164,181,0.6)", "#8590a3"
MUTED, GRID, NO_VALUE = "#5d6879", "#e8ebf0", "#ffffff"
RIGHT_TO_WRONG = (
    (0, "rgba(133,144,163,0.6)"),
    (0.5, "rgba(133,144,163,0.078)"),
    (0.501, "rgba(221,102,53,0.15)"),
    (1, "rgba(221,102,53,0.8)"),
)
#: Okabe and Ito's palette, which is safe for colour-blind readers.
CATEGORICAL = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, 'Liberation Sans', sans-serif"
HOVER_TEXT: dict[str, Any] = {"hovertemplate": "%{text}<extra></extra>"}


@dataclass(frozen=True)
class Palette:
    """Grey for ordinary errors. Blue and orange-red stay distinct for colour-blind readers."""

    ink: str
    paper: str
    edge: str
    outline: str
    region: str
    faint: str
    diverging: tuple[str, ...]
    sequential: tuple[str, ...]

    @property
    def rising(self) -> tuple[str, ...]:
        return self.diverging[len(self.diverging) // 2 :]

    @property
    def ordinary(self) -> str:
        return self.rising[0]


_GREENS = ("#f1ecb4", "#9bd0a0", "#3aa3a4", "#2a659a")
LIGHT = Palette(
    *("#1b2433", "#ffffff", "#b9c0cc", "#8f98aa", "#f3f2fb", "#eceef2"),
    diverging=("#17488f", "#3e82c4", "#97c1e3", "#d3d7de", "#f3b27a", "#dd6635", "#a3231b"),
    sequential=(*_GREENS, "#2c2a67"),
)
DARK = Palette(
    *("#e7eaf1", "#1a1f2b", "#4a5366", "#77819a", "#262a42", "#2a3040"),
    diverging=("#8ecbff", "#4596e0", "#416a97", "#525a6b", "#9a6648", "#e5733c", "#ffa274"),
    sequential=("#3b3a7d", *reversed(_GREENS)),
)
PALETTES = {"light": LIGHT, "dark": DARK}


def layout(**settings: Any) -> dict[str, Any]:
    return {
        "template": "none",
        "font": {"family": FONT, "size": 11, "color": MUTED},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "hoverlabel": {"font": {"family": FONT}},
        "dragmode": False,
        **settings,
    }


def key(entries: dict[str, str]) -> dict[str, Any]:
    """Return a one-line legend of names by colour. Plotly's own wraps in a narrow plot."""
    text = "   ".join(f'<span style="color:{c}">■</span> {name}' for c, name in entries.items())
    top_left = {"x": 0, "y": 1, "yanchor": "top", "pad": {"t": 8}}
    title = {"text": text, "font": {"size": 11.5}, **top_left}
    return {"title": title, "showlegend": False, "margin": {"l": 8, "r": 8, "t": 28, "b": 8}}


def key_of_sides(names: Sequence[str], sizes: Sequence[int] | Ints) -> dict[str, Any]:
    """Return the legend of the selection and the rest, with their numbers of rows."""
    sides = zip((SELECTION, REST), names, sizes, strict=True)
    return key({c: f"{as_text(name, 26)} ({count(int(n), 'row')})" for c, name, n in sides if n})


def brushed(**meta: Any) -> dict[str, Any]:
    """Let dragging select a range, which assets/brushes.js interprets by means of `meta`."""
    return {"dragmode": "select", "selectdirection": "d" if "y" in meta else "h", "meta": meta}


def along(variable: Variable, values: Floats) -> list[float]:
    """Return axis coordinates. Plotly counts dates in milliseconds."""
    return (values * (1_000 if variable.kind == "date" else 1)).tolist()


def axis_of(variable: Variable, **settings: Any) -> dict[str, Any]:
    title = {"text": as_text(variable.title), "standoff": 6, "font": {"size": 12}}
    return axis(title=title, type="date" if variable.kind == "date" else "linear", **settings)


def time_axis(variable: Variable, **settings: Any) -> dict[str, Any]:
    """Return `axis_of` the variable, without a title if its values are dates."""
    return axis_of(variable, **settings) | ({"title": None} if variable.kind == "date" else {})


def axis_of_labels(labels: Sequence[str], longest: int, **settings: Any) -> dict[str, Any]:
    """Return an axis of positions, as plotly would read a label such as 007 as a number."""
    texts = [as_text(label, longest) for label in labels]
    ticks = {"tickvals": list(range(len(labels))), "ticktext": texts}
    return axis(**ticks | settings, showgrid=False, ticks="", ticklabeloverflow="allow")


def axis_across(labels: Sequence[str], **settings: Any) -> dict[str, Any]:
    """Return a horizontal axis of labels, each wrapped to at most three short lines."""
    width = max(3, 44 // len(labels))
    wrapper = textwrap.TextWrapper(width, max_lines=3, placeholder="…", break_long_words=False)
    text = ["<br>".join(as_text(line, width + 2) for line in wrapper.wrap(e)) for e in labels]
    return axis_of_labels(
        labels, width, ticktext=text, tickangle=0, tickfont={"size": 10}, **settings
    )


def axis(**settings: Any) -> dict[str, Any]:
    return {
        "automargin": True,
        "exponentformat": "none",
        "separatethousands": True,
        "fixedrange": True,
        "gridcolor": GRID,
        "zeroline": False,
        "zerolinecolor": GUIDE,
        "ticklabelstandoff": 4,
        **settings,
    }


def line_trace(colour: str, marker: dict[str, Any], **parts: Any) -> go.Scatter:
    line = {"color": colour, "width": 1.5}
    return go.Scatter(mode="lines+markers", line=line, marker=marker, **parts)


def segment(x: Sequence[float], y: Sequence[float], **line: Any) -> dict[str, Any]:
    """Return the layout shape of a straight line, by default a thin grey one."""
    line = {"color": GUIDE, "width": 1} | line
    return {"type": "line", "x0": x[0], "x1": x[1], "y0": y[0], "y1": y[1], "line": line}


def heatmap(values: Floats, scale: Any, *, size: int, gap: int, **parts: Any) -> go.Heatmap:
    """Return a heatmap of values from -1 to 1, with `text` in that font size and `hovertext`."""
    font = {"color": LIGHT.ink, "size": size}
    parts |= {"texttemplate": "%{text}", "hovertemplate": "%{hovertext}<extra></extra>"}
    parts |= {"colorscale": scale, "zmin": -1, "zmax": 1, "showscale": False}
    return go.Heatmap(z=values.tolist(), textfont=font, xgap=gap, ygap=gap, **parts)


def shades(scale: tuple[str, ...], places: Floats) -> list[str]:
    """Interpolate the colours at `places`, which run from 0 to 1 along the scale."""
    stops = np.array([hex_to_rgb(colour) for colour in scale])
    along = np.linspace(0, 1, len(scale))
    mixed = np.column_stack([np.interp(np.nan_to_num(places), along, part) for part in stops.T])
    colours = ["#{:02x}{:02x}{:02x}".format(*parts) for parts in mixed.round().astype(int)]
    return [NO_VALUE if np.isnan(at) else each for at, each in zip(places, colours, strict=True)]


def as_text(text: str, longest: int = 60) -> str:
    """Shorten and escape the user's text, since plotly interprets tags and templates."""
    if len(text) > longest:  # Cut the middle, as similar names tend to differ at the end.
        text = f"{text[: longest // 2]}…{text[-(longest // 2) :]}"
    return html.escape(text, quote=False).replace("%{", "&#37;{")
