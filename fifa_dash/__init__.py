"""Find where a model fails, check that it is real, and see what sets those rows apart."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fifa_dash._utils.errors import InputError as InputError

if TYPE_CHECKING:
    from fifa_dash.analysis.analysis import Analysis as Analysis
    from fifa_dash.analysis.group import Group as Group
    from fifa_dash.api import analyze as analyze
    from fifa_dash.api import find_patterns as find_patterns
    from fifa_dash.api import load as load
    from fifa_dash.api import select_training_data as select_training_data
    from fifa_dash.api import suspect_labels as suspect_labels
    from fifa_dash.data.networks.models import activations as activations
    from fifa_dash.estimators.corrected import CorrectedClassifier as CorrectedClassifier
    from fifa_dash.estimators.corrected import CorrectedRegressor as CorrectedRegressor
    from fifa_dash.estimators.indecision import IndecisionClassifier as IndecisionClassifier
    from fifa_dash.estimators.labels import LabelChecker as LabelChecker
    from fifa_dash.estimators.transparent import TransparentClassifier as TransparentClassifier
    from fifa_dash.features.correction.result import Correction as Correction
    from fifa_dash.features.drift.result import Drift as Drift
    from fifa_dash.features.drift.variables import drift_table as drift_table
    from fifa_dash.features.indecision.result import Indecision as Indecision
    from fifa_dash.features.labels.result import Suspects as Suspects
    from fifa_dash.features.patterns.result import Patterns as Patterns
    from fifa_dash.features.training_data.result import Detection as Detection
    from fifa_dash.features.training_data.result import TrainingData as TrainingData
    from fifa_dash.features.update.result import Updates as Updates
    from fifa_dash.io.files import read_table as read_table
    from fifa_dash.mapper.cover import Cover as Cover
else:
    # Loaded on first use, so that the command line starts without the numerical libraries.
    _MODULES = {
        "Analysis": "analysis.analysis",
        "CorrectedClassifier": "estimators.corrected",
        "CorrectedRegressor": "estimators.corrected",
        "Correction": "features.correction.result",
        "Cover": "mapper.cover",
        "Detection": "features.training_data.result",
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
    __all__ = ["InputError", *_MODULES]

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'fifa_dash' has no attribute {name!r}")
        return getattr(import_module(f"fifa_dash.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
