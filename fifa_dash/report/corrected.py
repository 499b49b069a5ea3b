"""A new table with its corrected predictions."""

from pathlib import Path
from typing import Any

import pandas as pd

from fifa_dash.data.frames import Frame
from fifa_dash.data.grid import unique_names
from fifa_dash.remedies.correction.result import Correction
from fifa_dash.report.sheets import write_sheets, write_table
from fifa_dash.writing import replacing

ENDINGS = [".csv", ".xlsx", ".parquet"]


def write_corrected(correction: Correction, new: Frame, path: Path, **beside: Any) -> int:
    """The table keeps all its rows and columns. Gives the number of rows that changed."""
    lines = correction.corrector.explain(new, **beside)
    before, after = lines.pop("prediction"), lines["corrected"]
    ours = {"corrected": f"corrected_{correction.dataset.roles.prediction}"}
    titles = unique_names([*new.table, *(ours.get(n, f"correction_{n}") for n in lines)])
    table = pd.concat([new.table, lines], axis=1).set_axis(titles, axis=1)
    with replacing(path) as stream:
        match path.suffix.lower():
            case ".csv":
                write_table(table, stream)
            case ".xlsx":
                write_sheets({"Corrected": table}, stream)
            case _:
                table.astype(
                    dict.fromkeys(table.columns[table.dtypes == "object"], "str")
                ).to_parquet(stream)
    return int(((before != after) & before.notna()).sum())
