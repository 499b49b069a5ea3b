import ast
import inspect
from dataclasses import fields, is_dataclass
from typing import Literal, get_args, get_origin, get_type_hints

import numpy as np
import pytest

from fifa_dash.analysis import persistence
from fifa_dash.data.networks.network import Network
from fifa_dash.storage import parts, records
from fifa_dash.storage.conversions import PAIRS
from tests.storage import schema

RECORDS = {pair.own: pair.record for pair in PAIRS} | {Network: records.Network}


def test_the_format_is_that_of_its_version():
    changed = set(schema.described_format()) ^ set(schema.SNAPSHOT.read_text().splitlines())
    assert not changed, (
        "The stored format has changed. If that is meant, raise VERSION in storage/records.py, add "
        "a step to storage/migrations.py, and write the new version's snapshot and fixtures as "
        "docs/format.md says. These lines differ:\n" + "\n".join(sorted(changed))
    )


def test_records_import_nothing_of_the_package():
    assert "fifa_dash" not in inspect.getsource(records)


def leaves(hint):
    """Return the types and literal values in an annotation, whatever containers hold them."""
    if get_origin(hint) is Literal:
        return set(get_args(hint))
    if np.ndarray in (hint, get_origin(hint)):
        return {np.ndarray}
    if get_args(hint):
        return set().union(*map(leaves, get_args(hint))) - {...}
    return {RECORDS.get(hint, hint)}


def test_each_class_agrees_with_its_record():
    for pair in PAIRS:
        hints = get_type_hints(pair.own)
        own = {stored: leaves(hints[name]) for name, stored in pair.names.items()}
        stored = {name: leaves(each.annotation) for name, each in pair.record.model_fields.items()}
        assert own == stored, (
            f"{pair.own.__name__} differs from its record. Name a renamed field in its Pair, in "
            "storage/conversions.py. Anything else changes the format: see docs/format.md."
        )


@pytest.mark.parametrize("module", [parts, persistence])
def test_a_class_that_is_restored_by_hand_gets_every_field(module):
    for call in ast.walk(ast.parse(inspect.getsource(module))):
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
            continue
        kind = getattr(module, call.func.id, None)
        if is_dataclass(kind) and all(each.arg for each in call.keywords):
            given = len(call.args) + len(call.keywords)
            # A private field is a cache.
            assert given == sum(not each.name.startswith("_") for each in fields(kind)), (
                f"{module.__name__}, line {call.lineno}: store the new field of {kind.__name__}, "
                "or state there the value that it has after loading."
            )
