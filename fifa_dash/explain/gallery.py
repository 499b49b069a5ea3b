"""Example images and mean images of a set of rows."""

from collections.abc import Sequence

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.images.images import Images
from fifa_dash.explain.tiles import Tile, draw_image, with_heat_map

#: Averaging more images than this makes no visible difference.
MOST_AVERAGED = 5_000


def images_of(dataset: Dataset) -> Images:
    if dataset.frame.images is None:
        raise InputError("The analysis has no images.", "Give images= (--images).", option="images")
    return dataset.frame.images


def row_tiles(dataset: Dataset, rows: Ints) -> list[Tile]:
    """Return the rows' images, each captioned with its truth and its prediction."""
    images, outcome, tiles = images_of(dataset), dataset.outcome, []
    for row, position in zip(rows, dataset.positions[rows].tolist(), strict=True):
        true, predicted = map(outcome.variable.show, (outcome.truth[row], outcome.prediction[row]))
        is_wrong = bool(outcome.confusions(np.array([row])))
        between = "\n" if len(true + predicted) > 6 else " "
        picture = draw_image(images.pixels[position], images.span)
        tiles.append(Tile(picture, f"{true}{between}→ {predicted}", position, is_wrong))
    return tiles


def mean_image(dataset: Dataset, members: Mask, most: int | None = None) -> Floats:
    positions = dataset.positions[members]
    return images_of(dataset).mean(positions if most is None else subsample(positions, most))


def mean_tiles(dataset: Dataset, sides: Sequence[Mask], names: Sequence[str]) -> list[Tile]:
    """Return the mean image of each non-empty side, on one scale, and their difference."""
    shown = [(side, name) for side, name in zip(sides, names, strict=True) if side.any()]
    means = [mean_image(dataset, side, MOST_AVERAGED) for side, _ in shown]
    span = (images_of(dataset).span[0], float(np.max(means)))
    tiles = [
        Tile(draw_image(mean, span), f"{name}\n{count(int(side.sum()), 'row')}")
        for mean, (side, name) in zip(means, shown, strict=True)
    ]
    if len(means) == 2:
        difference = np.abs(means[0] - means[1]).max(axis=2)
        tiles.append(Tile(with_heat_map(tiles[0].picture, difference), "Difference"))
    return tiles
