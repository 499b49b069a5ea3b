"""A surrogate network, for when the user's model is not an MLP or is not at hand."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Ints, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.tasks import Regression
from fifa_dash.features.update.models import Model, plain_column
from fifa_dash.stats.splits import equal_blocks, interleaved_folds

WIDTHS = (32, 32)
FEWEST_ROWS = 50
#: Training takes about this many steps of this many rows, within this many epochs.
STEPS, BATCH, MOST_EPOCHS = 4_000, 200, 500
#: The reference is cut into blocks and folds. The middle fold gives the surrogate's own error.
BLOCKS, FOLDS = 50, 5


def fit_surrogate(dataset: Dataset, reference: Ints, seed: int) -> tuple[Model, Ints]:
    """Fit an MLP to the truth in the reference. Return it with the rows that were held out."""
    from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.impute import SimpleImputer
    from sklearn.neural_network import MLPClassifier, MLPRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    if len(reference) < FEWEST_ROWS:
        raise InputError(
            f"A stand-in needs a reference of at least {FEWEST_ROWS} rows to learn from, and this "
            f"one has {len(reference)}. Choose a longer one."
        )
    blocks = equal_blocks(np.arange(len(reference)), BLOCKS)
    is_test = interleaved_folds(blocks, FOLDS) == FOLDS // 2
    rows = subsample(reference[~is_test])
    inputs, outcome = dataset.inputs.variables, dataset.outcome
    numbers = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    labels = OneHotEncoder(handle_unknown="ignore", max_categories=20, sparse_output=False)
    steps = [
        (kind, step, [each.name for each in inputs if each.kind == kind])
        for kind, step in (("number", numbers), ("category", labels))
    ]
    settings: dict[str, Any] = {
        "hidden_layer_sizes": WIDTHS,
        "batch_size": (batch := min(BATCH, len(rows))),
        "max_iter": min(STEPS * batch // len(rows), MOST_EPOCHS),
        "alpha": 0.01,
        "random_state": seed,
    }
    if isinstance(outcome, Regression):
        mlp = TransformedTargetRegressor(MLPRegressor(**settings), transformer=StandardScaler())
        truth = outcome.truth[rows]
    else:
        mlp = MLPClassifier(**settings)
        truth = np.array(plain_column(outcome.variable, dataset)[rows].tolist())
        if len(set(truth)) < 2:
            raise InputError("The reference has one class only. Choose a longer one.")
    table = pd.DataFrame({each.name: plain_column(each, dataset)[rows] for each in inputs})
    # Training is meant to stop after a set number of steps.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        estimator = make_pipeline(ColumnTransformer(steps), mlp).fit(table, truth)
    return Model(estimator, inputs, outcome.variable, is_stand_in=True), reference[is_test]
