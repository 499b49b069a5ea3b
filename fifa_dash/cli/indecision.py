"""Set the confidence below which a classifier's answer is "undecided"."""

from argparse import ArgumentParser, Namespace

from fifa_dash.cli import options, output

THRESHOLD_OPTIONS: options.Options = {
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
    outputs = "a report as .html or .xlsx, or .fifa with the thresholds, for `correct`"
    options.add_files(parser, options.FILES, outputs)
    options.add_section(parser, "the thresholds", THRESHOLD_OPTIONS)
    options.add_analysis_options(parser)


def run(args: Namespace) -> None:
    paths = output.checked_paths(args.output, [*output.REPORTS, ".fifa"], args.files)
    analysis, settings = options.analyze_files(args), options.given(args, THRESHOLD_OPTIONS)
    if args.groups == []:
        settings["groups"] = True
    indecision = analysis.indecision(**settings)
    output.keep(indecision, analysis, paths)
    output.show(indecision, paths, args)
