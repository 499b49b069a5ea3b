"""A fitted correction layer: which rows each of its parts takes, and how it corrects them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.data.outcome.predictions import CodedTable, Output
from fifa_dash.data.variables import EncodedRows, Variable
from fifa_dash.features.correction.operating_point import OperatingPoint
from fifa_dash.groups.regions.shapes import Region
from fifa_dash.stats.design import Design

BIAS = "Overall bias"
#: The class that stands for leaving a prediction as it is.
KEEP = -1


@dataclass(frozen=True)
class Linear:
    """A linear model with one score per intercept. Without weights, the scores are constant."""

    intercepts: tuple[float, ...]
    #: Per score, a weight for each of the layer's `design.columns`.
    weights: tuple[tuple[float, ...], ...] = ()
    #: Each column's range in the training rows. New rows are clipped to it, to avoid extrapolation.
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()

    @classmethod
    def of(cls, intercepts: Floats, weights: Floats, training: Floats | None = None) -> Linear:
        ends = () if training is None else (training.min(axis=0), training.max(axis=0))
        lines = tuple(map(tuple, weights.tolist()))
        return cls(tuple(intercepts.tolist()), lines, *(tuple(end.tolist()) for end in ends))

    def scores(self, matrix: Floats) -> Floats:
        if not self.weights:
            return np.tile(self.intercepts, (len(matrix), 1))
        matrix = np.clip(matrix, self.low, self.high) if self.low else matrix
        return matrix @ np.transpose(self.weights) + self.intercepts


@dataclass(frozen=True)
class LocalModel:
    """A model of the error, or with `classes`, a model of the true class with a score for each."""

    linear: Linear
    classes: tuple[int, ...] = ()

    def corrected(self, matrix: Floats, prediction: Floats, point: OperatingPoint) -> Floats:
        scores = self.linear.scores(matrix)
        if not self.classes:
            return prediction - scores[:, 0]
        chosen = point.decide(scores, np.array(self.classes), prediction)
        return np.where(chosen == KEEP, prediction, chosen)


@dataclass(frozen=True)
class Part:
    """The correction of one group, or of the overall bias."""

    name: str
    #: The group's rule, or what the part does.
    about: str = ""
    #: None for a part that cannot be applied.
    model: LocalModel | None = None
    #: The region to correct. A part with neither this nor a classifier takes every row.
    definition: Region | None = None
    #: The paper's one-versus-rest classifier. A row goes to the part that scores it highest.
    classifier: Linear | None = None
    #: Why the part does or does not qualify.
    remark: str = ""


@dataclass(frozen=True, eq=False)
class Proposal:
    """The rows that one part takes, and its corrected predictions for them."""

    rows: Ints
    values: Floats


NOTHING = Proposal(np.zeros(0, int), np.zeros(0))


@dataclass(frozen=True)
class Bounds:
    """The natural bounds of a regression's truth, which no corrected value passes."""

    low: float | None = None
    high: float | None = None
    largest_error: float = 0.0

    def clip(self, corrected: Floats, prediction: Floats) -> Floats:
        """Clip, except where the prediction itself passes a bound by more than the largest error.

        The bound is then not a real one, as when summer's temperatures are followed by winter's.
        """
        clipped = np.clip(corrected, self.low, self.high)
        beyond = np.abs(prediction - np.clip(prediction, self.low, self.high))
        return np.where(beyond > self.largest_error, corrected, clipped)


@dataclass(frozen=True)
class Layer:
    """The parts of a correction, and what they share."""

    output: Output
    design: Design
    #: Where two parts that are switched on take one row, the later one corrects it.
    parts: tuple[Part, ...]
    operating_point: OperatingPoint = OperatingPoint()  # noqa: RUF009
    bounds: Bounds = Bounds()

    @property
    def variables(self) -> list[Variable]:
        """The columns that a new table must have."""
        defining = (v for part in self.parts if part.definition for v in part.definition.variables)
        features = (each.variable for each in self.design.features)
        return [self.output.column, *features, *defining]

    def proposals(self, source: EncodedRows, allowed: Mask | bool = True) -> list[Proposal]:
        """Return each part's proposal for the `allowed` rows, whether or not the part is on."""
        coded = CodedTable(source, self.output)
        # A missing prediction, or a class that the analysis never saw, is left alone.
        is_known, winners = coded.is_predicted & allowed, self._winners(coded)
        proposals = []
        for place, part in enumerate(self.parts):
            taken = is_known & (part.definition.contains(coded) if part.definition else True)
            rows = np.flatnonzero(taken & (winners == place) if part.classifier else taken)
            proposals.append(self._proposal(part.model, coded, rows) if part.model else NOTHING)
        return proposals

    def _proposal(self, model: LocalModel, coded: CodedTable, rows: Ints) -> Proposal:
        prediction, point = coded.prediction, self.operating_point
        # A constant needs no columns.
        design = self.design if model.linear.weights else Design.from_features(())
        pieces = design.matrices(coded, rows)
        values = [model.corrected(matrix, prediction[some], point) for some, matrix in pieces]
        return Proposal(rows, self.bounds.clip(np.concatenate(values), prediction[rows]))

    def _winners(self, coded: CodedTable) -> Ints:
        """Return per row the part whose classifier scores it highest and above 0, or else -1."""
        rivals = {place: p.classifier for place, p in enumerate(self.parts) if p.classifier}
        winners = np.full(coded.size, -1)
        if not rivals:
            return winners
        for rows, matrix in self.design.matrices(coded, np.arange(coded.size)):
            scores = np.hstack([each.scores(matrix) for each in rivals.values()])
            best = np.take(list(rivals), scores.argmax(axis=1))
            winners[rows] = np.where(scores.max(axis=1) > 0, best, -1)
        return winners


def applied(prediction: Floats, proposals: Sequence[Proposal]) -> Floats:
    """Return the predictions after the proposals, of which a later overrides an earlier."""
    corrected = prediction.copy()
    for proposal in proposals:
        corrected[proposal.rows] = proposal.values
    return corrected
