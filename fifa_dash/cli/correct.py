"""Tell what a correction gains, and apply it to a new table."""

import json
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.writing import TABLE_ENDINGS, new_folder, unread_path
from fifa_dash.cli.options import add_analysis_options, analyze_files, of_the_new_table
from fifa_dash.cli.results import output_paths, records
from fifa_dash.cli.terminal import tell, telling_once, write

if TYPE_CHECKING:
    from fifa_dash import Correction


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
    from fifa_dash.partitions.table import is_partitioned

    if (options.new is None) != (options.output is None):
        raise InputError("Give NEW_FILE and -o together, or neither to see the gains alone.")
    is_folder = is_partitioned(options.new)
    if is_folder:
        new_folder(options.output, [options.new])
    elif options.output:
        output_paths([options.output], TABLE_ENDINGS, [*options.files, options.new])
    new = of_the_new_table(options)
    analysis, written = analyze_files(options), new.read(None if is_folder else options.new)
    correction = analysis.correction(options.layer, progress=telling_once())
    for name, on in [*((n, True) for n in options.on), *((n, False) for n in options.off)]:
        correction.switch(name, on)
    if options.always_decide:
        analysis.kept.thresholds = None
    told = []
    if is_folder:
        told = analysis.write_rows(options.output, options.new, correction=correction)
    elif written:
        output = unread_path(options.output, TABLE_ENDINGS, analysis.dataset.frame.files)
        work = (correction.corrector, analysis.decider, written, output)
        told = [*write_corrected(*work, **new.beside), f"Wrote {output}."]
    for sentence in told:
        tell(sentence)
    write(json.dumps(as_record(correction), indent=2) if options.json else as_text(correction))


def as_record(correction: "Correction") -> dict[str, object]:
    return {
        "layer": correction.layer,
        "statement": correction.statement,
        "scoring_rows": len(correction.scoring_rows),
        "gains": records(correction.gains()),
        "measures": records(correction.measures(), "columns"),
        "grid": records(correction.grid()) if correction.layer == "paper" else [],
    }


def as_text(correction: "Correction") -> str:
    import pandas as pd

    from fifa_dash.features.correction import view

    gains = view.gain_texts(correction)
    lines = pd.DataFrame(gains["cells"].tolist(), gains["name"].tolist(), view.GAIN_HEADINGS)
    lines.insert(0, "Switch", gains["on"].map({True: "on", False: "off"}).fillna("").tolist())
    shown = [lines, view.measure_texts(correction), view.grid_texts(correction)]
    reasons = "\n".join(f"{line.name}: {line.reason}" for line in gains.itertuples() if line.reason)
    parts = [
        correction.statement,
        *(each.to_string() for each in shown if each is not None),
        reasons,
    ]
    return "\n\n".join(filter(None, parts))
