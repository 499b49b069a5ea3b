"""Check later rows, or a new table, for drift. The exit status is 1 if the alarm rang."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from fifa_dash._utils.errors import InputError
from fifa_dash.cli import options, output

if TYPE_CHECKING:
    from fifa_dash import Analysis, Drift
    from fifa_dash.partitions.drift import DriftTotals

EXIT_STATUSES = {"quiet": 0, "alarm": 1, "unknown": 3}
ALARM_OPTIONS: options.Options = {
    "reference": {
        **options.CONDITION,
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
    outputs = "a report as .html or .xlsx, or .fifa with these settings"
    options.add_files(parser, "a saved analysis, or a table", outputs, nargs=1)
    parser.add_argument("new", metavar="NEW_FILE", nargs="?", help="later rows, truth optional")
    parser.add_argument(
        "--fail-on-drift", action="store_true", help="exit 1 if a variable drifted, too"
    )
    options.add_section(parser, "the alarm", ALARM_OPTIONS)
    options.add_analysis_options(parser)


def run(args: Namespace) -> int:
    from fifa_dash.partitions.table import is_partitioned

    paths = output.checked_paths(args.output, [*output.REPORTS, ".fifa"], [*args.files, args.new])
    new = options.pop_new_table_options(args)
    analysis = options.analyze_files(args)
    whole, given = analysis.whole, settings(args, analysis)
    shown: Drift | DriftTotals
    if is_partitioned(args.new) or (whole and whole.sampling and not args.new):
        if whole and not (whole.source or args.new):
            raise InputError(
                f"{args.files[0]} holds only {whole.sampling}. Give NEW_FILE, or check the "
                "folder itself, with --like."
            )
        shown = analysis.drift_totals(args.new, **given)
        drift = shown.sample
    else:
        shown = drift = analysis.drift(new.read(args.new), **given, **new.attachments)
    output.keep(drift, analysis, paths)
    output.show(shown, paths, args)
    if not args.fail_on_drift:
        return EXIT_STATUSES[shown.status]
    # Without true values the alarm is unknown, so the variables alone decide the status.
    has_status = drift.timeline.sizes.any() or shown.status == "alarm"
    status = EXIT_STATUSES[shown.status] if has_status else 0
    return 1 if (drift.variables()["verdict"] == "drifted").any() else status


def settings(args: Namespace, analysis: "Analysis") -> dict[str, Any]:
    """Return the alarm's options as keywords for `Analysis.drift`."""
    given = {name: getattr(args, name) for name in ALARM_OPTIONS}
    if ends := given.pop("reference_rows"):
        if given["reference"]:
            raise InputError("Give --reference or --reference-rows, not both.")
        if not 1 <= ends[0] <= ends[1] <= (size := analysis.dataset.table_size):
            raise InputError(f"--reference-rows takes a first and a last row from 1 to {size:,}.")
        given["reference"] = range(ends[0] - 1, ends[1])
    return given
