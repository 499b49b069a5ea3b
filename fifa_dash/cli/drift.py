"""Check later rows, or a new table, for drift. The exit status is 1 if the alarm rang."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from fifa_dash._utils.errors import InputError
from fifa_dash.cli import results
from fifa_dash.cli.options import (
    Options,
    add_analysis_options,
    add_section,
    analyze_files,
    of_the_new_table,
)

if TYPE_CHECKING:
    from fifa_dash import Analysis, Drift
    from fifa_dash.partitions.drift import DriftTotals

STATUSES = {"quiet": 0, "alarm": 1, "unknown": 3}
WATCHING: Options = {
    "reference": {
        "metavar": "WORD",
        "nargs": "+",
        "action": "append",
        "help": "a condition, such as: year is 2011; may be repeated (default: the saved one, or "
        "the first quarter of the rows, or against NEW_FILE all of them)",
    },
    "reference_rows": {
        "metavar": ("FIRST", "LAST"),
        "nargs": 2,
        "type": int,
        "help": "or these, counted from 1",
    },
    "period": {"help": "hour, day, week, month, such as 8h, a number of rows, or a batch column"},
    "timezone": {"metavar": "ZONE", "help": "whose midnight ends a day, for times with a zone"},
    "factor": {"type": float, "metavar": "X", "help": "times the reference error (default: 2)"},
    "times": {"type": int, "metavar": "N", "help": "periods running (default: 3)"},
    "measure": {"choices": ["rmse", "mae"], "help": "default: rmse"},
    "reference_error": {"type": float, "metavar": "X", "help": "in place of the measured one"},
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Exit status: 0 no alarm, 1 the alarm rang, 2 bad input, 3 too little to judge."
    parser.add_argument("files", metavar="FILE", nargs=1, help="a saved analysis, or a table")
    parser.add_argument("new", metavar="NEW_FILE", nargs="?", help="later rows, truth optional")
    results.add_output_options(parser, "a report as .html or .xlsx, or .fifa with these settings")
    parser.add_argument(
        "--fail-on-drift", action="store_true", help="exit 1 if a variable drifted, too"
    )
    add_section(parser, "the alarm", WATCHING)
    add_analysis_options(parser)


def run(options: Namespace) -> int:
    from fifa_dash.partitions.table import is_partitioned

    outputs = results.output_paths(
        options.output, [*results.REPORTS, ".fifa"], [*options.files, options.new]
    )
    new = of_the_new_table(options)
    analysis = analyze_files(options)
    whole, given = analysis.whole, settings(options, analysis)
    shown: Drift | DriftTotals
    if is_partitioned(options.new) or (whole and whole.sampling and not options.new):
        if whole and not (whole.source or options.new):
            raise InputError(
                f"{options.files[0]} holds only {whole.sampling}. Give NEW_FILE, or check the "
                "folder itself, with --like."
            )
        shown = analysis.drift_totals(options.new, **given)
        drift = shown.sample
    else:
        shown = drift = analysis.drift(new.read(options.new), **given, **new.beside)
    results.keep(drift, analysis, outputs)
    results.show(shown, outputs, options)
    if not options.fail_on_drift:
        return STATUSES[shown.status]
    # Without a truth, the variables are all that was asked about.
    status = STATUSES[shown.status] if drift.timeline.sizes.any() or shown.status == "alarm" else 0
    return 1 if (drift.variables()["verdict"] == "drifted").any() else status


def settings(options: Namespace, analysis: "Analysis") -> dict[str, Any]:
    given = {name: getattr(options, name) for name in WATCHING}
    if ends := given.pop("reference_rows"):
        if given["reference"]:
            raise InputError("Give --reference or --reference-rows, not both.")
        if not 1 <= ends[0] <= ends[1] <= (size := analysis.dataset.table_size):
            raise InputError(f"--reference-rows takes a first and a last row from 1 to {size:,}.")
        given["reference"] = range(ends[0] - 1, ends[1])
    return given
