"""Tell what a correction gains, and apply it to a new table."""

from argparse import ArgumentParser, Namespace

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.writing import TABLE_SUFFIXES, check_new_folder, check_not_input
from fifa_dash.cli.options import add_analysis_options, analyze_files, of_the_new_table
from fifa_dash.cli.results import output_paths, show
from fifa_dash.cli.terminal import tell, telling_once


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs=1, help="a saved analysis, or a table")
    parser.add_argument(
        "new", metavar="NEW_FILE", nargs="?", help="inputs and predictions to correct"
    )
    parser.add_argument(
        "-o", "--output", help="for NEW_FILE; ends in .csv, .xlsx or .parquet, or is a new folder"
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
    add_analysis_options(parser)


def run(options: Namespace) -> None:
    from fifa_dash.analysis.report.predictions import write_corrected
    from fifa_dash.features.indecision.thresholds import Thresholds
    from fifa_dash.partitions.table import is_partitioned

    if (options.new is None) != (options.output is None):
        raise InputError("Give NEW_FILE and -o together, or neither to see the gains alone.")
    is_folder = is_partitioned(options.new)
    if is_folder:
        check_new_folder(options.output, [options.new])
    elif options.output:
        output_paths([options.output], TABLE_SUFFIXES, [*options.files, options.new])
    new = of_the_new_table(options)
    analysis, written = analyze_files(options), new.read(None if is_folder else options.new)
    correction = analysis.correction(options.layer, progress=telling_once())
    for name, on in [*((n, True) for n in options.on), *((n, False) for n in options.off)]:
        correction.switch(name, on)
    if options.always_decide:
        analysis.store.reset(Thresholds)
    told = []
    if is_folder:
        told = analysis.write_rows(options.output, options.new, correction=correction)
    elif written:
        output = check_not_input(options.output, TABLE_SUFFIXES, analysis.dataset.frame.files)
        work = (correction.corrector, analysis.decider, written, output)
        told = [*write_corrected(*work, **new.beside), f"Wrote {output}."]
    for sentence in told:
        tell(sentence)
    show(correction, [], options)
