"""Cluster the categories by the correlations between their sensors, and test for outliers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Ints, subsample
from fifa_dash._utils.errors import InputError, check_integer
from fifa_dash._utils.formatting import names
from fifa_dash._utils.progress import Progress
from fifa_dash._utils.threads import one_thread
from fifa_dash.features.training_data.readings import Readings
from fifa_dash.stats.design import mean_and_std, standardise

#: The normal rows that a category needs to be compared, and the longest run in the outlier test.
FEWEST_ROWS, LONGEST_RUN = 10, 1_000
#: That test takes 20 to 100 runs of the other categories, and up to 9 of the tested one.
FEWEST_RUNS, MOST_RUNS, OWN_RUNS = 20, 100, 9
#: A run tops 20 others by chance one time in 21, so an outlier must do so by this many of their
#: standard deviations.
MARGIN = 0.5
ODD, ORDINARY, UNTESTED = "odd", "not odd", "too few rows"


def covariance(rows: Floats) -> Floats:
    """Return the covariance matrix of the z-scores, with each of its columns centred for PCA."""
    # Less its lowest value a constant is exactly 0, and rounding cannot make it vary.
    shifted = rows - np.fmin.reduce(rows)
    mean, std = mean_and_std(shifted)
    scores = standardise(shifted, mean, std * np.sqrt(np.sum(~np.isnan(rows), axis=0).clip(1)))
    matrix = scores.T @ scores
    return matrix - matrix.mean(axis=0)


@dataclass(frozen=True, eq=False)
class StackedPCA:
    """One PCA over all the covariance matrices, stacked, so that the categories share its axes."""

    #: Categories by sensors by sensors.
    matrices: Floats
    components: int

    @cached_property
    def scatter(self) -> Floats:
        stacked = self.matrices.reshape(-1, self.matrices.shape[-1])
        return stacked.T @ stacked

    @cached_property
    def axes(self) -> Floats:
        return self._axes_of(self.scatter)

    @cached_property
    def distances(self) -> Floats:
        """The Euclidean distances between the projected matrices."""
        features = (self.matrices @ self.axes).reshape(len(self.matrices), -1)
        return scipy.spatial.distance.cdist(features, features)

    @cached_property
    def median_distances(self) -> Floats:
        return np.array([np.median(np.delete(row, n)) for n, row in enumerate(self.distances)])

    @property
    def explained_variance_ratio(self) -> float:
        kept = np.trace(self.axes.T @ self.scatter @ self.axes)
        return float(kept / (np.trace(self.scatter) or 1))

    def distances_of(self, matrix: Floats, place: int) -> Floats:
        """Refit with `matrix` in this category's place, and return its distance to each."""
        replaced = self.matrices[place]
        axes = self._axes_of(self.scatter - replaced.T @ replaced + matrix.T @ matrix)
        return np.linalg.norm(self.matrices @ axes - matrix @ axes, axis=(1, 2))

    def _axes_of(self, scatter: Floats) -> Floats:
        largest = [len(scatter) - self.components, len(scatter) - 1]
        return scipy.linalg.eigh(scatter, subset_by_index=largest)[1]


@dataclass(frozen=True)
class OutlierTest:
    """A resampling test of one category against equally long runs of the others' rows.

    Few rows give a noisy covariance matrix, so a small category lies far off by chance alone.
    """

    verdict: str = UNTESTED
    run_rows: int = 0
    #: The median distance to the other categories: of its typical run, and the range for theirs.
    run_distance: float = np.nan
    usual_low: float = np.nan
    usual_high: float = np.nan

    @classmethod
    def of(cls, place: int, pca: StackedPCA, rows: Sequence[Ints], matrix: Floats) -> OutlierTest:
        """Test the category at `place`. `rows` has each category's normal rows in `matrix`."""
        # A more extreme category must not mask this one, so it gives no runs.
        limit = max(pca.median_distances[place], np.median(pca.median_distances))
        sources = [n for n, each in enumerate(pca.median_distances) if n != place and each <= limit]
        sizes = np.array([len(rows[n]) for n in sources])
        lengths = range(min(len(rows[place]), LONGEST_RUN), FEWEST_ROWS - 1, -1)
        if not (length := next((n for n in lengths if (sizes // n).sum() >= FEWEST_RUNS), 0)):
            return cls()

        def distance(source: int, run: int) -> float:
            found = covariance(matrix[rows[source][run * length : (run + 1) * length]])
            # A run is not compared with its own category, unless there is no other.
            others = list({*range(len(rows))} - {place, source}) or [source]
            return float(np.median(pca.distances_of(found, place)[others]))

        def distances(categories: list[int], most: int) -> list[float]:
            runs = [(n, run) for n in categories for run in range(len(rows[n]) // length)]
            return [distance(*each) for each in subsample(np.array(runs), most)]

        own, usual = float(np.median(distances([place], OWN_RUNS))), distances(sources, MOST_RUNS)
        is_odd = own > max(usual) + MARGIN * np.std(usual)
        return cls(ODD if is_odd else ORDINARY, length, own, min(usual), max(usual))


@dataclass(frozen=True, eq=False)
class Similarity:
    """The categories' distances, dendrogram and outlier tests, which do not depend on the cut."""

    readings: Readings
    #: The codes of the categories that have enough rows to be compared, and their normal rows.
    compared: Ints
    rows: Sequence[Ints]
    pca: StackedPCA
    tests: list[OutlierTest]

    @classmethod
    def of(cls, readings: Readings, components: int, progress: Progress) -> Similarity:
        check_integer("components", components, 1, len(readings.sensors.variables))
        codes = np.where(readings.is_event, -1, readings.codes)
        compared = np.flatnonzero(np.bincount(codes[codes >= 0]) >= FEWEST_ROWS)
        if len(compared) < 2:
            raise InputError(
                f"Fewer than two values of {readings.category.name!r} have {FEWEST_ROWS} normal "
                "rows, so there is nothing to compare. Choose another category."
            )
        rows, tests = [np.flatnonzero(codes == code) for code in compared], []
        with one_thread():
            progress("Comparing the categories")
            pca = StackedPCA(np.array([covariance(readings.matrix[e]) for e in rows]), components)
            for place in range(len(compared)):
                progress("Setting each category against runs of the others")
                tests.append(OutlierTest.of(place, pca, rows, readings.matrix))
        return cls(readings, compared, rows, pca, tests)

    @property
    def labels(self) -> list[str]:
        return [self.readings.category.categories[code] for code in self.compared]

    @cached_property
    def tree(self) -> Floats:
        condensed = scipy.spatial.distance.squareform(self.pca.distances)
        return scipy.cluster.hierarchy.linkage(condensed, "average")

    @property
    def widest_cut(self) -> float:
        """The middle of the widest gap between two merges."""
        heights = self.tree[:, 2] if len(self.tree) > 1 else np.append(0, self.tree[:, 2])
        widest = int(np.diff(heights).argmax())
        return float(heights[widest : widest + 2].mean())

    @cached_property
    def default_cut(self) -> float:
        """The widest cut, or one just above the tree if noise could have made that gap."""
        is_real = any(each.verdict == ODD for each in self.tests) or self._gap_exceeds_noise()
        return self.widest_cut if is_real else 1.05 * float(self.tree[-1, 2]) or 1.0

    def clusters(self, cut: float) -> Ints:
        """Return each category's cluster, from 1 for the largest; 0 if it was not compared."""
        found = scipy.cluster.hierarchy.fcluster(self.tree, cut, "distance")
        sizes = np.bincount(found, list(map(len, self.rows)))
        clusters = np.zeros(len(self.readings.category.categories), int)
        clusters[self.compared] = np.argsort(np.argsort(-sizes, kind="stable"))[found] + 1
        return clusters

    def notes(self) -> list[str]:
        readings, notes = self.readings, []
        if short := names(e for e in readings.category.categories if e not in self.labels):
            notes.append(f"With under {FEWEST_ROWS} normal rows, and so in no cluster: {short}.")
        parts = (readings.matrix[each] for each in self.rows)
        varies = np.all([np.fmax.reduce(each) > np.fmin.reduce(each) for each in parts], axis=0)
        if constant := names(compress(readings.sensors.places, ~varies), most=4):
            notes.append(f"Taken as uncorrelated where constant or empty: {constant}.")
        return notes

    def _gap_exceeds_noise(self) -> bool:
        """Whether distances across the widest gap are twice their split-half standard errors."""
        noise = []
        for rows in self.rows:
            one, other = (covariance(self.readings.matrix[e]) for e in np.array_split(rows, 2))
            noise.append(np.linalg.norm((one - other) @ self.pca.axes))
        clusters = self.clusters(self.widest_cut)[self.compared]
        # A category that stands alone, and that the outlier test has cleared, does not count.
        is_cleared = np.array([each.verdict == ORDINARY for each in self.tests])
        counted = (np.bincount(clusters)[clusters] > 1) | ~is_cleared
        across = (clusters[:, None] != clusters) & np.outer(counted, counted)
        return bool((self.pca.distances - np.hypot.outer(noise, noise))[across].sum() > 0)
