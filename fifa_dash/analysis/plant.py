"""The part of an `Analysis` that is about a model in a running plant."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fifa_dash._utils.arrays import Mask, mask_of
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress, silent
from fifa_dash.analysis.group import Group
from fifa_dash.analysis.my_groups import MyGroups
from fifa_dash.analysis.shared import SharedContext
from fifa_dash.analysis.store import Kept
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.frames import Table
from fifa_dash.data.positions import as_mask
from fifa_dash.features.drift.checking import Groups, drift_into, drift_within
from fifa_dash.features.drift.result import Drift
from fifa_dash.features.drift.settings import DriftSettings
from fifa_dash.features.training_data.result import TrainingData
from fifa_dash.features.training_data.settings import SelectionSettings
from fifa_dash.features.update.comparing import compare_updates
from fifa_dash.features.update.result import Updates
from fifa_dash.groups.discovery import Method
from fifa_dash.groups.validation.selections import is_on_inputs
from fifa_dash.io.files import Written


class InThePlant(ABC):
    dataset: Dataset
    shared: SharedContext
    method: Method
    groups: list[Group]
    my_groups: MyGroups
    kept: Kept

    def drift(
        self,
        new_table: Table | Written | None = None,
        *,
        reference: Any = None,
        period: int | str | None = None,
        timezone: str | None = None,
        factor: float | None = None,
        times: int | None = None,
        measure: str | None = None,
        reference_error: float | None = None,
        embeddings: Any = None,
        images: Any = None,
    ) -> Drift:
        """Set later rows, or a new table, against a reference period, and sound the alarm.

        Parameters
        ----------
        reference
            A condition such as `("year", "is", 2011)`, a group, positions or a mask. By default
            it is the first quarter of the rows; against a new table, all of them.
        period
            "hour", "day", "week", "month", "year", a length such as "8h", a number of rows, or a
            column that names each row's batch. By default a day, if that holds rows enough.
        timezone
            Whose midnight ends a day, for times that have a zone.
        factor, times, measure
            The alarm rings when the "rmse", or else the "mae", is above `factor` (2) times the
            reference error `times` (3) periods running. A classifier has its error rate.
        reference_error
            In place of the error on the reference, as when the model was trained on that.
        """
        watch = self.kept.watch.changed(
            reference=None if reference is None else self._reference(reference),
            period=period,
            timezone=timezone,
            factor=factor,
            times=times,
            measure=measure,
            reference_error=reference_error,
        )
        return self.drift_under(watch, new_table, embeddings=embeddings, images=images)

    def drift_under(
        self, watch: DriftSettings, new_table: Table | Written | None = None, **beside: Any
    ) -> Drift:
        context, groups = self.shared.context, self._known_groups()
        if new_table is not None:
            return drift_into(context, groups, watch, new_table, **beside)
        sampling = self.kept.whole.sampling if self.kept.whole else ""
        caveat = f"This is of {sampling}, which may miss an alarm or ring a false one."
        return replace(drift_within(context, groups, watch), caveat=caveat * bool(sampling))

    def updates(
        self,
        model: Any = None,
        *,
        batches: int | Sequence[int] = (5, 8),
        when: str = "alarm",
        progress: Progress = silent,
        **settings: Any,
    ) -> Updates:
        """Replay the rows after the reference, updating a network in three ways.

        Parameters
        ----------
        model
            A fitted scikit-learn MLP, alone or in a pipeline. It is never changed. Without one,
            a stand-in is trained on the reference.
        batches
            The batch sizes to try, in periods. An update learns from the latest two batches.
        when
            "alarm" updates when that rings, and the ensemble after every batch from then on.
            "batch" updates all of them after every batch.
        settings
            As for `drift`.
        """
        drift = self.drift(None, **settings)
        return compare_updates(drift, model, batches, when, self.method.random_state, progress)

    def training_data(self, *, progress: Progress = silent, **settings: Any) -> TrainingData:
        """As `select_training_data`, on this table and its inputs."""
        return self.training_data_under(
            (self.kept.plan or SelectionSettings()).changed(**settings), progress
        )

    def training_data_under(
        self, plan: SelectionSettings, progress: Progress = silent
    ) -> TrainingData:
        dataset = self.dataset
        inputs = plan.inputs or dataset.roles.inputs
        found = TrainingData.of(
            dataset.frame, dataset.settled, replace(plan, inputs=inputs), progress
        )
        return replace(found, plan=replace(found.plan, inputs=plan.inputs))

    @abstractmethod
    def where(self, *conditions: Any) -> Group: ...

    def _reference(self, given: Any) -> Mask:
        dataset = self.dataset
        if isinstance(given, str) and given in self.my_groups:
            given = self.my_groups[given]
        if isinstance(given, Group):
            if given.shared.context is not self.shared.context:
                raise InputError("Give a group of this analysis as the reference.")
            return mask_of(given.rows, dataset.table_size)
        is_list = isinstance(given, tuple | list) and len(given)
        if is_list and isinstance(given[0], str | tuple | list):
            met = self.where(*([given] if isinstance(given[0], str) else given))
            return mask_of(met.rows, dataset.table_size)
        if isinstance(given, str | slice):
            raise InputError(
                "Give the reference as a condition such as ('time', '<', '2025-03-01'), a group, "
                f"row positions or a mask; got {given!r}."
            )
        return as_mask(given, dataset.frame)

    def _known_groups(self) -> Groups:
        """Those that inputs tell. One picked by its errors or its time would explain itself."""
        context = self.shared.context
        return {
            group.name: definition
            for group in (*self.groups, *self.my_groups.values())
            if group.size
            and (definition := group.definition)
            and is_on_inputs(definition, context)
            and group.choice.is_blind
        }
