"""The public `Indecision`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.frames import Table
from fifa_dash.explain.tsne import RowMap
from fifa_dash.features.indecision import view
from fifa_dash.features.indecision.deciding import Decider
from fifa_dash.features.indecision.thresholds import Thresholds
from fifa_dash.features.indecision.validation import Trial
from fifa_dash.render.blocks import Section
from fifa_dash.render.result import Result

BEFORE, AFTER = "always decide", "with indecision"


@dataclass(frozen=True, eq=False, repr=False)
class Indecision(Result):
    """When to answer "undecided". The precision is cross-validated.

    A method's `rows` is a group, positions or a mask.
    """

    dataset: Dataset
    thresholds: Thresholds
    trial: Trial
    row_map: Callable[[], RowMap]
    title: str
    files: tuple[Path, ...]
    notes: tuple[str, ...]

    @cached_property
    def statement(self) -> str:
        return view.statement(self)

    @property
    def undecided(self) -> np.ndarray:
        """The positions of the rows that the thresholds leave undecided."""
        return self.dataset.positions[self.is_undecided]

    @cached_property
    def is_undecided(self) -> Mask:
        return self.trial.undecided_by(self._limits)

    def scores(self, rows: Any = None) -> pd.DataFrame:
        """The share `decided`, the `accuracy` and the `precision`, without and with indecision."""
        members, trial = self.dataset.members(rows), self.trial
        sides = [trial.scores(members), trial.scores(members, self.is_undecided, self._tried)]
        return pd.DataFrame(sides, [BEFORE, AFTER])

    def classes(self) -> pd.DataFrame:
        """A line per predicted class: its `threshold`, the rows that set it, and what it gains."""
        trial, lines = self.trial, []
        for code, label in enumerate(self.dataset.outcome.variable.categories):
            if code != trial.catch_all:
                own = trial.answers.predicted == code
                before, after = trial.scores(own), trial.scores(own, self.is_undecided, self._tried)
                lines.append(
                    {
                        "class": label,
                        "predicted": int((own & trial.is_known).sum()),
                        "threshold": self._limits[code],
                        "set_by": int((own & trial.setting).sum()),
                        "decided": after["decided"],
                        "precision_before": before["precision"],
                        "precision": after["precision"],
                    }
                )
        return pd.DataFrame(lines)

    def curve(self) -> pd.DataFrame:
        """The scores at other percentiles, or for other precisions, as the column `level`."""
        trial, every = self.trial, self.dataset.members(None)
        if trial.catch_all is None:
            least = min(trial.answers.is_right.mean(), self.thresholds.level, 0.98)
            levels = np.linspace(np.floor(10 * least) / 10, 1, 21).clip(0.001, 0.999).round(4)
        else:
            levels = np.linspace(0, 100, 21)
        wanted = np.union1d(levels, [self.thresholds.level]).tolist()
        in_use = map(trial.undecided_by, trial.limits(wanted))
        return pd.DataFrame(
            {"level": level, **trial.scores(every, *each)}
            for level, *each in zip(wanted, in_use, trial.undecided_at(wanted), strict=True)
        )

    def predict(self, new_table: Table, **beside: Any) -> np.ndarray:
        """The model's predictions in a new table, or "undecided". It needs no truth."""
        return Decider.of(self.thresholds, self.dataset).predict(new_table, **beside)

    def explain(self, new_table: Table, **beside: Any) -> pd.DataFrame:
        """As `predict`, with each row's `confidence`, its `threshold`, and a `because`."""
        return Decider.of(self.thresholds, self.dataset).explain(new_table, **beside)

    def frames(self) -> dict[str, pd.DataFrame]:
        return {
            "indecision": self.scores().rename_axis("answers").reset_index(),
            "thresholds": self.classes(),
            "threshold_curve": self.curve(),
        }

    def facts(self) -> dict[str, Any]:
        own = self.thresholds
        level = {"precision" if own.catch_all is None else "percentile": own.level}
        return super().facts() | {"catch_all": own.catch_all, **level, "groups": list(own.groups)}

    def sections(self) -> list[Section]:
        return [Section("indecision", "When not to decide", view.blocks(self))]

    @cached_property
    def _tried(self) -> Mask:
        if self.thresholds.is_carried:
            return self.is_undecided
        return next(self.trial.undecided_at([self.thresholds.level]))

    @cached_property
    def _limits(self) -> Floats:
        return self.thresholds.by_code(self.dataset.outcome.variable.categories)
