"""Bring what an earlier format version stored up to the present one.

A step works on plain dicts and arrays, and states what its version meant in its own code: the
package's classes move on. Files, backups and pickles all pass through the same steps, each of
which changes the parts that it finds.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations_with_replacement
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from fifa_dash._utils.errors import InputError
from fifa_dash.data.variables import as_written, narrow_float
from fifa_dash.storage.records import VERSION, Record

Arrays = dict[str, Any]
R = TypeVar("R", bound=Record)


@dataclass(frozen=True, eq=False)
class Stored:
    """A record as it was read, with whatever was stored beside it. Steps change it in place."""

    version: int
    record: dict[str, Any]
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    arrays: Arrays = field(default_factory=dict)


def migrated(stored: Stored, kind: type[R]) -> R:
    """Return the record in the present format, checked against `kind`."""
    if stored.version > VERSION:
        raise InputError(
            f"This was stored by a newer FiFa Dash (format {stored.version}; this one reads up to "
            f"{VERSION}). Upgrade to open it."
        )
    for last_version, step in STEPS:
        if stored.version <= last_version:
            step(stored)
    return kind.model_validate(stored.record)


def _add_embeddings_and_corrections(stored: Stored) -> None:
    """In version 1, embeddings were only columns, and there were no images or corrections."""
    frame = stored.record["dataset"]["frame"]
    frame |= {"embeddings": None, "images": None, "maps": []}
    if columns := frame.pop("embedded"):
        frame["embeddings"] = {"layers": {"embeddings": len(columns)}, "origin": "given"}
        stored.arrays["table/embeddings"] = stored.table[columns].to_numpy(float)
    stored.record.update(corrections={}, chosen_layer=None)


def _add_settings(stored: Stored) -> None:
    """Version 2 had no settings for drift or training data, and no thresholds."""
    stored.record.update(watch={}, plan=None, thresholds=None)


def _move_bounds_on_narrow_floats(stored: Stored) -> None:
    """Version 3 read a float32 of 0.1 as 0.100000001. Each bound moves so as to keep its rows."""
    narrow = {name: dtype for name, cells in stored.table.items() if (dtype := narrow_float(cells))}
    for part in _dicts_in(stored.record) if narrow else ():
        variable = part.get("variable")
        if not isinstance(variable, dict) or (dtype := narrow.get(variable.get("name"))) is None:
            continue
        if "values" in part and variable["kind"] == "number":
            part["values"] = as_written(np.array(part["values"], dtype)).tolist()
        if "low" in part:
            part["low"] = _moved_bound(part["low"], dtype, is_below=not part["closed"])
            part["high"] = _moved_bound(part["high"], dtype, is_below=not part["strict"])


def _moved_bound(bound: float | str, dtype: np.dtype[Any], *, is_below: bool) -> float | str:
    """`is_below` says whether a value that equals the bound stands with those below it."""
    if isinstance(bound, str):  # An infinity
        return bound
    nearest, towards = np.array([bound], dtype), dtype.type(-np.inf if is_below else np.inf)
    has_crossed = float(nearest[0]) > bound if is_below else float(nearest[0]) < bound
    return float(as_written(np.nextafter(nearest, towards) if has_crossed else nearest)[0])


def _drop_second_proposals(stored: Stored) -> None:
    """In version 3, each part of a correction had two proposals, and one more stood last."""
    arrays = stored.arrays
    for layer in stored.record.get("corrections", ()):
        folder = f"correction/{layer}"
        ends = arrays[f"{folder}/ends"]
        sizes = np.diff(ends, prepend=0)
        is_first = np.zeros(len(ends), bool)
        is_first[:-1:2] = True
        for name in (f"{folder}/rows", f"{folder}/values"):
            arrays[name] = arrays[name][np.repeat(is_first, sizes)]
        arrays[f"{folder}/ends"] = sizes[is_first].cumsum()


def _rename_pickled_fields(stored: Stored) -> None:
    """A pickle of version 3 has the names that the code had."""
    if corrector := stored.record.get("corrector"):
        corrector["encoder"] = corrector.pop("intake")
        stored.record["probability_classes"] = stored.record.pop("chances")


def _add_keys_of_weights(stored: Stored) -> None:
    """Weights without keys are in this order: per feature its value, levels and gap; products."""
    record = stored.record
    for holder in filter(None, [*record.get("corrections", {}).values(), record.get("corrector")]):
        design, columns = holder["layer"]["design"], []
        for place, feature in enumerate(design["features"]):
            if feature["variable"]["kind"] != "category":
                columns.append({"kind": "value", "features": [place]})
            for level in feature["levels"]:
                columns.append({"kind": "level", "features": [place], "level": level})
            if feature["has_gaps"]:
                columns.append({"kind": "gap", "features": [place]})
        for pair in combinations_with_replacement(design["crossed"], 2):
            columns.append({"kind": "product", "features": list(pair)})
        design.setdefault("columns", columns)


def _dicts_in(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list | tuple):
        for each in value:
            yield from _dicts_in(each)


#: Each step, after the last version that needs it. Backups and pickles begin at version 3.
STEPS = (
    (1, _add_embeddings_and_corrections),
    (2, _add_settings),
    (3, _move_bounds_on_narrow_floats),
    (3, _drop_second_proposals),
    (3, _rename_pickled_fields),
    (4, _add_keys_of_weights),
)
