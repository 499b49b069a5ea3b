"""Bring what an earlier format version holds into the present one."""

import json
from dataclasses import replace

from fifa_dash.storage.archive import Archive


def migrated(archive: Archive) -> Archive:
    for step in (_from_version_1, _from_version_2)[archive.version - 1 :]:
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
