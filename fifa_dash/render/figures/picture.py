"""The graph as a PNG, drawn without a browser."""

import io
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from fifa_dash.render import theme
from fifa_dash.render.figures.colouring import Colouring, Legend
from fifa_dash.render.figures.drawing import Drawing

#: Pillow's shapes have hard edges, so they are drawn this much larger and then shrunk.
SMOOTHING = 2
MARGIN, LEGEND = 24, np.array([280, 52])


def thumbnail(drawing: Drawing, colouring: Colouring) -> bytes:
    """Too small for a legend or a label, so the outline is bold."""
    bold = replace(theme.LIGHT, outline=theme.SELECTION, region="#b9b0f5")
    return _drawn(replace(drawing, labels={}), colouring, bold, SMOOTHING, legend=False)


def picture(drawing: Drawing, colouring: Colouring) -> bytes:
    return _drawn(drawing, colouring, theme.LIGHT, 2 * SMOOTHING, legend=True)


def _drawn(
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
    for centre, radius, colour in zip(
        drawing.centres, drawing.radii, colouring.colours, strict=True
    ):
        pen.circle(at(*centre), radius * zoom, colour, palette.edge, zoom // 2)
    for node, mark in drawing.labels.items():
        x, y = drawing.centres[node] - [0, drawing.radii[node] + 14]
        half = 5 + pen.textlength(mark, font) / zoom / 2
        pen.rounded_rectangle(at(x - half, y - 9, x + half, y + 9), 4 * zoom, palette.ink)
        pen.text(at(x, y), mark, "white", font, "mm")  # type: ignore[arg-type]
    if legend:
        image.paste(
            _legend(colouring.legend, zoom), (MARGIN * zoom, int(at(drawing.size[1] + 8)[0]))
        )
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
