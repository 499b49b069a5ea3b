"""Tell what a correction gains, and apply it to a new table."""

from argparse import ArgumentParser, Namespace

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.writing import TABLE_SUFFIXES, check_new_folder, check_not_input
from fifa_dash.cli import options, output


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs=1, help="a saved analysis, or a table")
    parser.add_argument(
        "new", metavar="NEW_FILE", nargs="?", help="inputs and predictions to correct"
    )
    parser.add_argument(
        "-o",
        "--output",
        help="for NEW_FILE, .csv, .xlsx, .parquet or a new folder; without it, an .html report",
    )
    parser.add_argument("--json", action="store_true", help="print the gains as JSON")
    parser.add_argument(
        "--layer", choices=["local", "paper"], help="default: the saved one, or the recipe's"
    )
    for state in ("on", "off"):
        help = f"switch a group {state}, by its name or number; may be repeated"
        parser.add_argument(f"--{state}", metavar="GROUP", action="append", default=[], help=help)
    parser.add_argument(
        "--always-decide", action="store_true", help="pass over the saved thresholds"
    )
    options.add_analysis_options(parser)


def run(args: Namespace) -> None:
    from fifa_dash.analysis.predictions import write_corrected
    from fifa_dash.features.indecision.settings import Thresholds
    from fifa_dash.partitions.table import is_partitioned

    reports = []
    if args.new is None and args.output and args.output.lower().endswith(".html"):
        reports = output.checked_paths([args.output], [".html"], args.files)
    elif (args.new is None) != (args.output is None):
        raise InputError("Give NEW_FILE and -o together, or neither to see the gains alone.")
    is_folder = is_partitioned(args.new)
    if is_folder:
        check_new_folder(args.output, [args.new])
    elif args.new:
        output.checked_paths([args.output], TABLE_SUFFIXES, [*args.files, args.new])
    new = options.pop_new_table_options(args)
    analysis, raw = options.analyze_files(args), new.read(None if is_folder else args.new)
    correction = analysis.correction(args.layer, progress=output.log_once())
    for name, on in [*((n, True) for n in args.on), *((n, False) for n in args.off)]:
        correction.switch(name, on)
    if args.always_decide:
        analysis.store.reset(Thresholds)
    sentences = []
    if is_folder:
        sentences = analysis.write_rows(args.output, args.new, correction=correction)
    elif raw:
        path = check_not_input(args.output, TABLE_SUFFIXES, analysis.dataset.frame.files)
        work = (correction.corrector, analysis.decider, raw, path)
        sentences = [*write_corrected(*work, **new.attachments), f"Wrote {path}."]
    for sentence in sentences:
        output.log(sentence)
    output.show(correction, reports, args)
