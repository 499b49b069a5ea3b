"""Set the confidence below which a classifier's answer is "undecided"."""

from argparse import ArgumentParser, Namespace

from fifa_dash.cli import results
from fifa_dash.cli.options import (
    FILES,
    Options,
    add_analysis_options,
    add_section,
    analyze_files,
    given_of,
)

DECIDING: Options = {
    "catch_all": {
        "metavar": "CLASS",
        "help": "one that the model was not trained on (default: guessed)",
    },
    "percentile": {"type": float, "metavar": "P", "help": "of its rows' confidence (default: 30)"},
    "precision": {"type": float, "metavar": "SHARE", "help": "or else reach this, such as 0.95"},
    "groups": {
        "metavar": "GROUP",
        "nargs": "*",
        "help": "always undecided: these, or else all that are confirmed",
    },
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help=FILES)
    results.add_output_options(
        parser, "a report as .html or .xlsx, or .fifa with the thresholds, for `correct`"
    )
    add_section(parser, "the thresholds", DECIDING)
    add_analysis_options(parser)


def run(options: Namespace) -> None:
    outputs = results.output_paths(options.output, [*results.REPORTS, ".fifa"], options.files)
    analysis, settings = analyze_files(options), given_of(options, DECIDING)
    if options.groups == []:
        settings["groups"] = True
    indecision = analysis.indecision(**settings)
    results.keep(indecision, analysis, outputs)
    results.show(indecision, outputs, options)
