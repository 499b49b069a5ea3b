"""A command's output: text or JSON on stdout, messages on stderr, and the files that it writes."""

import json
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import names
from fifa_dash._utils.writing import check_not_input

if TYPE_CHECKING:
    import pandas as pd

    from fifa_dash import Analysis
    from fifa_dash.render.result import Result

REPORTS = [".html", ".xlsx"]
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def write(text: str, stream: TextIO | None = None) -> None:
    """Print text without control characters, which a terminal would take for commands."""
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    safe = _CONTROL.sub(" ", text).encode(encoding, "backslashreplace").decode(encoding)
    print(safe, file=stream, flush=True)


def log(text: str) -> None:
    """Print progress or a message to stderr, which leaves stdout to the result."""
    write(text, sys.stderr)


def log_once() -> Callable[[str], None]:
    """Return a progress callback that prints each stage once, however often it is reported."""
    return cache(log)


def checked_paths(
    paths: Iterable[str], suffixes: list[str], inputs: Iterable[str | None]
) -> list[Path]:
    """Validate the output paths before the work starts. None of them may be an input table."""
    sources = [Path(name).expanduser() for name in inputs if name]
    # A saved analysis may be saved again, with its new settings.
    tables = [each for each in sources if each.suffix.lower() != ".fifa"]
    return [check_not_input(path, suffixes, tables) for path in paths]


def write_files(paths: Iterable[Path], writer: Callable[[Path], object]) -> None:
    for path in paths:
        writer(path)
        log(f"Wrote {path}.")


def ending_in(paths: Iterable[Path], *suffixes: str) -> list[Path]:
    return [path for path in paths if path.suffix.lower() in suffixes]


def show(result: "Result", paths: Iterable[Path], args: Namespace) -> None:
    """Write the reports among `paths`, and print the result."""
    write_files(ending_in(paths, *REPORTS), result.report)
    write(json.dumps(as_record(result), indent=2) if args.json else as_text(result))


def as_record(result: "Result") -> dict[str, Any]:
    return result.facts() | {name: records(table) for name, table in result.frames().items()}


def as_text(result: "Result") -> str:
    blocks = (block for section in result.sections() for block in section.blocks)
    return "\n\n".join(filter(None, map(str, blocks)))


def records(table: "pd.DataFrame") -> Any:
    return json.loads(table.to_json(orient="records", double_precision=15, date_format="iso"))


def keep(result: "Result", analysis: "Analysis", paths: Iterable[Path]) -> None:
    """Add the result to the analysis, and save that to the .fifa files among `paths`."""
    analysis.keep(result)
    for path in ending_in(paths, ".fifa"):
        save(analysis, path)


def save(analysis: "Analysis", path: Path) -> None:
    """Save the analysis, unless that would overwrite named groups that it lacks."""
    from fifa_dash import load

    existing = load(path).my_groups if path.exists() else ()
    if lost := [name for name in existing if name not in analysis.my_groups]:
        raise InputError(
            f"{path} has named groups that would be lost: {names(lost)}. "
            f"Choose another name, or carry them over with --like {path}."
        )
    if earlier := analysis.save(path):
        log(f"{path} had other notes or groups, and is kept as {earlier}.")
    log(f"Saved {path}.")
