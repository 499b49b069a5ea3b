"""The format: a record for everything that is stored.

Records name no other class of the package, so the format changes only when this module does. The
field names are therefore those of the files, and need not be the code's. Most records have a
counterpart in the code, which documents their fields; `conversions.py` pairs them.
"""

from __future__ import annotations

from math import inf, nan
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

#: One version covers files, backups and pickles. docs/format.md tells when to raise it.
VERSION = 4

#: One bit per analysed row, or for a named group's `unseen`, per row of the whole table.
Bits = bytes
#: Only in pickles. A file holds its arrays beside its record.
Array = np.ndarray
Origin = Literal["given", "model", "pixels"]


class Record(BaseModel):
    # Forbidding unknown fields is also what tells the members of a union apart.
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        arbitrary_types_allowed=True,
        ser_json_inf_nan="strings",
        ser_json_bytes="base64",
        val_json_bytes="base64",
    )


# The table


class Variable(Record):
    name: str
    kind: Literal["number", "category", "date"] = "number"
    categories: tuple[str, ...] = ()
    spellings: tuple[tuple[bool | int | float | str, ...], ...] = ()
    label: str = ""
    unit: str = ""


class Criterion(Record):
    column: str
    test: str
    values: tuple[str, ...] = ()


class Link(Record):
    column: str
    form: Literal["probability", "percent", "logit", "log"] = "probability"
    is_reversed: bool = False
    placeholders: tuple[float, ...] = ()


class Setup(Record):
    truth: str | None = None
    prediction: str | None = None
    task: str | None = None
    inputs: tuple[str, ...] | None = None
    context: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    probabilities: tuple[str, ...] | None = None
    id: str | None = None
    time: str | None = None
    entity: str | None = None
    loss: str | None = None
    tolerance: float | None = None
    leave_out: tuple[Criterion, ...] = ()
    gaps: dict[str, tuple[str, ...]] = {}
    types: dict[str, str] = {}
    names: dict[str, str] = {}
    units: dict[str, str] = {}
    join_on: tuple[str | None, ...] = ()
    sheet: tuple[str | None, ...] = ()
    decimal: str | None = None
    dayfirst: bool | None = None
    links: tuple[Link, ...] = ()
    stated_units: tuple[tuple[str, str], ...] = ()


class Roles(Record):
    truth: str
    prediction: str
    inputs: tuple[str, ...]
    context: tuple[str, ...] = ()
    probabilities: tuple[str, ...] = ()
    id: str | None = None
    time: str | None = None
    entity: str | None = None


class Embeddings(Record):
    layers: dict[str, int]
    origin: Origin


class Images(Record):
    layout: Literal["flat", "flat by channel", "grey", "channels first", "channels last"]
    columns: tuple[str, ...]
    dtype: str


class Frame(Record):
    title: str
    notes: tuple[str, ...]
    #: Names alone: a path would tell the file's readers about its writer's machine.
    files: tuple[str, ...]
    key: str | None
    is_joined: bool
    embeddings: Embeddings | None
    images: Images | None
    #: The names of the saliency maps that the user brought.
    maps: tuple[str, ...]
    worded: tuple[str, ...] = ()
    decimal: str | None = None


class Entities(Record):
    variable: Variable | None
    attributes: tuple[str, ...]
    are_held_out: bool


class Dataset(Record):
    frame: Frame
    setup: Setup
    roles: Roles
    task: Literal["regression", "classification"]
    truth: Variable
    time: Variable | None
    variables: tuple[Variable, ...]
    notes: tuple[str, ...]
    questions: dict[str, str]
    entities: tuple[Entities, ...] = ()


class Fingerprint(Record):
    files: tuple[str, ...]
    variables: tuple[Variable, ...]


# Regions


class Range(Record):
    variable: Variable
    low: float = -inf
    high: float = inf
    closed: bool = False
    gaps: bool = False
    strict: bool = False


class Among(Record):
    variable: Variable
    values: tuple[float, ...]
    negated: bool = False
    gaps: bool = False


class Axis(Record):
    variable: Variable
    centre: float
    scale: float
    stand_in: float


class Surface(Record):
    #: Each is the key of one weight: the axes whose product it multiplies.
    terms: tuple[tuple[Axis, ...], ...]
    weights: tuple[float, ...]
    is_formula: bool = False


class Shape(Record):
    conditions: tuple[Range | Among, ...] = ()
    surfaces: tuple[Surface, ...] = ()


class Recogniser(Record):
    shape: Shape
    outside: tuple[Shape, ...] = ()
    also: tuple[Shape, ...] = ()


class Combination(Record):
    operation: Literal["add", "subtract", "narrow"]
    one: Recogniser | Combination
    other: Recogniser | Combination


Definition = Recogniser | Combination


# The search and its groups


class Cover(Record):
    intervals: int | list[int] | None = None
    overlap: float | list[float] | None = None


class Clusterer(Record):
    name: str
    setting: float | None = None


class Method(Record):
    recipe: str
    detail: str
    holdout: float
    random_state: int
    lenses: list[str] | None
    metric: str | None
    cover: Cover | None
    clusterer: Clusterer | None


class Verdict(Record):
    status: Literal["confirmed", "too little evidence", "did not hold", "episode", "no verdict"]
    reason: str
    rows: int = 0
    loss: float = nan
    rest_loss: float = nan
    low: float = nan
    high: float = nan
    p_value: float = nan


class Finding(Record):
    members: Bits
    seed: Bits
    kind: Literal["over", "under", "erratic", "misclassified"]
    recogniser: Definition | None
    rule: tuple[Shape, ...]
    verdict: Verdict
    children: tuple[Finding, ...]
    unseen: Bits | None = None


class Before(Record):
    size: int
    loss: float
    rest_loss: float
    loss_name: str
    sentence: str


class NamedGroup(Record):
    name: str
    note: str
    before: Before | None
    definition: Definition | None
    is_blind: bool
    unseen: Bits | None
    aside: tuple[int, ...]
    finding: Finding
    stand_in: Definition | None = None


class Totals(Record):
    """Of a partitioned table."""

    size: int
    asked: int
    sums: tuple[tuple[Definition | None, tuple[float, float, float]], ...]
    notes: tuple[str, ...]


# The correction


class Output(Record):
    variable: Variable
    is_chance: bool


class Feature(Record):
    variable: Variable
    centre: float
    scale: float
    levels: tuple[float, ...]
    has_gaps: bool
    is_chance: bool


class Column(Record):
    kind: Literal["value", "level", "gap", "product"]
    features: tuple[int, ...]
    level: float | None = None


class Design(Record):
    features: tuple[Feature, ...]
    crossed: tuple[int, ...] = ()
    #: Each is the key of one weight, in every linear model of the layer.
    columns: tuple[Column, ...]


class Linear(Record):
    intercepts: tuple[float, ...]
    weights: tuple[tuple[float, ...], ...] = ()
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()


class Fix(Record):
    model: Linear
    classes: tuple[int, ...] = ()


class Part(Record):
    name: str
    about: str = ""
    fix: Fix | None = None
    definition: Definition | None = None
    classifier: Linear | None = None
    remark: str = ""


class OperatingPoint(Record):
    costs: tuple[float, ...] = ()
    is_estimated: bool = False


class Bounds(Record):
    low: float | None = None
    high: float | None = None
    reach: float = 0.0


class Layer(Record):
    output: Output
    design: Design
    parts: tuple[Part, ...]
    operating_point: OperatingPoint = OperatingPoint()
    bounds: Bounds = Bounds()


class GridLine(Record):
    c: float
    groups: int
    trial_gain: float
    is_chosen: bool


class Correction(Record):
    accuracy: float | None
    #: A digest of the named groups that it was fitted with, and per part, one of its rows.
    named: str
    rows: dict[str, str]
    layer: Layer
    #: Per part: whether its score switches it on, and whether that score may be too high.
    kept: tuple[bool, ...]
    hopeful: tuple[bool, ...]
    switches: dict[str, bool]
    basis: Literal["time", "order", "blocks"]
    baselines: tuple[str, ...]
    grid: tuple[GridLine, ...]


# The settings of the other features


class DriftSettings(Record):
    reference: tuple[tuple[int, int], ...] | None = None
    period: int | str | None = None
    timezone: str | None = None
    factor: float = 2.0
    times: int = 3
    measure: str = "rmse"
    reference_error: float | None = None


class SelectionSettings(Record):
    category: str | None = None
    event: str | None = None
    inputs: tuple[str, ...] | None = None
    components: int = 2
    cut: float | None = None
    choose: str | None = None
    lead: int | str = 2
    false_alarms: float = 0.04
    seeds: int = 10
    split: str = "stretches"


class Thresholds(Record):
    catch_all: str | None
    level: float
    limits: dict[str, float] = {}
    groups: dict[str, Definition] = {}
    is_carried: bool = False


class Settings(Record):
    """A field per feature. Both a file and a backup hold them."""

    watch: DriftSettings = DriftSettings()
    plan: SelectionSettings | None = None
    thresholds: Thresholds | None = None


# Files and backups


class MyGroups(Record):
    my_groups: tuple[NamedGroup, ...]
    #: The selections that were tested, so that alpha spending goes on where it stopped.
    turns: tuple[str, ...]


class File(MyGroups, Settings):
    """The entry `analysis.json` of a `.fifa` file."""

    dataset: Dataset
    method: Method
    is_shuffled: bool
    findings: tuple[Finding, ...]
    episodes: tuple[Finding, ...]
    past: tuple[Fingerprint, ...]
    #: By layer.
    corrections: dict[str, Correction]
    chosen_layer: str | None
    #: Only where the table is a sample of a partitioned one.
    whole: Totals | None = None
    #: Switches that wait for a refit: the layer, a digest of the part's rows, and its state.
    earlier_switches: tuple[tuple[str, str, bool | None], ...] = ()


class Decisions(Settings):
    """What the user has decided in the dashboard, besides the named groups."""

    #: A correction's layer, the digest of a part's rows, and whether that part is on.
    switches: tuple[tuple[str, str, bool], ...]
    layer: str


class Backup(MyGroups):
    """The part of a backup that changes. It goes before what the backup's `.fifa` file says."""

    decisions: Decisions | None = None
    #: Digests of the decisions and the settings with which the analysis was first opened.
    origin: tuple[str, ...] = ()


# Pickles


class Projection(Record):
    layers: dict[str, int]
    origin: Origin
    centre: Array | None = None
    axes: Array | None = None


class Network(Record):
    #: The bytes of an ONNX model, or the user's own function or PyTorch module.
    model: Any


class Scale(Record):
    name: str
    low: float
    median: float
    high: float


class Encoder(Record):
    setup: Setup = Setup()
    probabilities: tuple[str, ...] = ()
    projection: Projection | None = None
    network: Network | None = None
    image_columns: tuple[str, ...] = ()
    image_shape: tuple[int, ...] | None = None
    scales: tuple[Scale, ...] = ()
    inputs: tuple[Variable, ...] = ()


class Table(Record):
    """A small DataFrame, free of the way in which pandas pickles one."""

    columns: dict[str, list[Any]]
    dtypes: dict[str, str]


class Corrector(Record):
    layer: Layer
    encoder: Encoder
    on: list[str]


class CorrectedEstimator(Record):
    corrector: Corrector
    columns: list[str]
    n_features_in: int
    probability_classes: list[str | None]
    gains: Table
    statement: str


class ItemScale(Record):
    variable: Variable
    marks: Array
    is_binned: bool


class Itemiser(Record):
    scales: tuple[ItemScale, ...]


class PatternRows(Record):
    itemiser: Itemiser
    rows: Array
    codes: Array
    labels: Array
    offered: int
    dropped: Array


class PurePatterns(Record):
    rows: Array
    anchors: Array
    columns: Array
    counts: Array
    supports: Array


class PatternSide(Record):
    pure: PurePatterns
    rows: Array
    itemiser: Itemiser


class PatternModel(Record):
    training: PatternRows
    positive: PatternSide
    negative: PatternSide


class TransparentClassifier(Record):
    variables: tuple[Variable, ...]
    n_features_in: int
    itemiser: Itemiser
    #: By class.
    learnt: dict[Any, PatternModel]
    encoder: Encoder = Encoder()


class UpdatedModel(Record):
    estimator: Any
    inputs: tuple[Variable, ...]
    truth: Variable
    is_stand_in: bool = False


class CleanedModel(Record):
    model: UpdatedModel
    encoder: Encoder
