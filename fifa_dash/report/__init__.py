"""Exports. The ending of the file's name chooses the writer."""

from pathlib import Path

from fifa_dash.analysis import Analysis
from fifa_dash.errors import InputError
from fifa_dash.group import Group
from fifa_dash.groups.discovery import Progress
from fifa_dash.report import graph_files, page, sheets
from fifa_dash.report.contents import Contents
from fifa_dash.writing import PathLike, checked_path, replacing

WRITERS = {
    ".html": page.write_html,
    ".xlsx": sheets.write_xlsx,
    ".csv": sheets.write_csv,
    ".png": graph_files.write_png,
    ".graphml": graph_files.write_graphml,
}


def export(
    analysis: Analysis, path: PathLike, groups: list[Group] | None, progress: Progress
) -> None:
    file = checked_path(path, list(WRITERS))
    earlier = (Path(name) for table in analysis.study.past for name in table.files)
    for source in (*analysis.dataset.frame.files, *earlier):
        if file.exists() and source.exists() and file.samefile(source):
            raise InputError(f"{path} is a table that was analysed. Choose another name.")
    with replacing(file) as stream:
        WRITERS[file.suffix.lower()](Contents(analysis, groups, progress), stream)
