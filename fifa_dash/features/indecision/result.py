"""The public `Indecision`, and the function that fits one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Mask, union
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.frames import Table
from fifa_dash.explain.tsne import TsneMap
from fifa_dash.features.indecision import view
from fifa_dash.features.indecision.deciding import Decider
from fifa_dash.features.indecision.settings import (
    Thresholds,
    guess_catch_all,
    resolve_level,
)
from fifa_dash.features.indecision.thresholds import CrossValidation
from fifa_dash.groups.findings import SearchContext
from fifa_dash.groups.regions.shapes import Region
from fifa_dash.render.blocks import Section
from fifa_dash.render.result import Result
from fifa_dash.stats.splits import blocked_folds, quarters

#: The levels on a curve, besides the one in use.
CURVE_POINTS = 21


@dataclass(frozen=True, eq=False, repr=False)
class Indecision(Result):
    """When to answer "undecided". The precision is cross-validated.

    A method's `rows` is a group, positions or a mask.
    """

    dataset: Dataset
    thresholds: Thresholds
    validation: CrossValidation
    tsne_map: Callable[[], TsneMap]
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
        return self.validation.undecided(self._limits)

    @property
    def is_gain_significant(self) -> bool:
        """Whether the undecided rows are right significantly less often than all rows."""
        validation, known = self.validation, self.validation.scored & self.validation.is_known
        overall = validation.outcome.mean(validation.ranked.is_right, known)
        return validation.precision(known & self._out_of_fold).high < overall

    def scores(self, rows: Any = None) -> pd.DataFrame:
        """Return the share `decided`, `accuracy` and `precision`, without and with indecision."""
        sides = self._sides(self.dataset.members(rows), interval=True)
        return pd.DataFrame(sides, ["always decide", "with indecision"])

    def classes(self) -> pd.DataFrame:
        """Return per predicted class its `threshold`, the rows that set it, and what it gains."""
        validation, lines = self.validation, []
        for code, label in enumerate(self.dataset.outcome.variable.categories):
            if code != validation.catch_all:
                own = validation.ranked.predicted == code
                before, after = self._sides(own, interval=False)
                lines.append(
                    {
                        "class": label,
                        "predicted": int((own & validation.is_known).sum()),
                        "threshold": self._limits[code],
                        "set_by": int((own & validation.calibration).sum()),
                        "decided": after["decided"],
                        "precision_before": before["precision"],
                        "precision": after["precision"],
                    }
                )
        return pd.DataFrame(lines)

    def curve(self, *, interval: bool = True) -> pd.DataFrame:
        """Return the scores at other percentiles or precisions. Their `interval` is slow."""
        validation, every = self.validation, self.dataset.members(None)
        grid = np.linspace(0, 100, CURVE_POINTS)
        if validation.catch_all is None:
            least = min(validation.ranked.is_right.mean(), self.thresholds.level, 0.98)
            grid = np.linspace(np.floor(10 * least) / 10, 1, CURVE_POINTS)
            grid = grid.clip(0.001, 0.999).round(4)
        levels = np.union1d(grid, [self.thresholds.level]).tolist()
        in_use = map(validation.undecided, validation.limits(levels))
        return pd.DataFrame(
            {"level": level, **validation.scores(every, *masks, interval=interval)}
            for level, *masks in zip(levels, in_use, validation.out_of_fold(levels), strict=True)
        )

    def predict(self, new_table: Table, **beside: Any) -> np.ndarray:
        """Return the model's predictions in a new table, or "undecided". It needs no truth."""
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
        blocks = [*view.score_blocks(self, None), view.map_block(self, None)]
        return [Section("indecision", "When not to decide", blocks)]

    def _sides(self, rows: Mask, *, interval: bool) -> list[dict[str, Any]]:
        """Score these rows without and with indecision."""
        none = np.zeros(len(rows), bool)
        sides = (none, none), (self.is_undecided, self._out_of_fold)
        return [self.validation.scores(rows, *masks, interval=interval) for masks in sides]

    @cached_property
    def _out_of_fold(self) -> Mask:
        """The rows that are undecided under thresholds that were set without them."""
        if self.thresholds.is_carried:
            return self.is_undecided
        return next(self.validation.out_of_fold([self.thresholds.level]))

    @cached_property
    def _limits(self) -> Floats:
        return self.thresholds.by_code(self.dataset.outcome.variable.categories)


def fit_indecision(
    context: SearchContext,
    earlier: Thresholds | None,
    catch_all: object,
    percentile: float | None,
    precision: float | None,
    groups: Mapping[str, Region] | None,
    tsne_map: Callable[[], TsneMap],
) -> Indecision:
    """Set the thresholds. A setting that is None stays as in `earlier`, or takes its default."""
    dataset, split, frame = context.dataset, context.split, context.dataset.frame
    refusal = "An indecision class is for classifiers, and this is a regression."
    outcome = dataset.outcome.as_classification(refusal)
    is_unchanged = all(each is None for each in (catch_all, percentile, precision, groups))
    groups = dict((earlier.groups if earlier else {}) if groups is None else groups)
    grouped = union((each.contains(dataset) for each in groups.values()), dataset.size)
    if earlier and earlier.is_carried and is_unchanged:
        # A short table would set poor thresholds anew, and is a fair test of the old.
        label, split = earlier.catch_all, quarters(dataset)
        code = None if label is None else int(outcome.variable.encode(pd.Series([label]))[0])
        validation = CrossValidation(outcome, code, grouped, blocked_folds(dataset, split), split)
        note = "These thresholds were set on an earlier table. "
        note += "Change a setting to set them on this one."
        return Indecision(dataset, earlier, validation, tsne_map, frame.title, frame.files, (note,))
    if outcome.confidence is None and not groups:
        raise InputError(
            "Thresholds need the model's probabilities. Without them, only confirmed groups can be "
            "left undecided.",
            "Name their columns with probabilities= (--probabilities).",
            option="probabilities",
        )
    guess = guess_catch_all(outcome, has_columns=len(dataset.roles.probabilities) > 1)
    label, level, notes = resolve_level(outcome, guess, earlier, catch_all, percentile, precision)
    labels = outcome.variable.categories
    # The groups were found on the other rows, which would flatter them.
    folds = [split.held_out] if groups and split.held_out.any() else blocked_folds(dataset, split)
    code = None if label is None else labels.index(label)
    validation = CrossValidation(outcome, code, grouped, folds, split)
    limits = dict(zip(labels, validation.limits([level])[0].tolist(), strict=True))
    if outcome.confidence is None:
        limits, notes = {}, ["The table has no probabilities, so the groups alone decide."]
    elif gaps := int(np.isnan(outcome.confidence).sum()):
        notes.append(f"Without a probability, and so below any threshold: {count(gaps, 'row')}.")
    thresholds = Thresholds(label, level, limits, groups)
    return Indecision(
        dataset, thresholds, validation, tsne_map, frame.title, frame.files, tuple(notes)
    )
