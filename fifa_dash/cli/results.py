"""Print a result, as text or as JSON, and check where its files are to go."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import names
from fifa_dash._utils.writing import check_not_input
from fifa_dash.cli.terminal import tell, write

if TYPE_CHECKING:
    import pandas as pd

    from fifa_dash import Analysis
    from fifa_dash.render.result import Result

REPORTS = [".html", ".xlsx"]


def add_output_options(parser: ArgumentParser, files: str) -> None:
    parser.add_argument(
        "-o", "--output", action="append", default=[], help=f"{files}; may be repeated"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def output_paths(
    given: Iterable[str], endings: list[str], read: Iterable[str | None]
) -> list[Path]:
    """Checked before the work starts."""
    sources = [Path(name).expanduser() for name in read if name]
    # A saved analysis may be saved again, with its new settings.
    tables = [each for each in sources if each.suffix.lower() != ".fifa"]
    return [check_not_input(name, endings, tables) for name in given]


def show(result: "Result", outputs: Iterable[Path], options: Namespace) -> None:
    """Of the `outputs`, it writes the reports."""
    for output in outputs:
        if output.suffix.lower() in REPORTS:
            result.report(output)
            tell(f"Wrote {output}.")
    write(json.dumps(as_record(result), indent=2) if options.json else as_text(result))


def as_record(result: "Result") -> dict[str, Any]:
    return result.facts() | {name: records(table) for name, table in result.frames().items()}


def as_text(result: "Result") -> str:
    blocks = (block for section in result.sections() for block in section.blocks)
    return "\n\n".join(filter(None, map(str, blocks)))


def records(table: "pd.DataFrame") -> Any:
    return json.loads(table.to_json(orient="records", double_precision=15, date_format="iso"))


def keep(result: "Result", analysis: "Analysis", outputs: Iterable[Path]) -> None:
    """Of the `outputs`, it writes the saved analyses."""
    analysis.keep(result)
    for output in outputs:
        if output.suffix.lower() == ".fifa":
            save(analysis, output)


def save(analysis: "Analysis", output: Path) -> None:
    """Never over named groups that it does not have itself."""
    from fifa_dash import load

    if output.exists() and (
        lost := [n for n in load(output).my_groups if n not in analysis.my_groups]
    ):
        raise InputError(
            f"{output} has named groups that would be lost: {names(lost)}. "
            f"Choose another name, or carry them over with --like {output}."
        )
    if earlier := analysis.save(output):
        tell(f"{output} had other notes or groups, and is kept as {earlier}.")
    tell(f"Saved {output}.")
