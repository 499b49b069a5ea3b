"""Replay the rows after the reference with three ways of updating a network."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.writing import TABLE_SUFFIXES, check_not_input
from fifa_dash.cli import drift, options, output

UPDATE_OPTIONS: options.Options = {
    "unpickle": {
        "metavar": "MODEL.joblib",
        "help": "your scikit-learn MLP or pipeline. Loading it runs code from the file, so give "
        "only one that you trust (default: train a stand-in)",
    },
    "batches": {
        "type": int,
        "nargs": "+",
        "default": [5, 8],
        "metavar": "N",
        "help": "in periods (default: 5 8)",
    },
    "when": {
        "choices": ["alarm", "batch"],
        "default": "alarm",
        "help": "to update (default: alarm)",
    },
    "method": {
        "choices": ["last-layer", "all-layers", "ensemble"],
        "help": "of the model that is written or used (default: the best)",
    },
    "predict": {
        "nargs": 2,
        "metavar": ("NEW_FILE", "OUTPUT"),
        "help": "add the updated model's predictions to a table",
    },
}


def add_arguments(parser: ArgumentParser) -> None:
    outputs = "a report as .html or .xlsx, or the updated model as .joblib"
    options.add_files(parser, options.FILES, outputs)
    for name, settings in UPDATE_OPTIONS.items():
        parser.add_argument(f"--{name}", **settings)
    options.add_section(parser, "the alarm", drift.ALARM_OPTIONS)
    options.add_analysis_options(parser)


def run(args: Namespace) -> None:
    from fifa_dash.analysis.predictions import write_predicted
    from fifa_dash.features.update.cleaned import NEEDS_US

    file, predicted = args.predict or (None, None)
    read = [*args.files, args.unpickle, file]
    paths = output.checked_paths(args.output, [*output.REPORTS, ".joblib"], read)
    output.checked_paths(filter(None, [predicted]), TABLE_SUFFIXES, read)
    new, model = options.pop_new_table_options(args), args.unpickle and _unpickled(args.unpickle)
    analysis, raw = options.analyze_files(args), new.read(file)
    settings = drift.settings(args, analysis)
    updates = analysis.updates(
        model, batches=args.batches, when=args.when, progress=output.log_once(), **settings
    )
    for path in output.ending_in(paths, ".joblib"):
        updates.save_model(path, args.method)
        output.log(f"Wrote {path}: {updates.describe(args.method)}.")
        if updates.needs_cleaning:
            output.log(NEEDS_US)
    if raw and predicted:
        table = check_not_input(predicted, TABLE_SUFFIXES, analysis.dataset.frame.files)
        for note in write_predicted(updates, raw, table, args.method, **new.attachments):
            output.log(note)
        output.log(f"Wrote {table}.")
    output.show(updates, paths, args)


def _unpickled(file: str) -> Any:
    import joblib

    try:
        return joblib.load(Path(file).expanduser())
    except Exception as error:  # A pickle can raise anything.
        raise InputError(f"{file} cannot be loaded as a model ({error}).") from error
