"""Carry named groups over: to a later table, or to the same table under other settings."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from fifa_dash import phrasing
from fifa_dash.arrays import Mask, mask_of
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.roles import matching_column
from fifa_dash.group import Before, Group
from fifa_dash.groups.choices import Choice, is_on_inputs
from fifa_dash.groups.findings import Finding
from fifa_dash.groups.shapes import Definition, Shape
from fifa_dash.groups.verdicts import Judge, Verdict
from fifa_dash.study import Study


def carry_over(groups: Collection[Group], earlier: Study, study: Study) -> list[Group]:
    if not groups:
        return []
    then, now = earlier.examiner.dataset, study.examiner.dataset
    if now.frame.table.equals(then.frame.table):
        study.turns.keys.extend(earlier.turns.keys)
        return [_in_the_same_table(group, study) for group in groups]
    # Every new row can judge a group that was defined without it.
    judge = Judge(
        now.outcome, replace(study.examiner.split, held_out=_new_rows(then, now)), judges="new"
    )
    return [_in_a_later_table(group, study, judge, len(groups)) for group in groups]


def _in_the_same_table(group: Group, study: Study) -> Group:
    """The group keeps its rows, as far as they are still analysed."""
    choice, split = group.choice, group.study.examiner.split
    then, now = group.study.examiner.dataset, study.examiner.dataset

    def moved(rows: Mask) -> Mask:
        return mask_of(then.positions[rows], now.table_size)[now.positions]

    definition = choice.definition
    is_defined = definition and not _lacking([definition], now)
    members = definition.contains(now) if definition and is_defined else moved(choice.members)
    unseen = moved(split.held_out if choice.unseen is None else choice.unseen)
    choice = replace(choice, members=members, unseen=unseen)
    finding = None
    if not members.any():
        verdict = Verdict("no verdict", "None of its rows is analysed under these settings.")
        finding = Finding(members, members, group.finding.kind, group.definition, verdict, boxes=())
    return Group(group.name, choice, study, finding, note=group.note, before=group.before)


def _in_a_later_table(group: Group, study: Study, judge: Judge, tries: int) -> Group:
    now, definition = study.examiner.dataset, group.definition
    # A lasso goes on as its recogniser, so the earlier figures must be the recogniser's too.
    if definition and not group.choice.definition:
        group = group.sharpen().copy(name=group.name, note=group.note)
    choice = Choice(np.zeros(now.size, bool), definition, unseen=judge.split.held_out)
    boxes = group.boxes if not _lacking(group.boxes, now) else ()
    if definition is None:
        verdict = Verdict("no verdict", "No input set its rows apart, so they cannot be told here.")
    elif lacking := _lacking([definition], now):
        verdict = Verdict(
            "no verdict", f"It needs {phrasing.names(lacking)}, which this table lacks."
        )
    else:
        choice = replace(choice, members=definition.contains(now))
        if not choice.members.any():
            verdict = Verdict("no verdict", "No row of this table belongs to it.")
        elif not is_on_inputs(definition, group.study.examiner):
            verdict = Verdict("no verdict", "It is defined by more than the model's inputs.")
        else:
            everywhere = np.ones(now.size, bool)
            verdict = judge.verdict(choice.members, group.finding.kind, everywhere, tries)
    members = choice.members
    finding = Finding(members, members, group.finding.kind, definition, verdict, boxes=boxes)
    before = _figures(group) if group.size else group.before
    return Group(group.name, choice, study, finding, note=group.note, before=before)


def _lacking(parts: Collection[Definition | Shape], dataset: Dataset) -> list[str]:
    needed = dict.fromkeys(variable.name for part in parts for variable in part.variables)
    return [name for name in needed if not matching_column(dataset.frame.table.columns, name)]


def _figures(group: Group) -> Before:
    dataset = group.study.examiner.dataset
    outcome, share = dataset.outcome, group.size / dataset.size
    sentence = (
        f"Before: {phrasing.count(group.size, 'row')} ({phrasing.percent(share)}), "
        f"{outcome.loss_name} {outcome.show_loss(group.loss)}, "
        f"rest {outcome.show_loss(group.rest_loss)}."
    )
    return Before(group.size, group.loss, group.rest_loss, sentence)


def _new_rows(then: Dataset, now: Dataset) -> Mask:
    """Exports often overlap. A row is old if the earlier table has one with the same values."""
    variables = [*then.inputs.variables, *(then.time[:1] if then.time else ())]
    shared = [each for each in variables if matching_column(now.frame.table.columns, each.name)]

    def hashes(dataset: Dataset) -> np.ndarray:
        result = np.zeros(dataset.size, np.uint64)
        for variable in shared:
            # Single precision, since a spreadsheet may save the last digits differently.
            values = dataset.values_of(variable)
            values = values if variable.kind == "date" else values.astype(np.float32)
            result = result * np.uint64(1_000_003) + pd.util.hash_array(np.nan_to_num(values + 0))
        return result

    return ~np.isin(hashes(now), hashes(then))
