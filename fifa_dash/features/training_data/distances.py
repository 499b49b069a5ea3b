"""Steps 3 to 9: from each category's normal rows to the distances between the categories."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats


def covariance(rows: Floats) -> Floats:
    """Of the z-scores, less each column's mean. A gap, and a sensor that stands still, score 0."""
    # Less its lowest value a constant is exactly 0, and rounding cannot make it vary.
    scores = rows - np.fmin.reduce(rows, axis=0)
    is_gap = np.isnan(scores)
    scores[is_gap] = 0
    scores -= scores.sum(axis=0) / np.maximum(len(rows) - is_gap.sum(axis=0), 1)
    scores[is_gap] = 0
    products = scores.T @ scores
    lengths = np.sqrt(np.diag(products))
    matrix = products / np.outer(*[np.where(lengths, lengths, 1)] * 2)
    return matrix - matrix.mean(axis=0)


@dataclass(frozen=True, eq=False)
class Stack:
    """One PCA over all the covariance matrices, stacked, so that the categories share its axes."""

    #: Categories by sensors by sensors.
    matrices: Floats
    components: int

    @cached_property
    def scatter(self) -> Floats:
        lines = self.matrices.reshape(-1, self.matrices.shape[-1])
        return lines.T @ lines

    @cached_property
    def distances(self) -> Floats:
        features = self.matrices @ self._axes(self.scatter)
        return scipy.spatial.distance.squareform(
            scipy.spatial.distance.pdist(features.reshape(len(features), -1))
        )

    @property
    def share(self) -> float:
        """Of the matrices' variance, that which the components keep."""
        axes = self._axes(self.scatter)
        return float(np.trace(axes.T @ self.scatter @ axes) / (np.trace(self.scatter) or 1))

    def between(self, one: Floats, other: Floats) -> float:
        return float(np.linalg.norm((one - other) @ self._axes(self.scatter)))

    def distances_of(self, matrix: Floats, place: int) -> Floats:
        """To each category, were `matrix` to take this one's place in the PCA."""
        axes = self._axes(
            self.scatter - self.matrices[place].T @ self.matrices[place] + matrix.T @ matrix
        )
        return np.linalg.norm(self.matrices @ axes - matrix @ axes, axis=(1, 2))

    def _axes(self, scatter: Floats) -> Floats:
        return scipy.linalg.eigh(
            scatter, subset_by_index=[len(scatter) - self.components, len(scatter) - 1]
        )[1]
