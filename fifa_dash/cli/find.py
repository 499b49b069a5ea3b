"""List the groups of rows on which the model fails."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

from fifa_dash.cli.options import add_analysis_options, analyze_file
from fifa_dash.cli.terminal import write
from fifa_dash.phrasing import count, percent

if TYPE_CHECKING:
    from fifa_dash import Analysis, Group


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="CSV, TSV, Excel, Parquet or JSON Lines")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add_analysis_options(parser)


def run(options: Namespace) -> None:
    analysis = analyze_file(options)
    write(_as_json(analysis) if options.json else _as_text(analysis))


def _as_json(analysis: "Analysis") -> str:
    def records(*, candidates: bool) -> object:
        table = analysis.summary(candidates=candidates)
        return table.astype(object).where(table.notna(), None).to_dict("records")

    result = {
        "rows": analysis.dataset.size,
        "rows_left_out": analysis.dataset.table_size - analysis.dataset.size,
        "task": analysis.task,
        "roles": asdict(analysis.roles),
        "notes": analysis.notes,
        "statement": analysis.statement,
        "groups": records(candidates=False),
        "candidates": records(candidates=True),
    }
    return json.dumps(result, indent=2)


def _as_text(analysis: "Analysis") -> str:
    outcome = analysis.dataset.outcome
    overall = ", ".join(f"{name} {value}" for name, value in outcome.measures().items())
    parts = [f"{count(analysis.dataset.size, 'row')}: {overall}.\n{analysis.statement}"]
    parts += map(_describe, analysis.groups)
    if analysis.candidates:
        parts.append(f"{count(len(analysis.candidates), 'candidate')} not confirmed; see --json.")
    return "\n\n".join(parts)


def _describe(group: "Group") -> str:
    lines = [
        f"{group.name}: {group.headline}",
        f"Rule: {group.rule}. {group.rule_fit}",
        f"{count(group.size, 'row')}, with {percent(group.loss_share)} of the loss.",
        group.verdict.reason,
    ]
    return "\n  ".join(lines)
