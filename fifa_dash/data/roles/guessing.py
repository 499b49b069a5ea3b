"""The `Roles` of the columns, and how each is guessed from a column's name and values."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api import types

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import names
from fifa_dash.io.column_names import ID_WORDS, SERIAL_WORDS, name_words, normalise_name
from fifa_dash.io.dates import has_day_and_month, may_be_excel_dates

TRUTH_WORDS = {"truth", "true", "actual", "actuals", "observed", "measured", "real", "ground"}
#: These name the truth only when they stand alone, and only if no clearer name does.
TRUTH_NAMES = ["target", "label", "class", "outcome", "y", "y test"]
PREDICTION_WORDS = {
    *("prediction", "predictions", "predicted", "pred", "preds", "predict", "forecast"),
    *("estimate", "estimated", "fitted", "yhat", "hat"),
}
PROBABILITY_WORDS = {"probability", "probabilities", "prob", "proba", "p", "confidence"}
#: Things that have many rows each.
ENTITY_WORDS = {
    *("entity", "patient", "subject", "participant", "person", "student", "employee", "operator"),
    *("customer", "client", "user", "account", "household", "company", "supplier", "vendor"),
    *("city", "town", "site", "store", "shop", "school", "hospital", "clinic", "station", "farm"),
    *("child", "family", "firm", "district", "county", "animal"),
    *("machine", "device", "sensor", "engine", "turbine", "pump", "vehicle", "asset", "tool"),
    *("batch", "lot", "campaign", "session", "wafer", "coil", "sku", "product", "item", "article"),
}
#: Fewer entities are handled well enough as the values of an ordinary category.
FEWEST_ENTITIES = 4
#: A column repeats if it has this many rows per value. A row's id repeats only by accident.
LEAST_REPEATS = 1.5
#: The first cells of a column, which are enough to show its format.
HEAD = 50
TIME_WORDS = {"time", "timestamp", "date", "datetime", "ts", "unixtime"}
#: Numbers under these names are times if they lie in the range of Unix or Excel times.
CLOCK_WORDS = {
    *("created", "updated", "logged", "epoch", "unix", "utc", "dt"),
    *("zeit", "zeitstempel", "datum", "fecha", "hora", "tid", "tijd", "horodatage"),
}
#: The years 1990 to 2096, in seconds. Clocks also count milli-, micro- or nanoseconds.
UNIX_TIMES = (6.3e8, 4e9)


@dataclass(frozen=True)
class Roles:
    """The columns that an analysis took, by role."""

    truth: str
    prediction: str
    inputs: tuple[str, ...]
    context: tuple[str, ...] = ()
    probabilities: tuple[str, ...] = ()
    id: str | None = None
    time: str | None = None
    entity: str | None = None


def guess_prediction(columns: Sequence[str]) -> str:
    found = [name for name in columns if name_words(name) & PREDICTION_WORDS]
    found = [name for name in found if not name_words(name) & PROBABILITY_WORDS] or found
    bare = [name for name in found if name_words(name) <= PREDICTION_WORDS]
    return _only(bare or found, "prediction", columns)


def guess_truth(columns: Sequence[str], prediction: str) -> str:
    """Prefer the name that pairs with the prediction's, as "kwh" does with "predicted_kwh"."""
    others = [name for name in columns if name != prediction]
    stem = name_words(prediction) - PREDICTION_WORDS
    marked = [name for name in others if name_words(name) & TRUTH_WORDS]
    choices = [
        [name for name in marked if name_words(name) - TRUTH_WORDS == stem],
        [name for name in others if stem and name_words(name) == stem],
        [name for name in marked if name_words(name) <= TRUTH_WORDS],
        [name for name in others if normalise_name(name) in TRUTH_NAMES],
        [name for name in marked if name_words(name) - TRUTH_WORDS <= {"value", "y", *TRUTH_NAMES}],
    ]
    return _only(next(filter(None, choices), []), "truth", columns)


def guess_time(table: pd.DataFrame, free: Sequence[str]) -> str | None:
    """Return a column of dates, or of numbers whose name and values suggest a clock."""
    dates = [name for name in free if types.is_datetime64_any_dtype(table[name])]
    named = [name for name in free if name_words(name) & TIME_WORDS]
    written = [n for n in named if _holds_iso_dates(table[n]) or has_day_and_month(table[n])]
    counted = [name for name in dict.fromkeys([*named, *free]) if _counts_time(name, table[name])]
    return next(iter([name for name in dates if name in named] + dates + written + counted), None)


def guess_ids(table: pd.DataFrame, free: Iterable[str]) -> list[str]:
    """Return the columns that identify rows, those that are named like an id first."""
    found = [name for name in free if _is_id(name, table[name])]
    return sorted(found, key=lambda name: not name_words(name) & ID_WORDS)


def guess_entities(table: pd.DataFrame, free: Iterable[str]) -> list[str]:
    """Return the repeating columns that are named like an id or a thing, the finest first."""
    named = [name for name in free if _names_entities(name) and not _has_fractions(table[name])]
    counts = {name: table[name].astype("str").nunique() for name in named}
    found = [n for n in named if counts[n] >= FEWEST_ENTITIES and repeats(table[n], counts[n])]
    found = [name for name in found if not _is_an_amount(name, table[name])]
    return sorted(found, key=lambda name: -counts[name])


def repeats(column: pd.Series, distinct: int) -> bool:
    return bool(column.count() >= LEAST_REPEATS * distinct)


def _names_entities(name: str) -> bool:
    """Whether the name is that of an entity, as `batch_no` is and `batch_size` is not."""
    words = name_words(name)
    things = words - SERIAL_WORDS - {"name", "code"}
    stems = {re.sub("(id|nr|no)$", "", word) for word in things}
    return bool(words & ID_WORDS) or (len(stems) == 1 and stems <= ENTITY_WORDS)


def _is_an_amount(name: str, column: pd.Series) -> bool:
    """Whether a few numbers dominate, as when a column `school` holds years of schooling."""
    if column.dtype.kind not in "iuf" or not name_words(name) <= ENTITY_WORDS:
        return False
    shares = column.value_counts(normalize=True)
    return bool(len(shares) < 30 and (shares**2).sum() > 2 / len(shares))


def _has_fractions(column: pd.Series) -> bool:
    return types.is_float_dtype(column) and not (column == column.round())[column.notna()].all()


def _is_id(name: str, column: pd.Series) -> bool:
    words = name_words(name)
    if _has_fractions(column):
        return False
    if words & ID_WORDS:
        # A line_id with three values describes its rows.
        return bool(column.astype("str").nunique() > max(20, len(column) / 50))
    if not types.is_numeric_dtype(column) or not column.is_unique:
        return False
    # A measurement with so many rows, so close together, would have repeated a value.
    is_dense = column.max() - column.min() < len(column) * (10 if len(column) >= 300 else 1)
    is_counter = column.is_monotonic_increasing and len(column) >= 100
    return bool(words & SERIAL_WORDS or is_dense or is_counter)


def _counts_time(name: str, column: pd.Series) -> bool:
    """Whether both name and values suggest a clock, unlike a residence time or order number."""
    words = name_words(name)
    is_plain = bool(words) and words <= TIME_WORDS
    is_named = bool(words & (TIME_WORDS | CLOCK_WORDS))
    if column.dtype.kind not in "iuf":
        return is_plain and column.dropna().is_monotonic_increasing
    first = column.head(HEAD).dropna()
    if not (is_plain or _are_unix_times(first) or may_be_excel_dates(first)):
        return False
    if not len(values := column.dropna()):
        return False
    is_sorted = values.is_monotonic_increasing or values.is_monotonic_decreasing
    steps = values.astype(float).diff().abs().round(6)
    steps = steps[steps > 0]
    is_a_clock = is_sorted and not words & (ID_WORDS | SERIAL_WORDS) and len(steps) > 20
    if _are_unix_times(values):
        return is_named or (is_a_clock and steps.median() > 1)
    if may_be_excel_dates(values):
        is_regular = is_a_clock and steps.median() < 1 and steps.mode()[0] == steps.median()
        return is_plain or is_regular or (is_named and (is_sorted or "time" not in words))
    return is_plain and is_sorted


def _are_unix_times(values: pd.Series) -> bool:
    return any(values.between(*np.multiply(UNIX_TIMES, 1000.0**power)).all() for power in range(4))


def _holds_iso_dates(column: pd.Series) -> bool:
    cells = column.head(HEAD).dropna().astype("str")
    return bool(len(cells) and cells.str.match(r"\d{4}-\d\d-\d\d").all())


def _only(found: list[str], role: str, columns: Sequence[str]) -> str:
    if len(found) == 1:
        return found[0]
    cause = f"Both {names(found[:2])} could be" if found else "No column is plainly"
    cause += f" the {role}. The columns are {names(columns, most=20)}."
    raise InputError(cause, f"Name it with {role}= (--{role}).", option=role)
