"""scikit-learn's scores of a binary classifier, with NaN where one is not defined.

scikit-learn is slow to import, so each function imports it when it is called.
"""

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask

#: Below this AUC, a classifier is called little better than guessing.
WEAK_AUC = 0.6


def confusion(truth: Mask, predicted: Mask) -> list[int]:
    """The true positives, false positives, false negatives and true negatives."""
    from sklearn.metrics import confusion_matrix

    return confusion_matrix(truth, predicted, labels=[True, False]).T.ravel().tolist()


def precision_recall_f1(truth: Mask, predicted: Mask) -> tuple[float, float, float]:
    """Precision needs a predicted positive, and the other two need a true one."""
    from sklearn.metrics import precision_recall_fscore_support

    precision, recall, f1, _ = precision_recall_fscore_support(
        truth, predicted, average="binary", zero_division=np.nan
    )
    return float(precision), float(recall), float(f1) if truth.any() else np.nan


def auc(truth: Mask, scores: Floats) -> float:
    """The area under the ROC curve. It needs both classes."""
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(truth, scores)) if truth.any() and not truth.all() else np.nan
