"""A detector's confusion and its ratios, and whether the choice of data made a difference."""

from __future__ import annotations

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash.features.training_data.validation import (
    ALL_DATA,
    SELECTED,
    STRETCHES,
    DetectorScores,
)
from fifa_dash.stats import metrics
from fifa_dash.stats.intervals import paired_bootstrap

COUNTS = ("true_positives", "false_positives", "false_negatives", "true_negatives")


def scores_of(is_ahead: Mask, ratios: Floats) -> dict[str, float]:
    """Where no row lies before an event, the recall, the F1 and the AUC have no value."""
    rang = ratios > 1
    counts = _, false, _, quiet = metrics.confusion(is_ahead, rang)
    precision, recall, f1 = metrics.precision_recall_f1(is_ahead, rang)
    return dict(zip(COUNTS, counts, strict=True)) | {
        "precision": precision if rang.any() else 0.0,
        "recall": recall,
        "f1": f1,
        "false_positive_rate": false / (false + quiet or np.nan),
        "auc": metrics.auc(is_ahead, ratios),
    }


def by_seed(trial: DetectorScores, rows: Mask | slice) -> pd.DataFrame:
    return pd.DataFrame(
        {"data": data, "seed": seed, **scores_of(trial.is_ahead[rows], each[rows])}
        for data, ratios in trial.ratios.items()
        for seed, each in enumerate(ratios)
    )


def f1_gain(trial: DetectorScores) -> tuple[float, float]:
    """Its 95% interval, over both the seeds and the stretches of time that the events fell in."""
    stretches = pd.factorize(trial.clusters * STRETCHES + trial.stretches)[0]
    # F1 is twice the hits, over the alarms and the events together.
    before, after = (
        (2.0 * (rang & trial.is_ahead), 1.0 * rang + trial.is_ahead)
        for rang in (trial.ratios[ALL_DATA] > 1, trial.ratios[SELECTED] > 1)
    )
    return paired_bootstrap(before, after, stretches).interval
