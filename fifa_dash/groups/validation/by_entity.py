"""A rule on inputs may be only a roundabout list of a few entities.

So a group must stand out within entities, or between them with each counted once; or else it must
name them.
"""

from collections.abc import Iterable

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.data.conditions import Among
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.entities import Entities, are_many
from fifa_dash.groups.regions.shapes import Definition, Shape
from fifa_dash.stats.tests import SHARED_LUCK, excess_score

#: The p-value below which a condition on the entities' attributes stays in a shape.
HOLDS = 0.05
#: With fewer entities inside, the tail of the normal distribution is too hopeful.
FEWEST_FOR_NORMAL = 20
#: Each threshold of a rule was picked among about this many per column, of this many columns.
THRESHOLDS, FEWEST_COLUMNS = 20, 5


def named_in(definition: Definition, groupings: Iterable[Entities]) -> Entities | None:
    """The entities that it picks by name, if it does."""
    shapes = definition.shapes
    return next((each for each in groupings if any(_lists(shape, each) for shape in shapes)), None)


def _lists(shape: Shape, entities: Entities) -> bool:
    """A range of their numbers is no list: it would take in new ones."""
    name = entities.variable.name if entities.variable else None
    return any(isinstance(each, Among) and each.variable.name == name for each in shape.conditions)


def without_proxies(shape: Shape, signal: Floats, pool: Mask, dataset: Dataset) -> Shape:
    """The shape without such conditions on the entities' attributes as do not hold by entity.

    Where the entity is an input, names take their place, and the rows stay the same.
    """
    for entities in dataset.entities:
        if (others := _without_attributes(shape, entities)) == shape:
            continue
        inside, around = shape.contains(dataset), pool & others.contains(dataset)
        p_value = _between(signal[around], inside[around], entities.codes[around], 1)
        holds = p_value * _rules(entities, shape.parameters - others.parameters) < HOLDS
        is_an_input = entities.variable and entities.variable.name in dataset.inputs.places
        if _lists(shape, entities) or (is_an_input and not holds):
            shape = by_name(shape, entities, inside)
        elif others.variables and not holds:
            shape = others
    return shape


def by_name(shape: Shape, entities: Entities, rows: Mask) -> Shape:
    """With the entities of these rows named, in place of all that is constant within each."""
    named = Shape((among(entities, np.unique(entities.values[rows])),))
    return named & _without_attributes(shape, entities)


def _without_attributes(shape: Shape, entities: Entities) -> Shape:
    fixed = entities.columns
    return Shape(
        tuple(each for each in shape.conditions if each.variable.name not in fixed),
        tuple(each for each in shape.surfaces if {a.variable.name for a in each.axes} - fixed),
    )


def among(entities: Entities, values: Floats) -> Among:
    assert entities.variable is not None
    is_gap = np.isnan(values)
    return Among(entities.variable, tuple(values[~is_gap].tolist()), gaps=bool(is_gap.any()))


def p_value_by_entity(
    signal: Floats,
    inside: Mask,
    pool: Mask,
    held_out: Mask,
    entities: Entities,
    parameters: int,
    *,
    rotated: bool,
) -> float:
    """`parameters` counts the thresholds and weights that were fitted to draw the group."""
    inflation = SHARED_LUCK if rotated else 1

    def on(rows: Mask) -> tuple[Floats, Mask, Ints]:
        return signal[rows], inside[rows], entities.codes[rows]

    # A dozen named machines are all that there are, and no sample of machines.
    are_sampled = entities.variable is None or are_many(entities.codes)
    p_values = [_within(*on(pool & held_out), inflation, are_sampled=are_sampled)]
    if entities.are_held_out:
        p_values.append(_between(*on(pool & held_out), inflation))
        # The test by row allows for these, and is sound unless a few of them carry the group.
        if (
            entities.count_in(inside & pool & held_out) >= FEWEST_FOR_NORMAL
            and p_values[-1] < HOLDS
        ):
            return 0.0
    # Entities that the search has seen are evidence too, once corrected for every rule it had.
    p_values.append(_between(*on(pool), 1) * _rules(entities, parameters))
    return min(p_values)


def _rules(entities: Entities, parameters: int) -> float:
    """About how many different rules with that many parameters there are."""
    return float(THRESHOLDS * max(len(entities.attributes), FEWEST_COLUMNS)) ** min(parameters, 50)


def _within(
    signal: Floats, inside: Mask, codes: Ints, inflation: float, *, are_sampled: bool
) -> float:
    """A stratified test, as Mantel and Haenszel's: each entity is its own control.

    Where a few sampled entities have all the excess, the cluster-robust variance is the larger.
    """
    sizes = np.maximum(np.bincount(codes), 1)
    centred = signal - (np.bincount(codes, signal) / sizes)[codes]
    shares = np.bincount(codes, inside) / sizes
    weights, excess = sizes * shares * (1 - shares), np.bincount(codes, centred * inside)
    variance = float(weights @ (np.bincount(codes, centred**2) / np.maximum(sizes - 1, 1)))
    if variance < 1e-12:
        return 1.0
    if not are_sampled:
        return float(scipy.special.ndtr(-excess.sum() / (variance * inflation) ** 0.5))
    if (others := weights.sum() ** 2 / (weights @ weights) - 1) < 0.1:
        return 1.0
    uneven = excess - weights * excess.sum() / weights.sum()
    robust = max(variance, float(uneven @ uneven) * (others + 1) / others)
    # Satterthwaite's degrees of freedom: only the part beyond `variance` rests on few entities.
    freedom = others / max(1 - variance / robust, 1e-3) ** 2
    return float(scipy.special.stdtr(freedom, -excess.sum() / (robust * inflation) ** 0.5))


def _between(signal: Floats, inside: Mask, codes: Ints, inflation: float) -> float:
    """The units are each entity's mean inside the group, and its mean outside."""
    units, of_row = np.unique(2 * codes + inside, return_inverse=True)
    is_inside = units % 2 == 1
    if is_inside.all() or not is_inside.any():
        return 1.0
    means = np.bincount(of_row, signal) / np.bincount(of_row)
    score = excess_score(means, is_inside, inflation)
    if is_inside.sum() < FEWEST_FOR_NORMAL:
        return float(np.exp(-(score**2) / 2))  # Chernoff's bound
    return float(scipy.special.ndtr(-score))
