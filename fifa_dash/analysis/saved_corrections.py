"""A fitted correction, to the file and back. Its rows are arrays, and the rest is a record."""

from typing import Any

import numpy as np

from fifa_dash.analysis.corrections import Shelved
from fifa_dash.features.correction.evidence import Evidence
from fifa_dash.features.correction.fitting import Fitted
from fifa_dash.features.correction.layer import NOTHING, Proposal
from fifa_dash.features.correction.result import Correction
from fifa_dash.groups.findings import SearchContext
from fifa_dash.storage.records import CorrectionRecord


def stored(name: str, kept: Shelved) -> tuple[CorrectionRecord, dict[str, Any]]:
    fitted = kept.correction.fitted
    record = CorrectionRecord(
        kept.accuracy,
        kept.named,
        kept.rows,
        fitted.layer,
        fitted.kept,
        tuple(each.is_hopeful for each in fitted.evidence),
        kept.correction.switches,
        fitted.basis,
        tuple(fitted.baselines),
        tuple(fitted.grid),
    )
    proposals = [each.proposal for each in fitted.evidence]
    arrays = {
        "scoring": fitted.scoring,
        "predictions": np.array([*fitted.baselines.values(), *fitted.grid.values()]),
        "rows": np.concatenate([NOTHING.rows, *(each.rows for each in proposals)]),
        "values": np.concatenate([NOTHING.values, *(each.values for each in proposals)]),
        "ends": np.cumsum([len(each.rows) for each in proposals], dtype=int),
    }
    return record, {f"correction/{name}/{part}": each for part, each in arrays.items()}


def restored(
    name: str, record: CorrectionRecord, arrays: dict[str, Any], context: SearchContext
) -> Shelved:
    scoring, predictions, rows, values, ends = (
        arrays[f"correction/{name}/{part}"]
        for part in ("scoring", "predictions", "rows", "values", "ends")
    )
    proposals = list(map(Proposal, *(np.split(each, ends)[:-1] for each in (rows, values))))
    # Up to version 3, each part had a second proposal, and one more stood last.
    if len(proposals) > len(record.hopeful):
        proposals = proposals[:-1:2]
    baselines = len(record.baselines)
    fitted = Fitted(
        record.layer,
        record.kept,
        tuple(map(Evidence, proposals, record.hopeful)),
        scoring,
        record.basis,
        dict(zip(record.baselines, predictions[:baselines], strict=True)),
        dict(zip(record.grid, predictions[baselines:], strict=True)),
    )
    return Shelved(
        Correction(fitted, context, record.switches), record.accuracy, record.named, record.rows
    )
