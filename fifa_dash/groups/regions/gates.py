"""A logistic gate between two levels of a signal, fitted by Fisher scoring."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints

RIDGE = 0.01
#: Beyond this score the gate is shut or open, and a row no longer pulls on it.
REACH = 8.0


@dataclass(frozen=True, eq=False)
class Gate:
    """`design` is terms by rows. The gate opens where the weighted sum of terms is above 0."""

    design: Floats
    signal: Floats
    dispersion: float
    weights: Floats

    def climbed(self, steps: int = 10) -> Gate:
        """Steps are shortened until they help, since the likelihood is not concave."""
        gate = self
        for _ in range(steps):
            slope = gate.near_design @ gate.pull - RIDGE * gate.weights
            step = np.linalg.solve(gate.information, slope)
            if slope @ step < 0.3:
                break
            trials = (
                Gate(self.design, self.signal, self.dispersion, gate.weights + length * step)
                for length in (1, 0.4, 0.1)
            )
            better = next((trial for trial in trials if trial.likelihood > gate.likelihood), gate)
            gate, won = better, better.likelihood - gate.likelihood
            if won < 0.2:
                break
        return gate

    @property
    def likelihood(self) -> float:
        return self._fit[0]

    @property
    def near(self) -> Ints:
        """The rows that pull on the gate."""
        return self._fit[1]

    @property
    def pull(self) -> Floats:
        """The likelihood's slope in the score of each near row."""
        return self._slopes[0]

    @property
    def firmness(self) -> Floats:
        """Its curvature."""
        return self._slopes[1]

    @cached_property
    def near_design(self) -> Floats:
        return self.design.take(self.near, axis=1)

    @cached_property
    def information(self) -> Floats:
        near = self.near_design
        return (near * self.firmness) @ near.T + RIDGE * np.eye(len(near))

    @cached_property
    def _fit(self) -> tuple[float, Ints, Floats, Floats, float]:
        """The two levels come from least squares. Rows behind the shut gate count by their sum."""
        score = self.weights @ self.design
        near = np.flatnonzero(score > -REACH)
        opening, signal = 1 / (1 + np.exp(-score[near])), self.signal[near]
        size, total, opened = len(score), float(self.signal.sum()), float(opening.sum())
        spread = float(opening @ opening) - opened**2 / size + 1e-9
        rise = (float(opening @ signal) - opened * total / size) / spread
        low = min(max((total - rise * opened) / size, 1e-3), 0.99)
        rise = min(max(rise, 1e-3), 1 - 1e-3 - low)
        level, far = low + rise * opening, total - float(signal.sum())
        likelihood = signal @ np.log(level) + (1 - signal) @ np.log(1 - level)
        likelihood += far * np.log(low) + (size - len(near) - far) * np.log(1 - low)
        penalty = RIDGE * self.weights @ self.weights / 2
        return float(likelihood / self.dispersion - penalty), near, opening, level, rise

    @cached_property
    def _slopes(self) -> tuple[Floats, Floats]:
        _, near, opening, level, rise = self._fit
        slope = rise * opening * (1 - opening)
        weight = slope / (level * (1 - level) * self.dispersion)
        return weight * (self.signal[near] - level), weight * slope
