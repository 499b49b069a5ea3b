"""Give a table its images: from an array, a column of file names, or columns of pixels."""

import io
import os
import re
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import IO, Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from PIL import ExifTags, Image, ImageOps

from fifa_dash._utils import limits
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import names
from fifa_dash._utils.writing import safe_filename
from fifa_dash.data.frames import Frame
from fifa_dash.data.images.images import Images, square
from fifa_dash.data.variables import Variable
from fifa_dash.io import array_files
from fifa_dash.io.column_names import find_column, find_columns

_PIXEL = re.compile(r"(pixel|pix|px)[ _]?\d+(_\d+)?|\d+x\d+", re.IGNORECASE)
#: Columns with such names are guessed to be an image from 8 by 8 pixels on.
FEWEST_PIXELS = 64
T = TypeVar("T")
#: Returns the file of that name, or raises FileNotFoundError.
Finder = Callable[[str], Path | IO[bytes]]
ENDINGS = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")
#: Pillow knows more, but hands some of them to other programs.
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP")
#: Images that would take more memory than this are scaled down.
MOST_BYTES = 1e9
_Location = Path | tuple[zipfile.ZipFile, str]


def with_images(
    frame: Frame, given: Any, find: Finder | None = None, shape: tuple[int, ...] | None = None
) -> Frame:
    """Load images. Files are located by `find`, or beside the table, and scaled to `shape`."""
    table = frame.table
    if isinstance(given, list | tuple) and len(given) == 1 and _is_text(given):
        (given,) = given
    if isinstance(given, str | os.PathLike) and str(given).lower().endswith(array_files.ENDINGS):
        given, *others = array_files.named_arrays(given, "images").values()
        if others:
            raise InputError("The file of images holds several arrays. Save the images alone.")
    elif isinstance(given, str | os.PathLike) and str(given) not in table and _holds_files(given):
        find = GivenFiles([Path(given).expanduser()])
        return with_guessed_images(frame, find, shape, is_needed=True)
    if not _is_text(given):
        return replace(frame, images=Images.of(frame.per_row(given, "images")))
    texts: list[Any] = [given] if isinstance(given, str | os.PathLike) else list(given)
    columns: tuple[str, ...] = ()
    if len(texts) == len(table) and str(texts[0]).lower().endswith(ENDINGS):
        files = pd.Series(texts)
    elif len(texts) > 1:
        return replace(frame, images=_from_pixels(table, find_columns(table, texts, "images")))
    else:
        columns = (find_column(table.columns, texts[0], "images"),)
        files = table[columns[0]]
    listed = files.astype("str").fillna("").str.strip().tolist()
    pixels, notes = read_images(listed, find or _beside(frame), shape)
    return replace(frame, images=Images.of(pixels, columns), notes=(*frame.notes, *notes))


def with_guessed_images(
    frame: Frame, find: Finder | None, shape: tuple[int, ...] | None = None, *, is_needed: bool
) -> Frame:
    """Guess the image columns. Unless `is_needed`, unreadable images give a note and no error."""
    pixels = [name for name in frame.table if _PIXEL.fullmatch(name)]
    pixels.sort(key=lambda name: [int(number) for number in re.findall(r"\d+", name)])
    if len(pixels) >= FEWEST_PIXELS and square(len(pixels)):
        columns, what = pixels, f"{pixels[0]!r} to {pixels[-1]!r}"
    elif columns := [name for name in frame.table if _names_images(frame.table[name])][:1]:
        what = names(columns)
    elif is_needed:
        cause = "No column holds pixels or names of image files."
        raise InputError(cause, "Give images= (--images).", option="images")
    else:
        return frame
    try:
        frame = with_images(frame, columns, find or _beside(frame, is_confined=True), shape)
    except InputError as error:
        if is_needed:
            raise
        return replace(frame, notes=(*frame.notes, f"{what} seems to name images. {error}"))
    return replace(frame, notes=(*frame.notes, f"Took {what} as the images."))


def _holds_files(path: str | os.PathLike[str]) -> bool:
    return str(path).lower().endswith(".zip") or Path(path).expanduser().is_dir()


def _is_text(given: Any) -> bool:
    if isinstance(given, list | tuple | pd.Index | pd.Series | np.ndarray) and len(given):
        given = next(iter(given))
    return isinstance(given, str | os.PathLike)


def _from_pixels(table: pd.DataFrame, columns: tuple[str, ...]) -> Images:
    values = np.nan_to_num([Variable("").encode(table[n]).astype(np.float32) for n in columns])
    is_whole = not (values % 1).any() and np.abs(values).max() < 2**31
    return Images.of(values.T.astype(np.int32) if is_whole else values.T, columns)


def _names_images(column: pd.Series) -> bool:
    if column.dtype.kind != "O":
        return False
    cells = column.head(50).dropna().astype("str").str.strip().str.lower()
    return bool(len(cells) and cells.str.endswith(ENDINGS).all())


def _beside(frame: Frame, *, is_confined: bool = False) -> Finder:
    """Find files beside the table. A guessed column is confined to the table's folder."""
    folder = frame.files[0].parent if frame.files else Path.cwd()

    def find(name: str) -> Path:
        file = folder / Path(PureWindowsPath(name).as_posix()).expanduser()
        if is_confined and not file.resolve().is_relative_to(folder.resolve()):
            raise InputError(
                "They lie outside the table's folder. To read them, name the column with "
                "images= (--images)."
            )
        return file if file.exists() or is_confined else Path(name)

    return find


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


class GivenFiles:
    """A `Finder` that looks in the given files, folders and zips, and nowhere else.

    It matches by file name, and among several of one name by their parent folders.
    """

    def __init__(self, paths: Iterable[Path]) -> None:
        self._files: dict[str, list[tuple[list[str], _Location]]] = {}
        self._claimed: dict[_Location, list[str]] = {}
        for path in paths:
            for name, place in _contents(path):
                *folders, last = _parts(name)
                self._files.setdefault(last, []).append((folders, place))

    def __call__(self, name: str) -> Path | IO[bytes]:
        *folders, last = parts = _parts(name)
        if not (alike := self._files.get(last)):
            raise InputError(f"{name!r} is not among the files. Add the images, or a .zip of them.")
        shared = [_common_suffix(folders, own) for own, _ in alike]
        place = alike[shared.index(max(shared))][1]
        if shared.count(max(shared)) > 1 or self._claimed.setdefault(place, parts) != parts:
            raise InputError(
                f"Several images have the name of {name!r}. Zip them in their folders."
            )
        if isinstance(place, Path):
            return place
        archive, entry = place
        limits.IMAGE_FILE.check(archive.getinfo(entry).file_size, repr(name))
        try:
            return io.BytesIO(archive.read(entry))
        except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise InputError(f"{name!r} cannot be unpacked. Zip it with no password.") from error


def _contents(path: Path) -> list[tuple[str, _Location]]:
    if path.is_dir():
        return [(str(file.relative_to(path)), file) for file in path.rglob("*") if file.is_file()]
    if path.suffix.lower() != ".zip":
        return [(path.name, path)]
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, OSError):
        raise InputError(f"{path.name} is missing or damaged. Pack the images again.") from None
    return [(name, (archive, name)) for name in archive.namelist()]


def _common_suffix(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(reversed(one), reversed(other), strict=False))
    return next((depth for depth, (a, b) in pairs if a != b), min(len(one), len(other)))


def _parts(name: str) -> list[str]:
    """Split a path, and normalise special characters as an upload does."""
    parts = PureWindowsPath(name).parts or ("",)
    return [safe_filename(part).lower() for part in parts]
