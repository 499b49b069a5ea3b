"""Learn patterns on one part of a table, and try them on the other."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Ints, Mask, subsample
from fifa_dash._utils.errors import InputError, check_choice
from fifa_dash._utils.formatting import names
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.labelled import has_model
from fifa_dash.features.patterns.items import Granularity
from fifa_dash.features.patterns.learning import CAUSES, Check, Learnt, Scores, Training
from fifa_dash.stats import metrics
from fifa_dash.stats.splits import holdout_after

HELD_OUT, MOST_TESTED = "held out", 5_000
SEQUENTIAL = {f"{tenths}:{10 - tenths}": tenths for tenths in range(1, 10)}


@dataclass(frozen=True, eq=False)
class Task:
    """Which rows are positive, and how the inputs are discretised."""

    dataset: Dataset
    target: str
    #: Of the negative rows, and of the positive ones.
    names: tuple[str, str]
    is_positive: Mask
    granularity: Granularity
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, dataset: Dataset, target: str, positive: object, granularity: Granularity) -> Task:
        check_choice("target", target, ("truth", "errors"))
        if target == "errors":
            if positive is not None:
                raise InputError("Among errors, the wrong rows are positive. Give no class.")
            return cls(dataset, target, ("right", "wrong"), *_wrong(dataset, granularity))
        outcome = dataset.outcome.as_classification(
            "A regression has no classes.", "Set target='errors' (--errors).", option="target"
        )
        codes, sizes = np.unique(outcome.truth, return_counts=True)
        labels = list(map(outcome.variable.show, codes))
        if len(codes) < 2:
            raise InputError(f"Every row is {labels[0]!r}. Patterns need two classes.")
        notes = []
        if positive is None:
            # A slip of the pen is rarer still.
            least = min(10, np.sort(sizes)[-2])
            positive = labels[np.where(sizes >= least, sizes, np.inf).argmin()]
            notes = [f"Took the rare class {positive!r} as positive."]
        if (code := outcome.variable.encode(pd.Series([positive]))[0]) not in codes:
            raise InputError(
                f"No row has the class {positive!r}. The classes are {names(labels, 20)}."
            )
        others = [each for each in labels if each != outcome.variable.show(code)]
        label = outcome.variable.show(code)
        pair = (others[0] if len(others) == 1 else f"not {label}", label)
        return cls(dataset, target, pair, outcome.truth == code, granularity, tuple(notes))

    def evaluate(self, training_rows: Mask, check: Check) -> Evaluation:
        inputs, labels = self.dataset.inputs, self.is_positive.astype(int)
        training = Training.of(inputs, labels, np.flatnonzero(training_rows), self.granularity)
        for label, name in enumerate(self.names):
            if not (labels[training_rows] == label).any():
                raise InputError(f"No training row is {name!r}.")
            if label not in training.labels:
                raise InputError(
                    f"Every training row that is {name!r} is contradictory. Use more bins."
                )
        learnt = Learnt.of(training, 1, check)
        tested = subsample(np.flatnonzero(~training_rows), MOST_TESTED)
        codes = training.itemiser.codes(inputs.take(tested))
        return Evaluation(
            learnt, tested, codes, self.is_positive[tested], learnt.scores(codes, check)
        )

    def first_rows(self, split: str) -> Mask:
        """The training rows of a sequential split."""
        return ~holdout_after(self.dataset, (self.dataset.size * SEQUENTIAL[split] + 5) // 10)

    def tried_at(self, split: str, check: Check) -> dict[str, Any]:
        """The measures of a sequential split, with a remark on any that it lacks."""
        try:
            measures = self.evaluate(self.first_rows(split), check).measures()
        except InputError as error:
            return {"remark": str(error)}
        remark = "The tested rows are of one class." if np.isnan(measures["auc"]) else ""
        return {**measures, "remark": remark}


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Patterns that were learnt on some rows, and their scores on the others."""

    learnt: Learnt
    #: Its other arrays count these rows.
    tested: Ints
    codes: Ints
    is_positive: Mask
    scores: Scores

    @cached_property
    def causes(self) -> np.ndarray:
        return self.scores.causes(self.is_positive)

    def measures(self) -> dict[str, float]:
        called, true, training = self.scores.is_positive, self.is_positive, self.learnt.training
        precision, recall, _ = metrics.precision_recall_f1(true, called)
        return {
            "training_rows": len(training.rows),
            "contradictory": len(training.dropped),
            "tested_rows": len(true),
            "precision": precision,
            "recall": recall,
            "auc": metrics.auc(true, self.scores.leaning),
            **{f"cause_{cause}": int((self.causes == cause).sum()) for cause in CAUSES},
        }


def _wrong(dataset: Dataset, granularity: Granularity) -> tuple[Mask, Granularity, tuple[str, ...]]:
    if not has_model(dataset):
        raise InputError(
            "The table has no predictions, and so no errors. Give prediction= (--prediction)."
        )
    loss = dataset.outcome.loss
    is_flag = np.isin(loss, [0, 1]).all()
    is_wrong = loss > (0 if is_flag else np.quantile(loss, 0.9))
    if is_wrong.all() or not is_wrong.any():
        raise InputError("Patterns of the errors need rows that are wrong and rows that are right.")
    return (
        is_wrong,
        granularity,
        ("The tenth with the largest loss counts as wrong.",) * (not is_flag),
    )
