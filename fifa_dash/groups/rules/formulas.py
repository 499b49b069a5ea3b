"""Restate a fitted plane or quadric as formulas in the user's units, with few terms and digits."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask, subsample
from fifa_dash.data.variables import Columns, EncodedRows
from fifa_dash.groups.regions.boxes import roundest
from fifa_dash.groups.regions.shapes import Axis, Surface
from fifa_dash.groups.regions.surfaces import SurfaceSearch, Term, Weights
from fifa_dash.groups.regions.target import FEWEST_FITTED

#: A formula is fitted on at most this many rows from each side of the surface.
MOST_PER_SIDE = 5_000
#: The significant digits that are tried, and the share of its rows that rounding may get wrong.
DIGITS, ROUNDING_LOSS = (1, 2, 3, 4), 0.015
#: No row may lie this close to the surface, relative to the size of the terms. Its side would
#: depend on the order of the arithmetic, which differs between pandas and databases.
TIE = 1e-12


def formulas(surface: Surface, inputs: EncodedRows, pool: Mask) -> list[Surface]:
    """Return formulas that approximate the surface in `pool`, from the most terms to the fewest."""
    found = [surface] if surface.is_formula else []
    variables = tuple(dict.fromkeys(axis.variable for axis in surface.axes))
    if any(each.kind != "number" for each in variables):
        return found
    table = Columns(variables, np.array([inputs.values_of(each) for each in variables]))
    complete, inside = pool & np.isfinite(table.values).all(axis=0), surface.contains(table)
    sides = [np.flatnonzero(complete & side) for side in (inside, ~inside)]
    if min(map(len, sides)) < FEWEST_FITTED:
        return found
    drawn = [subsample(side, MOST_PER_SIDE) for side in sides]
    sample, inside = table.take(rows := np.concatenate(drawn)), inside[rows]
    row_weights = np.where(inside, len(sides[0]) / len(drawn[0]), len(sides[1]) / len(drawn[1]))
    centres, scales = sample.values[:, inside].mean(axis=1), sample.values[:, inside].std(axis=1)
    figures = zip(variables, centres.tolist(), scales.tolist(), strict=True)
    axes = [Axis(variable, centre, scale or 1.0, 0.0) for variable, centre, scale in figures]
    points = np.array([axis.of(sample.values_of(axis.variable)) for axis in axes])
    terms = [tuple(sample.places[axis.variable.name] for axis in term) for term in surface.terms]
    search = SurfaceSearch(points, inside.astype(float), 1.0, 0, 0)
    for weights in search.elimination_path(terms, surface.score(sample)):
        options = list(_roundings(weights, axes, sample, inside, row_weights))
        errors = [row_weights @ (each.contains(sample) != inside) for each in options]
        allowed = min(errors, default=0) + ROUNDING_LOSS * len(sides[0])
        close = (each for each, error in zip(options, errors, strict=True) if error <= allowed)
        if formula := next((each for each in close if not _has_ties(each, table)), None):
            found.append(formula)
    return found


def _roundings(
    weights: Weights, axes: list[Axis], sample: Columns, inside: Mask, row_weights: Floats
) -> Iterator[Surface]:
    """Yield the surface in the user's units with ever more digits, each with its best threshold."""
    if (centres := _stationary_point(weights, axes)) is None:
        return
    # A term such as (power + 825)² means nothing to a reader, so a centre must be a real value.
    lowest, highest = sample.values.min(axis=1), sample.values.max(axis=1)
    if not all(lowest[at] <= centre <= highest[at] for at, centre in centres.items()):
        return
    # About the stationary point, a curved axis has no linear term.
    kept = [t for t in weights if len(t) == 2 or (t and t[0] not in centres)]
    kept.sort(key=lambda term: (len(term), len(set(term)), -abs(weights[term])))
    slopes = [weights[term] / math.prod(axes[at].scale for at in term) for term in kept]
    if not all(slopes):
        return
    is_oval = all(len(t) == 2 and t[0] == t[1] for t in kept) and max(slopes) < 0
    for digits in DIGITS:
        moved = [
            Axis(axis.variable, _to_digits(centres.get(at, 0), digits, axis.scale), 1.0, 0.0)
            for at, axis in enumerate(axes)
        ]
        terms = tuple(tuple(moved[at] for at in term) for term in kept)
        factors = [slope / abs(slopes[0]) for slope in slopes]
        if not is_oval:
            factors = [_to_digits(each, digits, each) for each in factors]
        score = Surface(terms, tuple(factors), is_formula=True).score(sample)
        if (threshold := _threshold(score, inside, row_weights)) is None:
            continue
        if not is_oval:
            yield Surface((*terms, ()), (*factors, -threshold), is_formula=True)
        elif threshold < 0:
            radii = (math.sqrt(threshold / factor) for factor in factors)
            scaled = [
                replace(axis, scale=_to_digits(radius, digits, radius))
                for (axis, _), radius in zip(terms, radii, strict=True)
            ]
            squares = ((axis, axis) for axis in scaled)
            yield Surface((*squares, ()), (*[-1.0] * len(scaled), 1.0), is_formula=True)


def _stationary_point(weights: Weights, axes: list[Axis]) -> dict[int, float] | None:
    """Complete the square: return the centre of each curved axis, or None if there is none."""
    bends: list[Term] = [term for term in weights if len(term) == 2]
    curved = sorted({at for term in bends for at in term})
    hessian = np.zeros((len(axes), len(axes)))
    for term in bends:
        hessian[term] = weights[term]
    hessian = (hessian + hessian.T)[np.ix_(curved, curved)]
    if curved and np.linalg.matrix_rank(hessian) < len(curved):
        return None
    point = np.linalg.solve(hessian, [-weights[at,] for at in curved]).tolist()
    return {at: axes[at].centre + z * axes[at].scale for at, z in zip(curved, point, strict=True)}


def _threshold(score: Floats, inside: Mask, row_weights: Floats) -> float | None:
    """Return a round threshold, between two rows, above which `score` best reproduces `inside`."""
    order = np.argsort(score)
    ordered, errors = score[order], np.cumsum(np.where(inside, row_weights, -row_weights)[order])
    margin = 1e-9 * float(np.abs(ordered[[len(order) // 4, -len(order) // 4]]).max())
    if not len(stops := np.flatnonzero(np.diff(ordered) > 4 * margin)):
        return None
    allowed = errors[stops].min() + ROUNDING_LOSS / 2 * row_weights[inside].sum()
    first, last = stops[errors[stops] <= allowed][[0, -1]]
    threshold = roundest(float(ordered[first]) + margin, float(ordered[last + 1]) - margin)
    if np.abs(ordered - threshold).min() > margin:
        return threshold
    best = stops[errors[stops].argmin()]
    return roundest(float(ordered[best]) + 2 * margin, float(ordered[best + 1]) - 2 * margin)


def _to_digits(value: float, digits: int, size: float) -> float:
    """Round `value` to the place of the last of `digits` significant digits of `size`.

    >>> _to_digits(1013.27, 2, 4.0), _to_digits(0.0456, 1, 0.0456)
    (1013.3, 0.05)
    """
    return float(round(value, digits - 1 - math.floor(math.log10(abs(size)))))


def _has_ties(formula: Surface, table: Columns) -> bool:
    return bool((np.abs(formula.score(table)) <= TIE * abs(formula.weights[-1])).any())
