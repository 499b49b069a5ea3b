"""Find where a model fails, check that it is real, and see what sets those rows apart."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fifa_dash.errors import InputError

if TYPE_CHECKING:
    from fifa_dash.analysis import Analysis
    from fifa_dash.data.files import read_table
    from fifa_dash.estimators import CorrectedClassifier, CorrectedRegressor
    from fifa_dash.group import Group
    from fifa_dash.mapper.cover import Cover
    from fifa_dash.opening import analyze, load
    from fifa_dash.remedies.correction.result import Correction
    from fifa_dash.vision.models import activations

__all__ = [
    "Analysis",
    "CorrectedClassifier",
    "CorrectedRegressor",
    "Correction",
    "Cover",
    "Group",
    "InputError",
    "activations",
    "analyze",
    "load",
    "read_table",
]

# Loaded on first use, so that the command line starts without the numerical libraries.
_HOMES = {
    "Analysis": "analysis",
    "CorrectedClassifier": "estimators",
    "CorrectedRegressor": "estimators",
    "Correction": "remedies.correction.result",
    "Cover": "mapper.cover",
    "Group": "group",
    "activations": "vision.models",
    "analyze": "opening",
    "load": "opening",
    "read_table": "data.files",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fifa_dash' has no attribute {name!r}")
    return getattr(import_module(f"fifa_dash.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
