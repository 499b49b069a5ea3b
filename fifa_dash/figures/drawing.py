"""The graph in pixels: its nodes, and the outlined and numbered regions beneath them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fifa_dash.arrays import Floats, Ints
from fifa_dash.figures import theme
from fifa_dash.mapper.layout import Layout

#: The drawing's longer side, and the most that one unit of the layout may take.
SIDE, LARGEST_UNIT = 640, 40
PADDING, RIM = 5.0, 1.2
MOST_OUTLINES = 6


@dataclass(frozen=True)
class Drawing:
    positions: list[dict[str, float]]
    #: Each node's diameter, plain and selected. One node per region has the region's number.
    nodes: list[dict[str, Any]]
    #: An SVG in the same pixels.
    outlines: str


def draw(layout: Layout, regions: Sequence[Ints]) -> Drawing:
    unit = min(LARGEST_UNIT, SIDE / (np.ptp(layout.centres, axis=0).max() + 1))
    radii = np.maximum(layout.radii * unit, 2.5)
    centres = (layout.centres - layout.centres.min(axis=0)) * unit + radii.max() + 2 * PADDING
    nodes: list[dict[str, Any]] = [
        {"diameter": round(2 * radius, 1), "ringed": round(2 * radius + 2, 1)}
        for radius in radii.tolist()
    ]
    regions = regions[:MOST_OUTLINES]
    for number, region in enumerate(regions, 1):
        from_the_top = region[np.argsort(centres[region, 1])]
        if free := [node for node in from_the_top if "label" not in nodes[node]]:
            nodes[free[0]]["label"] = f" {number} "
    positions = [{"x": x, "y": y} for x, y in centres.round(1).tolist()]
    return Drawing(positions, nodes, _outlines(centres, radii, layout.edges, regions))


def _outlines(centres: Floats, radii: Floats, edges: Ints, regions: Sequence[Ints]) -> str:
    """Each region is drawn twice, the second time a little thinner, which leaves only its rim."""
    width, height = centres.max(axis=0) + radii.max() + 2 * PADDING
    parts = []
    for nodes in reversed(regions):
        inner = centres[edges[np.isin(edges, nodes).all(axis=1)]]
        path = "".join("M{:.1f} {:.1f}L{:.1f} {:.1f}".format(*ends.ravel()) for ends in inner)
        for colour, reach in ((theme.OUTLINE, PADDING + RIM), (theme.REGION, PADDING)):
            parts.append(f'<path d="{path}" stroke="{colour}" stroke-width="{2 * reach + 4}"/>')
            parts += [
                f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius + reach:.1f}" fill="{colour}"/>'
                for (x, y), radius in zip(centres[nodes], radii[nodes], strict=True)
            ]
    size = f'width="{width:.0f}" height="{height:.0f}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{"".join(parts)}</svg>'
