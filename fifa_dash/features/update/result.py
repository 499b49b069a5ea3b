"""The public `Updates`."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.writing import PathLike, atomic_write, check_output_path
from fifa_dash.data.encoder import Encoder
from fifa_dash.data.frames import Table
from fifa_dash.data.outcome.tasks import Measure
from fifa_dash.data.positions import positions_index
from fifa_dash.explain.shapley import Mixtures
from fifa_dash.features.drift.alarm import Alarm, measures_of
from fifa_dash.features.drift.result import Drift
from fifa_dash.features.update import view
from fifa_dash.features.update.cleaned import CleanedModel
from fifa_dash.features.update.methods import METHODS, Version
from fifa_dash.features.update.models import Model
from fifa_dash.features.update.replay import Replay
from fifa_dash.features.update.scores import NO_UPDATE, Line, score_table
from fifa_dash.io.files import RawTable
from fifa_dash.render.blocks import Section
from fifa_dash.render.result import Result


@dataclass(frozen=True, eq=False, repr=False)
class Updates(Result):
    """The stream after the reference, replayed with each way of updating the network.

    A method's `method` and `batch` name one replay; what is left out is that of the best.
    """

    drift: Drift
    original: Model
    replay: Replay
    alarm: Alarm
    lines: list[Line]
    seed: int
    title: str
    files: tuple[Path, ...]
    notes: tuple[str, ...]
    _importance: dict[Version, Floats] = field(default_factory=dict)

    feature = "update"

    @property
    def base(self) -> Drift:
        return self.drift

    @property
    def is_stand_in(self) -> bool:
        return self.original.is_stand_in

    @cached_property
    def needs_cleaning(self) -> bool:
        """Whether the network alone would misread, or refuse, the table as the user has it."""
        return self.original.needs_cleaning(self.drift.dataset)

    @property
    def batches(self) -> list[int]:
        return list(dict.fromkeys(line.batch for line in self.lines if line.batch))

    @property
    def measures(self) -> list[Measure]:
        return measures_of(self.drift.dataset.outcome, self.alarm.measure.key)

    @cached_property
    def statement(self) -> str:
        return view.statement(self)

    def scores(self, rows: Any = None) -> pd.DataFrame:
        """A line per replay, on all replayed rows, or on those of a group, positions or a mask."""
        outcome, split = self.drift.dataset.outcome, self.drift.whole.split
        return score_table(self.lines, outcome, split, self.rows_among(rows), self.measures)

    def periods(self) -> pd.DataFrame:
        """The alarm's measure per period, with a column per replay."""
        periods, scored = self.drift.timeline.periods, self.replay.scored
        whole, grouping = self.drift.dataset.outcome, periods.grouping(scored)
        errors = {
            line.name: self.alarm.measure.of(whole.with_predictions(line.predictions), grouping)
            for line in self.lines
        }
        table = pd.DataFrame({"period": periods.labels, "rows": periods.counts(scored), **errors})
        return table[table["rows"] > 0]

    def predictions(self) -> pd.DataFrame:
        """For each replayed row, with a column per replay."""
        rows, dataset = np.flatnonzero(self.replay.scored), self.drift.dataset
        table = pd.DataFrame({line.name: line.predictions[rows] for line in self.lines})
        table = table.apply(dataset.outcome.decoded)
        return table.set_axis(positions_index(dataset.positions[rows]))

    def versions(self) -> pd.DataFrame:
        """A line per update: the period after which it was made, its learning rate, its time."""
        labels = self.drift.timeline.periods.labels
        return pd.DataFrame(
            [
                (line.name, number, labels[v.period], v.rate, v.tuning_seconds, v.training_seconds)
                for line in self.lines
                for number, v in enumerate(line.versions[1:], 1)
            ],
            columns=[
                "name",
                "version",
                "after",
                "learning_rate",
                "tuning_seconds",
                "training_seconds",
            ],
        )

    def weights(self, method: str | None = None, batch: int | None = None) -> list[Floats]:
        """Per layer, those of the latest version. An ensemble's are those of all its members."""
        members = self.line(method, batch).versions[-1].members
        layers = zip(*(each.layers for each in members), strict=True)
        return [np.concatenate([each[:-1].ravel() for each in parts]) for parts in layers]

    def importance(
        self, method: str | None = None, batch: int | None = None, *, most: int | None = None
    ) -> pd.DataFrame:
        """The mean size of each input's SHAP value, per version; or for `most`, evenly spread."""
        versions, (mixtures, features) = self.line(method, batch).versions, self._mixtures
        numbers = np.unique(
            np.linspace(0, len(versions) - 1, most or len(versions)).round().astype(int)
        )
        for version in (versions[number] for number in numbers):
            if version not in self._importance:
                outputs = self.original.amounts(version.network(features))
                self._importance[version] = mixtures.importance(outputs)
        table = {int(number): self._importance[versions[number]] for number in numbers}
        return pd.DataFrame(table, [each.name for each in self.original.inputs])

    def model(self, method: str | None = None, batch: int | None = None) -> Any:
        """The latest version, as a scikit-learn estimator of the original's kind.

        If its inputs needed cleaning, it comes wrapped in that, and then needs FiFa Dash to load.
        """
        cleaned = self._cleaned(method, batch)
        return cleaned if self.needs_cleaning else cleaned.estimator

    def describe(self, method: str | None = None, batch: int | None = None) -> str:
        """Which network `model` gives, in a few words."""
        line = self.line_in_use(method, batch)
        network = "the stand-in" if self.is_stand_in else "your"
        if (updates := len(line.versions) - 1) == 0:
            return f"{network} network, which was never updated"
        return f"{network} network after {formatting.count(updates, 'update')} by '{line.name}'"

    def save_model(
        self, path: PathLike, method: str | None = None, batch: int | None = None
    ) -> None:
        """For `joblib.load`."""
        import joblib

        with atomic_write(check_output_path(path, [".joblib"])) as stream:
            joblib.dump(self.model(method, batch), stream)

    def predict(
        self,
        new_table: Table | RawTable,
        method: str | None = None,
        batch: int | None = None,
        **beside: Any,
    ) -> pd.Series:
        """As `model().predict`, for a table that is read and cleaned as the analysed one was."""
        return self._cleaned(method, batch).with_notes(new_table, **beside)

    def line_in_use(self, method: str | None = None, batch: int | None = None) -> Line:
        """As `line`, but unless one is named, no update is taken that does not lower the error."""
        line, unchanged = self.line(method, batch), self.line(NO_UPDATE)
        is_better = self._errors[line.name] < self._errors[unchanged.name]
        return line if method or batch or is_better else unchanged

    def line(self, method: str | None = None, batch: int | None = None) -> Line:
        networks = [each for each in self.lines if each.method in (*METHODS, NO_UPDATE)]
        wanted = method and str(method).lower().replace("-", " ").replace("_", " ")
        fitting = [
            each
            for each in networks
            if (each.method == wanted if wanted else each.batch)
            and (batch is None or each.batch in (batch, None))
        ]
        if not fitting:
            raise InputError(
                f"The methods are {formatting.names([*METHODS, NO_UPDATE])}, and the batch sizes "
                f"{formatting.listing(map(str, self.batches))}; got {method!r} and {batch!r}."
            )
        return min(fitting, key=lambda each: self._errors[each.name])

    def rows_among(self, rows: Any = None) -> Ints:
        """The replayed ones, in the order of time."""
        picked = self.replay.scored & (True if rows is None else self.drift.members(rows))
        if not picked.any():
            raise InputError(
                "None of these rows was replayed: the replay starts after the reference."
            )
        order = self.drift.timeline.periods.order
        return order[picked[order]]

    def frames(self) -> dict[str, pd.DataFrame]:
        importance = self.importance(most=view.VERSIONS).add_prefix("version ")
        return self.drift.frames() | {
            "updates": self.scores(),
            "versions": self.versions(),
            "importance": importance.rename_axis("variable").reset_index(),
            "update_periods": self.periods(),
        }

    def facts(self) -> dict[str, Any]:
        own = {"best": self.line().name, "is_stand_in": self.is_stand_in}
        return (
            self.drift.facts() | super().facts() | own | {"notes": [*self.drift.notes, *self.notes]}
        )

    def sections(self) -> list[Section]:
        return [*self.drift.sections(), view.section(self)]

    def _cleaned(self, method: str | None, batch: int | None) -> CleanedModel:
        network = self.line_in_use(method, batch).versions[-1].network
        model = replace(self.original, estimator=self.original.with_network(network))
        return CleanedModel(model, Encoder.of(self.drift.dataset))

    @cached_property
    def _errors(self) -> pd.Series:
        return self.scores().set_index("name")[self.alarm.measure.key]

    @cached_property
    def _mixtures(self) -> tuple[Mixtures, Floats]:
        table, rng = self.original.table_of(self.drift.dataset), np.random.default_rng(self.seed)
        mixtures = Mixtures.of(self.rows_among(), table.shape[1], rng)
        mixed = {name: table[name].array[mixtures.rows_for(p)] for p, name in enumerate(table)}
        return mixtures, self.original.features(pd.DataFrame(mixed))
