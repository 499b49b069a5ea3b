"""Clustering within one cell of the cover."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from fifa_dash._utils import limits
from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash._utils.errors import InputError, check_choice


class Clusterer(Protocol):
    """The methods that every scikit-learn clusterer has."""

    def fit_predict(self, points: Floats, /) -> Ints: ...

    def get_params(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Bisector:
    """Principal direction divisive partitioning: split by 2-means along the first component.

    It needs no distance scale and no number of clusters, and it labels no row as noise.
    """

    depth: int = 2
    fewest_rows: int = 5
    #: A cut is kept if it explains this share of all the variance...
    total_share: float = 0.35
    #: ...or this share along its direction. A normal distribution gives 0.64, a uniform 0.75.
    directional_share: float = 0.8
    #: In any case the cut must explain this much variance, where the metric gives that a meaning.
    least_variance: float = 0.0

    def fit_predict(self, points: Floats) -> Ints:
        labels = np.zeros(len(points), int)
        parts = [np.arange(len(points))]
        for level in range(self.depth):
            halves = []
            for part in parts:
                if (side := self._cut(points[part] if level else points)) is not None:
                    labels[part[side]] += 2**level
                    halves += [part[side], part[~side]]
            parts = halves
        return labels

    def get_params(self) -> dict[str, Any]:
        return vars(self)

    def _cut(self, points: Floats) -> Mask | None:
        if len(points) < 2 * self.fewest_rows:
            return None
        sample = subsample(points, 300)
        sample = (sample - sample.mean(axis=0)).astype(float)
        lengths = np.einsum("ij,ij->i", sample, sample)
        if lengths.max() < 1e-9:
            return None
        direction = sample[lengths.argmax()]
        for _ in range(4):  # Power iteration
            direction = (sample @ direction) @ sample
            direction /= np.sqrt(direction @ direction)
        along = points @ direction.astype(points.dtype)
        ordered = np.sort(along).astype(float)
        centred, size = ordered - ordered.mean(), len(ordered)
        left = np.arange(self.fewest_rows, size - self.fewest_rows + 1)
        between = np.cumsum(centred)[left - 1] ** 2 / (left * (size - left))
        between[ordered[left - 1] == ordered[left]] = 0
        needed = min(self.total_share * lengths.mean(), self.directional_share * centred.var())
        # Few points in many dimensions always have a long direction, by chance.
        is_clear = between.max() > max(needed * (1 + 2 / size), self.least_variance)
        return along >= ordered[left[between.argmax()]] if is_clear else None


#: scikit-learn's clusterers that can be named: the class, its fixed settings, the one that the
#: user sets, and that one's default.
NAMED: dict[str, tuple[str, dict[str, Any], str, float]] = {
    "k-means": ("KMeans", {"n_init": 1, "random_state": 0}, "n_clusters", 3),
    "single-linkage": ("AgglomerativeClustering", {"linkage": "single"}, "n_clusters", 3),
    "dbscan": ("DBSCAN", {}, "eps", 0.5),
    "hdbscan": ("HDBSCAN", {"copy": True}, "min_cluster_size", 10),
}


@dataclass(frozen=True)
class NamedClusterer:
    """A scikit-learn clusterer given by its name, since a saved file can hold no code."""

    name: str
    setting: float | None = None

    def __post_init__(self) -> None:
        check_choice("clusterer", self.name, NAMED)
        is_count = NAMED[self.name][2] != "eps"
        if self.setting is not None and not (
            self.setting in range(2, 1_001) if is_count else self.setting > 0
        ):
            wanted = "a whole number from 2 to 1,000" if is_count else "a distance above 0"
            raise InputError(f"The setting of {self.name} must be {wanted}; got {self.setting}.")

    @cached_property
    def _estimator(self) -> Any:
        from sklearn import cluster

        kind, fixed, name, default = NAMED[self.name]
        return getattr(cluster, kind)(**fixed, **{name: type(default)(self.setting or default)})

    def fit_predict(self, points: Floats) -> Ints:
        if len(np.unique(subsample(points, 300), axis=0)) < self.get_params().get("n_clusters", 2):
            return np.unique(points, axis=0, return_inverse=True)[1]
        if self.name != "k-means":
            limits.CELL.check(len(points), "A cell of the cover")
        return self._estimator.fit_predict(points)

    def get_params(self) -> dict[str, Any]:
        return self._estimator.get_params()

    def __repr__(self) -> str:
        return f"({self.name!r}, {self.setting:.15g})" if self.setting else repr(self.name)
