"""Find and read the image files that a column names."""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, NamedTuple, TypeVar

import numpy as np
from PIL import ExifTags, Image, ImageOps

from fifa_dash._utils import limits
from fifa_dash._utils.errors import InputError

T = TypeVar("T")
#: Returns the file of that name, or raises FileNotFoundError.
Finder = Callable[[str], Path | IO[bytes]]
ENDINGS = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")
#: Pillow knows more, but hands some of them to other programs.
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP")
#: Images that would take more memory than this are scaled down.
MOST_BYTES = 1e9


def read_images(
    names: Sequence[str], find: Finder, shape: tuple[int, ...] | None = None
) -> tuple[np.ndarray, list[str]]:
    """Read images at one `shape`, by default their commonest. An empty name gives black."""
    notes = []
    if not (distinct := list(dict.fromkeys(filter(None, names)))) and shape is None:
        raise InputError("The column of images names no file.")
    headers = [_opened(name, find, _header) for name in distinct]
    is_deep = 2 * sum(header.is_deep for header in headers) > len(headers)
    shape = shape or _common_shape(headers, len(names) * (4 if is_deep else 1))
    if resized := sum(header.sides != shape[:2] for header in headers):
        notes.append(f"Scaled {resized:,} of the images to {shape[1]} by {shape[0]} pixels.")
    pixels = np.zeros((len(names), *shape), np.float32 if is_deep else np.uint8)
    for row, name in enumerate(names):
        if name:
            pixels[row] = _opened(name, find, lambda image: _pixels(image, shape, is_deep))
    if lacking := sum(not name for name in names):
        notes.append(f"{lacking:,} of the rows name no image, and get a black one.")
    return pixels[..., 0] if shape[2] == 1 else pixels, notes


def _opened(name: str, find: Finder, read: Callable[[Image.Image], T]) -> T:
    try:
        quietly = warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning)
        with quietly, Image.open(find(name), formats=FORMATS) as image:
            limits.IMAGE.check(image.width * image.height, repr(name))
            return read(image)
    except Image.DecompressionBombError:
        raise InputError(limits.IMAGE.refusal(repr(name))) from None
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"There is no image {name!r}. Check its name and its folder.") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(
            f"{name!r} cannot be read as an image. Save it again as PNG or JPEG."
        ) from error


class _Header(NamedTuple):
    sides: tuple[int, ...]
    channels: int
    #: Whether a channel has more than 8 bits. Such values are kept as they are.
    is_deep: bool


def _header(image: Image.Image) -> _Header:
    is_grey = image.mode != "P" and Image.getmodebase(image.mode) == "L"
    is_rotated = image.format == "JPEG" and image.getexif().get(ExifTags.Base.Orientation, 1) > 4
    sides = image.size if is_rotated else image.size[::-1]
    return _Header(sides, 1 if is_grey else 3, image.mode[0] in "IF")


def _common_shape(headers: list[_Header], bytes_per_value: int) -> tuple[int, ...]:
    height, width = Counter(header.sides for header in headers).most_common(1)[0][0]
    channels = max(header.channels for header in headers)
    scale = min(1, (MOST_BYTES / (bytes_per_value * height * width * channels)) ** 0.5)
    return max(1, int(height * scale)), max(1, int(width * scale)), channels


def _pixels(image: Image.Image, shape: tuple[int, ...], is_deep: bool) -> np.ndarray:
    image = ImageOps.exif_transpose(image)
    if image.mode[0] in "IF":
        values = np.nan_to_num(np.asarray(image, np.float32))
        # Among 8-bit images it is rescaled to 8 bits, since Pillow's conversion would clip it.
        top = next((t for t in (1, 255, 4_095, 65_535) if values.max() <= t), values.max())
        image = Image.fromarray(values if is_deep else values * np.float32(255 / top))
    elif image.has_transparency_data:
        image = _opaque(image.convert("RGBA"))
    image = image.convert("F" if is_deep else "L" if shape[2] == 1 else "RGB")
    return np.atleast_3d(np.asarray(image.resize((shape[1], shape[0]), Image.Resampling.BILINEAR)))


def _opaque(image: Image.Image) -> Image.Image:
    """Add a background to a one-colour drawing, whose shape lies wholly in the alpha channel."""
    darkest, lightest = np.quantile(np.asarray(image.convert("L")), [0, 1])
    background = Image.new("RGBA", image.size, "white" if darkest < 128 else "black")
    return Image.alpha_composite(background, image) if darkest == lightest else image
