"""Rank the rows whose true class may be wrong. Nothing is relabelled."""

from argparse import ArgumentParser, Namespace

from fifa_dash._utils.writing import TABLE_SUFFIXES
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
from fifa_dash.cli.terminal import tell, telling_once

RANKING: Options = {
    "most": {"type": int, "metavar": "N", "help": "list this many (default: the clear suspects)"},
    **GRANULARITY,
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help=LABELLED)
    results.add_output_options(parser, "a report as .html, or the rows as .csv, .xlsx or .parquet")
    add_section(parser, "the list", RANKING)
    add_labelled_options(parser)


def run(options: Namespace) -> None:
    from fifa_dash import suspect_labels

    outputs = results.output_paths(options.output, [".html", *TABLE_SUFFIXES], options.files)
    settings = given_of(options, RANKING)
    settings["progress"] = telling_once()
    if any(map(is_saved, options.files)):
        suspects = analyze_files(options).suspects(**settings)
    else:
        suspects = on_tables(suspect_labels, options, settings)
    tables = [each for each in outputs if each.suffix.lower() in TABLE_SUFFIXES]
    for output in tables:
        suspects.export(output)
        tell(f"Wrote {output}.")
    results.show(suspects, [each for each in outputs if each not in tables], options)
