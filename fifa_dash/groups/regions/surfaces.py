"""Fit a sparse plane or quadric: forward-backward selection of the terms of a logistic gate."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask

#: The axes that are multiplied: none for the constant, one, or two.
Term = tuple[int, ...]
Weights = dict[Term, float]
MOST_AXES = 8
#: The penalty on each kind of term, in log-likelihood, and the L2 penalty on the weights.
PENALTIES, RIDGE = {"constant": 2.0, "linear": 1.5, "square": 2.0, "product": 3.5}, 0.01
#: Below this linear predictor the gate counts as shut, and the row drops out of the derivatives.
SHUT = -8.0
#: Fisher scoring tries these step lengths in turn, since the likelihood is not concave. It stops
#: when the squared Newton decrement, or the rise in log-likelihood, is below its tolerance.
STEP_LENGTHS, LEAST_DECREMENT, LEAST_RISE = (1, 0.4, 0.1), 0.3, 0.2
#: Two axes with this correlation in the start, as in a diagonal band, begin with their product.
TILTED = 0.8
#: A quadric is convex while b² <= 4ac, for a product's weight b. This allows a tenth more.
CONVEX = 4.4
#: The mean linear predictor inside a known surface, when a gate starts from it.
STEEPNESS = 4


class _Gate:
    """A model in which the signal's mean rises from a low to a high level along a logistic curve.

    The curve's argument is `weights @ design`, and the two levels come from least squares.
    """

    def __init__(self, design: Floats, signal: Floats, dispersion: float, weights: Floats) -> None:
        self.design, self.signal = design, signal
        self.dispersion, self.weights = dispersion, weights
        predictor = weights @ design
        # The rows behind the shut gate enter through their count and their sum alone.
        self.near = np.flatnonzero(predictor > SHUT)
        opening, observed = 1 / (1 + np.exp(-predictor[self.near])), signal[self.near]
        size, total, opened = len(signal), float(signal.sum()), float(opening.sum())
        spread = float(opening @ opening) - opened**2 / size + 1e-9
        rise = (float(opening @ observed) - opened * total / size) / spread
        low = min(max((total - rise * opened) / size, 1e-3), 0.99)
        rise = min(max(rise, 1e-3), 1 - 1e-3 - low)
        mean, far = low + rise * opening, total - float(observed.sum())
        likelihood = observed @ np.log(mean) + (1 - observed) @ np.log(1 - mean)
        likelihood += far * np.log(low) + (size - len(observed) - far) * np.log(1 - low)
        self.likelihood = float(likelihood / dispersion - RIDGE * weights @ weights / 2)
        slope = rise * opening * (1 - opening)
        factor = slope / (mean * (1 - mean) * dispersion)
        # Per near row: the log-likelihood's derivative in the predictor, and expected curvature.
        self.scores, self.fisher_weights = factor * (observed - mean), factor * slope

    @cached_property
    def near_design(self) -> Floats:
        return self.design.take(self.near, axis=1)

    @cached_property
    def information(self) -> Floats:
        near = self.near_design
        return (near * self.fisher_weights) @ near.T + RIDGE * np.eye(len(near))


def _fisher_scoring(gate: _Gate, steps: int = 10) -> _Gate:
    for _ in range(steps):
        gradient = gate.near_design @ gate.scores - RIDGE * gate.weights
        step = np.linalg.solve(gate.information, gradient)
        if gradient @ step < LEAST_DECREMENT:
            break
        moved = (gate.weights + length * step for length in STEP_LENGTHS)
        trials = (_Gate(gate.design, gate.signal, gate.dispersion, each) for each in moved)
        before = gate.likelihood
        gate = next((trial for trial in trials if trial.likelihood > before), gate)
        if gate.likelihood - before < LEAST_RISE:
            break
    return gate


@dataclass(frozen=True, eq=False)
class SurfaceSearch:
    """Select the terms of a gate that follows `signal`. `points` is axes by rows."""

    points: Floats
    signal: Floats
    dispersion: float
    #: Further penalties on each axis: for the choice of its column, and for being harder to read.
    column_penalty: float
    reading_penalty: float

    def convex(self, axes: list[int], start: Mask) -> Weights:
        """Search from a plane and from an ellipsoid, which reach different local maxima."""
        plane: list[Term] = [(), *((axis,) for axis in axes)]
        tilted = [
            (one, other)
            for one, other in combinations(sorted(axes), 2)
            if abs(self.points[one, start] @ self.points[other, start]) > TILTED * start.sum()
        ]
        starts = (plane, [*plane, *((axis, axis) for axis in axes), *tilted[:1]])
        return _weights(*max((self._stepwise(each, start) for each in starts), key=self._objective))

    def saddle(self, start: Mask) -> Weights:
        """Fit the first two axes and their product."""
        terms: list[Term] = [(), (0,), (1,), (0, 1)]
        return _weights(terms, self._fit(self._initial(terms, start)))

    def elimination_path(self, terms: list[Term], score: Floats) -> Iterator[Weights]:
        """Yield the weights that give `score`, and refit without the weakest term down to two axes.

        The weakest term has the least Wald statistic.
        """
        linear = ((axis,) for term in terms for axis in term)
        terms = list(dict.fromkeys([(), *linear, *terms]))
        design = self._design(terms)
        weights = np.linalg.lstsq(design.T, score / (score[score > 0].mean() / STEEPNESS))[0]
        gate = _Gate(design, self.signal, self.dispersion, weights)
        while sum(len(term) == 1 for term in terms) > 1:
            yield _weights(terms, gate)
            weights, covariance = gate.weights, np.linalg.inv(gate.information)
            free = [terms.index(term) for term in _removable(terms)]
            worst = free[int(np.argmin(weights[free] ** 2 / covariance.diagonal()[free]))]
            weights = weights - covariance[worst] / covariance[worst, worst] * weights[worst]
            initial = dict(zip(terms, weights.tolist(), strict=True))
            del initial[terms[worst]]
            terms, gate = list(initial), self._fit(initial)

    def penalty(self, terms: list[Term]) -> float:
        axes, bends = (sum(len(term) == length for term in terms) for length in (1, 2))
        own = sum(PENALTIES[_kind(term)] for term in terms)
        return own + axes * self.column_penalty + (axes + bends / 2) * self.reading_penalty

    def _objective(self, model: tuple[list[Term], _Gate]) -> float:
        return model[1].likelihood - self.penalty(model[0])

    def _design(self, terms: list[Term]) -> Floats:
        ones = np.ones(len(self.signal))
        return np.array([math.prod((self.points[axis] for axis in t), start=ones) for t in terms])

    def _initial(self, terms: list[Term], start: Mask) -> Weights:
        """Fit a gate to `start`, and halve its weights so that rows further off still count."""
        design = self._design(terms)
        gate = _Gate(design, start.astype(float), 1.0, _discriminant(design, start))
        return dict(zip(terms, _fisher_scoring(gate, steps=4).weights / 2, strict=True))

    def _fit(self, initial: Weights) -> _Gate:
        design, weights = self._design(list(initial)), np.array(list(initial.values()))
        return _fisher_scoring(_Gate(design, self.signal, self.dispersion, weights))

    def _fit_convex(self, initial: Weights) -> tuple[list[Term], _Gate]:
        """Drop terms that bend the surface outwards, since it could then enclose two regions."""
        terms, gate = list(initial), self._fit(initial)
        if bent := _outward_terms(_weights(terms, gate)):
            return self._fit_convex({term: initial[term] for term in terms if term not in bent})
        return terms, gate

    def _stepwise(self, terms: list[Term], start: Mask) -> tuple[list[Term], _Gate]:
        model = self._fit_convex(self._initial(terms, start))
        for _ in range(2 * MOST_AXES):
            changes = (step(*model) for step in (self._forward, self._backward))
            trials = (self._fit_convex(weights) for weights in changes if weights)
            before = self._objective(model)
            if not (better := next((t for t in trials if self._objective(t) > before), None)):
                break
            model = better
        return model

    def _forward(self, terms: list[Term], gate: _Gate) -> Weights | None:
        """Add the axis, square or product whose Rao score statistic most exceeds its penalty."""
        used = sorted(term[0] for term in terms if len(term) == 1)
        curved = [axis for axis in used if (axis, axis) in terms]
        pairs = [pair for pair in combinations(curved, 2) if pair not in terms]
        near = self.points.take(gate.near, axis=1)
        offered = np.vstack([near, near**2, *(near[one] * near[other] for one, other in pairs)])
        shared = (gate.near_design * gate.fisher_weights) @ offered.T
        explained = np.linalg.solve(gate.information, shared)
        scores = offered @ gate.scores - explained.T @ (gate.near_design @ gate.scores)
        unexplained = offered**2 @ gate.fisher_weights - (shared * explained).sum(axis=0)
        gains = (scores**2 / (2 * (np.maximum(unexplained, 0) + RIDGE))).tolist()
        options: dict[tuple[Term, ...], float] = {
            (pair,): gain for pair, gain in zip(pairs, gains[2 * len(near) :], strict=True)
        }
        for axis in range(len(near)):
            square = gains[len(near) + axis] if scores[len(near) + axis] < 0 else 0
            if axis in used and (axis, axis) not in terms:
                options[((axis, axis),)] = square
            elif axis not in used and len(used) < MOST_AXES:
                options[((axis,),)] = gains[axis]
                options[(axis,), (axis, axis)] = gains[axis] + square
        # A soft gate understates a term's gain, so half of the penalty is enough to try the term.
        net = {new: gain - self.penalty(list(new)) / 2 for new, gain in options.items()}
        if max(net.values(), default=0) <= 0:
            return None
        return _weights(terms, gate) | dict.fromkeys(max(net, key=net.__getitem__), 0.0)

    def _backward(self, terms: list[Term], gate: _Gate) -> Weights | None:
        """Drop, one by one, the terms whose Wald statistic falls short of their penalty."""
        kept, weights, covariance = list(terms), gate.weights, np.linalg.inv(gate.information)
        while len(kept) > 2:
            free = [terms.index(term) for term in _removable(kept)]
            wald = weights[free] ** 2 / (2 * covariance.diagonal()[free])
            net = wald - [self.penalty([terms[place]]) for place in free]
            if min(net) > 0:
                break
            worst = free[int(np.argmin(net))]
            link = covariance[worst] / covariance[worst, worst]
            weights = weights - link * weights[worst]
            covariance = covariance - np.outer(link, covariance[worst])
            kept.remove(terms[worst])
        return {term: weights[terms.index(term)] for term in kept} if kept != terms else None


def _weights(terms: list[Term], gate: _Gate) -> Weights:
    return dict(zip(terms, gate.weights.tolist(), strict=True))


def _removable(terms: list[Term]) -> list[Term]:
    """List all but the constant, and the linear terms that a square or a product needs."""
    needed = {(), *((axis,) for term in terms if len(term) == 2 for axis in term)}
    return [term for term in terms if term not in needed]


def _outward_terms(weights: Weights) -> list[Term]:
    """List the squares with a positive weight, and the products that outweigh their squares."""
    squares = {t[0]: min(weight, 0) for t, weight in weights.items() if _kind(t) == "square"}
    return [
        t
        for t, weight in weights.items()
        if (_kind(t) == "square" and weight > 0)
        or (_kind(t) == "product" and weight**2 > CONVEX * math.prod(squares.get(a, 0) for a in t))
    ]


def _kind(term: Term) -> str:
    if len(term) < 2:
        return "linear" if term else "constant"
    return "square" if term[0] == term[1] else "product"


def _discriminant(design: Floats, start: Mask) -> Floats:
    """Return Fisher's linear discriminant for `start`, shifted to enclose as many rows."""
    terms = np.clip(design[1:], -30, 30)
    covariance = np.cov(terms) + 1e-3 * np.eye(len(terms))
    direction = np.linalg.solve(covariance, terms[:, start].mean(axis=1) - terms.mean(axis=1))
    score = direction @ design[1:]
    edge = np.partition(score, -start.sum())[-start.sum()]
    return np.append(-edge, direction) / (score[start].std() + 1e-6)
