"""A detector's confusion and its ratios, and whether the choice of data made a difference."""

from __future__ import annotations

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash.features.training_data.validation import ALL_DATA, SELECTED, STRETCHES, Trial

COUNTS = ("true_positives", "false_positives", "false_negatives", "true_negatives")
DRAWS = 2_000


def scores_of(is_ahead: Mask, ratios: Floats) -> dict[str, float]:
    """Where no row lies before an event, the recall, the F1 and the AUC have no value."""
    from sklearn.metrics import roc_auc_score

    rang = ratios > 1
    counts = [int((a & b).sum()) for a in (rang, ~rang) for b in (is_ahead, ~is_ahead)]
    hits, false, missed, quiet = counts
    has_both = is_ahead.any() and not is_ahead.all()
    return dict(zip(COUNTS, counts, strict=True)) | {
        "precision": hits / max(hits + false, 1),
        "recall": hits / (hits + missed or np.nan),
        "f1": 2 * hits / (2 * hits + false + missed) if is_ahead.any() else np.nan,
        "false_positive_rate": false / (false + quiet or np.nan),
        "auc": roc_auc_score(is_ahead, ratios) if has_both else np.nan,
    }


def by_seed(trial: Trial, rows: Mask | slice) -> pd.DataFrame:
    return pd.DataFrame(
        {"data": data, "seed": seed, **scores_of(trial.is_ahead[rows], each[rows])}
        for data, ratios in trial.ratios.items()
        for seed, each in enumerate(ratios)
    )


def f1_gain(trial: Trial) -> tuple[float, float]:
    """Its 95% interval, over both the seeds and the stretches of time that the events fell in."""
    rng = np.random.default_rng(0)
    stretches = pd.factorize(trial.clusters * STRETCHES + trial.stretches)[0]
    size, seeds = stretches.max() + 1, len(trial.ratios[ALL_DATA])
    weights = rng.multinomial(size, np.full(size, 1 / size), DRAWS)
    drawn, f1 = rng.multinomial(seeds, np.full(seeds, 1 / seeds), DRAWS) / seeds, {}
    for data, ratios in trial.ratios.items():
        hits, either = (
            weights @ np.transpose([np.bincount(stretches, each, size) for each in counted])
            for counted in ((ratios > 1) & trial.is_ahead, (ratios > 1) * 1 + trial.is_ahead)
        )
        f1[data] = (drawn * 2 * hits / either.clip(1)).sum(axis=1)
    low, high = np.quantile(f1[SELECTED] - f1[ALL_DATA], [0.025, 0.975])
    return float(low), float(high)
