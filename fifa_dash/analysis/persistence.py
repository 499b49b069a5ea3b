"""Save an analysis as the records of a .fifa file, and load it without repeating any search."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.corrections import fitted_corrections
from fifa_dash.analysis.group import Before, Group, SharedContext
from fifa_dash.analysis.my_groups import MyGroups
from fifa_dash.analysis.store import Store
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.networks.network import Network
from fifa_dash.features.correction.settings import LayerChoice, Switches
from fifa_dash.groups.discovery import Discovery
from fifa_dash.groups.findings import Finding, SearchContext
from fifa_dash.groups.validation.selections import AlphaSpending, RowSelection
from fifa_dash.partitions.totals import SampledTable
from fifa_dash.storage import archive, parts, records
from fifa_dash.storage.conversions import SAVED_SETTINGS, from_record, to_record
from fifa_dash.storage.migrations import Arrays


def save(analysis: Analysis, path: Path) -> None:
    discovery, shared = analysis.discovery, analysis.shared
    dataset, split = analysis.dataset, analysis.split
    notes = (*dataset.notes, *parts.notes_on_lost_settings(discovery.method))
    arrays: Arrays = {}
    parts.store_split(split, arrays)
    parts.store_graph(discovery.graph, arrays)
    found = analysis.groups + analysis.candidates
    record = records.File(
        dataset=parts.store_dataset(replace(dataset, notes=notes), arrays),
        method=parts.store_method(discovery.method),
        is_shuffled=bool(split.is_shuffled),
        findings=tuple(parts.store_finding(_with_rule(group)) for group in found),
        episodes=tuple(parts.store_finding(_with_rule(group)) for group in analysis.episodes),
        past=parts.store_past(shared.past, arrays),
        whole=_store_totals(analysis.whole) if analysis.whole else None,
        **store_my_groups(analysis.my_groups.values(), shared),
        **_store_corrections(analysis.store, arrays),
        **store_settings(analysis.store),
    )
    archive.write(path, record, dataset.frame.table, arrays)


def store_settings(store: Store) -> dict[str, Any]:
    """Return the fields of `records.Settings`."""
    kept = {name: store.settings(kind) for name, kind in SAVED_SETTINGS.items()}
    return {name: to_record(each) for name, each in kept.items() if each}


def store_my_groups(named: Iterable[Group], shared: SharedContext) -> dict[str, Any]:
    """Return the fields of `records.MyGroups`."""
    groups = tuple(map(_store_named, named))
    return {"my_groups": groups, "turns": tuple(shared.alpha_spending.keys)}


def _store_corrections(store: Store, arrays: Arrays) -> dict[str, Any]:
    chosen, earlier = store.settings(LayerChoice), store.settings(Switches)
    states = earlier.states if earlier else {}
    fitted = fitted_corrections(store)
    return {
        "corrections": {each.layer: parts.store_correction(each, arrays) for each in fitted},
        "chosen_layer": chosen and chosen.layer,
        "earlier_switches": tuple((*key, on) for key, on in states.items()),
    }


def _store_named(group: Group) -> records.NamedGroup:
    choice = group.choice
    return records.NamedGroup(
        name=group.name,
        note=group.note,
        before=records.Before(**asdict(group.before)) if group.before else None,
        definition=to_record(choice.definition),
        is_blind=choice.is_blind,
        unseen=None if choice.unseen is None else parts.store_mask(choice.unseen),
        aside=choice.excluded,
        finding=parts.store_finding(_with_rule(group)),
        stand_in=to_record(choice.surrogate),
    )


def _with_rule(group: Group) -> Finding:
    """Return the group's finding, with the rows and the rule that the user has seen."""
    children = tuple(map(_with_rule, group.children))
    return replace(group.finding, members=group.members, boxes=group.boxes, children=children)


def _store_totals(whole: SampledTable) -> records.Totals:
    sums = to_record(tuple(whole.sums.items()))
    return records.Totals(size=whole.size, asked=whole.asked, sums=sums, notes=tuple(whole.notes))


def back_up_if_needed(path: Path, known: Iterable[Group]) -> Path | None:
    """Back up a file that has named groups or notes beyond `known`, and return the backup."""
    if not path.is_file() or not path.stat().st_size:
        return None
    saved, known = archive.named_groups_in(path), list(known)
    # A file that cannot be read may be from a newer release, and may hold anything.
    if saved is not None and all(any(_is_same(s, group) for group in known) for s in saved):
        return None
    return archive.copy_as_earlier(path)


def _is_same(saved: records.NamedGroup, group: Group) -> bool:
    if (saved.name, saved.note) != (group.name, group.note):
        return False
    definition = from_record(saved.definition or saved.stand_in or saved.finding.recogniser)
    has_same_rows = saved.finding.members == parts.store_mask(group.members)
    # A transferred group has the rows of another table.
    return definition == group.definition and (has_same_rows or group.before is not None)


def load(path: Path, network: Network | None) -> Analysis:
    with archive.opened(path) as (record, table, arrays):
        dataset = parts.restore_dataset(record.dataset, table, arrays)
        if network:
            dataset = replace(dataset, frame=replace(dataset.frame, network=network))
        context = SearchContext(dataset, parts.restore_split(record, dataset, arrays))
        discovery = Discovery(
            method=parts.restore_method(record.method),
            context=context,
            graph=parts.restore_graph(arrays),
            findings=[parts.restore_finding(each, dataset.size) for each in record.findings],
            episodes=[parts.restore_finding(each, dataset.size) for each in record.episodes],
        )
        shared = replace(SharedContext.of(context), past=parts.restore_past(record.past, arrays))
        shared, named = restore_my_groups(record, shared)
        whole = _restore_totals(record.whole, dataset) if record.whole else None
        restore_settings(record, store := Store())
        _restore_corrections(record, arrays, context, store)
        return Analysis(discovery, MyGroups(shared, named), store, whole)


def restore_settings(record: records.Settings, store: Store) -> None:
    for name, kind in SAVED_SETTINGS.items():
        if (settings := getattr(record, name)) == records.Settings.model_fields[name].default:
            store.reset(kind)
        else:
            store.configure(from_record(settings))


def restore_my_groups(
    record: records.MyGroups, shared: SharedContext
) -> tuple[SharedContext, list[Group]]:
    """Return the context with the record's alpha spending, and the named groups in that context."""
    shared = replace(shared, alpha_spending=AlphaSpending(record.turns))
    return shared, [_restore_named(each, shared) for each in record.my_groups]


def _restore_corrections(
    record: records.File, arrays: Arrays, context: SearchContext, store: Store
) -> None:
    if record.chosen_layer:
        store.configure(LayerChoice(record.chosen_layer))
    store.configure(Switches({(layer, rows): on for layer, rows, on in record.earlier_switches}))
    for layer, each in record.corrections.items():
        store.add(parts.restore_correction(layer, each, arrays, context))


def _restore_named(record: records.NamedGroup, shared: SharedContext) -> Group:
    dataset, unseen = shared.context.dataset, record.unseen
    finding = parts.restore_finding(record.finding, dataset.size)
    choice = RowSelection(
        members=finding.members,
        definition=from_record(record.definition),
        is_blind=record.is_blind,
        unseen=None if unseen is None else parts.restore_mask(unseen, dataset.table_size),
        excluded=record.aside,
        surrogate=from_record(record.stand_in),
    )
    before = Before(**dict(record.before)) if record.before else None
    return Group(record.name, choice, shared, finding, note=record.note, before=before)


def _restore_totals(record: records.Totals, dataset: Dataset) -> SampledTable:
    sums = dict(from_record(record.sums))
    return SampledTable(record.size, record.asked, dataset, sums, list(record.notes), source=None)
