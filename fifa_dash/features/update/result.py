"""The public `Updates`."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, listing, names
from fifa_dash._utils.writing import PathLike, atomic_write, check_output_path
from fifa_dash.data.encoder import Encoder
from fifa_dash.data.frames import Table, positions_index
from fifa_dash.data.outcome.tasks import Measure
from fifa_dash.explain.shapley import ShapleySamples
from fifa_dash.features.drift.alarm import Alarm, measures_of
from fifa_dash.features.drift.result import Drift
from fifa_dash.features.update import view
from fifa_dash.features.update.cleaned import CleanedModel
from fifa_dash.features.update.methods import METHODS, Version
from fifa_dash.features.update.models import Model
from fifa_dash.features.update.replay import NO_UPDATE, Backtest, Replay, error_cut
from fifa_dash.io.files import RawTable
from fifa_dash.render.blocks import Section
from fifa_dash.render.result import Result

SECONDS = ("tuning_seconds", "training_seconds")


@dataclass(frozen=True, eq=False, repr=False)
class Updates(Result):
    """The rows after the reference, replayed with each way of updating the network.

    The arguments `method` and `batch` name a replay. Of several that match, the best is taken.
    """

    drift: Drift
    original: Model
    backtest: Backtest
    alarm: Alarm
    replays: list[Replay]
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
        return list(dict.fromkeys(each.batch for each in self.replays if each.batch))

    @property
    def measures(self) -> list[Measure]:
        return measures_of(self.drift.dataset.outcome, self.alarm.measure.key)

    @cached_property
    def statement(self) -> str:
        return view.statement(self)

    def scores(self, rows: Any = None) -> pd.DataFrame:
        """Score each replay on all replayed rows, or on those of a group, positions or a mask."""
        rows, records = self.replayed_rows(rows), []
        outcome, split = self.drift.dataset.outcome.take(rows), self.drift.overall.split.along(rows)
        comparisons = sum(each.batch is not None for each in self.replays)
        for replay in self.replays:
            before = outcome.with_predictions(replay.baseline[rows])
            after = outcome.with_predictions(replay.predictions[rows])
            cut = error_cut(self.alarm.measure, before, after, split, comparisons)
            record = {key: getattr(replay, key) for key in ("name", "method", "batch", "updates")}
            record |= {each.key: each.of(after) for each in self.measures}
            record |= {"cut": cut.value, "low": cut.low, "high": cut.high}
            record |= {key: sum(getattr(v, key) for v in replay.versions) for key in SECONDS}
            records.append(record)
        return pd.DataFrame(records).astype({"batch": "Int64"})

    def periods(self) -> pd.DataFrame:
        """Return the alarm's measure per period, with a column per replay."""
        periods, scored = self.drift.timeline.periods, self.backtest.scored
        outcome, grouping = self.drift.dataset.outcome, periods.grouping(scored)
        errors = {
            each.name: self.alarm.measure.of(outcome.with_predictions(each.predictions), grouping)
            for each in self.replays
        }
        table = pd.DataFrame({"period": periods.labels, "rows": periods.counts(scored), **errors})
        return table[table["rows"] > 0]

    def predictions(self) -> pd.DataFrame:
        """Return the predictions for each replayed row, with a column per replay."""
        rows, dataset = np.flatnonzero(self.backtest.scored), self.drift.dataset
        table = pd.DataFrame({each.name: each.predictions[rows] for each in self.replays})
        table = table.apply(dataset.outcome.decoded)
        return table.set_axis(positions_index(dataset.positions[rows]))

    def versions(self) -> pd.DataFrame:
        """List each update, with the period after which it was made, its learning rate and time."""
        labels, figures = self.drift.timeline.periods.labels, ["learning_rate", *SECONDS]
        records = [
            (replay.name, number, labels[version.period], *(getattr(version, f) for f in figures))
            for replay in self.replays
            for number, version in enumerate(replay.versions[1:], 1)
        ]
        return pd.DataFrame(records, columns=["name", "version", "after", *figures])

    def weights(self, method: str | None = None, batch: int | None = None) -> list[Floats]:
        """Return the latest version's weights per layer, pooled over an ensemble's members."""
        members = self.replay(method, batch).versions[-1].members
        layers = zip(*(each.layers for each in members), strict=True)
        return [np.concatenate([each[:-1].ravel() for each in parts]) for parts in layers]

    def importance(
        self, method: str | None = None, batch: int | None = None, *, most: int | None = None
    ) -> pd.DataFrame:
        """Return each input's mean absolute SHAP value per version, or in `most` spread evenly."""
        versions, (mixtures, features) = self.replay(method, batch).versions, self._mixtures
        numbers = np.linspace(0, len(versions) - 1, most or len(versions)).round().astype(int)
        for version in (versions[number] for number in numbers):
            if version not in self._importance:
                outputs = self.original.inverse_transform(version.network(features))
                self._importance[version] = mixtures.importance(outputs)
        table = {int(number): self._importance[versions[number]] for number in numbers}
        return pd.DataFrame(table, [each.name for each in self.original.inputs])

    def model(self, method: str | None = None, batch: int | None = None) -> Any:
        """Return the latest version, as a scikit-learn estimator of the original's kind.

        If its inputs needed cleaning, it is wrapped in that cleaning, and needs FiFa Dash to load.
        """
        cleaned = self._cleaned(method, batch)
        return cleaned if self.needs_cleaning else cleaned.estimator

    def describe(self, method: str | None = None, batch: int | None = None) -> str:
        """Say in a few words which network `model` returns."""
        replay = self.replay_in_use(method, batch)
        network = "the stand-in" if self.is_stand_in else "your"
        if not replay.updates:
            return f"{network} network, which was never updated"
        return f"{network} network after {count(replay.updates, 'update')} by '{replay.name}'"

    def save_model(
        self, path: PathLike, method: str | None = None, batch: int | None = None
    ) -> None:
        """Write `model()` to a file for `joblib.load`."""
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
        """Predict with `model()`, after reading and cleaning the table as the analysis did."""
        return self._cleaned(method, batch).with_notes(new_table, **beside)

    def replay_in_use(self, method: str | None = None, batch: int | None = None) -> Replay:
        """Return the named replay, or else the best, which is "no update" unless one beats that."""
        best, unchanged = self.replay(method, batch), self.replay(NO_UPDATE)
        is_better = self._errors[best.name] < self._errors[unchanged.name]
        return best if method or batch or is_better else unchanged

    def replay(self, method: str | None = None, batch: int | None = None) -> Replay:
        """Return the matching replay of the network that has the lowest error."""
        wanted = [str(method).lower().replace("-", " ").replace("_", " ")] if method else METHODS
        matching = [
            each
            for each in self.replays
            if each.method in {*METHODS, NO_UPDATE}.intersection(wanted)
            and (batch is None or each.batch in (batch, None))
        ]
        if not matching:
            raise InputError(
                f"The methods are {names([*METHODS, NO_UPDATE])}, and the batch sizes "
                f"{listing(map(str, self.batches))}; got {method!r} and {batch!r}."
            )
        return min(matching, key=lambda each: self._errors[each.name])

    def replayed_rows(self, among: Any = None) -> Ints:
        """Return the replayed rows, or those `among` a selection, in the order of time."""
        picked = self.backtest.scored & (True if among is None else self.drift.members(among))
        if not picked.any():
            raise InputError(
                "None of these rows was replayed: the replay starts after the reference."
            )
        order = self.drift.timeline.periods.order
        return order[picked[order]]

    def frames(self) -> dict[str, pd.DataFrame]:
        importance = self.importance(most=view.MOST_VERSIONS).add_prefix("version ")
        return self.drift.frames() | {
            "updates": self.scores(),
            "versions": self.versions(),
            "importance": importance.rename_axis("variable").reset_index(),
            "update_periods": self.periods(),
        }

    def facts(self) -> dict[str, Any]:
        own = {"best": self.replay().name, "is_stand_in": self.is_stand_in}
        notes = [*self.drift.notes, *self.notes]
        return self.drift.facts() | super().facts() | own | {"notes": notes}

    def sections(self) -> list[Section]:
        return [*self.drift.sections(), view.section(self)]

    def _cleaned(self, method: str | None, batch: int | None) -> CleanedModel:
        network = self.replay_in_use(method, batch).versions[-1].network
        model = replace(self.original, estimator=self.original.with_network(network))
        return CleanedModel(model, Encoder.of(self.drift.dataset))

    @cached_property
    def _errors(self) -> pd.Series:
        return self.scores().set_index("name")[self.alarm.measure.key]

    @cached_property
    def _mixtures(self) -> tuple[ShapleySamples, Floats]:
        table, rng = self.original.table_of(self.drift.dataset), np.random.default_rng(self.seed)
        mixtures = ShapleySamples.of(self.replayed_rows(), table.shape[1], rng)
        mixed = {name: table[name].array[mixtures.rows_for(p)] for p, name in enumerate(table)}
        return mixtures, self.original.features(pd.DataFrame(mixed))
