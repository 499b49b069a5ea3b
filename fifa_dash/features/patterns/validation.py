"""Define a binary problem on a table, learn its patterns on some rows, and test on the rest."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Ints, Mask, subsample
from fifa_dash._utils.errors import InputError, check_choice
from fifa_dash._utils.formatting import names
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.loading import has_model
from fifa_dash.features.patterns.items import Granularity
from fifa_dash.features.patterns.learning import CAUSES, PatternModel, PatternScores, TrainingRows
from fifa_dash.features.patterns.mining import Check
from fifa_dash.stats.metrics import auc, precision_recall_f1
from fifa_dash.stats.splits import holdout_after

#: Of more test rows than this, an even subsample is scored.
MOST_TESTED = 5_000
#: A rarer class may be a typing error, and so is not taken as positive by default.
FEWEST_POSITIVE = 10
#: Where the loss is not 0 or 1, the rows above this quantile of it count as wrong.
WRONG_QUANTILE = 0.9
HELD_OUT = "held out"
#: The splits by order, each with the tenths of the rows that train.
SEQUENTIAL = {f"{tenths}:{10 - tenths}": tenths for tenths in range(1, 10)}


@dataclass(frozen=True, eq=False)
class BinaryProblem:
    """Which rows are positive, and how the inputs are discretised."""

    dataset: Dataset
    target: str
    #: The negative class, then the positive one.
    names: tuple[str, str]
    is_positive: Mask
    granularity: Granularity
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, dataset: Dataset, target: str, positive: object, granularity: Granularity) -> Self:
        check_choice("target", target, ("truth", "errors"))
        if target == "errors":
            if positive is not None:
                raise InputError("Among errors, the wrong rows are positive. Give no class.")
            return cls._of_errors(dataset, granularity)
        outcome = dataset.outcome.as_classification(
            "A regression has no classes.", "Set target='errors' (--errors).", option="target"
        )
        codes, sizes = np.unique(outcome.truth, return_counts=True)
        labels = list(map(outcome.variable.show, codes))
        if len(codes) < 2:
            raise InputError(f"Every row is {labels[0]!r}. Patterns need two classes.")
        notes = []
        if positive is None:
            least = min(FEWEST_POSITIVE, np.sort(sizes)[-2])
            positive = labels[np.where(sizes >= least, sizes, np.inf).argmin()]
            notes = [f"Took the rare class {positive!r} as positive."]
        if (code := outcome.variable.encode(pd.Series([positive]))[0]) not in codes:
            listed = names(labels, 20)
            raise InputError(f"No row has the class {positive!r}. The classes are {listed}.")
        label = outcome.variable.show(code)
        others = [each for each in labels if each != label]
        pair = (others[0] if len(others) == 1 else f"not {label}", label)
        return cls(dataset, target, pair, outcome.truth == code, granularity, tuple(notes))

    @classmethod
    def _of_errors(cls, dataset: Dataset, granularity: Granularity) -> Self:
        if not has_model(dataset):
            raise InputError(
                "The table has no predictions, and so no errors. Give prediction= (--prediction)."
            )
        loss = dataset.outcome.loss
        is_flag = np.isin(loss, [0, 1]).all()
        is_wrong = loss > (0 if is_flag else np.quantile(loss, WRONG_QUANTILE))
        if is_wrong.all() or not is_wrong.any():
            raise InputError(
                "Patterns of the errors need rows that are wrong and rows that are right."
            )
        notes = () if is_flag else ("The tenth with the largest loss counts as wrong.",)
        return cls(dataset, "errors", ("right", "wrong"), is_wrong, granularity, notes)

    def evaluate(self, training_rows: Mask, check: Check) -> Evaluation:
        inputs, labels = self.dataset.inputs, self.is_positive.astype(int)
        training = TrainingRows.of(inputs, labels, np.flatnonzero(training_rows), self.granularity)
        for label, name in enumerate(self.names):
            if not (labels[training_rows] == label).any():
                raise InputError(f"No training row is {name!r}.")
            if label not in training.labels:
                raise InputError(
                    f"Every training row that is {name!r} is contradictory. Use more bins."
                )
        model = PatternModel.of(training, 1, check)
        tested = subsample(np.flatnonzero(~training_rows), MOST_TESTED)
        codes = training.itemiser.codes(inputs.take(tested))
        truth = self.is_positive[tested]
        return Evaluation(model, tested, codes, truth, model.scores(codes, check))

    def first_rows(self, split: str) -> Mask:
        """Return the training rows of a sequential split."""
        return ~holdout_after(self.dataset, (self.dataset.size * SEQUENTIAL[split] + 5) // 10)

    def metrics_at(self, split: str, check: Check) -> dict[str, Any]:
        """Return the metrics of a sequential split, with a remark if any is undefined."""
        try:
            found = self.evaluate(self.first_rows(split), check).metrics()
        except InputError as error:
            return {"remark": str(error)}
        remark = "The tested rows are of one class." if np.isnan(found["auc"]) else ""
        return {**found, "remark": remark}


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A model that was fitted on the training rows, and its scores on the test rows."""

    model: PatternModel
    #: The other arrays run over these rows.
    tested: Ints
    codes: Ints
    truth: Mask
    scores: PatternScores

    def metrics(self) -> dict[str, float]:
        training, causes = self.model.training, self.scores.causes(self.truth)
        precision, recall, _ = precision_recall_f1(self.truth, self.scores.is_positive)
        return {
            "training_rows": len(training.rows),
            "contradictory": len(training.dropped),
            "tested_rows": len(self.truth),
            "precision": precision,
            "recall": recall,
            "auc": auc(self.truth, self.scores.decision),
            **{f"cause_{cause}": int((causes == cause).sum()) for cause in CAUSES},
        }
