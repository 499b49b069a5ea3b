"""Convert between the package's dataclasses and their records, where the fields correspond."""

from dataclasses import dataclass, field, fields
from typing import Any

import pandas as pd

from fifa_dash.data import encoder
from fifa_dash.data.conditions import Among, Criterion, Range
from fifa_dash.data.embeddings import Projection
from fifa_dash.data.networks.models import as_network
from fifa_dash.data.networks.network import Function, Network
from fifa_dash.data.networks.onnx_network import OnnxNetwork
from fifa_dash.data.outcome.predictions import Output
from fifa_dash.data.outcome.scores import Link
from fifa_dash.data.roles.guessing import Roles
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import Variable
from fifa_dash.features.correction.corrector import Corrector
from fifa_dash.features.correction.fitting import GridLine
from fifa_dash.features.correction.layer import Bounds, Layer, Linear, LocalModel, Part
from fifa_dash.features.correction.operating_point import OperatingPoint
from fifa_dash.features.drift.settings import DriftSettings
from fifa_dash.features.indecision.settings import Thresholds
from fifa_dash.features.patterns.items import Discretiser, Itemiser
from fifa_dash.features.patterns.learning import ClassPatterns, PatternModel, TrainingRows
from fifa_dash.features.patterns.mining import PurePatterns
from fifa_dash.features.training_data.settings import SelectionSettings
from fifa_dash.features.update.models import Model
from fifa_dash.groups.regions.shapes import Axis, Combination, Recogniser, Shape, Surface
from fifa_dash.groups.validation.verdicts import Verdict
from fifa_dash.mapper.clustering import NamedClusterer
from fifa_dash.mapper.cover import Cover
from fifa_dash.render.result import FeatureSettings
from fifa_dash.stats.design import Column, Design, FeatureCoding
from fifa_dash.storage import records


@dataclass(frozen=True)
class Pair:
    """A dataclass and its record. A test checks that they agree in every field and its type."""

    own: type[Any]
    record: type[records.Record]
    #: The record's name for each field that the code calls otherwise.
    renamed: dict[str, str] = field(default_factory=dict)

    @property
    def names(self) -> dict[str, str]:
        """The record's name for every field of the dataclass."""
        return {each.name: self.renamed.get(each.name, each.name) for each in fields(self.own)}


PAIRS = (
    Pair(Variable, records.Variable),
    Pair(Criterion, records.Criterion),
    Pair(Link, records.Link),
    Pair(Setup, records.Setup),
    Pair(Roles, records.Roles),
    Pair(Range, records.Range),
    Pair(Among, records.Among),
    Pair(Axis, records.Axis, {"fill_value": "stand_in"}),
    Pair(Surface, records.Surface),
    Pair(Shape, records.Shape),
    Pair(Recogniser, records.Recogniser),
    Pair(Combination, records.Combination),
    Pair(Cover, records.Cover),
    Pair(NamedClusterer, records.Clusterer),
    Pair(Verdict, records.Verdict),
    Pair(Output, records.Output, {"is_probability": "is_chance"}),
    Pair(FeatureCoding, records.Feature, {"is_probability": "is_chance"}),
    Pair(Column, records.Column),
    Pair(Design, records.Design),
    Pair(Linear, records.Linear),
    Pair(LocalModel, records.Fix, {"linear": "model"}),
    Pair(Part, records.Part, {"model": "fix"}),
    Pair(OperatingPoint, records.OperatingPoint),
    Pair(Bounds, records.Bounds, {"largest_error": "reach"}),
    Pair(Layer, records.Layer),
    Pair(GridLine, records.GridLine),
    Pair(DriftSettings, records.DriftSettings),
    Pair(SelectionSettings, records.SelectionSettings),
    Pair(Thresholds, records.Thresholds),
    Pair(Projection, records.Projection),
    Pair(encoder.ColumnScale, records.Scale),
    Pair(encoder.Encoder, records.Encoder),
    Pair(Corrector, records.Corrector),
    Pair(Discretiser, records.ItemScale),
    Pair(Itemiser, records.Itemiser),
    Pair(TrainingRows, records.PatternRows),
    Pair(PurePatterns, records.PurePatterns),
    Pair(ClassPatterns, records.PatternSide),
    Pair(PatternModel, records.PatternModel),
    Pair(Model, records.UpdatedModel),
)
#: The features' settings that a file holds, by their field in `records.Settings`.
SAVED_SETTINGS: dict[str, type[FeatureSettings]] = {
    "watch": DriftSettings,
    "plan": SelectionSettings,
    "thresholds": Thresholds,
}
_BY_CLASS = {kind: pair for pair in PAIRS for kind in (pair.own, pair.record)}


def to_record(value: Any) -> Any:
    """Return the value's record, or for a container, one that holds records."""
    if pair := _BY_CLASS.get(type(value)):
        names = pair.names.items()
        return pair.record(**{stored: to_record(getattr(value, own)) for own, stored in names})
    match value:
        case tuple() | list():
            return type(value)(map(to_record, value))
        case dict():
            return {key: to_record(each) for key, each in value.items()}
        case pd.DataFrame():
            dtypes = {name: str(dtype) for name, dtype in value.dtypes.items()}
            return records.Table(columns=value.to_dict("list"), dtypes=dtypes)
        case Network():
            return records.Network(model=_model_of(value))
    return value


def from_record(value: Any) -> Any:
    """Undo `to_record`."""
    if pair := _BY_CLASS.get(type(value)):
        names = pair.names.items()
        return pair.own(**{own: from_record(getattr(value, stored)) for own, stored in names})
    match value:
        case tuple() | list():
            return type(value)(map(from_record, value))
        case dict():
            return {key: from_record(each) for key, each in value.items()}
        case records.Table():
            return pd.DataFrame(value.columns).astype(value.dtypes)
        case records.Network(model=model):
            return OnnxNetwork(model) if isinstance(model, bytes) else as_network(model)
    return value


def _model_of(network: Any) -> Any:
    if isinstance(network, OnnxNetwork):
        return network.content
    return network.predict if isinstance(network, Function) else network.module
