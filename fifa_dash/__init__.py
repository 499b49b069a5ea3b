"""Find where a model fails, check that it is real, and see what sets those rows apart."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fifa_dash.errors import InputError

if TYPE_CHECKING:
    from fifa_dash.analysis import Analysis
    from fifa_dash.audit.patterns import Patterns
    from fifa_dash.audit.suspects import Suspects
    from fifa_dash.data.files import read_table
    from fifa_dash.drift.result import Drift
    from fifa_dash.drift.variables import drift_table
    from fifa_dash.estimators.corrected import CorrectedClassifier, CorrectedRegressor
    from fifa_dash.estimators.indecision import IndecisionClassifier
    from fifa_dash.estimators.labels import LabelChecker
    from fifa_dash.estimators.transparent import TransparentClassifier
    from fifa_dash.group import Group
    from fifa_dash.mapper.cover import Cover
    from fifa_dash.opening import analyze, load
    from fifa_dash.remedies.correction.result import Correction
    from fifa_dash.remedies.indecision.result import Indecision
    from fifa_dash.remedies.training.detection import Detection
    from fifa_dash.remedies.training.result import TrainingData
    from fifa_dash.remedies.update.result import Updates
    from fifa_dash.tables_alone import find_patterns, select_training_data, suspect_labels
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
    "Indecision",
    "IndecisionClassifier",
    "InputError",
    "LabelChecker",
    "Patterns",
    "Suspects",
    "TrainingData",
    "TransparentClassifier",
    "Updates",
    "activations",
    "analyze",
    "drift_table",
    "find_patterns",
    "load",
    "read_table",
    "select_training_data",
    "suspect_labels",
]

# Loaded on first use, so that the command line starts without the numerical libraries.
_HOMES = {
    "Analysis": "analysis",
    "CorrectedClassifier": "estimators.corrected",
    "CorrectedRegressor": "estimators.corrected",
    "Correction": "remedies.correction.result",
    "Cover": "mapper.cover",
    "Detection": "remedies.training.detection",
    "Drift": "drift.result",
    "Group": "group",
    "Indecision": "remedies.indecision.result",
    "IndecisionClassifier": "estimators.indecision",
    "LabelChecker": "estimators.labels",
    "Patterns": "audit.patterns",
    "Suspects": "audit.suspects",
    "TrainingData": "remedies.training.result",
    "TransparentClassifier": "estimators.transparent",
    "Updates": "remedies.update.result",
    "activations": "vision.models",
    "analyze": "opening",
    "drift_table": "drift.variables",
    "find_patterns": "tables_alone",
    "load": "opening",
    "read_table": "data.files",
    "select_training_data": "tables_alone",
    "suspect_labels": "tables_alone",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fifa_dash' has no attribute {name!r}")
    return getattr(import_module(f"fifa_dash.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
