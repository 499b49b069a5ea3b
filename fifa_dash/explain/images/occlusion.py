"""Saliency without gradients: cover a patch, and see how far the model's values move."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np

from fifa_dash._utils.arrays import Floats
from fifa_dash.data.images.images import Images

#: A patch is this part of each side, and moves by half its size.
PATCHES = 7


def occlusion(values: Callable[[Images], Floats], images: Images, cover: np.ndarray) -> Floats:
    """Images by units by height by width: the mean change over the patches that hold a pixel."""
    down, across = (_strips(side) for side in images.shape[:2])
    patches, maps = list(product(down, across)), []
    spread_down, spread_across = _spread(down), _spread(across)
    for image in images.pixels:
        covered = np.repeat(image[None], len(patches) + 1, axis=0)
        for copy, patch in zip(covered[1:], patches, strict=True):
            copy[patch] = cover
        results = values(replace(images, pixels=covered))
        changes = np.abs(results[1:] - results[0]).T.reshape(-1, len(down), len(across))
        maps.append(spread_down @ changes @ spread_across.T)
    return np.array(maps, np.float32)


def _spread(strips: list[slice]) -> Floats:
    """Pixels by strips: the weights that average the strips over each pixel."""
    holds = np.zeros((strips[-1].stop, len(strips)))
    for place, strip in enumerate(strips):
        holds[strip, place] = 1
    return holds / holds.sum(axis=1, keepdims=True)


def _strips(side: int) -> list[slice]:
    size = max(1, round(side / PATCHES))
    starts = {*range(0, side - size, max(1, size // 2)), side - size}
    return [slice(start, start + size) for start in sorted(starts)]
