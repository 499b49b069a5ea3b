"""A `Drift` in words, tables and figures."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fifa_dash._utils.arrays import Mask
from fifa_dash._utils.formatting import count, distinct_digits, listing, number, percent, plural
from fifa_dash.features.drift.shift import OWN_REFERENCE, Shift
from fifa_dash.features.drift.timeline import ERROR
from fifa_dash.features.drift.variables import DRIFTED, SLIGHT_PSI
from fifa_dash.render.blocks import Block, Charts, Grid, Paragraph, Section, notes_of
from fifa_dash.render.figures import lines as figures

if TYPE_CHECKING:
    from fifa_dash.features.drift.result import Drift

#: The rows of a table, which drifted variables may extend to the second figure.
MOST_LISTED, MOST_DRIFTED = 15, 60
#: The variables whose distributions are plotted, and those in the heatmap of correlations.
MOST_PLOTTED, MOST_IN_HEATMAP = 4, 14
#: A period is marked only if this share of it is selected, or a group's rows would mark them all.
SELECTED_SHARE = 0.9


def section(drift: Drift) -> Section:
    timeline, shift, noun = drift.timeline, drift.overall, drift.timeline.periods.noun
    plotted = shift.variables.dropna(subset="psi")["variable"].head(MOST_PLOTTED)
    lead = Paragraph(f"{drift.caveat} {timeline.statement}".strip())
    blocks: list[Block] = [lead, *notes_of(drift.notes)]
    if timeline.sizes.any():
        caption = f"The error per {noun}. {figures.subsampling_note(len(timeline.periods), noun)}"
        blocks.append(Charts(caption.strip(". "), lambda: {"alarm": figure(drift)}, is_wide=True))
    blocks += [
        *alarm_blocks(drift),
        *variable_blocks(shift),
        Charts("Those that moved most", lambda: {f"of {n}": shift.plot(n) for n in plotted}, 170),
        *correlation_blocks(shift),
        *group_blocks(drift, shift),
    ]
    return Section("drift", "Drift and the alarm", blocks)


def period_axis(drift: Drift) -> figures.PeriodAxis:
    periods = drift.timeline.periods
    picks = None if drift.is_of_new_table else {"period": periods.period, "timezone": periods.zone}
    return figures.PeriodAxis(periods.axis, periods.places, periods.labels, picks)


def figure(drift: Drift, selected: Mask | None = None) -> go.Figure:
    """Plot the error per period with the alarm's limit, and mark the `selected` periods."""
    timeline, periods, outcome = drift.timeline, drift.timeline.periods, drift.dataset.outcome
    names = {each.key: each.name for each in outcome.measures}
    table = timeline.table().rename(columns=names).assign(reference=False, picked=False)
    if not drift.is_of_new_table:
        has_reference = table.index.isin(periods.of_row[drift.overall.reference.rows])
        table["reference"] = has_reference & ~timeline.is_monitored
    if selected is not None:
        table["picked"] = periods.counts(selected) > SELECTED_SHARE * periods.sizes
    shown, outages = [names[key] for key in timeline.errors], []
    if no_answer := timeline.no_answer:
        starts = no_answer.periods.places
        ends = np.append(starts[1:], starts[-1] + np.diff(starts[-2:]).sum())
        outages = [(starts[run[0]], ends[run[-1]]) for run in no_answer.alarm.runs]
    return figures.alarm_figure(period_axis(drift), table, shown, drift.limit, outcome, outages)


def alarm_blocks(drift: Drift) -> list[Block]:
    if (alarms := drift.alarms()).empty:
        return []
    timeline, first = drift.timeline, alarms.head(MOST_LISTED)
    show = drift.dataset.outcome.show_size
    cells = {
        "Rang": first["rang"],
        "Above the limit until": first["last"],
        plural(timeline.periods.noun).capitalize(): first["periods"].map("{:,}".format),
        f"Highest {timeline.alarm.measure.name}": [
            show(highest) if cause == ERROR else f"no answer in {percent(highest)}"
            for highest, cause in zip(first["highest"], first["cause"], strict=True)
        ],
    }
    is_cut = len(first) < len(alarms)
    caption = f"The first {len(first)} of {len(alarms):,} alarms" if is_cut else "Alarms"
    return [Grid("alarms", caption, pd.DataFrame(cells), ("Above the limit until",))]


def variable_blocks(shift: Shift) -> list[Block]:
    is_drifted = shift.variables["verdict"] == DRIFTED
    table = shift.variables.head(max(MOST_LISTED, min(is_drifted.sum(), MOST_DRIFTED)))
    cells = {
        "Variable": table["label"],
        "PSI": table["psi"].map(_statistic),
        "Usual": table["usual_psi"].map(_statistic),
        "CvM": table["cvm"].map(_statistic),
        "Median": list(map(_medians, table["before"], table["after"])),
        "Verdict": table["verdict"],
    }
    after, before = (count(len(each.rows), "row") for each in (shift.later, shift.reference))
    against = OWN_REFERENCE.lower() if shift.reference.name == OWN_REFERENCE else "the reference"
    caption = f"{shift.later.name} ({after}) against {against} ({before})"
    if len(table) < len(shift.variables):
        caption += f": {len(table)} of {len(shift.variables):,} variables"
    remarks = table[table["remark"] != ""].groupby("remark", sort=False)["label"]
    notes = [
        f"A variable has drifted if its PSI is {SLIGHT_PSI} or more, and above the usual: "
        "what chance and the reference's own swings could give.",
        *(f"{listing(labels, most=4)}: {remark}" for remark, labels in remarks),
    ]
    grid = Grid("variables", caption, pd.DataFrame(cells), ("Verdict",), is_drifted[: len(table)])
    return [Paragraph(shift.variables_statement), grid, *notes_of(notes)]


def correlation_blocks(shift: Shift) -> list[Block]:
    if len(table := shift.correlations) < 2:
        return []

    def draw() -> dict[str, go.Figure]:
        changes = (table - table.T).abs().max().fillna(0)
        kept = table.index[table.index.isin(changes.nlargest(MOST_IN_HEATMAP).index)]
        shown = table.loc[kept, kept].rename(index={v.name: v.readable for v in shift.roles})
        return {"correlations": figures.correlations_figure(shown, shift.later.name)}

    caption = f"Correlations: the reference below the diagonal, {shift.later_in_words} above"
    notes = [f"These {MOST_IN_HEATMAP} changed most."] if len(table) > MOST_IN_HEATMAP else []
    if flat := table.attrs["without"]:
        notes.append(f"Blank cells: {listing(flat, most=4)} was constant or empty on one side.")
    height = 110 + 22 * min(len(table), MOST_IN_HEATMAP)
    return [Charts(caption, draw, height, is_wide=True), *notes_of(notes)]


def group_blocks(drift: Drift, shift: Shift) -> list[Block]:
    if not len(shift.later.scored):
        return []
    if not shift.groups:
        return [Paragraph(shift.loss_statement)]
    table, outcome = shift.rise, drift.dataset.outcome

    def change(kind: str, show: Callable[[float], str]) -> list[str]:
        pairs = table[[f"{kind}_before", f"{kind}_after"]].to_numpy().tolist()
        return [" → ".join("no rows" if np.isnan(e) else show(e) for e in pair) for pair in pairs]

    def part(value: float) -> str:
        sign = "+" if value > 0 else ""
        return sign + outcome.show_gain(value) if abs(value) > 1e-12 else "0"

    def draw() -> dict[str, go.Figure]:
        groups, titles = drift.groups(), {"share": "share of rows", "loss_share": "share of loss"}
        axis = period_axis(drift)
        return {key: figures.shares_figure(axis, groups, key, titles[key]) for key in titles}

    cells = {
        "Group": table["group"],
        "Share of rows": change("share", percent),
        "Loss": change("loss", outcome.show_loss),
        "From more rows": [*map(part, table["more_rows"].iloc[:-1]), ""],
        "From getting worse": table["worse"].map(part),
    }
    caption = f"What each group adds to the change in the {outcome.loss_name}"
    return [
        Paragraph(shift.loss_statement),
        Grid("rise", caption, pd.DataFrame(cells)),
        Charts("The groups over time", draw, 170, is_wide=True),
    ]


def _statistic(value: float) -> str:
    return f"{value:.3f}" if abs(value) < 1 else number(value)


def _medians(before: float, after: float) -> str:
    if (missing := np.isnan([before, after])).all():
        return ""
    digits = 3 if missing.any() else max(min(distinct_digits(before, after) - 1, 4), 3)
    return f"{number(before, digits)} → {number(after, digits)}"
