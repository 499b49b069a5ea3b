"""Find where a model fails, check that it is real, and see what sets those rows apart."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fifa_dash.errors import InputError

if TYPE_CHECKING:
    from fifa_dash.analysis import Analysis
    from fifa_dash.data.files import read_table
    from fifa_dash.drift.result import Drift
    from fifa_dash.drift.variables import drift_table
    from fifa_dash.estimators import CorrectedClassifier, CorrectedRegressor
    from fifa_dash.group import Group
    from fifa_dash.mapper.cover import Cover
    from fifa_dash.opening import analyze, load, select_training_data
    from fifa_dash.remedies.correction.result import Correction
    from fifa_dash.remedies.training.detection import Detection
    from fifa_dash.remedies.training.result import TrainingData
    from fifa_dash.remedies.update.result import Updates
    from fifa_dash.vision.models import activations

__all__ = [
    "Analysis",
    "CorrectedClassifier",
    "CorrectedRegressor",
    "Correction",
    "Cover",
    "Detection",
    "Drift",
    "Group",
    "InputError",
    "TrainingData",
    "Updates",
    "activations",
    "analyze",
    "drift_table",
    "load",
    "read_table",
    "select_training_data",
]

# Loaded on first use, so that the command line starts without the numerical libraries.
_HOMES = {
    "Analysis": "analysis",
    "CorrectedClassifier": "estimators",
    "CorrectedRegressor": "estimators",
    "Correction": "remedies.correction.result",
    "Cover": "mapper.cover",
    "Detection": "remedies.training.detection",
    "Drift": "drift.result",
    "Group": "group",
    "TrainingData": "remedies.training.result",
    "Updates": "remedies.update.result",
    "activations": "vision.models",
    "analyze": "opening",
    "drift_table": "drift.variables",
    "load": "opening",
    "read_table": "data.files",
    "select_training_data": "opening",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fifa_dash' has no attribute {name!r}")
    return getattr(import_module(f"fifa_dash.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
