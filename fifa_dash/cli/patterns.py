"""Find the pure patterns of a class, or of the model's errors, and the cause of each mistake."""

from argparse import ArgumentParser, Namespace

from fifa_dash._utils.errors import InputError
from fifa_dash.cli import results
from fifa_dash.cli.options import (
    GRANULARITY,
    LABELLED,
    Options,
    add_labelled_options,
    add_section,
    analyze_files,
    given_of,
    is_saved,
    on_tables,
)
from fifa_dash.cli.terminal import telling_once

FINDING: Options = {
    "positive": {"metavar": "CLASS", "help": "it is set against the others (default: the rarest)"},
    **GRANULARITY,
    "split": {
        "metavar": "A:B",
        "help": "such as 3:7, to test the later rows (default: held-out ones)",
    },
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help=LABELLED)
    results.add_output_options(parser, "a report as .html or .xlsx")
    parser.add_argument(
        "--errors", action="store_true", help="set the wrong rows against the right"
    )
    parser.add_argument("--group", help="list the patterns of this group, by its name or number")
    parser.add_argument("--row", type=int, metavar="N", help="explain this row, counted from 1")
    add_section(parser, "the patterns", FINDING)
    add_labelled_options(parser)


def run(options: Namespace) -> None:
    from dataclasses import replace

    from fifa_dash import find_patterns

    outputs = results.output_paths(options.output, results.REPORTS, options.files)
    target = "errors" if options.errors or (options.group and not options.positive) else "truth"
    settings = given_of(options, FINDING)
    settings |= {"target": target, "progress": telling_once()}
    if options.group or any(map(is_saved, options.files)):
        analysis = analyze_files(options)
        group = analysis.named(options.group) if options.group else None
        patterns = replace(analysis.patterns(**settings), group=group)
    else:
        patterns = on_tables(find_patterns, options, settings)
    if options.row is not None and options.row - 1 not in patterns.dataset.positions:
        raise InputError(f"Row {options.row:,} is not among the analysed rows.")
    patterns.splits(settings["progress"])
    results.show(replace(patterns, row=options.row and options.row - 1), outputs, options)
