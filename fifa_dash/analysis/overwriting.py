"""Saving over a file must not erase named groups or notes that the analysis never had."""

import itertools
import json
import shutil
import zipfile
from collections.abc import Iterable
from pathlib import Path

from fifa_dash._utils.writing import replacing
from fifa_dash.analysis.group import Group
from fifa_dash.analysis.saving import bits
from fifa_dash.storage import records
from fifa_dash.storage.archive import DAMAGE


def set_aside(path: Path, known: Iterable[Group]) -> Path | None:
    """Copy the file beside itself if it has work beyond the `known` groups, and give that path."""
    if not path.is_file() or not path.stat().st_size or _has_only(path, list(known)):
        return None
    labels = itertools.chain(["earlier"], (f"earlier {number}" for number in itertools.count(2)))
    copies = (path.with_stem(f"{path.stem} ({label})") for label in labels)
    copy = next(each for each in copies if not each.exists())
    with replacing(copy) as stream, path.open("rb") as original:
        shutil.copyfileobj(original, stream)
    shutil.copymode(path, copy)
    return copy


def _has_only(path: Path, known: list[Group]) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            named = json.loads(archive.read("analysis.json"))["my_groups"]
        record = records.GroupsRecord.model_validate_json(
            json.dumps({"my_groups": named, "turns": []})
        )
    except DAMAGE:
        # It may be from a newer release, and there is no telling what it holds.
        return False
    return all(any(_is_the_same(each, group) for group in known) for each in record.my_groups)


def _is_the_same(saved: records.NamedRecord, group: Group) -> bool:
    if (saved.name, saved.note) != (group.name, group.note):
        return False
    definition = saved.definition or saved.stand_in or saved.finding.recogniser
    # One that was carried over has the rows of another table.
    has_its_rows = group.before is not None or saved.finding.members == bits(group.members)
    return has_its_rows and definition == group.definition
