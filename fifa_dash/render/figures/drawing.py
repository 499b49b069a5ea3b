"""The graph in pixels: its nodes, and the outlined and numbered regions beneath them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash.mapper.layout import Layout
from fifa_dash.render.theme import Palette

#: The drawing's longer side, and the most that one unit of the layout may take.
SIDE, LARGEST_UNIT = 640, 40
PADDING, RIM = 5.0, 1.2
MOST_OUTLINES = 6


@dataclass(frozen=True, eq=False)
class Blob:
    """Discs and thick lines of one colour, which merge into one shape."""

    colour: str
    centres: Floats
    radii: Floats
    lines: Floats
    width: float


@dataclass(frozen=True, eq=False)
class Drawing:
    centres: Floats
    radii: Floats
    edges: Ints
    regions: list[Ints]
    #: One node of each region bears the region's mark.
    labels: dict[int, str]

    @classmethod
    def of(cls, layout: Layout, regions: Mapping[str, Ints]) -> Drawing:
        unit = min(LARGEST_UNIT, SIDE / (np.ptp(layout.centres, axis=0).max() + 1))
        radii = np.maximum(layout.radii * unit, 2.5)
        centres = (layout.centres - layout.centres.min(axis=0)) * unit + radii.max() + 2 * PADDING
        outlined = dict(islice(regions.items(), MOST_OUTLINES))
        labels: dict[int, str] = {}
        for mark, region in outlined.items():
            from_the_top = region[np.argsort(centres[region, 1])].tolist()
            taken = centres[list(labels)]
            clear = [n for n in from_the_top if (np.abs(taken - centres[n]).max(axis=1) > 26).all()]
            if free := clear or [node for node in from_the_top if node not in labels]:
                labels[free[0]] = mark
        return cls(centres, radii, layout.edges, list(outlined.values()), labels)

    @property
    def size(self) -> Floats:
        return self.centres.max(axis=0) + self.radii.max() + 2 * PADDING

    def blobs(self, palette: Palette) -> Iterator[Blob]:
        """Each region comes twice, the second time a little thinner, which leaves only its rim."""
        for nodes in reversed(self.regions):
            inner = self.centres[self.edges[np.isin(self.edges, nodes).all(axis=1)]]
            for colour, reach in ((palette.outline, PADDING + RIM), (palette.region, PADDING)):
                radii = self.radii[nodes] + reach
                yield Blob(colour, self.centres[nodes], radii, inner.reshape(-1, 4), 2 * reach + 4)

    def outlines(self, palette: Palette) -> str:
        """The regions as SVG."""
        parts = []
        for blob in self.blobs(palette):
            path = "".join("M{:.1f} {:.1f}L{:.1f} {:.1f}".format(*ends) for ends in blob.lines)
            parts.append(f'<path d="{path}" stroke="{blob.colour}" stroke-width="{blob.width}"/>')
            parts += [
                f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}" fill="{blob.colour}"/>'
                for (x, y), radius in zip(blob.centres, blob.radii, strict=True)
            ]
        size = 'width="{:.0f}" height="{:.0f}"'.format(*self.size)
        return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{"".join(parts)}</svg>'
