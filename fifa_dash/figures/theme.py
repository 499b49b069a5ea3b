"""The colours and type of every figure. The page's own are in assets/style.css."""

import html
from typing import Any

import numpy as np
from plotly.colors import hex_to_rgb

from fifa_dash.arrays import Floats

INK, MUTED, GRID = "#1b2433", "#5d6879", "#e8ebf0"
SELECTION, REST, NO_VALUE = "#4b3fb5", "#c3c9d4", "#ffffff"
EDGE, OUTLINE, REGION = "#b9c0cc", "#8f98aa", "#f3f2fb"
FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, 'Liberation Sans', sans-serif"

#: Ordinary is grey. Blue against orange-red stays distinct under every common colour blindness.
ORDINARY = "#d3d7de"
RISING = (ORDINARY, "#f3b27a", "#dd6635", "#a3231b")
DIVERGING = ("#17488f", "#3e82c4", "#97c1e3", *RISING)
SEQUENTIAL = ("#f1ecb4", "#9bd0a0", "#3aa3a4", "#2a659a", "#2c2a67")
#: Okabe and Ito's palette.
CATEGORICAL = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")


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


def axis(**settings: Any) -> dict[str, Any]:
    return {
        "automargin": True,
        "exponentformat": "none",
        "separatethousands": True,
        "fixedrange": True,
        "gridcolor": GRID,
        "zeroline": False,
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
    """Plotly reads tags in its labels, so the user's text is escaped."""
    if len(text) > longest:  # Names that start alike tend to differ at the end.
        text = f"{text[: longest // 2]}…{text[-(longest // 2) :]}"
    return html.escape(text, quote=False)
