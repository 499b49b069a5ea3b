"""Write a report, a workbook, the groups' rows or the graph."""

from argparse import ArgumentParser, Namespace

from fifa_dash._utils.writing import check_output_path
from fifa_dash.cli.options import FILES, add_analysis_options, analyze_files
from fifa_dash.cli.terminal import tell
from fifa_dash.features import FEATURES

#: The features that a report has only on request, by the names of their commands.
SECTIONS = {each.command: each for each in FEATURES if not each.is_always_reported}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help=FILES)
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        action="append",
        help="ends in .html, .xlsx, .csv, .png or .graphml; may be repeated",
    )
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
    add_analysis_options(parser)


def run(options: Namespace) -> None:
    from fifa_dash.analysis.report.export import WRITERS

    outputs = [check_output_path(output, list(WRITERS)) for output in options.output]
    analysis = analyze_files(options)
    for name in options.sections:
        analysis.keep(getattr(analysis, SECTIONS[name].method)())
    for output in outputs:
        analysis.report(output, options.group)
        tell(f"Wrote {output}.")
