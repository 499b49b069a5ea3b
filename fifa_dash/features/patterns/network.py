"""A row, the pure patterns that it holds and the training rows behind them, for Cytoscape."""

import textwrap
from collections import Counter
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.formatting import number
from fifa_dash.render import theme

#: In the network: the training rows drawn per pattern, and in pixels a pattern's line and the
#: thickest edge.
MOST_BEHIND, LINE, THICKEST = 3, 46, 9


def network_elements(row: int, held: pd.DataFrame, positive: str) -> list[dict[str, Any]]:
    """Lay out a row, the patterns in `held` and their training rows as columns, for Cytoscape."""
    elements: list[dict[str, Any]] = []

    def node(id: str, label: str, colour: str, x: float, y: float, kind: str, **more: Any) -> None:
        data = {"id": id, "label": label, "colour": colour, **more}
        elements.append({"data": data, "position": {"x": x, "y": y}, "classes": kind})

    def edge(source: str, target: str, colour: str, width: float) -> None:
        ends = {"id": f"{source} to {target}", "source": source, "target": target}
        elements.append({"data": ends | {"colour": colour, "width": width}})

    node("row", f"Row {row + 1:,}", theme.SELECTION, 0, 0, "row")
    heights, colours = dict[int, list[float]](), dict[int, str]()
    items = held["pattern"].str.split(" and ").tolist()
    counts = Counter(chain.from_iterable(items))
    for place, line in enumerate(held.to_dict("records")):
        name, y = f"pattern {place}", LINE * (place - (len(held) - 1) / 2)
        colour = theme.CATEGORICAL[5 if line["class"] == positive else 0]
        # Long patterns are cut short, so their rarest items come first.
        words = " and ".join(sorted(items[place], key=counts.__getitem__))
        text = f"{line['class']}, score {number(line['score'])}: {words}"
        label = textwrap.fill(text, 50, max_lines=3, placeholder=" …")
        node(name, label, colour, 250, y, "pattern", rows=line["behind"])
        width = 1 + (THICKEST - 1) * line["score"] / held["score"].max()
        edge("row", name, colour, width)
        # Rows that are drawn already are preferred, to show which support several patterns.
        for other in sorted(line["behind"], key=lambda each: each not in colours)[:MOST_BEHIND]:
            heights.setdefault(other, []).append(y)
            colours[other] = colour
            edge(name, f"row {other}", colour, max(width / 3, 0.7))
    for place, other in enumerate(sorted(heights, key=lambda each: np.mean(heights[each]))):
        y = LINE * len(held) * ((place + 0.5) / len(heights) - 0.5)
        node(f"row {other}", f"{other + 1:,}", colours[other], 480, y, "behind", rows=[other])
    return elements


def network_styles(palette: theme.Palette) -> list[dict[str, Any]]:
    font = {"font-size": 11, "color": palette.ink, "font-family": "sans-serif"}
    label = {"label": "data(label)", "text-valign": "center"}
    box = {"shape": "round-rectangle", "width": 310, "height": LINE - 6, "text-wrap": "wrap"}
    border = {"border-color": "data(colour)", "border-width": 1.5}
    line = {"width": "data(width)", "line-color": "data(colour)", "opacity": 0.6}
    styles = {
        "node": font | label | {"background-color": "data(colour)"},
        ".row": {"width": 24, "height": 24, "text-valign": "bottom", "text-margin-y": 4},
        ".behind": {"width": 11, "height": 11, "text-halign": "right", "text-margin-x": 4},
        ".pattern": box | border | {"background-color": palette.paper},
        "edge": line | {"curve-style": "straight"},
        "edge[source = 'row']": {"target-endpoint": "-50% 0%"},
        "edge[source != 'row']": {"source-endpoint": "50% 0%"},
    }
    return [{"selector": selector, "style": style} for selector, style in styles.items()]
