"""Transfer named groups to a later table, or to the same table under other settings."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from fifa_dash._utils.arrays import Ints, Mask, mask_of
from fifa_dash._utils.formatting import count, names, percent
from fifa_dash.analysis.group import Before, Group, SharedContext
from fifa_dash.analysis.my_groups import MyGroups
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.encoder import scales_of
from fifa_dash.data.fingerprints import Fingerprint, seen_rows
from fifa_dash.data.loading import FEWEST_ROWS
from fifa_dash.data.variables import UNSEEN, Variable
from fifa_dash.groups.discovery import Discovery
from fifa_dash.groups.findings import Finding
from fifa_dash.groups.regions.shapes import Region, Shape, unclaimed_rows
from fifa_dash.groups.validation.selections import RowSelection, is_on_inputs
from fifa_dash.groups.validation.verdicts import SignificanceTest, Verdict
from fifa_dash.io.column_names import matching_column

#: A categorical column counts as recoded if more than this share of its values are new.
RECODED_SHARE = 0.9


def transfer_groups(earlier: MyGroups, discovery: Discovery, shared: SharedContext) -> MyGroups:
    if not (groups := list(earlier.values())):
        return MyGroups(shared)
    then, now = earlier.shared.context, shared.context.dataset
    shared = replace(shared, past=earlier.shared.past)
    if (origins := now.frame.origins_in(then.dataset.frame)) is not None:
        shared.alpha_spending.keys.extend(earlier.shared.alpha_spending.keys)
        groups = [_to_same_table(each, origins, shared, discovery, len(groups)) for each in groups]
        return MyGroups(shared, groups)
    # Store only what the older fingerprints lack, or cumulative exports would pile up.
    old, searched = seen_rows(shared.past, then.dataset)
    if (is_new := ~old | (then.split.search & ~searched)).any():
        last = Fingerprint.of(then.dataset, then.split.held_out).take(is_new)
        shared = replace(shared, past=(*shared.past, last))
    old, searched = seen_rows(shared.past, now)
    # For a retrained model on the same rows, only the rows that were held out are unseen.
    tested = ~old if (~old).sum() >= FEWEST_ROWS else ~searched
    return MyGroups(shared, [_to_later_table(g, shared, tested, len(groups), old) for g in groups])


def notes_on_changes(earlier: Dataset, now: Dataset) -> list[str]:
    """Return notes on the inputs that a later table lacks, or has on another scale."""
    own = [v for v, _ in earlier.every_column.values() if v.name not in earlier.frame.embedded]
    return [*missing_inputs(earlier, now.frame.table.columns), *_rescaled(earlier, now, own)]


def missing_inputs(earlier: Dataset, columns: Collection[str]) -> list[str]:
    """Return a note on the earlier table's inputs that are not among `columns`, if any."""
    if gone := [name for name in earlier.own_inputs if not matching_column(columns, name)]:
        return [f"This table lacks {names(gone)}, which the earlier one had."]
    return []


def _rescaled(then: Dataset, now: Dataset, variables: Collection[Variable]) -> list[str]:
    """Return a note for each variable whose stated unit or order of magnitude has changed."""
    shared = [
        v
        for v in variables
        if v.name != then.roles.time
        and all(matching_column(each.frame.table.columns, v.name) for each in (then, now))
    ]
    notes = {
        scale.name: scale.mismatch(now.values_of(Variable(scale.name)))
        for scale in scales_of((each, then.values_of(each)) for each in shared)
    }
    for name, unit in then.frame.units.items():
        if (own := now.frame.units.get(name, unit)) != unit:
            notes[name] = f"{name!r} is in {own} here, and was in {unit}."
    return [notes[each.name] for each in variables if notes.get(each.name)]


def _to_same_table(
    group: Group, origins: Ints, shared: SharedContext, discovery: Discovery, comparisons: int
) -> Group:
    """Return the group with those of its rows that are still analysed.

    `origins` has each row's earlier position in the table, which a join may have changed.
    """
    then, now = group.shared.context.dataset, shared.context.dataset
    choice = group.choice
    if choice.conditions and _has_other_embeddings(choice.conditions, then, now):
        choice = replace(choice, definition=None, surrogate=None)
    definition = choice.definition
    unseen = choice.unseen_in(group.shared.context)[origins]
    if group.before:
        old = mask_of(then.positions[seen_rows(group.shared.past, then)[0]], then.table_size)[
            origins
        ]
        tested = unseen[now.positions]
        moved = _to_later_table(group, shared, tested, comparisons, old[now.positions])
        return moved.copy(before=group.before, choice=replace(moved.choice, unseen=unseen))
    picked = np.flatnonzero(np.isin(origins, [] if definition else [*group.rows, *choice.excluded]))
    aside = tuple(np.setdiff1d(picked, now.positions).tolist())
    members = definition.contains(now) if definition else np.isin(now.positions, picked)
    # A group that the search has found again takes its verdict from the search.
    found = (*discovery.findings, *discovery.episodes)
    finding = next((each for each in found if np.array_equal(each.members, members)), None)
    if not members.any():
        verdict = Verdict("no verdict", "None of its rows is analysed under these settings.")
        finding = Finding(members, members, group.finding.kind, group.definition, verdict, boxes=())
    choice = replace(choice, members=members, unseen=unseen, excluded=aside)
    return Group(group.name, choice, shared, finding, note=group.note)


def _to_later_table(
    group: Group, shared: SharedContext, tested: Mask, comparisons: int, old: Mask
) -> Group:
    """Apply the group's definition, and test it on rows that played no part in defining it."""
    now, before = shared.context.dataset, _before(group) if group.size else group.before
    definition = group.surrogate.definition if group.surrogate else None
    name, note, group = group.name, group.note, group.surrogate or group
    are_new = not (tested & old).any()
    members, kind = np.zeros(now.size, bool), group.finding.kind
    if definition is None:
        reason = "No input set its rows apart, so they cannot be told here."
    elif _has_other_embeddings(definition, group.shared.context.dataset, now):
        reason, definition = "It rests on embeddings, and this table has other ones or none.", None
    elif lacking := _missing_columns([definition], now):
        reason = f"It needs {names(lacking)}, which this table lacks."
    elif recoded := _recoded(definition, now):
        reason = f"{names(recoded)} has other values in this table, so it cannot be told."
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
        split = shared.context.split.judged_by(tested)
        judge = SignificanceTest(now.outcome, split, row_label="new" if are_new else "held-out")
        verdict = judge.verdict(
            members, kind, unclaimed_rows(definition, now), comparisons, definition
        )
    has_rule = definition and not (members.any() and _missing_columns(group.boxes, now))
    boxes = group.boxes if has_rule else ()
    unseen = mask_of(now.positions[tested], now.table_size)
    choice = RowSelection(members, definition, group.choice.is_blind, unseen)
    finding = Finding(members, members, kind, definition, verdict, boxes=boxes)
    return Group(name, choice, shared, finding, note=note, before=before)


def _has_other_embeddings(definition: Region, then: Dataset, now: Dataset) -> bool:
    """Whether the definition's embeddings are gone, or another model's under the same names."""
    used = {each.name for each in definition.variables} & set(then.frame.embedded)
    if (embeddings := now.frame.embeddings) is None:
        return not used <= set(now.frame.table)
    return bool(used) and not (embeddings.is_inherited or embeddings is then.frame.embeddings)


def _missing_columns(parts: Collection[Region | Shape], dataset: Dataset) -> list[str]:
    needed = dict.fromkeys(variable.name for part in parts for variable in part.variables)
    return [name for name in needed if not matching_column(dataset.frame.table.columns, name)]


def _before(group: Group) -> Before:
    dataset = group.shared.context.dataset
    outcome, share, other = dataset.outcome, group.size / dataset.size, group.surrogate
    sentence = (
        f"Before: {count(group.size, 'row')} ({percent(share)}), "
        f"{outcome.loss_name} {outcome.show_loss(group.loss)}, "
        f"rest {outcome.show_loss(group.rest_loss)}."
    )
    if other and not np.array_equal(other.members, group.members):
        loss = outcome.show_loss(other.loss)
        sentence += f" Its rule picked {count(other.size, 'row')} then, with {loss}."
    return Before(group.size, group.loss, group.rest_loss, outcome.loss_name, sentence)


def _recoded(definition: Region, dataset: Dataset) -> list[str]:
    """Return the columns with few of their earlier categories, as when True has become "yes"."""
    categorical = (each for each in definition.variables if each.kind == "category")
    shares = {each.name: np.mean(dataset.values_of(each) == UNSEEN) for each in categorical}
    return [name for name, share in shares.items() if share > RECODED_SHARE]
