"""The part of an `Analysis` that reaches past its sample, to every partition of a large table."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.writing import PathLike
from fifa_dash.analysis.group import Group
from fifa_dash.analysis.my_groups import MyGroups
from fifa_dash.analysis.store import Kept
from fifa_dash.data.dataset import Dataset
from fifa_dash.features.correction.result import Correction
from fifa_dash.features.drift.result import Drift
from fifa_dash.features.indecision.deciding import Decider
from fifa_dash.groups.regions.shapes import Definition
from fifa_dash.partitions.drift import DriftTotals
from fifa_dash.partitions.table import Partitions
from fifa_dash.partitions.whole import Whole, write_rows


class OverPartitions(ABC):
    dataset: Dataset
    groups: list[Group]
    my_groups: MyGroups
    kept: Kept
    drift: Callable[..., Drift]

    def totals(self) -> pd.DataFrame:
        """A line per confirmed or named group and one for all rows, over every partition."""
        return self._whole().totals(self._definitions())

    def drift_totals(self, new_table: Any = None, **settings: Any) -> DriftTotals:
        """Each variable's PSI, and the alarm, over every partition.

        `new_table` is a Dask DataFrame or a folder of Parquet files. The settings are `drift`'s.
        """
        if new_table is None:
            return DriftTotals.within(self._whole(), self.drift(**settings))
        partitions = Partitions.of(new_table, self.dataset.setup.decimal)
        sample, _ = partitions.sample(partitions.usual_sample)
        drift = self.drift(sample.table, **settings)
        title = f"{partitions.title} against {self.dataset.frame.title}"
        return DriftTotals.into(partitions, replace(drift, title=title), len(sample.table))

    def write_rows(
        self, folder: PathLike, table: Any = None, *, correction: Correction | None = None
    ) -> list[str]:
        """Write each partition as Parquet, with its rows' `groups` and any correction.

        `table` is a Dask DataFrame or a folder of Parquet files; by default the analysed one.
        Kept thresholds go with a correction. It gives sentences on what was done, and on what
        in the table could not be used.
        """
        correcting = (correction.corrector if correction else None, self.decider)
        work = (self.dataset, self._definitions(), correcting, folder)
        if table is None:
            return write_rows(self._whole().partitions, *work)
        partitions = Partitions.of(table, self.dataset.setup.decimal)
        return write_rows(partitions, *work) + partitions.notes

    def told_totals(self, groups: Iterable[Group] | None = None) -> dict[str, str]:
        """A sentence by group's name. There is none for a table that was analysed whole."""
        return self.kept.whole.sentences(self._definitions(groups)) if self.kept.whole else {}

    @property
    @abstractmethod
    def decider(self) -> Decider | None: ...

    def _definitions(self, groups: Iterable[Group] | None = None) -> dict[str, Definition]:
        chosen = (*self.groups, *self.my_groups.values()) if groups is None else groups
        return {each.name: each.definition for each in chosen if each.size and each.definition}

    def _whole(self) -> Whole:
        if self.kept.whole is None:
            raise InputError("This is for an analysis of a Dask DataFrame or a folder.")
        return self.kept.whole
