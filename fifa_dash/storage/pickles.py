"""What a pickled estimator holds in place of the package's inner objects: a versioned record.

Release 0.1.0 pickled those objects themselves. Unpickling one imports each module that it names,
so the modules that are gone are stood in for, by classes that only hold the objects' state.
"""

import copyreg
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import pandas as pd

from fifa_dash.features.update.cleaned import CleanedModel
from fifa_dash.storage import records
from fifa_dash.storage.conversions import from_record, to_record
from fifa_dash.storage.migrations import Stored, migrated

#: The format version of the pickles of release 0.1.0, and the classes that they name.
RELEASED_VERSION = 3
RELEASED_CLASSES = {
    "fifa_dash.data.conditions": ("Among", "Range"),
    "fifa_dash.data.criteria": ("Criterion",),
    "fifa_dash.data.embeddings": ("Projection",),
    "fifa_dash.data.intake": ("Intake",),
    "fifa_dash.data.output": ("Output",),
    "fifa_dash.data.setup": ("Setup",),
    "fifa_dash.data.variables": ("Variable",),
    "fifa_dash.explain.patterns.items": ("Itemiser", "Scale"),
    "fifa_dash.explain.patterns.learning": ("Learnt", "Side", "Training"),
    "fifa_dash.explain.patterns.mining": ("Pure",),
    "fifa_dash.groups.shapes": ("Axis", "Combination", "Recogniser", "Shape", "Surface"),
    "fifa_dash.remedies.correction.corrector": ("Corrector",),
    "fifa_dash.remedies.correction.features": ("Design", "Feature"),
    "fifa_dash.remedies.correction.layer": ("Fix", "Layer", "Linear", "Part"),
}
#: The attributes that make up the record of such a pickle, by one that only a fitted one has.
RELEASED_ATTRIBUTES = {
    "corrector_": ("corrector", "columns", "n_features_in", "chances", "gains", "statement"),
    "learnt_": ("learnt", "variables", "n_features_in", "itemiser"),
}


def packed(kind: type[records.Record], values: dict[str, Any]) -> dict[str, Any]:
    """Return a record of the values, as built-in containers and arrays, with its version."""
    return {"version": records.VERSION, "content": _plain(kind(**to_record(values)))}


def unpacked(kind: type[records.Record], pickled: dict[str, Any]) -> dict[str, Any]:
    """Undo `packed`, of any version."""
    return from_record(dict(migrated(Stored(pickled["version"], pickled["content"]), kind)))


def pickle_updated_models_as_records() -> None:
    """A `CleanedModel` cannot see to that itself, since its layer lies beneath this one."""
    copyreg.pickle(
        CleanedModel,
        lambda model: (load_cleaned_model, (packed(records.CleanedModel, vars(model)),)),
    )


def load_cleaned_model(record: dict[str, Any]) -> CleanedModel:
    """Pickles name this function, so it must not move."""
    pickle_updated_models_as_records()
    return CleanedModel(**unpacked(records.CleanedModel, record))


def with_record(state: dict[str, Any]) -> dict[str, Any]:
    """Return an estimator's state, with any attributes of release 0.1.0 made into a record."""
    for sign, names in RELEASED_ATTRIBUTES.items():
        if sign in state:
            state = dict(state)
            content = {name: _plain(state.pop(f"{name}_")) for name in names}
            return state | {"record": {"version": RELEASED_VERSION, "content": content}}
    return state


def _plain(value: Any) -> Any:
    """Turn the package's objects into dicts.

    An object of release 0.1.0 may be of a class that still exists with other fields, so only its
    `vars` can be trusted. Those may include the cached `sizes` and `weights` of patterns.
    """
    match value:
        case tuple() | list():
            return type(value)(map(_plain, value))
        case dict():
            return {key: _plain(each) for key, each in value.items()}
        case pd.DataFrame():
            return _plain(to_record(value))
    if not type(value).__module__.startswith("fifa_dash."):
        return value
    cached = ("sizes", "weights") if type(value).__name__ == "Pure" else ()
    return {name: _plain(each) for name, each in vars(value).items() if name not in cached}


class _ReleasedModules(MetaPathFinder, Loader):
    """Resolves the modules of `RELEASED_CLASSES`, and the packages above them."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if any(f"{each}.".startswith(f"{name}.") for each in RELEASED_CLASSES):
            return ModuleSpec(name, self, is_package=True)
        return None

    def exec_module(self, module: ModuleType) -> None:
        for name in RELEASED_CLASSES.get(module.__name__, ()):
            setattr(module, name, type(name, (), {"__module__": module.__name__}))


def accept_released_pickles() -> None:
    # It stands last, and so is asked only for modules that do not exist.
    sys.meta_path.append(_ReleasedModules())
