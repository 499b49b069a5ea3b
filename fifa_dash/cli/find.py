"""List the groups of rows on which the model fails."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

from fifa_dash._utils.formatting import count, percent
from fifa_dash._utils.writing import check_new_folder, check_output_path
from fifa_dash.cli import results
from fifa_dash.cli.options import FILES, add_analysis_options, analyze_files
from fifa_dash.cli.terminal import tell, telling_once, write

if TYPE_CHECKING:
    from fifa_dash import Analysis, Group
    from fifa_dash.analysis.unanswered import Unanswered


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help=FILES)
    parser.add_argument("-o", "--output", metavar="RUN.fifa", help="save the analysis")
    parser.add_argument("--rows", metavar="FOLDER", help="write a folder's rows with their groups")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument(
        "--correction", action="store_true", help="fit one too, and save it with -o"
    )
    add_analysis_options(parser)


def run(options: Namespace) -> None:
    output = None if options.output is None else check_output_path(options.output, [".fifa"])
    if options.rows:
        check_new_folder(options.rows, options.files)
    analysis = analyze_files(options)
    correction = analysis.correction(progress=telling_once()) if options.correction else None
    if output:
        results.save(analysis, output)
    if options.rows:
        for sentence in analysis.write_rows(options.rows, correction=correction):
            tell(sentence)
    if options.json:
        fitted = {"correction": results.as_record(correction)} if correction else {}
        write(json.dumps(_as_record(analysis) | fitted, indent=2))
    else:
        write(_as_text(analysis) + (f"\n\n{results.as_text(correction)}" if correction else ""))


def _as_record(analysis: "Analysis") -> dict[str, object]:
    return {
        "rows": analysis.dataset.size,
        "rows_left_out": analysis.dataset.table_size - analysis.dataset.size,
        "task": analysis.task,
        "roles": asdict(analysis.roles),
        "notes": analysis.notes,
        "questions": analysis.questions,
        "statement": analysis.statement,
        "bias": analysis.bias and asdict(analysis.bias),
        "unanswered": analysis.unanswered and _unanswered_record(analysis.unanswered),
        "detectable": _without_nan(asdict(analysis.detectable)),
        "groups": list(map(_record, analysis.groups)),
        "episodes": list(map(_record, analysis.episodes)),
        "candidates": list(map(_record, analysis.candidates)),
        **({"totals": results.records(analysis.totals())} if analysis.told_totals([]) else {}),
        "my_groups": list(map(_named_record, analysis.my_groups.values())),
    }


def _record(group: "Group") -> dict[str, object]:
    return {**_without_nan(group.figures()), "children": list(map(_record, group.children))}


def _unanswered_record(unanswered: "Unanswered") -> dict[str, object]:
    figures = ("rule", "query", "sql", "size", "loss", "loss_share")
    groups = [{name: getattr(group, name) for name in figures} for group in unanswered.groups]
    return {"rows": len(unanswered.rows), "groups": groups}


def _named_record(group: "Group") -> dict[str, object]:
    before = group.before and _without_nan(asdict(group.before))
    return {**_record(group), "note": group.note, "before": before}


def _without_nan(figures: dict[str, object]) -> dict[str, object]:
    return {name: value if value == value else None for name, value in figures.items()}


def _as_text(analysis: "Analysis") -> str:
    outcome = analysis.dataset.outcome
    overall = ", ".join(f"{name} {value}" for name, value in outcome.summary().items())
    parts = [f"{count(analysis.dataset.size, 'row')}: {overall}.\n{analysis.statement}"]
    parts += list(analysis.told_totals([]).values())
    parts += [_describe(group, analysis) for group in analysis.reported]
    if analysis.candidates:
        parts.append(f"{count(len(analysis.candidates), 'candidate')} not confirmed; see --json.")
    return "\n\n".join(parts)


def _describe(group: "Group", analysis: "Analysis") -> str:
    confusions = group.leading_confusions
    lines = [
        f"{group.name}: {group.headline}",
        f"Where {group.rule}",
        *([group.rule_note(analysis.groups)] if 0 < group.rule_fit.overlap < 1 else []),
        f"{group.extent}, with {percent(group.loss_share)} of the loss.",
        *([f"Most often {confusions}."] if confusions else []),
        *filter(None, [analysis.told_totals([group]).get(group.name)]),
        group.judgement,
        *filter(None, [str(group.before or ""), group.outlook, group.note]),
        *(f"Sharper inside: {child.headline} where {child.rule}" for child in group.children),
    ]
    return "\n  ".join(lines)
