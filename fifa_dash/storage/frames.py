"""The table's embeddings, images, model and maps, to the file and back."""

from pathlib import Path
from typing import Any

import numpy as np

from fifa_dash.data.embeddings import Embeddings, Projection
from fifa_dash.data.frames import Frame
from fifa_dash.data.images.images import Images
from fifa_dash.data.networks.onnx_network import OnnxNetwork
from fifa_dash.storage import records
from fifa_dash.storage.archive import Archive


def stored(frame: Frame) -> tuple[records.FrameRecord, dict[str, Any]]:
    """Of the models, only an ONNX one is data. The others are code, which a file never holds."""
    embeddings, images = frame.embeddings, frame.images
    arrays: dict[str, Any] = {f"maps/{n}": each for n, each in enumerate(frame.maps.values())}
    if embeddings:
        projection = embeddings.projection
        arrays |= {
            "embeddings": embeddings.values,
            "centre": projection.centre,
            "axes": projection.axes,
        }
    if images:
        arrays["images"] = images.pixels
    if isinstance(frame.network, OnnxNetwork):
        arrays["onnx"] = np.frombuffer(frame.network.content, np.uint8)
    record = records.FrameRecord(
        frame.title,
        frame.notes,
        tuple(file.name for file in frame.files),
        frame.key,
        frame.is_joined,
        records.EmbeddingsRecord(projection.layers, projection.origin) if embeddings else None,
        records.ImagesRecord(images.layout, images.columns, images.dtype) if images else None,
        tuple(frame.maps),
        frame.worded,
        frame.decimal,
    )
    return record, {f"table/{name}": each for name, each in arrays.items()}


def restored(record: records.FrameRecord, archive: Archive) -> Frame:
    arrays = {
        n.removeprefix("table/"): a for n, a in archive.arrays.items() if n.startswith("table/")
    }
    per_row = (each for name, each in arrays.items() if name not in {"centre", "axes", "onnx"})
    if any(len(each) != len(archive.table) for each in per_row):
        raise ValueError("An array has another number of rows than the table.")
    embeddings, images = None, None
    if saved := record.embeddings:
        projection = Projection(
            saved.layers, saved.origin, arrays.get("centre"), arrays.get("axes")
        )
        embeddings = Embeddings(arrays["embeddings"], projection)
    if record.images:
        images = Images(arrays["images"], **vars(record.images))
    return Frame(
        archive.table,
        record.notes,
        tuple(map(Path, record.files)),
        record.title,
        record.key,
        record.is_joined,
        decimal=record.decimal,
        embeddings=embeddings,
        images=images,
        network=OnnxNetwork(arrays["onnx"].tobytes()) if "onnx" in arrays else None,
        maps={name: arrays[f"maps/{n}"] for n, name in enumerate(record.maps)},
        worded=record.worded,
    )
