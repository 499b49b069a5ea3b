"""A new table with corrected or updated predictions. Its own cells stay as they were written."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count
from fifa_dash.features.correction.corrector import Corrector
from fifa_dash.features.indecision.deciding import Decider, corrected_columns
from fifa_dash.features.update.result import Updates
from fifa_dash.io.files import RawTable
from fifa_dash.io.grid import unique_names
from fifa_dash.io.numbers import number_candidates
from fifa_dash.io.parsing import TYPE_SAMPLE_SIZE, infer_locale
from fifa_dash.io.table_writers import write_by_suffix
from fifa_dash.io.units import unit_of


def write_corrected(
    corrector: Corrector, decider: Decider | None, new: RawTable, path: Path, **beside: Any
) -> list[str]:
    """Gives sentences on what was done, and on what in the table could not be used."""
    lines, tally, notes = corrected_columns(corrector, decider, new, **beside)
    write_beside(new, lines, path, "Corrected")
    return [str(tally), *notes]


def write_predicted(
    updates: Updates, new: RawTable, path: Path, *which: Any, **beside: Any
) -> list[str]:
    """As `write_corrected`, with the predictions of an updated network."""
    predictions = updates.predict(new, *which, **beside)
    name = "stand_in" if updates.is_stand_in else "updated"
    write_beside(
        new,
        predictions.to_frame(f"{name}_{updates.drift.dataset.roles.prediction}"),
        path,
        "Predicted",
    )
    done = f"Predicted {count(predictions.count(), 'row')} with {updates.describe(*which)}."
    return [done, *predictions.attrs["notes"]]


def write_beside(new: RawTable, lines: pd.DataFrame, path: Path, sheet: str) -> None:
    own = new.table if path.suffix.lower() == ".csv" else _typed(new)
    table = pd.concat([own.reset_index(drop=True), lines], axis=1)
    table = table.set_axis(unique_names(table.columns), axis=1)
    write_by_suffix(table, path, sheet, new.separator or ",", _decimal_mark(new))


def _decimal_mark(new: RawTable) -> str:
    """The mark for our own numbers in a CSV file."""
    if new.separator in {None, ","}:
        return "."
    cells = new.table.head(TYPE_SAMPLE_SIZE).stack()
    return max(".,", key=lambda mark: cells.str.fullmatch(rf"-?\d+[{mark}]\d+").sum())


def _typed(new: RawTable) -> pd.DataFrame:
    """For a format with types: each column that loses no word, unit or time zone by getting one."""
    if not new.is_text:
        return new.table
    table = new.table.copy()
    # A column that no other one settles stays as it was written.
    mark = infer_locale([number_candidates(table[n]) for n in table if n not in new.stored])
    for name, cells in new.table.items():
        with suppress(InputError):
            typed = replace(new, table=cells.to_frame()).typed(mark)[name]
            is_whole = typed.count() == (cells != "").sum() and typed.dtype != "str"
            if is_whole and not getattr(typed.dtype, "tz", None) and not unit_of(cells):
                table[name] = typed
    return table
