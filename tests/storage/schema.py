"""Describe the format in lines of text that name no Python class.

`python -m tests.storage.schema` writes the snapshot of a new format version. It changes no old one.
"""

import re
import tempfile
import zipfile
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np

import fifa_dash as fifa
from fifa_dash.storage import records
from fifa_dash.storage.records import VERSION

SNAPSHOT = Path(__file__).with_name(f"schema-v{VERSION}.txt")
ROOTS = {
    "file": records.File,
    "backup": records.Backup,
    "pickled_correction": records.CorrectedEstimator,
    "pickled_patterns": records.TransparentClassifier,
    "pickled_update": records.CleanedModel,
}
SCALARS = {NoneType: "null", Any: "any", np.ndarray: "array", bytes: "bits", ...: "..."}
SCALARS |= {bool: "boolean", int: "integer", float: "number", str: "text"}


def record_lines():
    """Return a line per field. A record is named by the first path that leads to it."""
    paths = {kind: name for name, kind in ROOTS.items()}
    waiting = []

    def described(hint, path):
        origin, parts = get_origin(hint), get_args(hint)
        if origin is Literal:
            return " | ".join(sorted(map(repr, parts)))
        if origin in (Union, UnionType):
            return " | ".join(sorted(described(each, path) for each in parts))
        if origin is dict:
            return f"{{{described(parts[0], path)}: {described(parts[1], path)}}}"
        if origin in (tuple, list):
            items = (*parts, ...) if origin is list else parts
            return f"[{', '.join(described(each, path) for each in items)}]"
        if hint in SCALARS:
            return SCALARS[hint]
        if hint not in paths:
            while path in paths.values():
                path += "'"
            paths[hint] = path
            waiting.append(hint)
        return f"<{paths[hint]}>"

    def line(kind, name, field):
        path = f"{paths[kind]}.{name}"
        text = f"{path}: {described(field.annotation, path)}"
        if isinstance(field.default, records.Record):
            return f"{text} = {field.default.model_dump(exclude_defaults=True)}"
        return text if field.is_required() else f"{text} = {field.default!r}"

    lines = []
    for root in ROOTS.values():
        waiting.append(root)
        while waiting:
            kind = waiting.pop(0)
            lines += [line(kind, *each) for each in sorted(kind.model_fields.items())]
    return sorted(lines)


def entry_lines():
    """Return the names in the archive, as they are when the fixtures are saved anew."""
    names = set()
    with tempfile.TemporaryDirectory() as folder:
        for fixture in Path(__file__).parent.glob(f"*-v{VERSION}.fifa"):
            fifa.load(fixture).save(file := Path(folder, fixture.name))
            with zipfile.ZipFile(file) as archive:
                names |= {re.sub(r"/\d+", "/N", name) for name in archive.namelist()}
    return [f"entry {name}" for name in sorted(names)]


def described_format():
    return [*entry_lines(), *record_lines()]


if __name__ == "__main__" and not SNAPSHOT.exists():
    SNAPSHOT.write_text("\n".join(described_format()) + "\n")
