"""Read the image files that a column names."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, TypeVar

import numpy as np
from PIL import Image, ImageOps

from fifa_dash.errors import InputError

T = TypeVar("T")
#: Gives the file of that name, or raises FileNotFoundError.
Finder = Callable[[str], Path | IO[bytes]]
ENDINGS = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")
#: Pillow knows more, but hands some of them to other programs.
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP")
#: Images that would take more memory than this are scaled down.
MOST_BYTES = 1e9


def read_images(
    names: Sequence[str], find: Finder, shape: tuple[int, ...] | None = None
) -> tuple[np.ndarray, list[str]]:
    """All in one `shape`, by default their commonest, with notes. An empty name gives black."""
    notes = []
    if not (distinct := list(dict.fromkeys(filter(None, names)))) and shape is None:
        raise InputError("The column of images names no file.")
    if shape is None:
        headers = [_opened(name, find, _header) for name in distinct]
        shape = _common_shape(headers, len(names))
        if resized := sum(header[:2] != shape[:2] for header in headers):
            notes.append(f"Scaled {resized:,} of the images to {shape[1]} by {shape[0]} pixels.")
    pixels = np.zeros((len(names), *shape), np.uint8)
    for row, name in enumerate(names):
        if name:
            pixels[row] = _opened(name, find, lambda image: _pixels(image, pixels.shape[1:]))
    if lacking := sum(not name for name in names):
        notes.append(f"{lacking:,} of the rows name no image, and get a black one.")
    return pixels[..., 0] if shape[2] == 1 else pixels, notes


def _opened(name: str, find: Finder, read: Callable[[Image.Image], T]) -> T:
    try:
        with Image.open(find(name), formats=FORMATS) as image:
            return read(image)
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"There is no image {name!r}. Check its name and its folder.") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(
            f"{name!r} cannot be read as an image. Save it again as PNG or JPEG."
        ) from error


def _header(image: Image.Image) -> tuple[int, int, int]:
    is_grey = image.mode != "P" and Image.getmodebase(image.mode) == "L"
    is_turned = image.format == "JPEG" and image.getexif().get(0x0112, 1) > 4
    height, width = image.size if is_turned else image.size[::-1]
    return height, width, 1 if is_grey else 3


def _common_shape(headers: list[tuple[int, int, int]], rows: int) -> tuple[int, ...]:
    height, width = Counter(header[:2] for header in headers).most_common(1)[0][0]
    channels = max(header[2] for header in headers)
    scale = min(1, (MOST_BYTES / (rows * height * width * channels)) ** 0.5)
    return max(1, int(height * scale)), max(1, int(width * scale)), channels


def _pixels(image: Image.Image, shape: tuple[int, ...]) -> np.ndarray:
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):  # Pillow's own conversion clips at 255.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = image.convert("L" if shape[2] == 1 else "RGB")
    return np.asarray(image.resize((shape[1], shape[0]), Image.Resampling.BILINEAR)).reshape(shape)
