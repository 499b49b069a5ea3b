"""Bring what an earlier format version holds into the present one."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from fifa_dash.data.variables import as_written, narrow_float
from fifa_dash.storage.archive import Archive


def migrated(archive: Archive) -> Archive:
    for step in (_from_version_1, _from_version_2, _from_version_3)[archive.version - 1 :]:
        archive = step(archive)
    return archive


def _from_version_1(archive: Archive) -> Archive:
    """Embeddings were columns of the table and no more. There were no images or corrections."""
    record, arrays = json.loads(archive.record), dict(archive.arrays)
    frame = record["dataset"]["frame"]
    frame |= {"embeddings": None, "images": None, "maps": []}
    if columns := frame.pop("embedded"):
        frame["embeddings"] = {"layers": {"embeddings": len(columns)}, "origin": "given"}
        arrays["table/embeddings"] = archive.table[columns].to_numpy(float)
    record |= {"corrections": {}, "chosen_layer": None}
    return replace(archive, record=json.dumps(record).encode(), arrays=arrays)


def _from_version_2(archive: Archive) -> Archive:
    """There were no settings for drift or training data, and no thresholds."""
    record = json.loads(archive.record) | {"watch": {}, "plan": None, "thresholds": None}
    return replace(archive, record=json.dumps(record).encode())


def _from_version_3(archive: Archive) -> Archive:
    """Narrow floats were read as widened, 0.1 as 0.100000001. Each bound keeps its rows."""
    narrow = {
        name: dtype for name, cells in archive.table.items() if (dtype := narrow_float(cells))
    }

    def moved(part: dict[str, Any]) -> dict[str, Any]:
        variable = part.get("variable")
        if not isinstance(variable, dict) or (dtype := narrow.get(variable["name"])) is None:
            return part
        if "values" in part and variable["kind"] == "number":
            return part | {"values": as_written(np.array(part["values"], dtype)).tolist()}
        if "low" in part:
            part["low"] = _as_read_now(part["low"], dtype, is_below=not part["closed"])
            part["high"] = _as_read_now(part["high"], dtype, is_below=not part["strict"])
        return part

    if not narrow:
        return archive
    return replace(
        archive, record=json.dumps(json.loads(archive.record, object_hook=moved)).encode()
    )


def _as_read_now(bound: float | str, dtype: np.dtype[Any], *, is_below: bool) -> float | str:
    """`is_below` says whether a value that equals the bound stands with those below it."""
    if isinstance(bound, str):  # An infinity
        return bound
    nearest, towards = np.array([bound], dtype), dtype.type(-np.inf if is_below else np.inf)
    has_crossed = float(nearest[0]) > bound if is_below else float(nearest[0]) < bound
    return float(as_written(np.nextafter(nearest, towards) if has_crossed else nearest)[0])
