"""Infer the types of text columns: numbers, durations, booleans, dates or text."""

from collections.abc import Collection, Mapping

import pandas as pd

from fifa_dash._utils.threads import parallel_map
from fifa_dash.io import dates, numbers, units
from fifa_dash.io.parsing import TYPE_SAMPLE_SIZE, infer_locale, mask_missing, resolve, sample_rows

#: Other programs read these as missing values too, and any other marker as text.
_STANDARD_MISSING = ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "#N/A"]


def infer_types(
    table: pd.DataFrame,
    decimal: str | None,
    dayfirst: bool | None,
    only: Collection[str] | None,
    separator: str | None,
    stored: Mapping[str, pd.Series],
) -> pd.DataFrame:
    """Convert each column of text to its type. The arguments are those of `files.RawTable`.

    An ambiguous column follows the options, or else the other columns, or else the file format.
    `attrs["worded"]` lists the numeric columns that other programs would read as text.
    """
    texts = [name for name in table if name not in stored]
    parsed = parallel_map(numbers.number_candidates, [table[name] for name in texts])
    as_numbers = {name: each for name, each in zip(texts, parsed, strict=True) if each}
    as_dates = {n: dates.date_candidates(table[n]) for n in texts if n not in as_numbers}
    others = [name for name in table if name not in as_numbers and not as_dates.get(name)]
    as_mixed = {
        name: numbers.mixed_number_candidates(table[name], stored.get(name)) for name in others
    }
    decimal = decimal or infer_locale([*as_numbers.values(), *as_mixed.values()])
    order = dates.date_order(dayfirst) or infer_locale(as_dates.values())
    header_units, column_units, nonstandard = table.attrs.get("units", {}), {}, []

    def convert(name: str) -> pd.Series:
        cells, header_unit = table[name], header_units.get(name, "")
        if only is not None and name not in only:
            return cells
        if as_dates.get(name):
            return resolve(cells, as_dates[name], order, "dayfirst")
        if not (candidates := as_numbers.get(name) or as_mixed[name]):
            return _booleans_or_text(cells)
        mark = decimal
        if mark is None and len(candidates) > 1 and not candidates["."].equals(candidates[","]):
            mark = _default_mark(cells, separator, has_stored_numbers=bool(stored))
        values = resolve(cells, candidates, mark, "decimal").rename(name)
        if values.hasnans and not cells[values.isna()].isin(_STANDARD_MISSING).all():
            nonstandard.append(name)
        if unit := numbers.currency_in(cells) if name in as_numbers else numbers.unit_in(cells):
            column_units[name] = unit
        # 12% is parsed as 0.12, to which the header's unit does not apply.
        elif header_unit and not cells.head(TYPE_SAMPLE_SIZE).str.endswith("%").any():
            column_units[name] = header_unit
        return values if name in as_numbers else _mixed_column(cells, values, header_unit)

    result = pd.DataFrame({name: convert(name) for name in table}, copy=False)
    result.attrs = table.attrs | ({"dayfirst": order == "day"} if order else {})
    result.attrs |= {"decimal": decimal, "units": column_units, "worded": nonstandard}
    return result


def units_in(table: pd.DataFrame) -> dict[str, str]:
    """Return the unit of each column that holds numbers as text, such as "12 kWh"."""
    found = {}
    for name, column in table.items():
        if column.dtype == object or pd.api.types.is_string_dtype(column.dtype):
            unit = numbers.unit_in(sample_rows(column).map(str, na_action="ignore").astype("str"))
            if unit and numbers.are_numbers(column):
                found[name] = unit
    return found


def _default_mark(cells: pd.Series, separator: str | None, has_stored_numbers: bool) -> str | None:
    """Return "." for a column that fits both marks, if the file format leaves no real doubt."""
    if cells.str.contains(",", regex=False).any():
        return "." if separator == "," else None
    uses_points = separator == "," or has_stored_numbers
    return "." if uses_points and not numbers.may_be_thousands(cells) else None


def _mixed_column(cells: pd.Series, values: pd.Series, header_unit: str) -> pd.Series:
    """Return the parsed `values`, unless the column has other text, which a note is to report.

    Such a column stays text. Its numbers are rewritten with a decimal point, to be parsed later.
    """
    has_text = mask_missing(cells[values.isna()]).notna().any()
    if units.look_like_durations(cells):
        seconds = values / 60 if units.are_minutes_and_seconds(cells, header_unit) else values
        values = pd.to_timedelta(seconds, unit="s").dt.round("us").dt.as_unit("us")
    if not has_text:
        return values
    if values.dtype.kind == "m":
        texts = values.map(str).astype("str")
    else:
        texts = values.astype("str").str.removesuffix(".0") + f" {units.unit_of(cells)}".rstrip()
    return _booleans_or_text(cells.mask(values.notna(), texts))


def _booleans_or_text(cells: pd.Series) -> pd.Series:
    if (
        mask_missing(cells.head(TYPE_SAMPLE_SIZE))
        .dropna()
        .str.lower()
        .isin(["true", "false"])
        .all()
    ):
        words = mask_missing(cells).str.lower()
        if words.dropna().isin(["true", "false"]).all():
            flags = words == "true"
            return flags if words.notna().all() else flags.astype("boolean").mask(words.isna())
    return cells.mask(cells == "")
