"""Which column is what. One guesser serves Python, the command line and the browser."""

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
#: These name the truth only when they stand alone, and only if no plainer name does.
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
#: Fewer are told apart well enough as the values of an ordinary category.
FEWEST_ENTITIES = 4
TIME_WORDS = {"time", "timestamp", "date", "datetime", "ts", "unixtime"}
#: Numbers under these names are times if they lie in the range of such.
CLOCK_WORDS = {
    *("created", "updated", "logged", "epoch", "unix", "utc", "dt"),
    *("zeit", "zeitstempel", "datum", "fecha", "hora", "tid", "tijd", "horodatage"),
}
#: The years 1990 to 2096, in seconds. Clocks also count thousandths of them, and so on.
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
    return _the_one(_alone(found, PREDICTION_WORDS) or found, "prediction", columns)


def guess_truth(columns: Sequence[str], prediction: str) -> str:
    """Prefer the name that pairs with the prediction's, as "kwh" does with "predicted_kwh"."""
    others = [name for name in columns if name != prediction]
    stem = name_words(prediction) - PREDICTION_WORDS
    marked = [name for name in others if name_words(name) & TRUTH_WORDS]
    choices = [
        [name for name in marked if name_words(name) - TRUTH_WORDS == stem],
        [name for name in others if stem and name_words(name) == stem],
        _alone(marked, TRUTH_WORDS),
        [name for name in others if normalise_name(name) in TRUTH_NAMES],
        [name for name in marked if name_words(name) - TRUTH_WORDS <= {"value", "y", *TRUTH_NAMES}],
    ]
    return _the_one(next(filter(None, choices), []), "truth", columns)


def guess_time(table: pd.DataFrame, free: Sequence[str]) -> str | None:
    """A column of dates, or a number that is named as the time and counts like a clock."""
    dates = [name for name in free if types.is_datetime64_any_dtype(table[name])]
    named = [name for name in free if name_words(name) & TIME_WORDS]
    written = [
        name for name in named if _holds_iso_dates(table[name]) or has_day_and_month(table[name])
    ]
    counted = [name for name in dict.fromkeys([*named, *free]) if _counts_time(name, table[name])]
    return next(iter([name for name in dates if name in named] + dates + written + counted), None)


def guess_ids(table: pd.DataFrame, free: Iterable[str]) -> list[str]:
    """Columns that name rows rather than describe them, the plainest first."""
    found = [name for name in free if _is_id(name, table[name])]
    return sorted(found, key=lambda name: not name_words(name) & ID_WORDS)


def guess_entities(table: pd.DataFrame, free: Iterable[str]) -> list[str]:
    """Columns that are named like an id or a thing, and repeat. The finest comes first."""
    named = [name for name in free if _names_entities(name) and not _has_fractions(table[name])]
    counts = {name: table[name].astype("str").nunique() for name in named}
    found = [n for n in named if counts[n] >= FEWEST_ENTITIES and repeats(table[n], counts[n])]
    found = [name for name in found if not _is_an_amount(name, table[name])]
    return sorted(found, key=lambda name: -counts[name])


def repeats(column: pd.Series, distinct: int) -> bool:
    """Whether a third of the rows repeat a value. A row's id does so only by accident."""
    return bool(column.count() >= 1.5 * distinct)


def _names_entities(name: str) -> bool:
    """A batch and a batch_no do, but a batch_size does not."""
    words = name_words(name)
    things = words - SERIAL_WORDS - {"name", "code"}
    stems = {re.sub("(id|nr|no)$", "", word) for word in things}
    return bool(words & ID_WORDS) or (len(stems) == 1 and stems <= ENTITY_WORDS)


def _is_an_amount(name: str, column: pd.Series) -> bool:
    """Numbers under a bare name such as `school` may be its years. A few values then abound."""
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
    """A residence time is an input and an order number an id, so name and values both count."""
    words = name_words(name)
    is_plain, is_named = (
        bool(words) and words <= TIME_WORDS,
        bool(words & (TIME_WORDS | CLOCK_WORDS)),
    )
    if column.dtype.kind not in "iuf":
        return is_plain and column.dropna().is_monotonic_increasing
    first = column.head(50).dropna()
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
    cells = column.head(50).dropna().astype("str")
    return bool(len(cells) and cells.str.match(r"\d{4}-\d\d-\d\d").all())


def _the_one(found: list[str], role: str, columns: Sequence[str]) -> str:
    if len(found) == 1:
        return found[0]
    cause = (
        f"Both {names(found[:2])} could be the {role}"
        if found
        else f"No column is plainly the {role}"
    )
    raise InputError(
        f"{cause}. The columns are {names(columns, most=20)}.",
        f"Name it with {role}= (--{role}).",
        option=role,
    )


def _alone(found: list[str], words: set[str]) -> list[str]:
    return [name for name in found if name_words(name) <= words]
