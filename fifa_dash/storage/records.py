"""What analysis.json holds. These classes, and those that they name, are the file's format."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict

from fifa_dash.analysis.group import Before
from fifa_dash.data.embeddings import Origin
from fifa_dash.data.images.images import Layout
from fifa_dash.data.outcome.tasks import Kind
from fifa_dash.data.roles.naming import Roles
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import Variable
from fifa_dash.features.correction.fitting import GridLine
from fifa_dash.features.correction.layer import Layer
from fifa_dash.features.drift.settings import DriftSettings
from fifa_dash.features.indecision.thresholds import Thresholds
from fifa_dash.features.training_data.settings import SelectionSettings
from fifa_dash.groups.regions.shapes import Definition, Shape
from fifa_dash.groups.validation.verdicts import Verdict
from fifa_dash.mapper.clustering import NamedClusterer
from fifa_dash.mapper.cover import Cover
from fifa_dash.stats.splits import Basis

#: One bit per row of the dataset, or for `unseen` of the whole table.
Bits = bytes


@dataclass(frozen=True)
class EmbeddingsRecord:
    layers: dict[str, int]
    origin: Origin


@dataclass(frozen=True)
class ImagesRecord:
    layout: Layout
    columns: tuple[str, ...]
    dtype: str


@dataclass(frozen=True)
class FrameRecord:
    title: str
    notes: tuple[str, ...]
    #: Names alone: a path would tell the file's readers about its writer's machine.
    files: tuple[str, ...]
    key: str | None
    is_joined: bool
    embeddings: EmbeddingsRecord | None
    images: ImagesRecord | None
    #: The names of the saliency maps that the user brought.
    maps: tuple[str, ...]
    worded: tuple[str, ...] = ()
    decimal: str | None = None


@dataclass(frozen=True)
class EntitiesRecord:
    variable: Variable | None
    attributes: tuple[str, ...]
    are_held_out: bool


@dataclass(frozen=True)
class DatasetRecord:
    frame: FrameRecord
    setup: Setup
    roles: Roles
    task: Literal["regression", "classification"]
    truth: Variable
    time: Variable | None
    variables: tuple[Variable, ...]
    notes: tuple[str, ...]
    questions: dict[str, str]
    entities: tuple[EntitiesRecord, ...] = ()


@dataclass(frozen=True)
class MethodRecord:
    recipe: str
    detail: str
    holdout: float
    random_state: int
    lenses: list[str] | None
    metric: str | None
    cover: Cover | None
    clusterer: NamedClusterer | None


@dataclass(frozen=True)
class FindingRecord:
    members: Bits
    seed: Bits
    kind: Kind
    recogniser: Definition | None
    rule: tuple[Shape, ...]
    verdict: Verdict
    children: tuple[FindingRecord, ...]
    unseen: Bits | None = None


@dataclass(frozen=True)
class NamedRecord:
    name: str
    note: str
    before: Before | None
    definition: Definition | None
    is_blind: bool
    unseen: Bits | None
    aside: tuple[int, ...]
    finding: FindingRecord
    stand_in: Definition | None = None


@dataclass(frozen=True)
class FingerprintRecord:
    files: tuple[str, ...]
    variables: tuple[Variable, ...]


@dataclass(frozen=True)
class CorrectionRecord:
    accuracy: float | None
    #: A digest of the named groups that it was fitted with.
    named: str
    rows: dict[str, str]
    layer: Layer
    #: These two have an entry per part of the layer.
    kept: tuple[bool, ...]
    hopeful: tuple[bool, ...]
    switches: dict[str, bool]
    basis: Basis
    baselines: tuple[str, ...]
    grid: tuple[GridLine, ...]


@dataclass(frozen=True)
class WholeRecord:
    size: int
    asked: int
    sums: tuple[tuple[Definition | None, tuple[float, float, float]], ...]
    notes: tuple[str, ...]


class GroupsRecord(BaseModel):
    """The dashboard backs this part up on its own."""

    model_config = ConfigDict(
        ser_json_inf_nan="strings", ser_json_bytes="base64", val_json_bytes="base64", extra="forbid"
    )

    my_groups: tuple[NamedRecord, ...]
    #: The selections that were judged, so that the bar for the next one stays as high.
    turns: tuple[str, ...]


class Record(GroupsRecord):
    dataset: DatasetRecord
    method: MethodRecord
    is_shuffled: bool
    findings: tuple[FindingRecord, ...]
    episodes: tuple[FindingRecord, ...]
    past: tuple[FingerprintRecord, ...]
    #: By layer.
    corrections: dict[str, CorrectionRecord]
    chosen_layer: str | None
    watch: DriftSettings
    plan: SelectionSettings | None
    thresholds: Thresholds | None
    #: Only where the table is a sample of a partitioned one.
    whole: WholeRecord | None = None
    #: Switches that wait for a refit: the layer, a digest of the part's rows, and its state.
    earlier_switches: tuple[tuple[str, str, bool | None], ...] = ()
