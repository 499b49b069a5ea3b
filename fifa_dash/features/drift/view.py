"""A `Drift` in words, tables and figures."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Mask
from fifa_dash.features.drift.measures import DRIFTED, SLIGHT
from fifa_dash.features.drift.shift import MOST_DRAWN, OWN, Shift
from fifa_dash.features.drift.timeline import ERROR
from fifa_dash.render.blocks import Block, Charts, Grid, Section, Words, notes_of
from fifa_dash.render.figures.periods import Course, alarm_figure, shares_figure, thinning

if TYPE_CHECKING:
    from fifa_dash.features.drift.result import Drift

MOST_LINES, PLOTTED = 15, 4


def section(drift: Drift) -> Section:
    noun, shift = drift.timeline.periods.noun, drift.whole
    plotted = shift.variables.dropna(subset="psi")["variable"].head(PLOTTED)
    blocks: list[Block] = [
        Words(f"{drift.caveat} {drift.timeline.statement}".strip()),
        *notes_of(drift.notes),
    ]
    if drift.timeline.sizes.any():
        caption = f"The error per {noun}. {thinning(len(drift.timeline.periods), noun)}".strip(". ")
        blocks.append(Charts(caption, lambda: {"alarm": figure(drift)}, is_wide=True))
    blocks += [
        *alarm_blocks(drift),
        *variable_blocks(shift),
        Charts("Those that moved most", lambda: {f"of {n}": shift.plot(n) for n in plotted}, 170),
        *correlation_blocks(shift),
        *group_blocks(drift, shift),
    ]
    return Section("drift", "Drift and the alarm", blocks)


def course(drift: Drift) -> Course:
    periods, watch = drift.timeline.periods, drift.watch
    picks: dict[str, Any] = {"period": watch.period, "timezone": watch.timezone}
    return Course(
        periods.axis, periods.places, periods.labels, None if drift.is_of_new_table else picks
    )


def figure(drift: Drift, selected: Mask | None = None) -> go.Figure:
    timeline, periods = drift.timeline, drift.timeline.periods
    reference = np.zeros(len(periods), bool)
    if not drift.is_of_new_table:
        reference[periods.of_row[drift.whole.reference.rows]] = True
    # Only where whole periods are selected, or a group's rows would ring them all.
    picked = (
        np.zeros(len(periods), bool)
        if selected is None
        else periods.counts(selected) > 0.9 * periods.sizes
    )
    names = {each.key: each.name for each in timeline.stream.outcome.measures}
    table = timeline.table().rename(columns=names)
    marks = {"reference": reference & ~timeline.is_watched, "picked": picked}
    shown = [names[key] for key in timeline.errors]
    spans = []
    if unanswered := timeline.unanswered:
        places = unanswered.periods.places
        ends = np.append(places[1:], places[-1] + np.diff(places[-2:]).sum())
        spans = [(places[run[0]], ends[run[-1]]) for run in unanswered.answers.spells]
    return alarm_figure(
        course(drift), table.assign(**marks), shown, drift.limit, timeline.stream.outcome, spans
    )


def alarm_blocks(drift: Drift) -> list[Block]:
    if (alarms := drift.alarms()).empty:
        return []
    timeline, first = drift.timeline, alarms.head(MOST_LINES)
    cells = {
        "Rang": first["rang"],
        "Above the limit until": first["last"],
        formatting.plural(timeline.periods.noun).capitalize(): first["periods"].map("{:,}".format),
        f"Highest {timeline.alarm.measure.name}": [
            timeline.stream.outcome.show_size(highest)
            if cause == ERROR
            else f"no answer in {formatting.percent(highest)}"
            for highest, cause in zip(first["highest"], first["cause"], strict=True)
        ],
    }
    caption = (
        "Alarms"
        if len(first) == len(alarms)
        else f"The first {len(first)} of {len(alarms):,} alarms"
    )
    return [Grid("alarms", caption, pd.DataFrame(cells), ("Above the limit until",))]


def variable_blocks(shift: Shift) -> list[Block]:
    whole = shift.variables
    table = whole.head(max(MOST_LINES, min((whole["verdict"] == DRIFTED).sum(), 4 * MOST_LINES)))
    cells = {
        "Variable": table["label"],
        "PSI": table["psi"].map(_figure),
        "Usual": table["usual_psi"].map(_figure),
        "CvM": table["cvm"].map(_figure),
        "Median": list(map(_medians, table["before"], table["after"])),
        "Verdict": table["verdict"],
    }
    sizes = (
        f"{formatting.count(len(each.rows), 'row')}" for each in (shift.later, shift.reference)
    )
    against = OWN.lower() if shift.reference.name == OWN else "the reference"
    caption = "{0} ({2}) against {1} ({3})".format(shift.later.name, against, *sizes)
    caption += f": {len(table)} of {len(whole):,} variables" * (len(table) < len(whole))
    remarks = table[table["remark"] != ""].groupby("remark", sort=False)["label"]
    return [
        Words(shift.of_variables),
        Grid("variables", caption, pd.DataFrame(cells), ("Verdict",), table["verdict"] == DRIFTED),
        *notes_of(
            [
                f"A variable has drifted if its PSI is {SLIGHT} or more, and above the usual: "
                "what chance and the reference's own swings could give.",
                *(f"{formatting.listing(labels, most=4)}: {remark}" for remark, labels in remarks),
            ]
        ),
    ]


def correlation_blocks(shift: Shift) -> list[Block]:
    if len(table := shift.correlations) < 2:
        return []
    caption = f"Correlations: the reference below the diagonal, {shift.later_in_words} above"
    notes = [f"These {MOST_DRAWN} changed most."] * (len(table) > MOST_DRAWN)
    if flat := table.attrs["without"]:
        notes.append(
            f"Blank cells: {formatting.listing(flat, most=4)} was constant or empty on one side."
        )
    height = 110 + 22 * min(len(table), MOST_DRAWN)
    return [
        Charts(caption, lambda: {"correlations": shift.heatmap()}, height, True),
        *notes_of(notes),
    ]


def group_blocks(drift: Drift, shift: Shift) -> list[Block]:
    if not len(shift.later.scored):
        return []
    if not shift.groups:
        return [Words(shift.of_loss)]
    table, outcome = shift.rise, drift.dataset.outcome

    def change(kind: str, show: Any) -> list[str]:
        sides = (table[f"{kind}_{side}"] for side in ("before", "after"))
        return [
            " → ".join(show(e) if e == e else "no rows" for e in pair)
            for pair in zip(*sides, strict=True)
        ]

    def part(value: float) -> str:
        return "+" * (value > 0) + outcome.show_gain(value) if abs(value) > 1e-12 else "0"

    cells = {
        "Group": table["group"],
        "Share of rows": change("share", formatting.percent),
        "Loss": change("loss", outcome.show_loss),
        "From more rows": [*map(part, table["more_rows"].iloc[:-1]), ""],
        "From getting worse": table["worse"].map(part),
    }

    def draw() -> dict[str, go.Figure]:
        groups, titles = drift.groups(), {"share": "share of rows", "loss_share": "share of loss"}
        return {
            key: shares_figure(course(drift), groups, key, title) for key, title in titles.items()
        }

    return [
        Words(shift.of_loss),
        Grid(
            "rise",
            f"What each group adds to the change in the {outcome.loss_name}",
            pd.DataFrame(cells),
        ),
        Charts("The groups over time", draw, 170, is_wide=True),
    ]


def _figure(value: float) -> str:
    return f"{value:.3f}" if abs(value) < 1 else formatting.number(value)


def _medians(before: float, after: float) -> str:
    if np.isnan([before, after]).all():
        return ""
    digits = (
        min(formatting.distinct_digits(before, after), 5) - 1
        if before == before and after == after
        else 3
    )
    return " → ".join(formatting.number(each, max(digits, 3)) for each in (before, after))
