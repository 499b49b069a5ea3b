"""Assemble an analysis from its file. Nothing is searched for or tested again."""

from dataclasses import replace
from pathlib import Path

from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.group import Before, Group, SharedContext
from fifa_dash.analysis.my_groups import MyGroups
from fifa_dash.analysis.store import Store
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.networks.network import Network
from fifa_dash.features.correction.settings import LayerChoice, Switches
from fifa_dash.groups.discovery import Discovery
from fifa_dash.groups.findings import SearchContext
from fifa_dash.groups.validation.selections import AlphaSpending, RowSelection
from fifa_dash.partitions.totals import SampledTable
from fifa_dash.storage import archive, parts, records
from fifa_dash.storage.conversions import SAVED_SETTINGS, from_record
from fifa_dash.storage.migrations import Arrays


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
