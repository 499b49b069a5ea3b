"""Rank the rows whose true class may be wrong. Nothing is relabelled."""

from argparse import ArgumentParser, Namespace

from fifa_dash._utils.writing import TABLE_SUFFIXES
from fifa_dash.cli import options, output

LIST_OPTIONS: options.Options = {
    "most": {"type": int, "metavar": "N", "help": "list this many (default: the clear suspects)"},
    **options.GRANULARITY,
}


def add_arguments(parser: ArgumentParser) -> None:
    outputs = "a report as .html, or the rows as .csv, .xlsx or .parquet"
    options.add_files(parser, options.LABELLED, outputs)
    options.add_section(parser, "the list", LIST_OPTIONS)
    options.add_labelled_options(parser)


def run(args: Namespace) -> None:
    from fifa_dash import Analysis, suspect_labels

    paths = output.checked_paths(args.output, [".html", *TABLE_SUFFIXES], args.files)
    settings = options.given(args, LIST_OPTIONS) | {"progress": output.log_once()}
    suspects = options.compute(args, Analysis.suspects, suspect_labels, settings)
    output.write_files(output.ending_in(paths, *TABLE_SUFFIXES), suspects.export)
    output.show(suspects, output.ending_in(paths, ".html"), args)
