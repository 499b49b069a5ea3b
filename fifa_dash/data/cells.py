"""Give columns of text cells their types: numbers, booleans, dates or text."""

from collections.abc import Collection

import pandas as pd

from fifa_dash.data.dates import DAY_OR_MONTH, date_readings, order_of
from fifa_dash.data.numerals import (
    DECIMAL_OR_THOUSANDS,
    mixed_readings,
    number_readings,
)
from fifa_dash.data.readings import GLANCE, settle, shown_elsewhere, without_gap_words
from fifa_dash.threads import in_threads


def type_columns(
    table: pd.DataFrame,
    decimal: str | None,
    dayfirst: bool | None,
    only: Collection[str] | None = None,
    usual_decimal: str | None = None,
) -> pd.DataFrame:
    """What is given goes before what other columns show, and that before what is usual."""
    numbers = dict(zip(table, in_threads(number_readings, [table[n] for n in table]), strict=True))
    dates = {name: date_readings(table[name]) for name in table if not numbers[name]}
    mixed = {name: mixed_readings(table[name]) for name, each in dates.items() if not each}
    decimal = decimal or shown_elsewhere([*numbers.values(), *mixed.values()]) or usual_decimal
    order = shown_elsewhere(list(dates.values())) if dayfirst is None else order_of(dayfirst)

    def typed(name: str) -> pd.Series:
        cells = table[name]
        if only is not None and name not in only:
            return cells
        if numbers[name]:
            return settle(cells, numbers[name], decimal, DECIMAL_OR_THOUSANDS)
        if dates[name]:
            return settle(cells, dates[name], order, DAY_OR_MONTH)
        if mixed[name]:
            # The words stay, for a note to tell of. The numbers get a point, to be read later.
            values = settle(cells, mixed[name], decimal, DECIMAL_OR_THOUSANDS)
            cells = cells.mask(values.notna(), values.astype("str").str.removesuffix(".0"))
        return _booleans_or_text(cells)

    result = pd.DataFrame({name: typed(name) for name in table}, copy=False)
    result.attrs = table.attrs | ({"dayfirst": order == "day"} if order else {})
    return result


def _booleans_or_text(cells: pd.Series) -> pd.Series:
    if without_gap_words(cells.head(GLANCE)).dropna().str.lower().isin(["true", "false"]).all():
        words = without_gap_words(cells).str.lower()
        if words.dropna().isin(["true", "false"]).all():
            flags = words == "true"
            return flags if words.notna().all() else flags.astype("boolean").mask(words.isna())
    return cells.mask(cells == "")
