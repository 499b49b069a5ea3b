"""A row, the pure patterns that it holds and the training rows behind them, for Cytoscape."""

import textwrap
from collections import Counter
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.formatting import number
from fifa_dash.render import theme

MOST_BEHIND, LINE, THICKEST = 3, 46, 9
POSITIVE, NEGATIVE = theme.CATEGORICAL[5], theme.CATEGORICAL[0]


def network_elements(row: int, held: pd.DataFrame, positive: str) -> list[dict[str, Any]]:
    """In three columns. `held` has each pattern's `class`, `score` and the rows `behind` it."""
    elements = [_node("row", f"Row {row + 1:,}", theme.SELECTION, 0, 0, "row")]
    heights, behind = dict[int, list[float]](), dict[int, str]()
    # Long patterns are cut short, so what tells them apart comes first.
    items = held["pattern"].str.split(" and ").tolist()
    counts = Counter(chain.from_iterable(items))
    own = [sorted(each, key=counts.__getitem__) for each in items]
    for place, line in enumerate(held.to_dict("records")):
        colour = POSITIVE if line["class"] == positive else NEGATIVE
        y = LINE * (place - (len(held) - 1) / 2)
        words = " and ".join(own[place])
        words = "\n".join(
            textwrap.wrap(
                f"{line['class']}, score {number(line['score'])}: {words}",
                50,
                max_lines=3,
                placeholder=" …",
            )
        )
        elements.append(
            _node(name := f"pattern {place}", words, colour, 250, y, "pattern", rows=line["behind"])
        )
        width = 1 + (THICKEST - 1) * line["score"] / held["score"].max()
        elements.append(_edge("row", name, colour, width))
        # Rows that are drawn already show which of them bear on several patterns.
        for other in sorted(line["behind"], key=lambda each: each not in behind)[:MOST_BEHIND]:
            heights.setdefault(other, []).append(y)
            behind[other] = colour
            elements.append(_edge(name, f"row {other}", colour, max(width / 3, 0.7)))
    order = sorted(heights, key=lambda each: np.mean(heights[each]))
    for place, other in enumerate(order):
        y = LINE * len(held) * ((place + 0.5) / len(order) - 0.5)
        elements.append(
            _node(f"row {other}", f"{other + 1:,}", behind[other], 480, y, "behind", rows=[other])
        )
    return elements


def network_styles(palette: theme.Palette) -> list[dict[str, Any]]:
    text = {
        "label": "data(label)",
        "font-size": 11,
        "color": palette.ink,
        "font-family": "sans-serif",
    }
    styles = {
        "node": text | {"background-color": "data(colour)", "text-valign": "center"},
        ".row": {"width": 24, "height": 24, "text-valign": "bottom", "text-margin-y": 4},
        ".behind": {"width": 11, "height": 11, "text-halign": "right", "text-margin-x": 4},
        ".pattern": {
            "shape": "round-rectangle",
            "width": 310,
            "height": LINE - 6,
            "text-wrap": "wrap",
            "background-color": palette.paper,
            "border-color": "data(colour)",
            "border-width": 1.5,
        },
        "edge": {
            "width": "data(width)",
            "line-color": "data(colour)",
            "opacity": 0.6,
            "curve-style": "straight",
        },
        "edge[source = 'row']": {"target-endpoint": "-50% 0%"},
        "edge[source != 'row']": {"source-endpoint": "50% 0%"},
    }
    return [{"selector": selector, "style": style} for selector, style in styles.items()]


def _node(
    id: str, label: str, colour: str, x: float, y: float, kind: str, **more: Any
) -> dict[str, Any]:
    data = {"id": id, "label": label, "colour": colour, **more}
    return {"data": data, "position": {"x": x, "y": y}, "classes": kind}


def _edge(source: str, target: str, colour: str, width: float) -> dict[str, Any]:
    ends = {"id": f"{source} to {target}", "source": source, "target": target}
    return {"data": ends | {"colour": colour, "width": width}}
