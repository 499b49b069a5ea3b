"""Take in X and y as scikit-learn does, with text and gaps allowed."""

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
from fifa_dash.data.variables import Columns, Variable, label_index


def table_of(estimator: Any, X: Any, *, reset: bool) -> pd.DataFrame:
    """Validate X as scikit-learn does, and return it with text for column names."""
    is_frame = isinstance(X, pd.DataFrame)
    X = validate_data(
        estimator, X, reset=reset, skip_check_array=is_frame, dtype=None, ensure_all_finite=False
    )
    return X.rename(columns=str) if is_frame else pd.DataFrame(X).add_prefix("x").infer_objects()


def inputs_of(estimator: Any, X: Any) -> Columns:
    """Validate and code the rows that are given to `fit`."""
    table = table_of(estimator, X, reset=True)
    return Columns.encode((Variable.of(name, table[name]) for name in table), table)


def classes_of(X: Any, y: Any) -> tuple[np.ndarray, Ints]:
    """Return the classes, and each row's place among them."""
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
    if (place := label_index(given, classes.tolist())) is None:
        raise InputError(f"{option} is {given!r}, and the classes in y are {names(classes, 20)}.")
    return place


class TakesAnyTable:
    """A mixin that declares to scikit-learn that X may hold text and gaps."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.required = True
        return tags
