"""Images and saliency maps as small pictures with captions."""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from fifa_dash._utils.arrays import Floats

SIDE = 112
#: The colour map from no saliency to the most, drawn over the dimmed image.
HEAT = np.array([(120, 20, 130), (230, 70, 50), (255, 170, 20), (255, 255, 170)])


@dataclass(frozen=True, eq=False)
class Tile:
    picture: Image.Image
    caption: str = ""
    #: Its row's position in the table, and whether the model got that row wrong.
    position: int | None = None
    is_wrong: bool = False

    @property
    def address(self) -> str:
        self.picture.save(stream := io.BytesIO(), "PNG")
        return png_data_uri(stream.getvalue())


def png_data_uri(png: bytes) -> str:
    """Return a data URI, so that a page can embed its pictures."""
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def draw_image(pixels: NDArray[Any], span: tuple[float, float]) -> Image.Image:
    """Draw an image at most `SIDE` pixels a side. Small ones are left to the viewer to enlarge."""
    low, high = span
    levels = np.clip((pixels - float(low)) * 255 / (high - low or 1), 0, 255).round()
    channels = [0, 0, 0] if pixels.shape[2] == 1 else [0, 1, 2]
    picture = Image.fromarray(levels.astype(np.uint8)[..., channels])
    picture.thumbnail((SIDE, SIDE))
    return picture


def with_heat_map(picture: Image.Image, saliency: Floats) -> Image.Image:
    """Overlay a saliency map, scaled to its own maximum."""
    heat_map = Image.fromarray(saliency.astype(np.float32))
    heat = np.asarray(heat_map.resize(picture.size, Image.Resampling.BILINEAR))
    heat = heat / (heat.max() or 1)
    stops = np.linspace(0, 1, len(HEAT))
    colours = np.stack([np.interp(heat, stops, channel) for channel in HEAT.T], axis=2)
    grey, cover = np.asarray(picture.convert("L"))[..., None] * 0.45, heat[..., None] ** 0.8
    return Image.fromarray((grey * (1 - cover) + colours * cover).astype(np.uint8))


def contact_sheet(tiles: Sequence[Tile], across: int = 8) -> Image.Image:
    """Arrange the tiles in one picture, which a notebook shows and `save` writes."""
    shapes = [tile.picture.size for tile in tiles]
    sizes = [[max(1, round(side * (SIDE / max(shape)))) for side in shape] for shape in shapes]
    tallest, lines = max(size[1] for size in sizes), max(t.caption.count("\n") + 1 for t in tiles)
    across, width, height = min(across, len(tiles)), SIDE + 8, tallest + 14 * lines + 18
    sheet = Image.new("RGB", (across * width, math.ceil(len(tiles) / across) * height), "white")
    pen = ImageDraw.Draw(sheet)
    for place, (tile, size) in enumerate(zip(tiles, sizes, strict=True)):
        left, top = place % across * width + 4, place // across * height + 4
        sheet.paste(tile.picture.resize(size, Image.Resampling.NEAREST), (left, top))
        caption = "\n".join(line[:22] for line in tile.caption.replace("→", "->").splitlines())
        pen.text((left, top + size[1] + 2), caption, "#a3231b" if tile.is_wrong else "black")
    return sheet
