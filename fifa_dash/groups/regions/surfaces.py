"""Fit a sparse plane or quadric, by adding and dropping the terms of a gate."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash.groups.regions.gates import RIDGE, Gate

#: The axes that are multiplied: none for the constant, one, or two.
Term = tuple[int, ...]
MOST_AXES = 8
#: The log-likelihood that a term must win.
COSTS = {"constant": 2.0, "linear": 1.5, "square": 2.0, "product": 3.5}


@dataclass(frozen=True, eq=False)
class SurfaceSearch:
    """`points` is axes by rows, and `signal` is what the gate should follow."""

    points: Floats
    signal: Floats
    dispersion: float
    #: What each axis pays for the choice of its column, and for making the shape harder to read.
    choice: float
    toll: float

    def convex(self, axes: list[int], start: Mask) -> dict[Term, float]:
        """The weight of each term. A plane and a bowl climb to different peaks, so both start."""
        plane: list[Term] = [(), *((axis,) for axis in axes)]
        # Two axes that move together within the start, as in a diagonal band, need their product.
        tilted = [
            (one, other)
            for one, other in combinations(sorted(axes), 2)
            if abs(self.points[one, start] @ self.points[other, start]) > 0.8 * start.sum()
        ]
        starts = (plane, [*plane, *((axis, axis) for axis in axes), *tilted[:1]])
        ends = (self._stepwise(self._repeating(terms, start)) for terms in starts)
        terms, gate = max(ends, key=lambda end: end[1].likelihood - self.cost(end[0]))
        return dict(zip(terms, gate.weights.tolist(), strict=True))

    def saddle(self, start: Mask) -> dict[Term, float]:
        first = self._repeating([(), (0,), (1,), (0, 1)], start)
        gate = Gate(
            self._design(list(first)), self.signal, self.dispersion, np.array([*first.values()])
        )
        return dict(zip(first, gate.climbed().weights.tolist(), strict=True))

    def _repeating(self, terms: list[Term], start: Mask) -> dict[Term, float]:
        """A gate around `start`, left soft so that rows further off can still pull on it."""
        design = self._design(terms)
        gate = Gate(design, start.astype(float), 1.0, _discriminant(design, start)).climbed(4)
        return dict(zip(terms, gate.weights / 2, strict=True))

    def _stepwise(self, first: dict[Term, float]) -> tuple[list[Term], Gate]:
        terms, gate = self._fitted(first)
        for _ in range(2 * MOST_AXES):
            changes = (change(terms, gate) for change in (self._extended, self._pruned))
            trials = (self._fitted(weights) for weights in changes if weights)
            merit = gate.likelihood - self.cost(terms)
            better = next((t for t in trials if t[1].likelihood - self.cost(t[0]) > merit), None)
            if better is None:
                break
            terms, gate = better
        return terms, gate

    def cost(self, terms: list[Term]) -> float:
        axes, bends = (sum(len(term) == length for term in terms) for length in (1, 2))
        return (
            sum(COSTS[_name(t)] for t in terms)
            + axes * self.choice
            + (axes + bends / 2) * self.toll
        )

    def _design(self, terms: list[Term]) -> Floats:
        ones = np.ones(len(self.signal))
        return np.array([math.prod((self.points[axis] for axis in t), start=ones) for t in terms])

    def _fitted(self, weights: dict[Term, float]) -> tuple[list[Term], Gate]:
        """Terms that bend the surface outwards are dropped: it could then enclose two regions."""
        terms, first = list(weights), np.array(list(weights.values()))
        gate = Gate(self._design(terms), self.signal, self.dispersion, first).climbed()
        if bent := _outward_terms(dict(zip(terms, gate.weights, strict=True))):
            return self._fitted({term: weights[term] for term in terms if term not in bent})
        return terms, gate

    def _extended(self, terms: list[Term], gate: Gate) -> dict[Term, float] | None:
        """With the axis, square or product whose score statistic best repays its cost."""
        used = sorted(term[0] for term in terms if len(term) == 1)
        curved = [axis for axis in used if (axis, axis) in terms]
        pairs = [pair for pair in combinations(curved, 2) if pair not in terms]
        near = self.points.take(gate.near, axis=1)
        offered = np.vstack([near, near**2, *(near[one] * near[other] for one, other in pairs)])
        shared = (gate.near_design * gate.firmness) @ offered.T
        explained = np.linalg.solve(gate.information, shared)
        slopes = offered @ gate.pull - explained.T @ (gate.near_design @ gate.pull)
        unexplained = offered**2 @ gate.firmness - (shared * explained).sum(axis=0)
        promise = (slopes**2 / (2 * (np.maximum(unexplained, 0) + RIDGE))).tolist()
        options: dict[tuple[Term, ...], float] = {
            (pair,): won for pair, won in zip(pairs, promise[2 * len(near) :], strict=True)
        }
        for axis in range(len(near)):
            linear, square = promise[axis], promise[len(near) + axis]
            square *= slopes[len(near) + axis] < 0
            if axis in used and (axis, axis) not in terms:
                options[((axis, axis),)] = square
            elif axis not in used and len(used) < MOST_AXES:
                options[((axis,),)] = linear
                options[(axis,), (axis, axis)] = linear + square
        # A blurred gate understates what a term can win, so half of the cost is enough to try it.
        worth = {new: won - self.cost(list(new)) / 2 for new, won in options.items()}
        if max(worth.values(), default=0) <= 0:
            return None
        best = max(worth, key=worth.__getitem__)
        return dict(zip(terms, gate.weights.tolist(), strict=True)) | dict.fromkeys(best, 0.0)

    def _pruned(self, terms: list[Term], gate: Gate) -> dict[Term, float] | None:
        """Without the terms whose Wald statistic does not repay their cost."""
        kept, weights, covariance = list(terms), gate.weights, np.linalg.inv(gate.information)
        while len(kept) > 2:
            # An axis keeps its linear term for as long as a square or a product needs it.
            needed = {(), *((axis,) for term in kept if len(term) == 2 for axis in term)}
            free = [terms.index(term) for term in kept if term not in needed]
            worth = [
                weights[at] ** 2 / (2 * covariance[at, at]) - self.cost([terms[at]]) for at in free
            ]
            if min(worth) > 0:
                break
            at = free[int(np.argmin(worth))]
            link = covariance[at] / covariance[at, at]
            weights = weights - link * weights[at]
            covariance = covariance - np.outer(link, covariance[at])
            kept.remove(terms[at])
        return {term: weights[terms.index(term)] for term in kept} if kept != terms else None


def _outward_terms(weights: dict[Term, float]) -> list[Term]:
    """Squares with a positive weight, and products that the squares do not hold in check."""
    squares = {term[0]: weight for term, weight in weights.items() if _name(term) == "square"}
    return [
        term
        for term, weight in weights.items()
        if (_name(term) == "square" and weight > 0)
        or (
            _name(term) == "product"
            and weight**2 > 4.4 * math.prod(min(squares.get(a, 0), 0) for a in term)
        )
    ]


def _name(term: Term) -> str:
    if len(term) < 2:
        return "linear" if term else "constant"
    return "square" if term[0] == term[1] else "product"


def _discriminant(design: Floats, start: Mask) -> Floats:
    """Weights that put `start` on the open side: Fisher's, shifted to enclose as many rows."""
    terms = np.clip(design[1:], -30, 30)
    covariance = np.cov(terms) + 1e-3 * np.eye(len(terms))
    direction = np.linalg.solve(covariance, terms[:, start].mean(axis=1) - terms.mean(axis=1))
    score = direction @ design[1:]
    edge = np.partition(score, -start.sum())[-start.sum()]
    return np.append(-edge, direction) / (score[start].std() + 1e-6)
