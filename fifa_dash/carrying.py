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
from fifa_dash.groups.discovery import Discovery
from fifa_dash.groups.findings import Finding
from fifa_dash.groups.shapes import Definition, Shape
from fifa_dash.groups.verdicts import Judge, Verdict
from fifa_dash.study import Study


def carry_over(groups: Collection[Group], discovery: Discovery, study: Study) -> list[Group]:
    if not groups:
        return []
    earlier = next(iter(groups)).study
    then, now = earlier.examiner.dataset, study.examiner.dataset
    if now.frame.table.equals(then.frame.table):
        study.turns.keys.extend(earlier.turns.keys)
        return [_in_the_same_table(group, study, discovery, len(groups)) for group in groups]
    new = _new_rows(then, now)
    return [_in_a_later_table(group, study, new, len(groups)) for group in groups]


def _in_the_same_table(group: Group, study: Study, discovery: Discovery, tries: int) -> Group:
    """The group keeps its rows, as far as they are still analysed."""
    choice, definition = group.choice, group.choice.definition
    then, now = group.study.examiner.dataset, study.examiner.dataset

    def moved(rows: Mask) -> Mask:
        return mask_of(then.positions[rows], now.table_size)[now.positions]

    unseen = moved(group.study.examiner.split.held_out if choice.unseen is None else choice.unseen)
    if group.before:
        return _in_a_later_table(group, study, unseen, tries).copy(before=group.before)
    members = definition.contains(now) if definition else moved(choice.members)
    # One that the search has found again has its verdict from there.
    found = (*discovery.findings, *discovery.episodes)
    finding = next((each for each in found if np.array_equal(each.members, members)), None)
    if not members.any():
        verdict = Verdict("no verdict", "None of its rows is analysed under these settings.")
        finding = Finding(members, members, group.finding.kind, group.definition, verdict, boxes=())
    choice = replace(choice, members=members, unseen=unseen)
    return Group(group.name, choice, study, finding, note=group.note)


def _in_a_later_table(group: Group, study: Study, new: Mask, tries: int) -> Group:
    now, definition = study.examiner.dataset, group.definition
    # A lasso goes on as its recogniser, so the earlier figures must be the recogniser's too.
    if definition and group.size and not group.choice.definition:
        group = group.sharpen().copy(name=group.name, note=group.note)
    members, kind = np.zeros(now.size, bool), group.finding.kind
    if definition is None:
        reason = "No input set its rows apart, so they cannot be told here."
    elif lacking := _lacking([definition], now):
        reason = f"It needs {phrasing.names(lacking)}, which this table lacks."
    elif not (members := definition.contains(now)).any():
        reason = "No row of this table belongs to it."
    else:
        reason = (
            "" if is_on_inputs(definition, study.examiner) else "It is not defined by inputs alone."
        )
    # Every new row can judge a group that was defined without it.
    judge = Judge(now.outcome, replace(study.examiner.split, held_out=new), judges="new")
    everywhere = np.ones(now.size, bool)
    verdict = (
        Verdict("no verdict", reason) if reason else judge.verdict(members, kind, everywhere, tries)
    )
    boxes = () if _lacking(group.boxes, now) else group.boxes
    return Group(
        group.name,
        Choice(members, definition, unseen=new),
        study,
        Finding(members, members, kind, definition, verdict, boxes=boxes),
        note=group.note,
        before=_figures(group) if group.size else group.before,
    )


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
