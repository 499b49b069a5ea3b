"""Tell what a correction gains, and apply it to a new table."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fifa_dash.cli.options import add_analysis_options, analyze_files, is_saved
from fifa_dash.cli.terminal import tell, write
from fifa_dash.errors import InputError
from fifa_dash.writing import checked_path, is_one_of

if TYPE_CHECKING:
    from fifa_dash import Analysis, Correction

#: With a saved analysis, these options are about the new table.
OF_THE_NEW = ("embeddings", "images", "sheet", "decimal", "dayfirst")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs=1, help="a saved analysis, or a table")
    parser.add_argument(
        "new", metavar="NEW_FILE", nargs="?", help="inputs and predictions to correct"
    )
    parser.add_argument("-o", "--output", help="for NEW_FILE; ends in .csv, .xlsx or .parquet")
    parser.add_argument("--json", action="store_true", help="print the gains as JSON")
    parser.add_argument(
        "--layer", choices=["local", "paper"], help="default: the saved one, or the recipe's"
    )
    for state in ("on", "off"):
        help = f"switch a group {state}, by its name or number; may be repeated"
        parser.add_argument(f"--{state}", metavar="GROUP", action="append", default=[], help=help)
    add_analysis_options(parser)


def run(options: Namespace) -> None:
    from fifa_dash.data.files import read_written
    from fifa_dash.report.corrected import ENDINGS, write_corrected

    if (options.new is None) != (options.output is None):
        raise InputError("Give NEW_FILE and -o together, or neither to see the gains alone.")
    output = options.output and checked_path(options.output, ENDINGS)
    sources = (Path(name).expanduser() for name in [*options.files, options.new])
    if output and is_one_of(output, sources):
        raise InputError(f"{output} is one of the files that are read. Choose another name.")
    new = dict.fromkeys(OF_THE_NEW)
    if is_saved(options.files[0]):
        new = {name: vars(options).pop(name) for name in OF_THE_NEW}
    analysis = analyze_files(options)
    written = read_written(options.new, *(new["sheet"] or ())[:1]) if output else None
    correction = fitted(analysis, options.layer)
    for name, on in [*((n, True) for n in options.on), *((n, False) for n in options.off)]:
        correction.switch(name, on)
    if written:
        corrector = _reading_as(correction.corrector, new)
        beside = {name: new[name] for name in ("embeddings", "images")}
        for note in write_corrected(corrector, written, output, **beside):
            tell(note)
        tell(f"Wrote {output}.")
    write(json.dumps(as_record(correction), indent=2) if options.json else as_text(correction))


def fitted(analysis: "Analysis", layer: str | None = None) -> "Correction":
    told: set[str] = set()

    def once(stage: str) -> None:
        if stage not in told:
            told.add(stage)
            tell(stage)

    return analysis.correction(layer, progress=once)


def _reading_as(corrector: Any, new: dict[str, Any]) -> Any:
    given = {name: new[name] for name in ("decimal", "dayfirst") if new[name] is not None}
    intake = replace(corrector.intake, setup=replace(corrector.intake.setup, **given))
    return replace(corrector, intake=intake)


def as_record(correction: "Correction") -> dict[str, object]:
    def records(table: Any, orient: str = "records") -> object:
        return json.loads(table.to_json(orient=orient, double_precision=15))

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

    from fifa_dash.remedies.correction import tables

    gains = tables.gain_texts(correction)
    lines = pd.DataFrame(gains["cells"].tolist(), gains["name"].tolist(), tables.GAIN_HEADINGS)
    lines.insert(0, "Switch", gains["on"].map({True: "on", False: "off"}).fillna("").tolist())
    shown = [lines, tables.measure_texts(correction), tables.grid_texts(correction)]
    reasons = "\n".join(f"{line.name}: {line.reason}" for line in gains.itertuples() if line.reason)
    parts = [
        correction.statement,
        *(each.to_string() for each in shown if each is not None),
        reasons,
    ]
    return "\n\n".join(filter(None, parts))
