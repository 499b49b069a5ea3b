"""Write one result on its own, and rows of the user's table."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from fifa_dash.report.page import write_sections
from fifa_dash.report.sheets import write_any_table, write_sheets
from fifa_dash.sections import Result
from fifa_dash.writing import TABLE_ENDINGS, PathLike, replacing, unread_path

ENDINGS = [".html", ".xlsx"]


def write_result(result: Result, path: PathLike) -> None:
    with replacing(file := unread_path(path, ENDINGS, result.files)) as stream:
        if file.suffix.lower() == ".html":
            write_sections(result.title, result.sections(), stream)
        else:
            about = pd.DataFrame({result.title: [*result.statements(), *result.facts()["notes"]]})
            write_sheets({"Summary": about, **result.sheets()}, stream)


def write_rows(table: pd.DataFrame, path: PathLike, read: Iterable[Path]) -> None:
    write_any_table(table, unread_path(path, TABLE_ENDINGS, read), "Rows")
