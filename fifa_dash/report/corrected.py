"""A new table with its corrected predictions. Its own cells stay as they were written."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from fifa_dash.data.files import Written
from fifa_dash.data.grid import unique_names
from fifa_dash.errors import InputError
from fifa_dash.phrasing import count
from fifa_dash.remedies.correction.corrector import Corrector
from fifa_dash.report.sheets import write_sheets, write_table
from fifa_dash.writing import replacing

ENDINGS = [".csv", ".xlsx", ".parquet"]


def write_corrected(corrector: Corrector, new: Written, path: Path, **beside: Any) -> list[str]:
    """Gives sentences on what was done, and on what in the table could not be used."""
    lines = corrector.explain(new, **beside)
    before, notes = lines.pop("prediction"), lines.attrs.pop("notes")
    changed = int(((before != lines["corrected"]) & before.notna()).sum())
    ours = {"corrected": f"corrected_{corrector.layer.output.variable.name}"}
    titles = unique_names([*new.table, *(ours.get(n, f"correction_{n}") for n in lines)])
    ending = path.suffix.lower()
    own = new.table if ending == ".csv" else _typed(new)
    table = pd.concat([own.reset_index(drop=True), lines], axis=1).set_axis(titles, axis=1)
    with replacing(path) as stream:
        if ending == ".csv":
            write_table(table, stream, new.separator or ",", _decimal_mark(new))
        elif ending == ".xlsx":
            write_sheets({"Corrected": table}, stream)
        else:
            mixed = [name for name in table if table[name].dtype == object]
            table.astype(dict.fromkeys(mixed, "str")).to_parquet(stream)
    return [f"Changed {changed:,} of {count(len(table), 'prediction')}.", *notes]


def _decimal_mark(new: Written) -> str:
    if new.separator in {None, ","}:
        return "."
    cells = new.table.head(200).stack()
    return max(".,", key=lambda mark: cells.str.fullmatch(rf"-?\d+[{mark}]\d+").sum())


def _typed(new: Written) -> pd.DataFrame:
    """For a format with types: each column that loses no word and no time zone by getting one."""
    table, mark = new.table.copy(), _decimal_mark(new)
    for name, cells in new.table.items() if new.is_text else ():
        with suppress(InputError):
            typed = replace(new, table=cells.to_frame()).typed(mark)[name]
            if typed.count() == (cells != "").sum() and not getattr(typed.dtype, "tz", None):
                table[name] = typed
    return table
