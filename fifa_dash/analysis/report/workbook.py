"""An analysis as a workbook, and the rows of its groups as CSV."""

from typing import BinaryIO

import pandas as pd

from fifa_dash.analysis.group import summary
from fifa_dash.analysis.report.contents import CAUTION, Contents
from fifa_dash.io.table_writers import check_fits_sheet, write_sheets, write_table


def write_csv(contents: Contents, stream: BinaryIO) -> None:
    write_table(contents.rows(), stream)


def write_xlsx(contents: Contents, stream: BinaryIO) -> None:
    rows, analysis = check_fits_sheet(contents.rows()), contents.analysis
    about = [*contents.sentences(), *analysis.questions, CAUTION]
    about += [each.statement for each in contents.results]
    settings = [*contents.settings().items(), *(("Note", note) for note in analysis.notes)]
    sheets = {
        "Summary": pd.DataFrame({analysis.title: about}),
        "Groups": _groups(contents),
        "Differences": _differences(contents),
        **contents.sheets,
        "Rows": rows,
        "Settings": pd.DataFrame(
            [*settings, ("Python", contents.code())], columns=["setting", "value"]
        ),
    }
    write_sheets(sheets, stream, contents.progress)


def _groups(contents: Contents) -> pd.DataFrame:
    groups = contents.groups
    table = summary(groups)
    table.insert(1, "finding", [group.headline for group in groups])
    table.insert(3, "note", [group.note for group in groups])
    table["evidence"] = [group.verdict.reason for group in groups]
    if any(group.before for group in groups):
        table["before"] = [str(group.before or "") for group in groups]
    return table


def _differences(contents: Contents) -> pd.DataFrame:
    tables = {g.name: g.compare() for g in contents.groups if g.has_rest}
    if not tables:
        return pd.DataFrame(columns=["group"])
    return pd.concat(tables, names=["group"]).reset_index("group")
