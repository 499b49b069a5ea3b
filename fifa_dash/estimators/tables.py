"""Take in X and y as scikit-learn does, with text and gaps allowed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    column_or_1d,
    validate_data,
)

from fifa_dash._utils.arrays import Ints
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import names
from fifa_dash.data.encoder import Encoder, scales_of
from fifa_dash.data.labels import place_among
from fifa_dash.data.variables import Columns, Variable


def inputs_of(estimator: Any, X: Any, variables: Sequence[Variable] | None = None) -> Columns:
    """Give the `variables` of the fit for later rows."""
    is_frame = isinstance(X, pd.DataFrame)
    X = validate_data(
        estimator,
        X,
        reset=variables is None,
        skip_check_array=is_frame,
        dtype=None,
        ensure_all_finite=False,
    )
    table = X.rename(columns=str) if is_frame else pd.DataFrame(X).add_prefix("x").infer_objects()
    if variables is None:
        inputs = Columns.encode((Variable.of(name, table[name]) for name in table), table)
        columns = zip(inputs.variables, inputs.values, strict=True)
        estimator.intake_ = Encoder(scales=scales_of(columns))
        return inputs
    table = table.set_axis([each.name for each in variables], axis=1)
    (new := estimator.intake_.take(table, variables)).warn()
    return Columns(tuple(variables), np.array([new.values_of(each) for each in variables]))


def classes_of(X: Any, y: Any) -> tuple[np.ndarray, Ints]:
    """The classes, and each row's place among them."""
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
    check_consistent_length(X, y)
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"y has one class, {classes[0]!s}. Give rows of at least two.")
    return classes, labels


def place_of(given: object, classes: np.ndarray, option: str) -> int:
    if (place := place_among(given, classes.tolist())) is None:
        raise InputError(f"{option} is {given!r}, and the classes in y are {names(classes, 20)}.")
    return place


class TakesAnyTable:
    #: Until `fit` replaces it, it knows no scales.
    intake_ = Encoder()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.required = True
        return tags
