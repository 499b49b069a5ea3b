"""Steps 1 to 10: how alike the categories are, whichever way the tree is then cut."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash._utils.errors import InputError, check_integer
from fifa_dash._utils.formatting import names
from fifa_dash._utils.progress import Progress
from fifa_dash._utils.threads import one_thread
from fifa_dash.features.training_data.distances import Stack, covariance
from fifa_dash.features.training_data.outlier_test import (
    FEWEST_ROWS,
    ODD,
    ORDINARY,
    Oddness,
    oddness,
)
from fifa_dash.features.training_data.readings import Readings


@dataclass(frozen=True, eq=False)
class Likeness:
    readings: Readings
    #: The codes of the categories with rows enough to be compared.
    compared: Ints
    stack: Stack
    oddities: list[Oddness]

    @classmethod
    def of(cls, readings: Readings, components: int, progress: Progress) -> Likeness:
        check_integer("components", components, 1, len(readings.sensors.variables))
        compared = np.flatnonzero([len(rows) >= FEWEST_ROWS for rows in readings.normal])
        if len(compared) < 2:
            raise InputError(
                f"Fewer than two values of {readings.category.name!r} have {FEWEST_ROWS} normal "
                "rows, so there is nothing to compare. Choose another category."
            )
        rows, oddities = [readings.normal[code] for code in compared], []
        with one_thread():
            progress("Comparing the categories")
            stack = Stack(
                np.array([covariance(readings.matrix[each]) for each in rows]), components
            )
            for place in range(len(compared)):
                progress("Setting each category against runs of the others")
                oddities.append(oddness(place, stack, rows, readings.matrix))
        return cls(readings, compared, stack, oddities)

    @property
    def labels(self) -> list[str]:
        return [self.readings.category.categories[code] for code in self.compared]

    @cached_property
    def tree(self) -> Floats:
        return scipy.cluster.hierarchy.linkage(
            scipy.spatial.distance.squareform(self.stack.distances), "average"
        )

    @cached_property
    def usual_cut(self) -> float:
        """No rows are given up for a gap that noise could have made."""
        is_real = any(each.verdict == ODD for each in self.oddities) or self._is_gap_real()
        return self.widest_cut if is_real else 1.05 * float(self.tree[-1, 2]) or 1.0

    def _is_gap_real(self) -> bool:
        """Whether its sides lie twice as far apart as the halves of their categories suggest."""
        readings, stack, noise = self.readings, self.stack, []
        for code in self.compared:
            halves = np.array_split(readings.normal[code], 2)
            noise.append(stack.between(*(covariance(readings.matrix[each]) for each in halves)))
        clusters = self.clusters(self.widest_cut)[self.compared]
        # A category that stands alone has had a test of its own.
        counts = (np.bincount(clusters)[clusters] > 1) | [
            e.verdict != ORDINARY for e in self.oddities
        ]
        across = (clusters[:, None] != clusters) & np.outer(counts, counts)
        return bool((stack.distances - np.hypot.outer(noise, noise))[across].sum() > 0)

    @property
    def widest_cut(self) -> float:
        """In the widest gap between two merges."""
        heights = self.tree[:, 2] if len(self.tree) > 1 else np.append(0, self.tree[:, 2])
        widest = int(np.diff(heights).argmax())
        return float(heights[widest : widest + 2].mean())

    def clusters(self, cut: float) -> Ints:
        """Per category, its cluster, from 1 for that with most rows; 0 if it was not compared."""
        found = scipy.cluster.hierarchy.fcluster(self.tree, cut, "distance")
        sizes = np.bincount(found, [len(self.readings.normal[code]) for code in self.compared])
        clusters = np.zeros(len(self.readings.normal), int)
        clusters[self.compared] = np.argsort(np.argsort(-sizes, kind="stable"))[found] + 1
        return clusters

    @cached_property
    def notes(self) -> list[str]:
        readings, notes = self.readings, []
        labels = readings.category.categories
        if short := [label for label in labels if label not in self.labels]:
            notes.append(
                f"With under {FEWEST_ROWS} normal rows, and so in no cluster: {names(short)}."
            )
        still = {
            variable.name
            for code in self.compared
            for variable, values in zip(
                readings.sensors.variables, readings.sensors.values, strict=True
            )
            if not np.fmax.reduce(some := values[readings.normal[code]]) > np.fmin.reduce(some)
        }
        if still:
            listed = names(
                (each.name for each in readings.sensors.variables if each.name in still), most=4
            )
            notes.append(f"Taken as uncorrelated where constant or empty: {listed}.")
        return notes
