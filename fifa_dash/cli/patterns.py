"""Find the pure patterns of a class, or of the model's errors, and the cause of each mistake."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from fifa_dash._utils.errors import InputError
from fifa_dash.cli import options, output

PATTERN_OPTIONS: options.Options = {
    "positive": {"metavar": "CLASS", "help": "it is set against the others (default: the rarest)"},
    **options.GRANULARITY,
    "split": {
        "metavar": "A:B",
        "help": "such as 3:7, to test the later rows (default: held-out ones)",
    },
}


def add_arguments(parser: ArgumentParser) -> None:
    options.add_files(parser, options.LABELLED, "a report as .html or .xlsx")
    parser.add_argument(
        "--errors", action="store_true", help="set the wrong rows against the right"
    )
    parser.add_argument("--group", help="list the patterns of this group, by its name or number")
    parser.add_argument("--row", type=int, metavar="N", help="explain this row, counted from 1")
    options.add_section(parser, "the patterns", PATTERN_OPTIONS)
    options.add_labelled_options(parser)


def run(args: Namespace) -> None:
    from fifa_dash import Analysis, find_patterns

    paths = output.checked_paths(args.output, output.REPORTS, args.files)
    target = "errors" if args.errors or (args.group and not args.positive) else "truth"
    settings = options.given(args, PATTERN_OPTIONS)
    settings |= {"target": target, "progress": output.log_once()}
    if args.group:
        analysis = options.analyze_files(args)
        group = analysis.named(args.group)
        patterns = replace(analysis.patterns(**settings), group=group)
    else:
        patterns = options.compute(args, Analysis.patterns, find_patterns, settings)
    if args.row is not None and args.row - 1 not in patterns.dataset.positions:
        raise InputError(f"Row {args.row:,} is not among the analysed rows.")
    patterns.splits(settings["progress"])
    output.show(replace(patterns, row=args.row and args.row - 1), paths, args)
