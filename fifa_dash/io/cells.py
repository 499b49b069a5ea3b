"""Give columns of text cells their types: numbers, durations, booleans, dates or text."""

from collections.abc import Collection, Mapping

import pandas as pd

from fifa_dash._utils.threads import in_threads
from fifa_dash.io.dates import DAY_OR_MONTH, date_readings, order_of
from fifa_dash.io.numbers import (
    DECIMAL_OR_THOUSANDS,
    are_numbers,
    currency_in,
    may_be_thousands,
    mixed_readings,
    number_readings,
    unit_in,
)
from fifa_dash.io.parsing import GLANCE, settle, shown_elsewhere, spread, without_gap_words
from fifa_dash.io.units import counts_minutes, look_like_durations, unit_of

#: Other programs read these as gaps too, and any other word as text.
USUAL_GAPS = ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "#N/A"]


def type_columns(
    table: pd.DataFrame,
    decimal: str | None,
    dayfirst: bool | None,
    only: Collection[str] | None,
    *,
    separator: str | None,
    stored: Mapping[str, pd.Series],
) -> pd.DataFrame:
    """What is given goes before what other columns show, and that before what is usual.

    A workbook has no `separator`. `stored` holds the number cells of its columns, by name.
    """
    texts = [name for name in table if name not in stored]
    numbers = dict(zip(texts, in_threads(number_readings, [table[n] for n in texts]), strict=True))
    dates = {name: date_readings(table[name]) for name in texts if not numbers[name]}
    others = [name for name in table if not numbers.get(name) and not dates.get(name)]
    mixed = {name: mixed_readings(table[name], stored.get(name)) for name in others}
    decimal = decimal or shown_elsewhere([*numbers.values(), *mixed.values()])
    order = shown_elsewhere(list(dates.values())) if dayfirst is None else order_of(dayfirst)
    stated, units, worded = table.attrs.get("units", {}), {}, []

    def typed(name: str) -> pd.Series:
        cells = table[name]
        if only is not None and name not in only:
            return cells
        if dates.get(name):
            return settle(cells, dates[name], order, DAY_OR_MONTH)
        if not (readings := numbers.get(name) or mixed[name]):
            return _booleans_or_text(cells)
        mark = decimal
        if mark is None and len(readings) > 1 and not readings["."].equals(readings[","]):
            mark = _usual_mark(cells, separator, has_fractions=bool(stored))
        values = settle(cells, readings, mark, DECIMAL_OR_THOUSANDS).rename(name)
        if values.hasnans and not cells[values.isna()].isin(USUAL_GAPS).all():
            worded.append(name)
        # 12% is read as 0.12, which is no longer in percent.
        if name in stated and not cells.head(GLANCE).str.endswith("%").any():
            units[name] = stated[name]
        if own := currency_in(cells) if numbers.get(name) else unit_in(cells):
            units[name] = own
        return values if numbers.get(name) else _amounts(cells, values, stated.get(name, ""))

    result = pd.DataFrame({name: typed(name) for name in table}, copy=False)
    result.attrs = table.attrs | ({"dayfirst": order == "day"} if order else {})
    result.attrs["decimal"] = decimal
    result.attrs["units"] = {name: unit for name, unit in units.items() if unit}
    result.attrs["worded"] = worded
    return result


def units_in(table: pd.DataFrame) -> dict[str, str]:
    """The units of a typed table's columns that hold their numbers as text, such as "12 kWh"."""
    units = {}
    for name, column in table.items():
        if column.dtype == object or pd.api.types.is_string_dtype(column.dtype):
            unit = unit_in(spread(column).map(str, na_action="ignore").astype("str"))
            if unit and are_numbers(column):
                units[name] = unit
    return units


def _usual_mark(cells: pd.Series, separator: str | None, *, has_fractions: bool) -> str | None:
    """The mark for a column that could have either, where the kind of file leaves no real doubt."""
    has_commas = cells.str.contains(",", regex=False).any()
    if separator == ",":
        return "." if has_commas or not may_be_thousands(cells) else None
    is_like_its_numbers = separator is None and has_fractions and not has_commas
    return "." if is_like_its_numbers and not may_be_thousands(cells) else None


def _amounts(cells: pd.Series, values: pd.Series, stated_unit: str) -> pd.Series:
    """Words stay, for a note to tell of. Numbers among them get a point, to be read later."""
    has_words = without_gap_words(cells[values.isna()]).notna().any()
    if look_like_durations(cells):
        seconds = values / 60 if counts_minutes(cells, stated_unit) else values
        values = pd.to_timedelta(seconds, unit="s").dt.round("us").dt.as_unit("us")
    if not has_words:
        return values
    if values.dtype.kind == "m":
        written = values.map(str).astype("str")
    else:
        written = (values.astype("str").str.removesuffix(".0") + f" {unit_of(cells)}").str.strip()
    return _booleans_or_text(cells.mask(values.notna(), written))


def _booleans_or_text(cells: pd.Series) -> pd.Series:
    if without_gap_words(cells.head(GLANCE)).dropna().str.lower().isin(["true", "false"]).all():
        words = without_gap_words(cells).str.lower()
        if words.dropna().isin(["true", "false"]).all():
            flags = words == "true"
            return flags if words.notna().all() else flags.astype("boolean").mask(words.isna())
    return cells.mask(cells == "")
