"""Find where a model fails, check that it is real, and see what sets those rows apart."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fifa_dash._utils.errors import InputError

if TYPE_CHECKING:
    from fifa_dash.analysis.analysis import Analysis
    from fifa_dash.analysis.group import Group
    from fifa_dash.api import analyze, find_patterns, load, select_training_data, suspect_labels
    from fifa_dash.data.networks.models import activations
    from fifa_dash.estimators.corrected import CorrectedClassifier, CorrectedRegressor
    from fifa_dash.estimators.indecision import IndecisionClassifier
    from fifa_dash.estimators.labels import LabelChecker
    from fifa_dash.estimators.transparent import TransparentClassifier
    from fifa_dash.features.correction.result import Correction
    from fifa_dash.features.drift.result import Drift
    from fifa_dash.features.drift.variables import drift_table
    from fifa_dash.features.indecision.result import Indecision
    from fifa_dash.features.labels.result import Suspects
    from fifa_dash.features.patterns.result import Patterns
    from fifa_dash.features.training_data.detection import Detection
    from fifa_dash.features.training_data.result import TrainingData
    from fifa_dash.features.update.result import Updates
    from fifa_dash.io.files import read_table
    from fifa_dash.mapper.cover import Cover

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
    "Analysis": "analysis.analysis",
    "CorrectedClassifier": "estimators.corrected",
    "CorrectedRegressor": "estimators.corrected",
    "Correction": "features.correction.result",
    "Cover": "mapper.cover",
    "Detection": "features.training_data.detection",
    "Drift": "features.drift.result",
    "Group": "analysis.group",
    "Indecision": "features.indecision.result",
    "IndecisionClassifier": "estimators.indecision",
    "LabelChecker": "estimators.labels",
    "Patterns": "features.patterns.result",
    "Suspects": "features.labels.result",
    "TrainingData": "features.training_data.result",
    "TransparentClassifier": "estimators.transparent",
    "Updates": "features.update.result",
    "activations": "data.networks.models",
    "analyze": "api",
    "drift_table": "features.drift.variables",
    "find_patterns": "api",
    "load": "api",
    "read_table": "io.files",
    "select_training_data": "api",
    "suspect_labels": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fifa_dash' has no attribute {name!r}")
    return getattr(import_module(f"fifa_dash.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
