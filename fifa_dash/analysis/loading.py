"""From a file to the parts of an analysis. Nothing is searched for or judged again."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from fifa_dash._utils.arrays import Mask
from fifa_dash.analysis import saved_corrections
from fifa_dash.analysis.corrections import Shelf
from fifa_dash.analysis.group import Group
from fifa_dash.analysis.my_groups import MyGroups
from fifa_dash.analysis.shared import SharedContext
from fifa_dash.analysis.store import Kept
from fifa_dash.data.cleaning import cleaned
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.entities import Entities
from fifa_dash.data.fingerprints import ARRAYS, Fingerprint
from fifa_dash.data.frames import Frame
from fifa_dash.data.networks.network import Network
from fifa_dash.data.outcome.tasks import Classification, Outcome, Regression
from fifa_dash.data.variables import Columns
from fifa_dash.groups.discovery import Discovery, Method
from fifa_dash.groups.findings import Finding, SearchContext
from fifa_dash.groups.validation.selections import AlphaSpending, Choice
from fifa_dash.mapper.graph import Graph
from fifa_dash.partitions.whole import Whole
from fifa_dash.stats.splits import Split
from fifa_dash.storage import frames, records
from fifa_dash.storage.archive import opened
from fifa_dash.storage.migrations import migrated

_NOT_PER_ROW = ("node_", "edges", "past/", "table/", "correction/")


def load(
    path: Path, network: Network | None
) -> tuple[Discovery, SharedContext, list[Group], Shelf, Kept]:
    with opened(path) as found:
        archive = migrated(found)
        record, arrays = records.Record.model_validate_json(archive.record), archive.arrays
        size = len(arrays["positions"])
        if any(len(arrays[name]) != size for name in arrays if not name.startswith(_NOT_PER_ROW)):
            raise ValueError("The arrays differ in length.")
        frame = frames.restored(record.dataset.frame, archive)
        dataset = _dataset(record.dataset, replace(frame, network=network or frame.network), arrays)
        turns = (arrays["held_out"], arrays["order"], arrays["cases"], arrays.get("parts"))
        context = SearchContext(dataset, Split(*turns, record.is_shuffled, dataset.entities))
        discovery = Discovery(
            Method().changed(**vars(record.method)),
            context,
            _graph(arrays, size),
            [_finding(each, size) for each in record.findings],
            [_finding(each, size) for each in record.episodes],
        )
        past = tuple(
            Fingerprint(
                each.files, each.variables, *(arrays[f"past/{n}/{name}"] for name in ARRAYS)
            )
            for n, each in enumerate(record.past)
        )
        shared = replace(SharedContext.of(context), turns=AlphaSpending(record.turns), past=past)
        kept = {
            n: saved_corrections.restored(n, c, arrays, context)
            for n, c in record.corrections.items()
        }
        whole = None
        if totals := record.whole:
            whole = Whole(totals.size, totals.asked, dataset, dict(totals.sums), list(totals.notes))
        return (
            discovery,
            shared,
            [_named(each, shared, size) for each in record.my_groups],
            Shelf(kept, record.chosen_layer, {(a, b): on for a, b, on in record.earlier_switches}),
            Kept(record.watch, record.plan, record.thresholds, whole=whole),
        )


def restored_groups(stored: bytes, shared: SharedContext) -> MyGroups:
    record = records.GroupsRecord.model_validate_json(stored)
    shared, size = replace(shared, turns=AlphaSpending(record.turns)), shared.context.dataset.size
    return MyGroups(shared, [_named(each, shared, size) for each in record.my_groups])


def _dataset(record: records.DatasetRecord, frame: Frame, arrays: dict[str, Any]) -> Dataset:
    setup = record.setup
    frame = replace(frame, units=dict(setup.stated_units))
    pair = (record.truth, arrays["truth"], arrays["prediction"])
    outcome: Outcome = (
        Regression(*pair, setup.loss or "absolute", setup.tolerance)
        if record.task == Regression.task
        else Classification(*pair, arrays.get("confidence"), arrays.get("probabilities"))
    )
    rows = cleaned(frame.table, setup)[0].iloc[arrays["positions"]]
    return Dataset(
        frame,
        setup,
        record.roles,
        outcome,
        Columns.encode(record.variables, rows),
        arrays["positions"],
        (record.time, record.time.encode(rows[record.time.name])) if record.time else None,
        record.notes,
        record.questions,
        tuple(
            Entities(
                codes=arrays[f"entities/{number}/codes"],
                values=arrays[f"entities/{number}/values"],
                **vars(each),
            )
            for number, each in enumerate(record.entities)
        ),
    )


def _graph(arrays: dict[str, Any], size: int) -> Graph:
    rows, starts = arrays["node_rows"], arrays["node_starts"]
    members = sparse.csr_array(
        (np.ones(len(rows), np.float32), rows, starts), (len(starts) - 1, size)
    )
    members.check_format(full_check=True)
    search = ~arrays["held_out"]
    return Graph(members, arrays["edges"], search, arrays["positions"], arrays["points"])


def _finding(record: records.FindingRecord, size: int) -> Finding:
    return Finding(
        _mask(record.members, size),
        _mask(record.seed, size),
        record.kind,
        record.recogniser,
        record.verdict,
        tuple(_finding(child, size) for child in record.children),
        record.rule,
        None if record.unseen is None else _mask(record.unseen, size),
    )


def _named(record: records.NamedRecord, shared: SharedContext, size: int) -> Group:
    finding = _finding(record.finding, size)
    unseen = (
        None if record.unseen is None else _mask(record.unseen, shared.context.dataset.table_size)
    )
    choice = Choice(
        finding.members, record.definition, record.is_blind, unseen, record.aside, record.stand_in
    )
    return Group(record.name, choice, shared, finding, note=record.note, before=record.before)


def _mask(bits: records.Bits, size: int) -> Mask:
    if len(bits) != (size + 7) // 8:
        raise ValueError("A group has another number of rows than the table.")
    return np.unpackbits(np.frombuffer(bits, np.uint8), count=size).astype(bool)
