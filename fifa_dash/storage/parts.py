"""Convert the parts of an analysis that a file holds as a record with arrays beside it.

Each `store_` function returns the record and adds the arrays; its `restore_` function undoes that.
A class is restored with every one of its fields given, so that a test notices a new field.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from fifa_dash._utils.arrays import Mask
from fifa_dash._utils.formatting import listing
from fifa_dash.data.cleaning import cleaned
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.embeddings import Embeddings, Projection
from fifa_dash.data.entities import Entities
from fifa_dash.data.fingerprints import Fingerprint
from fifa_dash.data.frames import Frame
from fifa_dash.data.images.images import Images
from fifa_dash.data.networks.onnx_network import OnnxNetwork
from fifa_dash.data.outcome.building import restore_outcome
from fifa_dash.data.variables import Columns
from fifa_dash.features.correction.fitting import Evidence, FittedCorrection
from fifa_dash.features.correction.layer import NOTHING, Proposal
from fifa_dash.features.correction.result import Correction, Provenance
from fifa_dash.groups.discovery import Method
from fifa_dash.groups.findings import Finding, SearchContext
from fifa_dash.mapper.clustering import NamedClusterer
from fifa_dash.mapper.cover import Cover
from fifa_dash.mapper.graph import Graph
from fifa_dash.mapper.recipes import GraphSettings
from fifa_dash.stats.splits import Split
from fifa_dash.storage import records
from fifa_dash.storage.conversions import from_record, to_record
from fifa_dash.storage.migrations import Arrays


def store_dataset(dataset: Dataset, arrays: Arrays) -> records.Dataset:
    outcome = dataset.outcome
    arrays["positions"] = dataset.positions
    arrays |= outcome.arrays
    return records.Dataset(
        frame=_store_frame(dataset.frame, arrays),
        setup=to_record(dataset.setup),
        roles=to_record(dataset.roles),
        task=outcome.task,
        truth=to_record(outcome.variable),
        time=to_record(dataset.time[0]) if dataset.time else None,
        variables=to_record(dataset.columns.variables),
        notes=dataset.notes,
        questions=dataset.questions,
        entities=tuple(_store_entities(*each, arrays) for each in enumerate(dataset.entities)),
    )


def restore_dataset(record: records.Dataset, table: pd.DataFrame, arrays: Arrays) -> Dataset:
    setup, time = from_record(record.setup), from_record(record.time)
    positions = arrays["positions"]
    rows = cleaned(table, setup)[0].iloc[positions]
    return Dataset(
        frame=_restore_frame(record.frame, table, dict(record.setup.stated_units), arrays),
        setup=setup,
        roles=from_record(record.roles),
        outcome=restore_outcome(record.task, from_record(record.truth), arrays, setup),
        columns=Columns.encode(from_record(record.variables), rows),
        positions=positions,
        time=(time, time.encode(rows[time.name])) if time else None,
        notes=record.notes,
        questions=record.questions,
        entities=tuple(_restore_entities(*each, arrays) for each in enumerate(record.entities)),
    )


def _store_frame(frame: Frame, arrays: Arrays) -> records.Frame:
    embeddings, images = None, None
    if frame.embeddings:
        projection = frame.embeddings.projection
        embeddings = records.Embeddings(layers=projection.layers, origin=projection.origin)
        arrays["table/embeddings"] = frame.embeddings.values
        arrays["table/centre"], arrays["table/axes"] = projection.centre, projection.axes
    if own := frame.images:
        images = records.Images(layout=own.layout, columns=own.columns, dtype=own.dtype)
        arrays["table/images"] = own.pixels
    # Any other kind of model is code, which a file never holds.
    if isinstance(frame.network, OnnxNetwork):
        arrays["table/onnx"] = np.frombuffer(frame.network.content, np.uint8)
    for number, each in enumerate(frame.maps.values()):
        arrays[f"table/maps/{number}"] = each
    return records.Frame(
        title=frame.title,
        notes=frame.notes,
        files=tuple(file.name for file in frame.files),
        key=frame.key,
        is_joined=frame.is_joined,
        embeddings=embeddings,
        images=images,
        maps=tuple(frame.maps),
        worded=frame.nonstandard,
        decimal=frame.decimal,
    )


def _restore_frame(
    record: records.Frame, table: pd.DataFrame, units: dict[str, str], arrays: Arrays
) -> Frame:
    embeddings, images = None, None
    if given := record.embeddings:
        centre, axes = arrays.get("table/centre"), arrays.get("table/axes")
        projection = Projection(given.layers, given.origin, centre, axes)
        embeddings = Embeddings(arrays["table/embeddings"], projection, is_inherited=False)
    if own := record.images:
        images = Images(arrays["table/images"], own.layout, own.columns, own.dtype)
    return Frame(
        table=table,
        notes=record.notes,
        files=tuple(map(Path, record.files)),
        title=record.title,
        key=record.key,
        is_joined=record.is_joined,
        embeddings=embeddings,
        images=images,
        network=OnnxNetwork(arrays["table/onnx"].tobytes()) if "table/onnx" in arrays else None,
        maps={name: arrays[f"table/maps/{number}"] for number, name in enumerate(record.maps)},
        decimal=record.decimal,
        units=units,
        nonstandard=record.worded,
        labels=None,
        dayfirst=None,
    )


def _store_entities(number: int, entities: Entities, arrays: Arrays) -> records.Entities:
    arrays[f"entities/{number}/codes"] = entities.codes
    arrays[f"entities/{number}/values"] = entities.values
    return records.Entities(
        variable=to_record(entities.variable),
        attributes=entities.attributes,
        are_held_out=entities.are_held_out,
    )


def _restore_entities(number: int, record: records.Entities, arrays: Arrays) -> Entities:
    return Entities(
        codes=arrays[f"entities/{number}/codes"],
        values=arrays[f"entities/{number}/values"],
        variable=from_record(record.variable),
        attributes=record.attributes,
        are_held_out=record.are_held_out,
    )


def store_past(past: Sequence[Fingerprint], arrays: Arrays) -> tuple[records.Fingerprint, ...]:
    for number, each in enumerate(past):
        arrays[f"past/{number}/inputs"] = each.inputs
        arrays[f"past/{number}/keys"] = each.keys
        arrays[f"past/{number}/truth"] = each.truth
        arrays[f"past/{number}/held_out"] = each.held_out
    return tuple(
        records.Fingerprint(files=each.files, variables=to_record(each.variables)) for each in past
    )


def restore_past(past: Sequence[records.Fingerprint], arrays: Arrays) -> tuple[Fingerprint, ...]:
    return tuple(
        Fingerprint(
            files=each.files,
            variables=from_record(each.variables),
            inputs=arrays[f"past/{number}/inputs"],
            keys=arrays[f"past/{number}/keys"],
            truth=arrays[f"past/{number}/truth"],
            held_out=arrays[f"past/{number}/held_out"],
        )
        for number, each in enumerate(past)
    )


def store_split(split: Split, arrays: Arrays) -> None:
    arrays.update(held_out=split.held_out, order=split.order, cases=split.cases, parts=split.parts)


def restore_split(record: records.File, dataset: Dataset, arrays: Arrays) -> Split:
    return Split(
        held_out=arrays["held_out"],
        order=arrays["order"],
        cases=arrays["cases"],
        parts=arrays.get("parts"),
        is_shuffled=record.is_shuffled,
        entities=dataset.entities,
    )


def store_graph(graph: Graph, arrays: Arrays) -> None:
    arrays["node_rows"], arrays["node_starts"] = graph.members.indices, graph.members.indptr
    arrays["edges"], arrays["points"] = graph.links, graph.points


def restore_graph(arrays: Arrays) -> Graph:
    rows, starts, positions = arrays["node_rows"], arrays["node_starts"], arrays["positions"]
    shape = (len(starts) - 1, len(positions))
    members = sparse.csr_array((np.ones(len(rows), np.float32), rows, starts), shape)
    members.check_format(full_check=True)
    return Graph(members, arrays["edges"], ~arrays["held_out"], positions, arrays["points"])


def store_method(method: Method) -> records.Method:
    """Settings that are the user's own objects are code, and are left out."""
    lenses, cover = method.settings.lenses, method.settings.cover
    names = [lens for lens in lenses or () if isinstance(lens, str)]
    clusterer = method.settings.clusterer
    if isinstance(cover, Cover):
        intervals, overlap = np.asarray(cover.intervals), np.asarray(cover.overlap)
        cover = replace(cover, intervals=intervals.tolist(), overlap=overlap.tolist())
    return records.Method(
        recipe=method.recipe,
        detail=method.detail,
        holdout=float(method.holdout),
        random_state=int(method.random_state),
        lenses=names if lenses is not None and len(names) == len(lenses) else None,
        metric=method.settings.metric,
        cover=to_record(cover) if isinstance(cover, Cover) else None,
        clusterer=to_record(clusterer) if isinstance(clusterer, NamedClusterer) else None,
    )


def restore_method(record: records.Method) -> Method:
    cover, clusterer = from_record(record.cover), from_record(record.clusterer)
    settings = GraphSettings(record.lenses, record.metric, cover, clusterer)
    return Method(record.recipe, record.detail, settings, record.holdout, record.random_state)


def notes_on_lost_settings(method: Method) -> list[str]:
    """Tell the user which settings of the graph a file cannot hold, if there are any."""
    kept = restore_method(store_method(method)).settings
    lost = [
        "lenses of your own" if name == "lenses" else f"the {name} {given!r}"
        for name, given in vars(method.settings).items()
        if given is not None and getattr(kept, name) is None
    ]
    if not lost:
        return []
    return [
        f"The saved graph was built with {listing(lost)}. A rebuilt one takes the recipe's own."
    ]


def store_finding(finding: Finding) -> records.Finding:
    """The finding must have its `boxes`, so that its rule is never fitted again."""
    return records.Finding(
        members=store_mask(finding.members),
        seed=store_mask(finding.seed),
        kind=finding.kind,
        recogniser=to_record(finding.recogniser),
        rule=to_record(finding.boxes),
        verdict=to_record(finding.verdict),
        children=tuple(map(store_finding, finding.children)),
        unseen=None if finding.unseen is None else store_mask(finding.unseen),
    )


def restore_finding(record: records.Finding, size: int) -> Finding:
    return Finding(
        members=restore_mask(record.members, size),
        seed=restore_mask(record.seed, size),
        kind=record.kind,
        recogniser=from_record(record.recogniser),
        boxes=from_record(record.rule),
        verdict=from_record(record.verdict),
        children=tuple(restore_finding(child, size) for child in record.children),
        unseen=None if record.unseen is None else restore_mask(record.unseen, size),
    )


def store_mask(rows: Mask) -> records.Bits:
    return np.packbits(rows).tobytes()


def restore_mask(bits: records.Bits, size: int) -> Mask:
    if len(bits) != (size + 7) // 8:
        raise ValueError("A group has another number of rows than the table.")
    return np.unpackbits(np.frombuffer(bits, np.uint8), count=size).astype(bool)


def store_correction(correction: Correction, arrays: Arrays) -> records.Correction:
    fitted, folder = correction.fitted, f"correction/{correction.layer}"
    proposals = [each.proposal for each in fitted.evidence]
    arrays[f"{folder}/scoring"] = fitted.scoring
    arrays[f"{folder}/predictions"] = np.array([*fitted.baselines.values(), *fitted.grid.values()])
    arrays[f"{folder}/rows"] = np.concatenate([each.rows for each in [NOTHING, *proposals]])
    arrays[f"{folder}/values"] = np.concatenate([each.values for each in [NOTHING, *proposals]])
    arrays[f"{folder}/ends"] = np.cumsum([len(each.rows) for each in proposals], dtype=int)
    return records.Correction(
        accuracy=correction.provenance.accuracy,
        named=correction.provenance.named,
        rows=correction.provenance.rows,
        layer=to_record(fitted.layer),
        kept=fitted.selected,
        hopeful=tuple(each.is_optimistic for each in fitted.evidence),
        switches=correction.switches,
        basis=fitted.basis,
        baselines=tuple(fitted.baselines),
        grid=to_record(tuple(fitted.grid)),
    )


def restore_correction(
    layer: str, record: records.Correction, arrays: Arrays, context: SearchContext
) -> Correction:
    folder, baselines = f"correction/{layer}", len(record.baselines)
    predictions, ends = arrays[f"{folder}/predictions"], arrays[f"{folder}/ends"]
    rows, values = (np.split(arrays[f"{folder}/{name}"], ends)[:-1] for name in ("rows", "values"))
    per_part = zip(rows, values, record.hopeful, strict=True)
    fitted = FittedCorrection(
        layer=from_record(record.layer),
        selected=record.kept,
        evidence=tuple(Evidence(Proposal(r, v), optimistic) for r, v, optimistic in per_part),
        scoring=arrays[f"{folder}/scoring"],
        basis=record.basis,
        baselines=dict(zip(record.baselines, predictions[:baselines], strict=True)),
        grid=dict(zip(from_record(record.grid), predictions[baselines:], strict=True)),
    )
    provenance = Provenance(record.accuracy, record.named, record.rows)
    return Correction(fitted, context, record.switches, provenance)
