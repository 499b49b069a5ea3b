"""Tests by entity, since a rule on inputs may be a mere proxy for a few entities.

A group must stand out within entities, or between them with each counted once, or else name them.
"""

from collections.abc import Iterable

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.data.conditions import Among
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.entities import Entities, are_many
from fifa_dash.groups.regions.shapes import Region, Shape
from fifa_dash.stats.tests import (
    CROSS_FITTING_INFLATION,
    FEWEST_FOR_NORMAL,
    cluster_means_p_value,
    stratified_p_value,
)

#: The level at which a condition on attributes stays, or many held-out entities back a group.
ALPHA = 0.05
#: Each threshold of a rule was picked among about this many per column, of this many columns.
THRESHOLDS, FEWEST_COLUMNS = 20, 5


def named_in(region: Region, groupings: Iterable[Entities]) -> Entities | None:
    """Return the entities that the region lists by name, if any."""
    return next((each for each in groupings if any(_lists(s, each) for s in region.shapes)), None)


def _lists(shape: Shape, entities: Entities) -> bool:
    """Whether the shape lists entities. A range of ids is no list, since it admits new ones."""
    name = entities.variable.name if entities.variable else None
    return any(isinstance(each, Among) and each.variable.name == name for each in shape.conditions)


def without_proxies(shape: Shape, signal: Floats, pool: Mask, dataset: Dataset) -> Shape:
    """Drop the conditions on the entities' attributes that fail the test on cluster means.

    Where the entity is an input, names take their place, and the rows stay the same.
    """
    for entities in dataset.entities:
        if (others := _without_attributes(shape, entities)) == shape:
            continue
        inside, around = shape.contains(dataset), pool & others.contains(dataset)
        p_value = cluster_means_p_value(signal[around], inside[around], entities.codes[around], 1)
        holds = p_value * _rule_count(entities, shape.parameters - others.parameters) < ALPHA
        is_an_input = entities.variable and entities.variable.name in dataset.inputs.places
        if _lists(shape, entities) or (is_an_input and not holds):
            shape = by_name(shape, entities, inside)
        elif others.variables and not holds:
            shape = others
    return shape


def by_name(shape: Shape, entities: Entities, rows: Mask) -> Shape:
    """Replace the shape's conditions on attributes by a list of the entities in `rows`."""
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
    cross_fitted: bool,
) -> float:
    """Return the least p-value of three tests: within, between held-out and between all entities.

    `parameters` counts the thresholds and weights that were fitted for the group.
    """
    inflation = CROSS_FITTING_INFLATION if cross_fitted else 1

    def on(rows: Mask) -> tuple[Floats, Mask, Ints]:
        return signal[rows], inside[rows], entities.codes[rows]

    # A dozen named machines are the whole population, and no sample.
    are_sampled = entities.variable is None or are_many(entities.codes)
    p_values = [stratified_p_value(*on(pool & held_out), inflation, are_sampled=are_sampled)]
    if entities.are_held_out:
        p_values.append(cluster_means_p_value(*on(pool & held_out), inflation))
        # The test by row allows for held-out entities, and is sound unless a few carry the group.
        are_enough = entities.count_in(inside & pool & held_out) >= FEWEST_FOR_NORMAL
        if are_enough and p_values[-1] < ALPHA:
            return 0.0
    # Entities that the search has seen are evidence too, with Bonferroni's correction.
    p_values.append(cluster_means_p_value(*on(pool), 1) * _rule_count(entities, parameters))
    return min(p_values)


def _rule_count(entities: Entities, parameters: int) -> float:
    """Estimate the number of rules with that many parameters, among which the search chose."""
    return float(THRESHOLDS * max(len(entities.attributes), FEWEST_COLUMNS)) ** min(parameters, 50)
