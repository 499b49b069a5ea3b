"""Choose training data by product grade, and try the choice with a detector of rare events."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.writing import TABLE_SUFFIXES, check_not_input
from fifa_dash.cli import results
from fifa_dash.cli.options import (
    COLUMNS,
    LABELLED,
    Options,
    add_section,
    add_table_options,
    analyze_files,
    given_of,
    is_saved,
    on_tables,
)
from fifa_dash.cli.terminal import tell, telling_once

if TYPE_CHECKING:
    from fifa_dash import TrainingData

CHOOSING: Options = {
    "category": {"metavar": "COLUMN", "help": "the product's grade (default: guessed)"},
    "event": {"metavar": "COLUMN", "help": "marks the events (default: guessed)"},
    "components": {"type": int, "metavar": "N", "help": "of the covariances (default: 2)"},
    "cut": {
        "type": float,
        "metavar": "DISTANCE",
        "help": "default: in the widest gap, if that is real",
    },
    "choose": {"metavar": "CATEGORY", "help": "take its cluster (default: the largest)"},
}
DETECTING: Options = {
    "lead": {"help": "how early to detect: rows, or such as 4min (default: 2)"},
    "false_alarms": {"type": float, "metavar": "SHARE", "help": "of normal rows (default: 0.04)"},
    "seeds": {"type": int, "metavar": "N", "help": "default: 10"},
    "split": {"choices": ["stretches", "rows"], "help": "what is held out (default: stretches)"},
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help=LABELLED)
    results.add_output_options(
        parser, "a report as .html or .xlsx, or the detector's analysis as .fifa"
    )
    parser.add_argument(
        "--rows", metavar="FILE", help="write the chosen rows: .csv, .xlsx or .parquet"
    )
    parser.add_argument("--no-detector", action="store_true", help="train no autoencoders")
    add_section(parser, "choosing", CHOOSING)
    add_section(parser, "the detector", DETECTING)
    sensors = {"inputs": COLUMNS["inputs"] | {"help": "the sensors (default: all other numbers)"}}
    add_section(parser, "columns", sensors | {name: COLUMNS[name] for name in ("ignore", "time")})
    add_table_options(parser)


def run(options: Namespace) -> None:
    read = [Path(each).expanduser() for each in options.files]
    outputs = [check_not_input(each, [*results.REPORTS, ".fifa"], read) for each in options.output]
    rows = results.output_paths(
        [options.rows] if options.rows else [], TABLE_SUFFIXES, options.files
    )
    saved = [each for each in outputs if each.suffix.lower() == ".fifa"]
    if saved and options.no_detector:
        raise InputError("A .fifa file holds a detector's predictions. Leave out --no-detector.")
    selection, detecting = _selection(options), given_of(options, DETECTING)
    for output in rows:
        selection.export(output)
        tell(f"Wrote {output}.")
    detection = None
    if not options.no_detector and (selection.plan.event or saved or detecting):
        try:
            detection = selection.detect(**detecting, progress=telling_once())
        except InputError as error:
            if saved or detecting:
                raise
            tell(str(error))
    if detection and saved:
        analysis = detection.analysis()
        for output in saved:
            results.save(analysis, output)
    results.show(detection or selection, outputs, options)


def _selection(options: Namespace) -> "TrainingData":
    from fifa_dash import select_training_data

    files, choosing = options.files, given_of(options, CHOOSING)
    choosing["progress"] = telling_once()
    if any(map(is_saved, files)):
        inputs = vars(options).pop("inputs")
        return analyze_files(options).training_data(**choosing, inputs=inputs)
    return on_tables(select_training_data, options, choosing)
