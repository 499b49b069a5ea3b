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
from fifa_dash.features.indecision.validation import CrossValidation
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
    validation: CrossValidation
    row_map: Callable[[], RowMap]
    title: str
    files: tuple[Path, ...]
    notes: tuple[str, ...]

    feature = "indecision"

    @property
    def used_settings(self) -> Thresholds:
        return self.thresholds

    @cached_property
    def statement(self) -> str:
        return view.statement(self)

    @property
    def undecided(self) -> np.ndarray:
        """The positions of the rows that the thresholds leave undecided."""
        return self.dataset.positions[self.is_undecided]

    @cached_property
    def is_undecided(self) -> Mask:
        return self.validation.undecided_by(self._limits)

    @property
    def is_gain_clear(self) -> bool:
        """Whether the undecided rows are right less often than all rows, beyond noise."""
        validation = self.validation
        known = validation.scored & validation.is_known
        usual = validation.scores(known, interval=False)["precision"]
        return validation.share_right(known & self._tried).high < usual

    def scores(self, rows: Any = None) -> pd.DataFrame:
        """The share `decided`, the `accuracy` and the `precision`, without and with indecision."""
        members, scores = self.dataset.members(rows), self.validation.scores
        sides = [scores(members), scores(members, self.is_undecided, self._tried)]
        return pd.DataFrame(sides, [BEFORE, AFTER])

    def classes(self) -> pd.DataFrame:
        """A line per predicted class: its `threshold`, the rows that set it, and what it gains."""
        validation, lines = self.validation, []
        for code, label in enumerate(self.dataset.outcome.variable.categories):
            if code != validation.catch_all:
                own = validation.answers.predicted == code
                before = validation.scores(own, interval=False)
                after = validation.scores(own, self.is_undecided, self._tried, interval=False)
                lines.append(
                    {
                        "class": label,
                        "predicted": int((own & validation.is_known).sum()),
                        "threshold": self._limits[code],
                        "set_by": int((own & validation.setting).sum()),
                        "decided": after["decided"],
                        "precision_before": before["precision"],
                        "precision": after["precision"],
                    }
                )
        return pd.DataFrame(lines)

    def curve(self, *, interval: bool = True) -> pd.DataFrame:
        """The scores at other percentiles or precisions, as `level`. Their `interval` is slow."""
        validation, every = self.validation, self.dataset.members(None)
        if validation.catch_all is None:
            least = min(validation.answers.is_right.mean(), self.thresholds.level, 0.98)
            levels = np.linspace(np.floor(10 * least) / 10, 1, 21).clip(0.001, 0.999).round(4)
        else:
            levels = np.linspace(0, 100, 21)
        wanted = np.union1d(levels, [self.thresholds.level]).tolist()
        in_use = map(validation.undecided_by, validation.limits(wanted))
        in_folds = validation.undecided_at(wanted)
        return pd.DataFrame(
            {"level": level, **validation.scores(every, undecided, tried, interval=interval)}
            for level, undecided, tried in zip(wanted, in_use, in_folds, strict=True)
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
        return next(self.validation.undecided_at([self.thresholds.level]))

    @cached_property
    def _limits(self) -> Floats:
        return self.thresholds.by_code(self.dataset.outcome.variable.categories)
