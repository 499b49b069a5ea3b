"""List the groups of rows on which the model fails."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

from fifa_dash._utils.formatting import count, percent
from fifa_dash._utils.writing import check_new_folder, check_output_path
from fifa_dash.cli import options, output

if TYPE_CHECKING:
    from fifa_dash import Analysis, Group
    from fifa_dash.analysis.unanswered import Unanswered


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help=options.FILES)
    parser.add_argument("-o", "--output", metavar="RUN.fifa", help="save the analysis")
    parser.add_argument("--rows", metavar="FOLDER", help="write a folder's rows with their groups")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument(
        "--correction", action="store_true", help="fit one too, and save it with -o"
    )
    options.add_analysis_options(parser)


def run(args: Namespace) -> None:
    path = None if args.output is None else check_output_path(args.output, [".fifa"])
    if args.rows:
        check_new_folder(args.rows, args.files)
    analysis = options.analyze_files(args)
    correction = analysis.correction(progress=output.log_once()) if args.correction else None
    if path:
        output.save(analysis, path)
    if args.rows:
        for sentence in analysis.write_rows(args.rows, correction=correction):
            output.log(sentence)
    if args.json:
        fitted = {"correction": output.as_record(correction)} if correction else {}
        output.write(json.dumps(_as_record(analysis) | fitted, indent=2))
    else:
        gains = f"\n\n{output.as_text(correction)}" if correction else ""
        output.write(_as_text(analysis) + gains)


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
        **({"totals": output.records(analysis.totals())} if analysis.describe_totals([]) else {}),
        "my_groups": list(map(_named_record, analysis.my_groups.values())),
    }


def _record(group: "Group") -> dict[str, object]:
    return {**_without_nan(group.summary_row()), "children": list(map(_record, group.children))}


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
    parts += list(analysis.describe_totals([]).values())
    parts += [_describe(group, analysis) for group in analysis.reported]
    if analysis.candidates:
        parts.append(f"{count(len(analysis.candidates), 'candidate')} not confirmed; see --json.")
    return "\n\n".join(parts)


def _describe(group: "Group", analysis: "Analysis") -> str:
    confusions = group.leading_confusions
    lines = [
        f"{group.name}: {group.headline}",
        f"Where {group.rule}",
        *([f"In full: {group.sql}"] if group.sql and group.is_rule_abridged else []),
        *([group.rule_note(analysis.groups)] if 0 < group.rule_fit.overlap < 1 else []),
        f"{group.extent}, with {percent(group.loss_share)} of the loss.",
        *([f"Most often {confusions}."] if confusions else []),
        *filter(None, [analysis.describe_totals([group]).get(group.name)]),
        group.judgement,
        *filter(None, [str(group.before or ""), group.outlook, group.note]),
        *(f"Sharper inside: {child.headline} where {child.rule}" for child in group.children),
    ]
    return "\n  ".join(lines)
