"""The public `Patterns`."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, partial
from numbers import Integral
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Ints, Mask, mask_of, subsample
from fifa_dash._utils.errors import InputError, check_choice, check_integer
from fifa_dash._utils.progress import Progress, silent
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.frames import positions_index
from fifa_dash.features.patterns import view
from fifa_dash.features.patterns.items import checked_granularity
from fifa_dash.features.patterns.validation import HELD_OUT, SEQUENTIAL, BinaryProblem, Evaluation
from fifa_dash.render.blocks import Section
from fifa_dash.render.result import Result
from fifa_dash.stats.dependence import Dependence, Sample, contrast
from fifa_dash.stats.intervals import wilson_interval
from fifa_dash.stats.multiple_testing import bonferroni
from fifa_dash.stats.splits import Split, quarters
from fifa_dash.stats.tests import binomial_p_value

HOLDS, UNSURE, FAILS = "holds", "unsure", "did not hold"
#: The family-wise error rate over the listed patterns of a class.
FALSE_ALARMS = 0.05
#: The listed patterns are chosen to cover an even subsample of this many rows.
MOST_COVERED = 2_000


@dataclass(frozen=True, eq=False, repr=False)
class Patterns(Result):
    """The pure patterns of one class and of the rest, tested on the rows that did not train.

    Where a method takes `rows`, they are a group, positions or a mask.
    """

    problem: BinaryProblem
    split: str
    evaluation: Evaluation
    #: How the class is correlated between test rows.
    dependence: Dependence
    title: str
    files: tuple[Path, ...]
    notes: tuple[str, ...]
    #: For the report: a group whose patterns it lists in place of all rows', and a row to explain.
    group: Any = None
    row: int | None = None
    _splits: dict[str, dict[str, Any]] = field(default_factory=dict)

    feature = "patterns"

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        held: Split | None,
        progress: Progress,
        target: str = "truth",
        positive: object = None,
        granularity: object = None,
        split: str = HELD_OUT,
    ) -> Patterns:
        check_choice("split", split, [HELD_OUT, *SEQUENTIAL])
        problem = BinaryProblem.of(dataset, target, positive, checked_granularity(granularity))
        held = held if held and held.held_out.any() else quarters(dataset)
        training = held.search if split == HELD_OUT else problem.first_rows(split)
        if split != HELD_OUT and len(np.unique(problem.is_positive[training])) < 2:
            lacking = problem.names[not problem.is_positive[training].any()]
            raise InputError(
                f"No training row is {lacking!r}. Choose another split: the rows may be sorted."
            )
        evaluation = problem.evaluate(training, partial(progress, "Finding patterns"))
        tested, frame = held.take(mask_of(evaluation.tested, dataset.size)), dataset.frame
        dependence = Dependence.among(evaluation.truth * 1.0, np.ones_like(tested.held_out), tested)
        return cls(problem, split, evaluation, dependence, frame.title, frame.files, problem.notes)

    @property
    def dataset(self) -> Dataset:
        return self.problem.dataset

    @property
    def positive(self) -> str:
        return self.problem.names[1]

    @property
    def contradictory(self) -> np.ndarray:
        """The positions of the training rows that were dropped: both classes have their items."""
        return self.dataset.positions[self.evaluation.model.training.dropped]

    @cached_property
    def statement(self) -> str:
        return view.statement(self)

    def scores(self, rows: Any = None) -> pd.DataFrame:
        """Return the three scores, the class and any error's `cause`, by default for test rows."""
        evaluation, names = self.evaluation, np.array(self.problem.names)
        places = evaluation.tested if rows is None else np.flatnonzero(self.dataset.members(rows))
        scores = evaluation.scores if rows is None else evaluation.model.scores(self._codes(places))
        truth = self.problem.is_positive[places]
        table = scores.table().assign(
            truth=names[truth * 1],
            called=names[scores.is_positive * 1],
            cause=scores.causes(truth),
            is_training=np.isin(places, evaluation.model.training.rows),
        )
        return table.set_axis(positions_index(self.dataset.positions[places]))

    def errors(self, rows: Any = None) -> pd.DataFrame:
        """Return the misclassified test rows, with their `cause`."""
        table = self.scores()
        return table[(table["cause"] != "") & self.dataset.members(rows)[self.evaluation.tested]]

    def explain(self, row: int, most: int | None = 20) -> pd.DataFrame:
        """Return the row's top patterns of each class, with the training rows `behind` them."""
        positions = self.dataset.positions
        if not (isinstance(row, Integral) and len(place := np.flatnonzero(positions == row))):
            raise InputError(f"Give the position of a row that was analysed; got {row!r}.")
        table = self.evaluation.model.held_by(self._codes(place)[0], most)
        table.insert(0, "class", np.array(self.problem.names)[table.pop("is_positive") * 1])
        return table.assign(behind=[positions[each].tolist() for each in table["behind"]])

    def strongest(self, rows: Any = None, most: int = 8) -> pd.DataFrame:
        """Return a few patterns per class that cover these rows, each with a test-set verdict."""
        members, most = self.dataset.members(rows), check_integer("most", most, 1)
        # Training rows choose the patterns if there are any, so that the test stays unbiased.
        trained = members & mask_of(self.evaluation.model.training.rows, len(members))
        covered = subsample(np.flatnonzero(trained if trained.any() else members), MOST_COVERED)
        classes = [True] if self.problem.target == "errors" else [True, False]
        tables = (self._covering(each, self._codes(covered), most) for each in classes)
        return pd.concat(tables, ignore_index=True)

    def splits(self, progress: Progress = silent) -> pd.DataFrame:
        """Return precision, recall and AUC when the first 1 to 9 tenths train and the rest test."""
        for split in (each for each in SEQUENTIAL if each not in self._splits):
            check = partial(progress, f"Trying the split {split}")
            self._splits[split] = {"split": split, **self.problem.metrics_at(split, check)}
        columns = ["split", *self.evaluation.metrics(), "remark"]
        return pd.DataFrame(list(self._splits.values()), columns=columns)

    def reuse(self, other: Patterns | None) -> None:
        """Take over the other's table of splits, which does not depend on the split shown."""
        key = attrgetter("dataset", "target", "names", "granularity")
        if other and key(self.problem) == key(other.problem):
            self._splits.update(other._splits)

    def frames(self) -> dict[str, pd.DataFrame]:
        scores = self.scores()
        scores.insert(0, "row", scores.index + 1)
        frames = {"patterns": self.strongest(self.group), "splits": self.splits()}
        if self.row is not None:
            held = self.explain(self.row)
            frames["row_patterns"] = held.assign(behind=held["behind"].map(view.numbered))
        return frames | {"pattern_scores": scores.reset_index(drop=True)}

    def facts(self) -> dict[str, Any]:
        own = {"target": self.problem.target, "positive": self.positive, "split": self.split}
        return super().facts() | own | {"contradictory_rows": (self.contradictory + 1).tolist()}

    def sections(self) -> list[Section]:
        title = f"Patterns of the {'errors' if self.problem.target == 'errors' else 'classes'}"
        return [Section(f"patterns-{self.problem.target}", title, view.blocks(self))]

    def _covering(self, is_positive: bool, codes: Ints, most: int) -> pd.DataFrame:
        test, own = self.evaluation, self.evaluation.model.by_class[is_positive]
        patterns, is_own = own.pure.covering(codes, most), test.truth == is_positive
        holders = np.array([own.pure.holders_of(each, test.codes) for each in patterns], bool)
        holders = holders.reshape(len(patterns), len(is_own))
        table = own.describe(patterns).assign(
            tested_rows=holders.sum(axis=1),
            tested_alike=(holders & is_own).sum(axis=1),
            verdict=pd.array([self._verdict(e, is_own, len(patterns)) for e in holders], "str"),
        )
        table.insert(0, "class", self.problem.names[is_positive])
        return table

    def _verdict(self, holders: Mask, is_own: Mask, comparisons: int) -> str:
        """Test the pattern's precision against the base rate, on the effective sample size."""
        inflation = self.dependence.inflation(contrast(holders, np.ones_like(holders)))
        sample, base_rate = Sample(is_own[holders] * 1.0, inflation), float(is_own.mean())
        if bonferroni(binomial_p_value(sample, base_rate), comparisons) < FALSE_ALARMS:
            return HOLDS
        return FAILS if wilson_interval(sample).high < max(base_rate, 0.5) else UNSURE

    def _codes(self, places: Ints) -> Ints:
        return self.evaluation.model.training.itemiser.codes(self.dataset.inputs.take(places))
