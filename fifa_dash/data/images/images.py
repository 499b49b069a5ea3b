"""An image per row."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fifa_dash._utils.arrays import Floats, Ints, subsample
from fifa_dash._utils.errors import InputError

Layout = Literal["flat", "flat by channel", "grey", "channels first", "channels last"]
CHANNELS = (1, 3, 4)
#: Where pixels stand in for activations, larger images are averaged down to this many a side.
COARSE = 32
#: Integers up to this are grey levels of a few bits, and not nearly black bytes.
FEW_LEVELS = 31
#: The images from which the background and the order of the channels are estimated.
SAMPLE = 200


@dataclass(frozen=True, eq=False)
class Images:
    #: Rows by height by width by channels, with the user's own values.
    pixels: NDArray[Any]
    #: How the user's array was shaped, and so how their function expects a batch.
    layout: Layout
    #: The table's one column of file names, or its columns of pixels.
    columns: tuple[str, ...] = ()
    #: The type of the user's values, in which their function gets them.
    dtype: str = "uint8"

    @classmethod
    def of(cls, array: NDArray[Any], columns: tuple[str, ...] = ()) -> Images:
        layout: Layout
        if array.ndim == 2 and (shape := square(array.shape[1])):
            pixels, layout = _unflattened(array, shape)
        elif array.ndim == 3:
            pixels, layout = array[..., None], "grey"
        elif array.ndim == 4 and array.shape[3] in CHANNELS:
            pixels, layout = array, "channels last"
        elif array.ndim == 4 and array.shape[1] in CHANNELS:
            pixels, layout = np.moveaxis(array, 1, 3), "channels first"
        else:
            raise InputError(
                "Images must be rows by height by width, with 1, 3 or 4 channels before or after "
                f"those two, or else the pixels of a square; got the shape {array.shape}."
            )
        if not pixels.size:
            raise InputError(f"The images have no pixels; got the shape {array.shape}.")
        fits = array.dtype.kind in "iu" and array.min() >= 0 and FEW_LEVELS < array.max() < 256
        are_bytes = array.dtype == np.uint8 or fits
        pixels = np.array(pixels, np.uint8 if are_bytes else np.float32, order="C")
        np.nan_to_num(pixels, copy=False, posinf=0, neginf=0)
        return cls(pixels, layout, columns, array.dtype.name)

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, rows: Ints | slice) -> Images:
        return replace(self, pixels=self.pixels[rows])

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pixels.shape[1:]

    @cached_property
    def span(self) -> tuple[float, float]:
        """The values that are drawn as black and as white."""
        if self.pixels.dtype == np.uint8 and self.pixels.max() > FEW_LEVELS:
            return 0, 255
        # A few images with a placeholder among their values must not wash out the others.
        lows, highs = self.pixels.min(axis=(1, 2, 3)), self.pixels.max(axis=(1, 2, 3))
        return float(np.quantile(lows, 0.02)), float(np.quantile(highs, 0.98))

    @cached_property
    def background(self) -> NDArray[Any]:
        """The median colour, with which occlusion covers a patch."""
        colours = subsample(self.pixels, SAMPLE).reshape(-1, self.shape[2])
        return np.median(colours, axis=0).astype(self.pixels.dtype)

    def mean(self, rows: Ints) -> Floats:
        total = np.zeros(self.shape)
        for start in range(0, len(rows), 256):
            total += self.pixels[rows[start : start + 256]].sum(axis=0, dtype=float)
        return total / max(len(rows), 1)

    def coarse(self) -> Floats:
        """Return each image flattened, averaged down to at most `COARSE` pixels a side."""
        step = -(-max(self.shape[:2]) // COARSE)
        down, across = (np.arange(0, side, step) for side in self.shape[:2])
        sums = [
            np.add.reduceat(np.add.reduceat(part.astype(np.float32), down, 1), across, 2)
            for part in np.array_split(self.pixels, len(self) // 64 + 1)
        ]
        return np.concatenate(sums).reshape(len(self), -1) / step**2

    def as_given(self) -> NDArray[Any]:
        match self.layout:
            case "flat":
                return self.pixels.reshape(len(self), -1)
            case "flat by channel":
                return np.moveaxis(self.pixels, 3, 1).reshape(len(self), -1)
            case "grey":
                return self.pixels[..., 0]
            case "channels first":
                return np.moveaxis(self.pixels, 3, 1)
        return self.pixels

    def as_floats(self) -> Images:
        """Scale bytes to the range 0 to 1, as networks take them. Keep other values."""
        is_bytes = self.pixels.dtype == np.uint8
        return replace(self, pixels=self.pixels / np.float32(255)) if is_bytes else self


def _unflattened(array: NDArray[Any], shape: tuple[int, int, int]) -> tuple[NDArray[Any], Layout]:
    """Reshape flat images as interleaved or planar channels, whichever is smoother."""
    candidates: dict[Layout, NDArray[Any]] = {
        "flat": array.reshape(len(array), *shape),
        "flat by channel": np.moveaxis(array.reshape(len(array), shape[2], *shape[:2]), 1, 3),
    }

    def roughness(layout: Layout) -> float:
        sample = np.nan_to_num(subsample(candidates[layout], SAMPLE).astype(float))
        return sum(float(np.abs(np.diff(sample, axis=axis)).sum()) for axis in (1, 2))

    return candidates[layout := min(candidates, key=roughness)], layout


def square(values: int) -> tuple[int, int, int] | None:
    """Return the shape of the grey or colour square that has this many values.

    >>> square(784), square(3072), square(785)
    ((28, 28, 1), (32, 32, 3), None)
    """
    sides = ((math.isqrt(values // channels), channels) for channels in (1, 3))
    return next(((side, side, c) for side, c in sides if side * side * c == values), None)
