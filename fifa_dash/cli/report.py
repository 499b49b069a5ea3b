"""Write a report, a workbook, the groups' rows or the graph."""

from argparse import ArgumentParser, Namespace

from fifa_dash._utils.writing import check_output_path
from fifa_dash.cli import options, output
from fifa_dash.features import FEATURES

#: The features that a report includes only on request, by the names of their commands.
SECTIONS = {each.command: each for each in FEATURES if not each.is_always_reported}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help=options.FILES)
    formats = "ends in .html, .xlsx, .csv, .png or .graphml; may be repeated"
    parser.add_argument("-o", "--output", required=True, action="append", help=formats)
    parser.add_argument(
        "--group", action="append", help="a group's name or number; may be repeated (default: all)"
    )
    parser.add_argument(
        "--with",
        dest="sections",
        nargs="+",
        choices=SECTIONS,
        default=[],
        metavar="SECTION",
        help=f"add these, with their usual settings: {', '.join(SECTIONS)}",
    )
    options.add_analysis_options(parser)


def run(args: Namespace) -> None:
    from fifa_dash.analysis.report import WRITERS

    paths = [check_output_path(path, list(WRITERS)) for path in args.output]
    analysis = options.analyze_files(args)
    if args.group and args.sections:
        output.log("A report on chosen groups has no further sections, so --with is passed over.")
    for name in () if args.group else args.sections:
        analysis.keep(getattr(analysis, SECTIONS[name].method)())
    output.write_files(paths, lambda path: analysis.report(path, args.group))
