"""Fit a plane or a quadric in a few numeric columns, as a logistic gate between two levels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fifa_dash.arrays import Floats, Mask
from fifa_dash.groups.shapes import Axis, Surface

MOST_AXES = 6
RIDGE = 0.01
#: Beyond this score the gate is shut or open, and a row no longer pulls on it.
REACH = 9.0


@dataclass(frozen=True, eq=False)
class _Gate:
    weights: Floats
    #: The signal's level outside and inside.
    levels: tuple[float, float]
    score: Floats
    likelihood: float


@dataclass(frozen=True, eq=False)
class SurfaceSearch:
    """`points[j]` holds `axes[j]` for each row, and `signal` is what the gate should follow."""

    axes: list[Axis]
    points: Floats
    signal: Floats
    dispersion: float
    degree: int
    #: The log-likelihood that a further axis must win.
    cost: float

    def fit(self, chosen: list[int], start: Mask) -> Surface:
        """Begin with the gate that best repeats `start`; then add and drop axes while it pays."""
        design = self._design(chosen)
        gate = _climb(design, start.astype(float), 1.0, _first_weights(design, start), steps=5)
        gate = _climb(design, self.signal, self.dispersion, gate.weights / 2)
        for _ in range(2 * MOST_AXES):
            changes = (self._with_next_axis, self._without_weakest_axis)
            if not (
                better := next(filter(None, (change(chosen, gate) for change in changes)), None)
            ):
                break
            chosen, gate = better
        terms = gate.weights[1:].reshape(len(chosen), self.degree)
        square = terms[:, 1] if self.degree == 2 else np.zeros(len(chosen))
        axes = tuple(self.axes[axis] for axis in chosen)
        return Surface(
            axes, float(gate.weights[0]), tuple(terms[:, 0].tolist()), tuple(square.tolist())
        )

    def _design(self, chosen: list[int]) -> Floats:
        terms = [
            self.points[axis] ** (power + 1) for axis in chosen for power in range(self.degree)
        ]
        return np.array([np.ones(len(self.signal)), *terms])

    def _with_next_axis(self, chosen: list[int], gate: _Gate) -> tuple[list[int], _Gate] | None:
        """Try the axis with the highest score statistic."""
        others = [axis for axis in range(len(self.axes)) if axis not in chosen]
        if not others or len(chosen) >= MOST_AXES:
            return None
        rows, pull, firmness = _slopes(gate, self.signal, self.dispersion)
        design, offered = self._design(chosen)[:, rows], self.points[:, rows][others]
        terms = np.concatenate([offered ** (power + 1) for power in range(self.degree)])
        weighted = design * firmness
        terms -= np.linalg.solve(_information(design, weighted), weighted @ terms.T).T @ design
        promise = (terms @ pull) ** 2 / (2 * (terms**2 @ firmness + RIDGE))
        promise = promise.reshape(self.degree, -1).sum(axis=0)
        if promise.max() < self.cost / 2:
            return None
        longer = [*chosen, others[promise.argmax()]]
        weights = np.append(gate.weights, np.zeros(self.degree))
        trial = _climb(self._design(longer), self.signal, self.dispersion, weights)
        return (longer, trial) if trial.likelihood > gate.likelihood + self.cost else None

    def _without_weakest_axis(
        self, chosen: list[int], gate: _Gate
    ) -> tuple[list[int], _Gate] | None:
        """Try without the axis with the lowest Wald statistic."""
        if len(chosen) < 2:
            return None
        rows, _, firmness = _slopes(gate, self.signal, self.dispersion)
        design = self._design(chosen)[:, rows]
        covariance = np.linalg.inv(_information(design, design * firmness))
        blocks = 1 + np.arange(len(chosen) * self.degree).reshape(len(chosen), self.degree)
        steps = [np.linalg.solve(covariance[np.ix_(b, b)], gate.weights[b]) for b in blocks]
        worth = [gate.weights[block] @ step / 2 for block, step in zip(blocks, steps, strict=True)]
        weakest = int(np.argmin(worth))
        if worth[weakest] > self.cost:
            return None
        shorter = chosen[:weakest] + chosen[weakest + 1 :]
        weights = gate.weights - covariance[:, blocks[weakest]] @ steps[weakest]
        weights = np.delete(weights, blocks[weakest])
        trial = _climb(self._design(shorter), self.signal, self.dispersion, weights)
        return (shorter, trial) if trial.likelihood > gate.likelihood - self.cost else None


def _first_weights(design: Floats, start: Mask) -> Floats:
    """The linear discriminant of `start`, shifted to enclose as many rows."""
    terms = np.clip(design[1:], -30, 30)
    covariance = np.atleast_2d(np.cov(terms)) + 1e-3 * np.eye(len(terms))
    direction = np.linalg.solve(covariance, terms[:, start].mean(axis=1) - terms.mean(axis=1))
    score = direction @ design[1:]
    return np.append(-np.quantile(score, 1 - start.mean()), direction) / (score[start].std() + 1e-6)


def _climb(
    design: Floats, signal: Floats, dispersion: float, weights: Floats, steps: int = 12
) -> _Gate:
    """Fisher scoring, with steps halved until they help."""
    gate = _evaluate(design, signal, dispersion, weights)
    for _ in range(steps):
        rows, pull, firmness = _slopes(gate, signal, dispersion)
        near = design[:, rows]
        slope = near @ pull - RIDGE * gate.weights
        step = np.linalg.solve(_information(near, near * firmness), slope)
        for length in (1, 0.4, 0.1):
            trial = _evaluate(design, signal, dispersion, gate.weights + length * step)
            if trial.likelihood > gate.likelihood:
                break
        won = trial.likelihood - gate.likelihood
        gate = trial if won > 0 else gate
        if won < 0.1:
            break
    return gate


def _evaluate(design: Floats, signal: Floats, dispersion: float, weights: Floats) -> _Gate:
    """Find the two levels by least squares. Rows behind a shut gate count by their sum alone."""
    score = weights @ design
    rows = np.flatnonzero(score > -REACH)
    opening, near = 1 / (1 + np.exp(-score[rows])), signal[rows]
    size, total, opened = len(signal), signal.sum(), opening.sum()
    rise = (opening @ near - opened * total / size) / (opening @ opening - opened**2 / size + 1e-9)
    low = min(max((total - rise * opened) / size, 1e-3), 0.99)
    high = min(max(low + rise, low + 1e-3), 1 - 1e-3)
    level = low + (high - low) * opening
    far = total - near.sum()
    likelihood = near @ np.log(level) + (1 - near) @ np.log1p(-level)
    likelihood += far * np.log(low) + (size - len(rows) - far) * np.log1p(-low)
    return _Gate(
        weights, (low, high), score, likelihood / dispersion - RIDGE * weights @ weights / 2
    )


def _slopes(gate: _Gate, signal: Floats, dispersion: float) -> tuple[np.ndarray, Floats, Floats]:
    """The rows near the surface, and the likelihood's slope and curvature in the score of each."""
    rows = np.flatnonzero(np.abs(gate.score) < REACH)
    opening, (low, high) = 1 / (1 + np.exp(-gate.score[rows])), gate.levels
    level, slope = low + (high - low) * opening, (high - low) * opening * (1 - opening)
    weight = slope / (level * (1 - level) * dispersion)
    return rows, weight * (signal[rows] - level), weight * slope


def _information(design: Floats, weighted: Floats) -> Floats:
    return weighted @ design.T + RIDGE * np.eye(len(design))
