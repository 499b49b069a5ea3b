"""Assemble the parts of an analysis from its file. Nothing is searched for or tested again."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from fifa_dash.analysis.corrections import Shelf, Shelved
from fifa_dash.analysis.group import Before, Group
from fifa_dash.analysis.shared import SharedContext
from fifa_dash.analysis.store import Kept
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.networks.network import Network
from fifa_dash.groups.discovery import Discovery
from fifa_dash.groups.findings import SearchContext
from fifa_dash.groups.validation.selections import AlphaSpending, Choice
from fifa_dash.partitions.whole import Whole
from fifa_dash.storage import archive, parts, records
from fifa_dash.storage.conversions import from_record
from fifa_dash.storage.migrations import Arrays


def load(
    path: Path, network: Network | None
) -> tuple[Discovery, SharedContext, list[Group], Shelf, Kept]:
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
        kept = Kept(**restore_settings(record), whole=whole)
        return discovery, shared, named, _restore_corrections(record, arrays, context), kept


def restore_settings(record: records.Settings) -> dict[str, Any]:
    """Return each feature's settings, by the name that `Kept` has for them."""
    return {name: from_record(getattr(record, name)) for name in records.Settings.model_fields}


def restore_my_groups(
    record: records.MyGroups, shared: SharedContext
) -> tuple[SharedContext, list[Group]]:
    """Return the context with the record's alpha spending, and the named groups in that context."""
    shared = replace(shared, turns=AlphaSpending(record.turns))
    return shared, [_restore_named(each, shared) for each in record.my_groups]


def _restore_corrections(record: records.File, arrays: Arrays, context: SearchContext) -> Shelf:
    kept = {}
    for layer, each in record.corrections.items():
        correction = parts.restore_correction(layer, each, arrays, context)
        kept[layer] = Shelved(correction, each.accuracy, each.named, each.rows)
    earlier = {(layer, rows): on for layer, rows, on in record.earlier_switches}
    return Shelf(kept, record.chosen_layer, earlier)


def _restore_named(record: records.NamedGroup, shared: SharedContext) -> Group:
    dataset, unseen = shared.context.dataset, record.unseen
    finding = parts.restore_finding(record.finding, dataset.size)
    choice = Choice(
        members=finding.members,
        definition=from_record(record.definition),
        is_blind=record.is_blind,
        unseen=None if unseen is None else parts.restore_mask(unseen, dataset.table_size),
        aside=record.aside,
        stand_in=from_record(record.stand_in),
    )
    before = Before(**dict(record.before)) if record.before else None
    return Group(record.name, choice, shared, finding, note=record.note, before=before)


def _restore_totals(record: records.Totals, dataset: Dataset) -> Whole:
    sums = dict(from_record(record.sums))
    return Whole(record.size, record.asked, dataset, sums, list(record.notes), source=None)
