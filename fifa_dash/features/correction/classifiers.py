"""A classifier over the true classes for each group."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import scipy

from fifa_dash._utils.arrays import Floats, Ints, mask_of
from fifa_dash.data.outcome.predictions import CodedTable
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.features.correction.layer import KEEP, Fix, Linear
from fifa_dash.stats.design import MOST_LEVELS, Design
from fifa_dash.stats.splits import sequential_holdout

#: The values of C to choose from.
STRENGTHS = (0.03, 1.0)
#: In the shared model, a column of this height marks each group. The higher, the less it shrinks.
MARK = 3
#: The last rows of each group, which choose its model.
TUNING_SHARE = 0.25


def class_fixes(
    design: Design, coded: CodedTable, outcome: Outcome, groups: Sequence[Ints]
) -> list[Fix]:
    """Each group takes a model of its own, or one that all share, as its last rows prefer.

    Groups often fail for one reason, such as noise, and can then learn from each other's rows.
    """
    if not groups:
        return []
    rows = np.concatenate(groups)
    matrix, labels = design.matrix(coded, rows), labels_of(outcome, rows)
    owners = np.repeat(np.arange(len(groups)), [len(each) for each in groups])
    is_last = np.concatenate([sequential_holdout(len(each), TUNING_SHARE) for each in groups])
    # A row that two groups hold must not vouch for itself.
    is_first = ~mask_of(rows[is_last], coded.size)[rows]
    own = [owners == place for place in range(len(groups))]

    def options(taught: Any, kind: tuple[bool, float], wanted: Sequence[int]) -> list[Fix]:
        is_shared, strength = kind
        if not is_shared:
            return [
                class_fix(matrix[own[g] & taught], labels[own[g] & taught], strength)
                for g in wanted
            ]
        marked = np.column_stack([matrix, MARK * np.transpose(own)])
        shared = class_fix(marked[taught], labels[taught], strength)
        return [_for_group(shared, matrix.shape[1], group) for group in wanted]

    # With many columns, a weak penalty only learns the rows by heart.
    strengths = STRENGTHS[: 1 + (matrix.shape[1] < 100)]
    kinds = [(False, each) for each in strengths] + [(True, STRENGTHS[0])] * (len(groups) > 1)
    losses = [
        [
            _log_loss(fix, matrix[mine & is_last], labels[mine & is_last])
            for fix, mine in zip(options(is_first, kind, range(len(groups))), own, strict=True)
        ]
        for kind in kinds
    ]
    chosen = np.argmin(losses, axis=0)
    fixes: dict[int, Fix] = {}
    for kind in np.unique(chosen):
        wanted = np.flatnonzero(chosen == kind).tolist()
        fixes |= dict(zip(wanted, options(owners >= 0, kinds[kind], wanted), strict=True))
    return [fixes[group] for group in range(len(groups))]


def labels_of(outcome: Outcome, rows: Ints) -> Ints:
    """The true classes. Of very many, the rarer ones only teach to leave a prediction alone."""
    truth = outcome.truth[rows].astype(int)
    common = np.argsort(-np.bincount(truth), kind="stable")[:MOST_LEVELS]
    return np.where(np.isin(truth, common), truth, KEEP)


def class_fix(matrix: Floats, labels: Ints, strength: float) -> Fix:
    from sklearn.linear_model import LogisticRegression

    classes = np.unique(labels).tolist()
    if len(classes) < 2:
        return Fix(Linear((0.0,)), tuple(classes or [KEEP]))
    model = fitted(LogisticRegression(C=strength), matrix.astype(np.float32), labels)
    intercepts, weights = model.intercept_, model.coef_
    if len(classes) == 2:
        intercepts, weights = np.append(0, intercepts), np.vstack([0 * weights, weights])
    return Fix(Linear.of(intercepts, weights), tuple(classes))


def fitted(model: Any, matrix: Floats, labels: Any) -> Any:
    """Unseen rows judge the result, so a fit that stops early, or has rare classes, is no news."""
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.filterwarnings("ignore", "The number of unique classes")
        return model.fit(matrix, labels)


def _for_group(shared: Fix, width: int, group: int) -> Fix:
    """The weight of the group's mark joins the intercept."""
    if not shared.model.weights:
        return shared
    weights = np.array(shared.model.weights)
    intercepts = shared.model.intercepts + MARK * weights[:, width + group]
    return replace(shared, model=Linear.of(intercepts, weights[:, :width]))


def _log_loss(fix: Fix, matrix: Floats, labels: Ints) -> float:
    probabilities = scipy.special.softmax(fix.model.scores(matrix), axis=1) * (
        labels[:, None] == fix.classes
    )
    return float(-np.log(probabilities.sum(axis=1) + 0.01).sum())
