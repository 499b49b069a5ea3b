"""Replay the rows after the reference with three ways of updating a network."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.writing import TABLE_SUFFIXES, check_not_input
from fifa_dash.cli import drift, results
from fifa_dash.cli.options import (
    FILES,
    add_analysis_options,
    add_section,
    analyze_files,
    of_the_new_table,
)
from fifa_dash.cli.terminal import tell, telling_once


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help=FILES)
    results.add_output_options(
        parser, "a report as .html or .xlsx, or the updated model as .joblib"
    )
    parser.add_argument(
        "--unpickle",
        metavar="MODEL.joblib",
        help="your scikit-learn MLP or pipeline. Loading it runs code from the file, so give only "
        "one that you trust (default: train a stand-in)",
    )
    parser.add_argument(
        "--batches",
        type=int,
        nargs="+",
        default=[5, 8],
        metavar="N",
        help="in periods (default: 5 8)",
    )
    parser.add_argument(
        "--when", choices=["alarm", "batch"], default="alarm", help="to update (default: alarm)"
    )
    parser.add_argument(
        "--method",
        choices=["last-layer", "all-layers", "ensemble"],
        help="of the model that is written or used (default: the best)",
    )
    parser.add_argument(
        "--predict",
        nargs=2,
        metavar=("NEW_FILE", "OUTPUT"),
        help="add the updated model's predictions to a table",
    )
    add_section(parser, "the alarm", drift.WATCHING)
    add_analysis_options(parser)


def run(options: Namespace) -> None:
    from fifa_dash.analysis.report.predictions import write_predicted
    from fifa_dash.features.update.cleaned import NEEDS_US

    file, predicted = options.predict or (None, None)
    read = [*options.files, options.unpickle, file]
    outputs = results.output_paths(options.output, [*results.REPORTS, ".joblib"], read)
    results.output_paths(filter(None, [predicted]), TABLE_SUFFIXES, read)
    new, model = of_the_new_table(options), options.unpickle and _unpickled(options.unpickle)
    analysis, written = analyze_files(options), new.read(file)
    settings = drift.settings(options, analysis)
    updates = analysis.updates(
        model, batches=options.batches, when=options.when, progress=telling_once(), **settings
    )
    for output in outputs:
        if output.suffix.lower() == ".joblib":
            updates.save_model(output, options.method)
            tell(f"Wrote {output}: {updates.describe(options.method)}.")
            if updates.needs_cleaning:
                tell(NEEDS_US)
    if written and predicted:
        table = check_not_input(predicted, TABLE_SUFFIXES, analysis.dataset.frame.files)
        for note in write_predicted(updates, written, table, options.method, **new.beside):
            tell(note)
        tell(f"Wrote {table}.")
    results.show(updates, outputs, options)


def _unpickled(file: str) -> Any:
    import joblib

    try:
        return joblib.load(Path(file).expanduser())
    except Exception as error:  # A pickle can raise anything.
        raise InputError(f"{file} cannot be loaded as a model ({error}).") from error
