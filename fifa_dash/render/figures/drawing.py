"""The Mapper graph in pixels, with its groups outlined: as SVG, and as PNG without a browser."""

from __future__ import annotations

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash.mapper.layout import Layout
from fifa_dash.render import theme
from fifa_dash.render.figures.colouring import Colouring, Legend
from fifa_dash.render.theme import Palette

#: In pixels: the drawing's longer side, and the largest size of one unit of the layout.
SIDE, LARGEST_UNIT = 640, 40
PADDING, RIM, MARGIN, LEGEND = 5.0, 1.2, 24, np.array([280, 52])
MOST_OUTLINES = 6
#: Pillow does not anti-alias shapes, so they are drawn this much larger and then shrunk.
SMOOTHING = 2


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
    #: Each region's label, by the node that it is shown at.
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
        """Yield each region twice, the second time slightly thinner, which leaves an outline."""
        for nodes in reversed(self.regions):
            inner = self.centres[self.edges[np.isin(self.edges, nodes).all(axis=1)]]
            for colour, reach in ((palette.outline, PADDING + RIM), (palette.region, PADDING)):
                radii = self.radii[nodes] + reach
                yield Blob(colour, self.centres[nodes], radii, inner.reshape(-1, 4), 2 * reach + 4)

    def outlines(self, palette: Palette) -> str:
        """Return the regions as SVG."""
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


def thumbnail(drawing: Drawing, colouring: Colouring) -> bytes:
    """Draw a PNG that is too small for a legend or labels, and so has a bold outline."""
    bold = replace(theme.LIGHT, outline=theme.SELECTION, region="#b9b0f5")
    return _png(replace(drawing, labels={}), colouring, bold, SMOOTHING, legend=False)


def picture(drawing: Drawing, colouring: Colouring) -> bytes:
    return _png(drawing, colouring, theme.LIGHT, 2 * SMOOTHING, legend=True)


def _png(
    drawing: Drawing, colouring: Colouring, palette: theme.Palette, zoom: int, *, legend: bool
) -> bytes:
    size = np.maximum(drawing.size, LEGEND * legend) + 2 * MARGIN + [0, LEGEND[1] * legend]
    image = Image.new("RGB", tuple((size * zoom).astype(int).tolist()), "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(12 * zoom)

    def at(*coordinates: float) -> list[float]:
        return [(each + MARGIN) * zoom for each in coordinates]

    for blob in drawing.blobs(palette):
        for ends in blob.lines:
            pen.line(at(*ends), blob.colour, round(blob.width * zoom))
        for centre, radius in zip(blob.centres, blob.radii, strict=True):
            pen.circle(at(*centre), radius * zoom, blob.colour)
    for ends in drawing.centres[drawing.edges]:
        pen.line(at(*ends.ravel()), palette.edge, zoom)
    nodes = zip(drawing.centres, drawing.radii, colouring.colours, strict=True)
    for centre, radius, colour in nodes:
        pen.circle(at(*centre), radius * zoom, colour, palette.edge, zoom // 2)
    for node, mark in drawing.labels.items():
        x, y = drawing.centres[node] - [0, drawing.radii[node] + 14]
        half = 5 + pen.textlength(mark, font) / zoom / 2
        pen.rounded_rectangle(at(x - half, y - 9, x + half, y + 9), 4 * zoom, palette.ink)
        pen.text(at(x, y), mark, "white", font, "mm")  # type: ignore[arg-type]
    if legend:
        left, top = map(int, at(0, drawing.size[1] + 8))
        image.paste(_legend(colouring.legend, zoom), (left, top))
    image.reduce(SMOOTHING).save(content := io.BytesIO(), "PNG", compress_level=3)
    return content.getvalue()


def _legend(legend: Legend, zoom: int) -> Image.Image:
    width, height = (LEGEND * zoom).tolist()
    image = Image.new("RGB", (width, height), "white")
    pen, font, ink = ImageDraw.Draw(image), ImageFont.load_default(11 * zoom), theme.LIGHT.ink
    pen.text((0, 0), legend.title, ink, font)
    for x, colour in enumerate(theme.shades(legend.scale, np.linspace(0, 1, width))):
        pen.line((x, 18 * zoom, x, 27 * zoom), colour)
    for place, label in zip(np.linspace(0, 1, len(legend.labels)), legend.labels, strict=True):
        pen.text((place * (width - pen.textlength(label, font)), 31 * zoom), label, ink, font)
    return image
