"""Exports. The ending of the file's name chooses the writer."""

from pathlib import Path

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.progress import Progress
from fifa_dash._utils.writing import PathLike, atomic_write, check_output_path, is_one_of
from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.group import Group
from fifa_dash.analysis.report.contents import (
    Report,
    write_csv,
    write_graphml,
    write_html,
    write_png,
    write_xlsx,
)

WRITERS = {
    ".html": write_html,
    ".xlsx": write_xlsx,
    ".csv": write_csv,
    ".png": write_png,
    ".graphml": write_graphml,
}


def export(
    analysis: Analysis, path: PathLike, groups: list[Group] | None, progress: Progress
) -> None:
    file = check_output_path(path, list(WRITERS))
    earlier = (Path(name) for table in analysis.shared.past for name in table.files)
    if is_one_of(file, [*analysis.dataset.frame.files, *earlier]):
        raise InputError(f"{path} is a table that was analysed. Choose another name.")
    with atomic_write(file) as stream:
        WRITERS[file.suffix.lower()](Report(analysis, groups, progress), stream)
