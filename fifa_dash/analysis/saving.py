"""From an analysis to its file."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from fifa_dash._utils.arrays import Mask
from fifa_dash._utils.formatting import listing
from fifa_dash.analysis import saved_corrections
from fifa_dash.analysis.corrections import Shelf
from fifa_dash.analysis.group import Group
from fifa_dash.analysis.my_groups import MyGroups
from fifa_dash.analysis.shared import SharedContext
from fifa_dash.analysis.store import Kept
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.fingerprints import ARRAYS
from fifa_dash.groups.discovery import Discovery, Method
from fifa_dash.mapper.clustering import NamedClusterer
from fifa_dash.mapper.cover import Cover
from fifa_dash.partitions.whole import Whole
from fifa_dash.storage import frames, records
from fifa_dash.storage.archive import Archive


def save(
    path: Path,
    discovery: Discovery,
    shared: SharedContext,
    found: list[Group],
    episodes: list[Group],
    named: Iterable[Group],
    shelf: Shelf,
    kept: Kept,
) -> None:
    dataset, split, graph = shared.context.dataset, shared.context.split, discovery.graph
    method, notes = _method(discovery.method)
    frame, arrays = frames.stored(dataset.frame)
    fitted = {name: saved_corrections.stored(name, each) for name, each in shelf.kept.items()}
    record = records.Record(
        dataset=_dataset(dataset, frame, notes),
        method=method,
        is_shuffled=bool(split.is_shuffled),
        findings=tuple(map(_finding, found)),
        episodes=tuple(map(_finding, episodes)),
        my_groups=tuple(map(_named, named)),
        turns=tuple(shared.turns.keys),
        past=tuple(records.FingerprintRecord(each.files, each.variables) for each in shared.past),
        corrections={name: each for name, (each, _) in fitted.items()},
        chosen_layer=shelf.chosen,
        earlier_switches=tuple((*key, on) for key, on in shelf.earlier.items()),
        watch=kept.watch,
        plan=kept.plan,
        thresholds=kept.thresholds,
        whole=_totals(kept.whole) if kept.whole else None,
    )
    for _, more in fitted.values():
        arrays |= more
    arrays |= {
        "positions": dataset.positions,
        "truth": dataset.outcome.truth,
        "prediction": dataset.outcome.prediction,
        "confidence": getattr(dataset.outcome, "confidence", None),
        "probabilities": getattr(dataset.outcome, "probabilities", None),
        "held_out": split.held_out,
        "order": split.order,
        "cases": split.cases,
        "parts": split.parts,
        "node_rows": graph.members.indices,
        "node_starts": graph.members.indptr,
        "edges": graph.links,
        "points": graph.points,
    }
    for number, entities in enumerate(dataset.entities):
        arrays |= {f"entities/{number}/codes": entities.codes}
        arrays |= {f"entities/{number}/values": entities.values}
    for number, footprint in enumerate(shared.past):
        arrays |= {f"past/{number}/{name}": getattr(footprint, name) for name in ARRAYS}
    present = {name: array for name, array in arrays.items() if array is not None}
    Archive(record.model_dump_json().encode(), dataset.frame.table, present).write(path)


def stored_groups(groups: MyGroups) -> bytes:
    named, turns = tuple(map(_named, groups.values())), tuple(groups.shared.turns.keys)
    return records.GroupsRecord(my_groups=named, turns=turns).model_dump_json().encode()


def _dataset(
    dataset: Dataset, frame: records.FrameRecord, notes: list[str]
) -> records.DatasetRecord:
    return records.DatasetRecord(
        frame,
        dataset.setup,
        dataset.roles,
        "regression" if dataset.outcome.task == "regression" else "classification",
        dataset.outcome.variable,
        dataset.time[0] if dataset.time else None,
        dataset.columns.variables,
        (*dataset.notes, *notes),
        dataset.questions,
        tuple(
            records.EntitiesRecord(each.variable, each.attributes, each.are_held_out)
            for each in dataset.entities
        ),
    )


def _method(method: Method) -> tuple[records.MethodRecord, list[str]]:
    """The graph is saved as it is. A note tells which of its settings were objects, and are not."""
    settings = method.settings
    lenses, cover = settings.lenses, settings.cover
    names = [lens for lens in lenses or () if isinstance(lens, str)]
    record = records.MethodRecord(
        method.recipe,
        method.detail,
        float(method.holdout),
        int(method.random_state),
        names if lenses is not None and len(names) == len(lenses) else None,
        settings.metric,
        Cover(*(np.asarray(each).tolist() for each in vars(cover).values()))
        if isinstance(cover, Cover)
        else None,
        settings.clusterer if isinstance(settings.clusterer, NamedClusterer) else None,
    )
    lost = [
        "lenses of your own" if name == "lenses" else f"the {name} {given!r}"
        for name, given in vars(settings).items()
        if given is not None and getattr(record, name) is None
    ]
    note = f"The saved graph was built with {listing(lost)}. A rebuilt one takes the recipe's own."
    return record, [note] * bool(lost)


def _finding(group: Group) -> records.FindingRecord:
    finding = group.finding
    return records.FindingRecord(
        bits(group.members),
        bits(finding.seed),
        finding.kind,
        finding.recogniser,
        group.boxes,
        finding.verdict,
        tuple(map(_finding, group.children)),
        None if finding.unseen is None else bits(finding.unseen),
    )


def _named(group: Group) -> records.NamedRecord:
    choice = group.choice
    unseen = None if choice.unseen is None else bits(choice.unseen)
    return records.NamedRecord(
        group.name,
        group.note,
        group.before,
        choice.definition,
        choice.is_blind,
        unseen,
        choice.aside,
        _finding(group),
        choice.stand_in,
    )


def bits(rows: Mask) -> records.Bits:
    return np.packbits(rows).tobytes()


def _totals(whole: Whole) -> records.WholeRecord:
    return records.WholeRecord(
        whole.size, whole.asked, tuple(whole.sums.items()), tuple(whole.notes)
    )
