"""Choose training data by product grade, and try the choice with a detector of rare events."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.writing import TABLE_SUFFIXES, check_not_input
from fifa_dash.cli import options, output

SELECTION_OPTIONS: options.Options = {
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
DETECTOR_OPTIONS: options.Options = {
    "lead": {"help": "how early to detect: rows, or such as 4min (default: 2)"},
    "false_alarms": {"type": float, "metavar": "SHARE", "help": "of normal rows (default: 0.04)"},
    "seeds": {"type": int, "metavar": "N", "help": "default: 10"},
    "split": {"choices": ["stretches", "rows"], "help": "what is held out (default: stretches)"},
}


def add_arguments(parser: ArgumentParser) -> None:
    outputs = "a report as .html or .xlsx, or the detector's analysis as .fifa"
    options.add_files(parser, options.LABELLED, outputs)
    parser.add_argument(
        "--rows", metavar="FILE", help="write the chosen rows: .csv, .xlsx or .parquet"
    )
    parser.add_argument("--no-detector", action="store_true", help="train no autoencoders")
    options.add_section(parser, "choosing", SELECTION_OPTIONS)
    options.add_section(parser, "the detector", DETECTOR_OPTIONS)
    columns = {name: options.COLUMNS[name] for name in ("inputs", "ignore", "time")}
    columns["inputs"] = columns["inputs"] | {"help": "the sensors (default: all other numbers)"}
    options.add_section(parser, "columns", columns)
    options.add_table_options(parser)


def run(args: Namespace) -> None:
    from fifa_dash import Analysis, select_training_data

    # The detector's analysis is a new one, so it must not overwrite a saved analysis either.
    inputs = [Path(each).expanduser() for each in args.files]
    paths = [check_not_input(each, [*output.REPORTS, ".fifa"], inputs) for each in args.output]
    rows = output.checked_paths([args.rows] if args.rows else [], TABLE_SUFFIXES, args.files)
    saved = output.ending_in(paths, ".fifa")
    if saved and args.no_detector:
        raise InputError("A .fifa file holds a detector's predictions. Leave out --no-detector.")
    settings = options.given(args, SELECTION_OPTIONS) | {"progress": output.log_once()}
    if options.has_saved(args.files):
        settings["inputs"] = vars(args).pop("inputs")
    selection = options.compute(args, Analysis.training_data, select_training_data, settings)
    output.write_files(rows, selection.export)
    detecting = options.given(args, DETECTOR_OPTIONS)
    detection = None
    if not args.no_detector and (selection.settings.event or saved or detecting):
        try:
            detection = selection.detect(**detecting, progress=output.log_once())
        except InputError as error:
            if saved or detecting:
                raise
            output.log(str(error))
    if detection and saved:
        analysis = detection.analysis()
        for path in saved:
            output.save(analysis, path)
    output.show(detection or selection, paths, args)
