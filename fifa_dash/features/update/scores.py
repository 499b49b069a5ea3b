"""What each way of updating made of the stream, and whether its gain is more than noise."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash.data.outcome.tasks import Measure, Outcome
from fifa_dash.features.update.methods import Version
from fifa_dash.stats.intervals import Estimate, paired_ratio
from fifa_dash.stats.splits import Split

NO_UPDATE, YOURS, CORRECTION = "no update", "your model", "correction layer"


@dataclass(frozen=True, eq=False)
class Line:
    method: str
    #: In periods; None where nothing is updated.
    batch: int | None
    name: str
    predictions: Floats
    versions: Sequence[Version]
    #: The predictions that it improves on.
    baseline: Floats

    @property
    def updates(self) -> int:
        return len(self.versions) - 1


def score_table(
    lines: Sequence[Line], whole: Outcome, split: Split, rows: Ints, measures: list[Measure]
) -> pd.DataFrame:
    """`rows` are in the order of time. The cut is in the first of the measures."""
    comparisons, records = sum(line.batch is not None for line in lines), []
    split, scored = split.along(rows), whole.take(rows)
    for line in lines:
        outcome = scored.with_predictions(line.predictions[rows])
        before = scored.with_predictions(line.baseline[rows])
        cut = _cut(measures[0], before, outcome, split, comparisons)
        records.append(
            {
                "name": line.name,
                "method": line.method,
                "batch": line.batch,
                "updates": line.updates,
                **{each.key: each.of(outcome) for each in measures},
                "cut": cut.value,
                "low": cut.low,
                "high": cut.high,
                "tuning_seconds": sum(each.tuning_seconds for each in line.versions),
                "training_seconds": sum(each.training_seconds for each in line.versions),
            }
        )
    return pd.DataFrame(records).astype({"batch": "Int64"})


def _cut(
    measure: Measure, before: Outcome, after: Outcome, split: Split, comparisons: int
) -> Estimate:
    """The share by which the measure falls. Its interval allows for picking the best replay."""
    then, now = measure.terms(before), measure.terms(after)
    if not (changed := np.flatnonzero(then != now)).size:
        return Estimate(0.0, 0.0, 0.0)
    if not then.any():
        return Estimate(-np.inf, -np.inf, -np.inf)
    # Before the first update the two are one, which is certain and adds no noise.
    rows = np.arange(changed[0], len(then))
    same, then, now = then[: changed[0]].sum(), then[rows], now[rows]
    total = Estimate(float(now.sum()), 0.0, np.inf)
    if len(rows) > 2 and then.any() and now.any():
        ratio = paired_ratio(now, then, split.along(rows), comparisons)
        total = ratio.transformed(lambda each: each * then.sum())
    return total.transformed(lambda each: 1 - measure.of_mean((same + each) / (same + then.sum())))
