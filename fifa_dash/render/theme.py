"""The colours and type of every figure. The page's own are in assets/style.css."""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from plotly.colors import hex_to_rgb

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Ints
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
#: Okabe and Ito's palette.
CATEGORICAL = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, 'Liberation Sans', sans-serif"
HOVER_TEXT: dict[str, Any] = {"hovertemplate": "%{text}<extra></extra>"}


@dataclass(frozen=True)
class Palette:
    """Ordinary is grey, and the worse an error, the more it stands out from the page.

    Blue against orange-red stays distinct under every common colour blindness.
    """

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
    """A legend in one line. Plotly's own wraps where long labels narrow the plot."""
    text = "   ".join(
        f'<span style="color:{colour}">■</span> {name}' for colour, name in entries.items()
    )
    title = {
        "text": text,
        "x": 0,
        "y": 1,
        "yanchor": "top",
        "pad": {"t": 8},
        "font": {"size": 11.5},
    }
    return {"title": title, "showlegend": False, "margin": {"l": 8, "r": 8, "t": 28, "b": 8}}


def key_of_sides(names: Sequence[str], sizes: Sequence[int] | Ints) -> dict[str, Any]:
    """The selection and what it is compared with, each with its rows."""
    return key(
        {
            colour: f"{as_text(name, 26)} ({formatting.count(int(size), 'row')})"
            for colour, name, size in zip((SELECTION, REST), names, sizes, strict=True)
            if size
        }
    )


def brushed(**meta: Any) -> dict[str, Any]:
    """Dragging draws a brush. assets/brushes.js reads from `meta` what it has caught."""
    return {"dragmode": "select", "selectdirection": "d" if "y" in meta else "h", "meta": meta}


def along(variable: Variable, values: Floats) -> list[float]:
    """Plotly counts dates in milliseconds."""
    return (values * (1_000 if variable.kind == "date" else 1)).tolist()


def axis_of(variable: Variable, **settings: Any) -> dict[str, Any]:
    title = {"text": as_text(variable.title), "standoff": 6, "font": {"size": 12}}
    return axis(title=title, type="date" if variable.kind == "date" else "linear", **settings)


def axis_of_labels(labels: Sequence[str], longest: int, **settings: Any) -> dict[str, Any]:
    """By position, as plotly would take a label such as 007 for a number."""
    ticks = {
        "tickvals": list(range(len(labels))),
        "ticktext": [as_text(e, longest) for e in labels],
    }
    return axis(**ticks | settings, showgrid=False, ticks="", ticklabeloverflow="allow")


def axis_across(labels: Sequence[str], **settings: Any) -> dict[str, Any]:
    """Labels side by side, in up to three short lines each."""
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


def shades(scale: tuple[str, ...], places: Floats) -> list[str]:
    """The colours at `places`, which run from 0 to 1 along the scale."""
    stops = np.array([hex_to_rgb(colour) for colour in scale])
    along = np.linspace(0, 1, len(scale))
    mixed = np.column_stack([np.interp(np.nan_to_num(places), along, part) for part in stops.T])
    colours = ["#{:02x}{:02x}{:02x}".format(*parts) for parts in mixed.round().astype(int)]
    return [NO_VALUE if np.isnan(at) else each for at, each in zip(places, colours, strict=True)]


def as_text(text: str, longest: int = 60) -> str:
    """Plotly reads tags and templates in its labels, so the user's text is escaped."""
    if len(text) > longest:  # Names that start alike tend to differ at the end.
        text = f"{text[: longest // 2]}…{text[-(longest // 2) :]}"
    return html.escape(text, quote=False).replace("%{", "&#37;{")
