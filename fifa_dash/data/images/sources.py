"""Give a table its images: from an array, a column of file names, or columns of pixels."""

import os
import re
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import names
from fifa_dash.data.frames import Frame
from fifa_dash.data.images.files import ENDINGS, Finder, read_images
from fifa_dash.data.images.images import Images, square
from fifa_dash.data.images.lookup import GivenFiles
from fifa_dash.data.variables import Variable
from fifa_dash.io import array_files
from fifa_dash.io.column_names import find_column, find_columns

_PIXEL = re.compile(r"(pixel|pix|px)[ _]?\d+(_\d+)?|\d+x\d+", re.IGNORECASE)
#: Columns with such names are guessed to be an image from 8 by 8 pixels on.
FEWEST_PIXELS = 64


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
