"""Carry named groups over: to a later table, or to the same table under other settings."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Ints, Mask, mask_of
from fifa_dash.analysis.group import Before, Group
from fifa_dash.analysis.my_groups import MyGroups
from fifa_dash.analysis.shared import SharedContext
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.encoder import scales_of
from fifa_dash.data.fingerprints import Fingerprint, met
from fifa_dash.data.loading import FEWEST_ROWS
from fifa_dash.data.variables import UNSEEN, Variable
from fifa_dash.groups.discovery import Discovery
from fifa_dash.groups.findings import Finding
from fifa_dash.groups.regions.shapes import Definition, Shape, left_free
from fifa_dash.groups.validation.selections import Choice, is_on_inputs
from fifa_dash.groups.validation.verdicts import SignificanceTest, Verdict
from fifa_dash.io.column_names import matching_column


def carry_over(earlier: MyGroups, discovery: Discovery, shared: SharedContext) -> MyGroups:
    if not (groups := list(earlier.values())):
        return MyGroups(shared)
    then, now = earlier.shared.context, shared.context.dataset
    shared = replace(shared, past=earlier.shared.past)
    if (origins := now.frame.origins_in(then.dataset.frame)) is not None:
        shared.turns.keys.extend(earlier.shared.turns.keys)
        carried = [
            _in_the_same_table(group, origins, shared, discovery, len(groups)) for group in groups
        ]
    else:
        # Only what the older tables do not tell already, or cumulative exports would pile up.
        old, searched = met(shared.past, then.dataset)
        if (news := ~old | (then.split.search & ~searched)).any():
            last = Fingerprint.of(then.dataset, then.split.held_out).take(news)
            shared = replace(shared, past=(*shared.past, last))
        old, searched = met(shared.past, now)
        # For a retrained model on the same rows, only those that were held out are unseen.
        judges = ~old if (~old).sum() >= FEWEST_ROWS else ~searched
        carried = [_in_a_later_table(group, shared, judges, len(groups), old) for group in groups]
    return MyGroups(shared, carried)


def changes(earlier: Dataset, now: Dataset) -> list[str]:
    """Notes on the inputs that a later table no longer has, or has on another scale."""
    own = [
        each for each, _ in earlier.every_column.values() if each.name not in earlier.frame.embedded
    ]
    return [*missing_inputs(earlier, now.frame.table.columns), *_rescaled(earlier, now, own)]


def missing_inputs(earlier: Dataset, columns: Collection[str]) -> list[str]:
    """A note on the earlier table's inputs that are not among these columns, if there are any."""
    if gone := [name for name in earlier.own_inputs if not matching_column(columns, name)]:
        return [f"This table lacks {formatting.names(gone)}, which the earlier one had."]
    return []


def _rescaled(then: Dataset, now: Dataset, variables: Collection[Variable]) -> list[str]:
    """A sentence for each of these that has another unit, by its own word or by its size."""
    shared = [
        v
        for v in variables
        if v.name != then.roles.time
        and all(matching_column(each.frame.table.columns, v.name) for each in (then, now))
    ]
    doubts = {
        scale.name: scale.doubt(now.values_of(Variable(scale.name)))
        for scale in scales_of((each, then.values_of(each)) for each in shared)
    }
    for name, unit in then.frame.units.items():
        if (own := now.frame.units.get(name, unit)) != unit:
            doubts[name] = f"{name!r} is in {own} here, and was in {unit}."
    return [doubts[each.name] for each in variables if doubts.get(each.name)]


def _in_the_same_table(
    group: Group, origins: Ints, shared: SharedContext, discovery: Discovery, comparisons: int
) -> Group:
    """The group keeps its rows, as far as they are still analysed.

    `origins` says where each row of the table stood before, since a join may have moved it.
    """
    then, now = group.shared.context.dataset, shared.context.dataset
    choice = group.choice
    if choice.conditions and _has_lost_its_meaning(choice.conditions, then, now):
        choice = replace(choice, definition=None, stand_in=None)
    definition = choice.definition
    unseen = choice.unseen_in(group.shared.context)[origins]
    if group.before:
        old = mask_of(then.positions[met(group.shared.past, then)[0]], then.table_size)[origins]
        judges = unseen[now.positions]
        carried = _in_a_later_table(group, shared, judges, comparisons, old[now.positions])
        return carried.copy(before=group.before, choice=replace(carried.choice, unseen=unseen))
    picked = np.flatnonzero(np.isin(origins, [] if definition else [*group.rows, *choice.aside]))
    aside = tuple(np.setdiff1d(picked, now.positions).tolist())
    members = definition.contains(now) if definition else np.isin(now.positions, picked)
    # One that the search has found again has its verdict from there.
    found = (*discovery.findings, *discovery.episodes)
    finding = next((each for each in found if np.array_equal(each.members, members)), None)
    if not members.any():
        verdict = Verdict("no verdict", "None of its rows is analysed under these settings.")
        finding = Finding(members, members, group.finding.kind, group.definition, verdict, boxes=())
    choice = replace(choice, members=members, unseen=unseen, aside=aside)
    return Group(group.name, choice, shared, finding, note=group.note)


def _in_a_later_table(
    group: Group, shared: SharedContext, judges: Mask, comparisons: int, old: Mask
) -> Group:
    """`judges` are the rows that played no part in defining the group."""
    now, before = shared.context.dataset, _figures(group) if group.size else group.before
    definition = group.stand_in.definition if group.stand_in else None
    name, note, group = group.name, group.note, group.stand_in or group
    are_new = not (judges & old).any()
    members, kind = np.zeros(now.size, bool), group.finding.kind
    if definition is None:
        reason = "No input set its rows apart, so they cannot be told here."
    elif _has_lost_its_meaning(definition, group.shared.context.dataset, now):
        reason, definition = "It rests on embeddings, and this table has other ones or none.", None
    elif lacking := _lacking([definition], now):
        reason = f"It needs {formatting.names(lacking)}, which this table lacks."
    elif respelt := _respelt(definition, now):
        reason = (
            f"{formatting.names(respelt)} has other values in this table, so it cannot be told."
        )
    elif rescaled := _rescaled(group.shared.context.dataset, now, definition.variables):
        members, reason = definition.contains(now), rescaled[0]
    elif not (members := definition.contains(now)).any():
        reason = "No row of this table belongs to it."
    elif not is_on_inputs(definition, shared.context):
        reason = "It is not defined by inputs alone."
    else:
        is_fair = are_new or group.choice.is_blind
        reason = "" if is_fair else "It was picked with the errors of these very rows in view."
    if reason or definition is None:
        verdict = Verdict("no verdict", reason)
    else:
        split = shared.context.split.judged_by(judges)
        judge = SignificanceTest(now.outcome, split, judges="new" if are_new else "held-out")
        verdict = judge.verdict(members, kind, left_free(definition, now), comparisons, definition)
    boxes = () if not definition or (members.any() and _lacking(group.boxes, now)) else group.boxes
    unseen = mask_of(now.positions[judges], now.table_size)
    return Group(
        name,
        Choice(members, definition, group.choice.is_blind, unseen),
        shared,
        Finding(members, members, kind, definition, verdict, boxes=boxes),
        note=note,
        before=before,
    )


def _has_lost_its_meaning(definition: Definition, then: Dataset, now: Dataset) -> bool:
    """Another model's activations have the same column names, and are not the same thing."""
    used = {each.name for each in definition.variables} & set(then.frame.embedded)
    if (embeddings := now.frame.embeddings) is None:
        return not used <= set(now.frame.table)
    return bool(used) and not (embeddings.is_inherited or embeddings is then.frame.embeddings)


def _lacking(parts: Collection[Definition | Shape], dataset: Dataset) -> list[str]:
    needed = dict.fromkeys(variable.name for part in parts for variable in part.variables)
    return [name for name in needed if not matching_column(dataset.frame.table.columns, name)]


def _figures(group: Group) -> Before:
    dataset = group.shared.context.dataset
    outcome, share, other = dataset.outcome, group.size / dataset.size, group.stand_in
    sentence = (
        f"Before: {formatting.count(group.size, 'row')} ({formatting.percent(share)}), "
        f"{outcome.loss_name} {outcome.show_loss(group.loss)}, "
        f"rest {outcome.show_loss(group.rest_loss)}."
    )
    if other and not np.array_equal(other.members, group.members):
        sentence += (
            f" Its rule picked {formatting.count(other.size, 'row')} then, "
            f"with {outcome.show_loss(other.loss)}."
        )
    return Before(group.size, group.loss, group.rest_loss, outcome.loss_name, sentence)


def _respelt(definition: Definition, dataset: Dataset) -> list[str]:
    """Columns that hold next to none of their earlier values, as when True has become "yes"."""
    shares = {
        each.name: np.mean(dataset.values_of(each) == UNSEEN)
        for each in definition.variables
        if each.kind == "category"
    }
    return [name for name, share in shares.items() if share > 0.9]
