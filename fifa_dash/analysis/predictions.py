"""Write a new table with corrected or updated predictions, and its own cells unchanged."""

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
    """Write the file, and return notes on what was done and what could not be used."""
    added, tally, notes = corrected_columns(corrector, decider, new, **beside)
    _write_with_columns(new, added, path, "Corrected")
    return [str(tally), *notes]


def write_predicted(
    updates: Updates, new: RawTable, path: Path, *which: Any, **beside: Any
) -> list[str]:
    """As `write_corrected`, with the predictions of an updated network."""
    predictions = updates.predict(new, *which, **beside)
    prefix = "stand_in" if updates.is_stand_in else "updated"
    column = f"{prefix}_{updates.drift.dataset.roles.prediction}"
    _write_with_columns(new, predictions.to_frame(column), path, "Predicted")
    done = f"Predicted {count(predictions.count(), 'row')} with {updates.describe(*which)}."
    return [done, *predictions.attrs["notes"]]


def _write_with_columns(new: RawTable, added: pd.DataFrame, path: Path, sheet: str) -> None:
    own = new.table if path.suffix.lower() == ".csv" else _typed(new)
    table = pd.concat([own.reset_index(drop=True), added], axis=1)
    table = table.set_axis(unique_names(table.columns), axis=1)
    write_by_suffix(table, path, sheet, new.separator or ",", _decimal_mark(new))


def _decimal_mark(new: RawTable) -> str:
    """Return the decimal mark that a CSV file uses, for the numbers that are added to it."""
    if new.separator in {None, ","}:
        return "."
    cells = new.table.head(TYPE_SAMPLE_SIZE).stack()
    return max(".,", key=lambda mark: cells.str.fullmatch(rf"-?\d+[{mark}]\d+").sum())


def _typed(new: RawTable) -> pd.DataFrame:
    """Convert each text column to its type, unless that loses a word, a unit or a time zone."""
    if not new.is_text:
        return new.table
    table = new.table.copy()
    # A column whose decimal mark is ambiguous stays text, unless the other columns settle the mark.
    mark = infer_locale([number_candidates(table[n]) for n in table if n not in new.stored])
    for name, cells in new.table.items():
        with suppress(InputError):
            typed = replace(new, table=cells.to_frame()).typed(mark)[name]
            is_complete = typed.count() == (cells != "").sum() and typed.dtype != "str"
            if is_complete and not getattr(typed.dtype, "tz", None) and not unit_of(cells):
                table[name] = typed
    return table
