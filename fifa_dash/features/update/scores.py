"""What each way of updating made of the stream, and whether its gain is more than noise."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.features.drift.alarm import Measure
from fifa_dash.features.drift.rise import stretch_means
from fifa_dash.features.update.methods import Version
from fifa_dash.features.update.replay import with_predictions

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

    def outcome(self, whole: Outcome, rows: Ints) -> Outcome:
        return with_predictions(whole.take(rows), self.predictions[rows])


def score_table(
    lines: Sequence[Line], whole: Outcome, rows: Ints, measures: list[Measure]
) -> pd.DataFrame:
    """`rows` are in the order of time. The cut is in the first of the measures."""
    tries, records = sum(line.batch is not None for line in lines), []
    for line in lines:
        outcome = line.outcome(whole, rows)
        before = with_predictions(whole.take(rows), line.baseline[rows])
        records.append(
            {
                "name": line.name,
                "method": line.method,
                "batch": line.batch,
                "updates": line.updates,
                **{each.key: each.of(outcome) for each in measures},
                **_cut(measures[0], before, outcome, tries),
                "tuning_seconds": sum(each.tuning_seconds for each in line.versions),
                "training_seconds": sum(each.training_seconds for each in line.versions),
            }
        )
    return pd.DataFrame(records).astype({"batch": "Int64"})


def _cut(measure: Measure, before: Outcome, after: Outcome, tries: int) -> dict[str, float]:
    """With a 95% interval that allows for errors that linger, and for picking the best of all."""
    then, now = measure.terms(before), measure.terms(after)
    if not (changed := np.flatnonzero(then != now)).size:
        return {"cut": 0.0, "low": 0.0, "high": 0.0}
    if not then.any():
        return {"cut": -np.inf, "low": -np.inf, "high": -np.inf}
    # Before the first update the two are one, which is certain and adds no noise.
    same, later = then[: changed[0]].sum(), now[changed[0] :].sum()
    stretches = [stretch_means(each[changed[0] :]) for each in (then, now)]
    factors = np.array([1, np.inf, 0])
    if (count := len(stretches[0])) > 2 and all(each.any() for each in stretches):
        # The standard error of the logarithm of a ratio of two means.
        spread = np.subtract(*(each / each.mean() for each in stretches)).std(ddof=1) / count**0.5
        factors = np.exp(
            np.array([0, 1, -1]) * spread * scipy.stats.t.ppf(1 - 0.025 / tries, count - 1)
        )
    cuts = 1 - measure.of_mean((same + max(later, 1e-300) * factors) / then.sum())
    return dict(zip(("cut", "low", "high"), cuts.tolist(), strict=True))
