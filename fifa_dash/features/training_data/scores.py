"""A detector's confusion counts, and the metrics that follow from them."""

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash.stats import metrics

COUNTS = ("true_positives", "false_positives", "false_negatives", "true_negatives")


def scores_of(is_ahead: Mask, ratios: Floats) -> dict[str, float]:
    """Return the metrics of alarms at ratios above 1. Recall, F1 and AUC need a positive row."""
    alarms = ratios > 1
    counts = _, false_positives, _, true_negatives = metrics.confusion(is_ahead, alarms)
    precision, recall, f1 = metrics.precision_recall_f1(is_ahead, alarms)
    return dict(zip(COUNTS, counts, strict=True)) | {
        "precision": precision if alarms.any() else 0.0,
        "recall": recall,
        "f1": f1,
        "false_positive_rate": false_positives / (false_positives + true_negatives or np.nan),
        "auc": metrics.auc(is_ahead, ratios),
    }
