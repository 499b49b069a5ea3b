"""What the user has decided about an analysis, besides its named groups."""

from __future__ import annotations

import hashlib
from dataclasses import replace

from pydantic import BaseModel, ConfigDict

from fifa_dash.analysis.analysis import Analysis
from fifa_dash.features.drift.settings import DriftSettings
from fifa_dash.features.indecision.thresholds import Thresholds
from fifa_dash.features.training_data.settings import SelectionSettings


class Decisions(BaseModel):
    """It is part of a backup's format."""

    model_config = ConfigDict(ser_json_inf_nan="strings")

    #: A correction's layer, the digest of a part's rows, and whether that part is on.
    switches: tuple[tuple[str, str, bool], ...]
    layer: str
    watch: DriftSettings
    plan: SelectionSettings | None
    thresholds: Thresholds | None

    @classmethod
    def of(cls, analysis: Analysis) -> Decisions:
        corrections, kept = analysis.corrections, analysis.kept
        # Of a copy, since a job may be shelving a correction.
        switches = replace(corrections.shelf, kept=dict(corrections.shelf.kept)).switches
        return cls.model_construct(
            switches=tuple(sorted((*key, on) for key, on in switches.items() if on is not None)),
            layer=corrections.usual_layer,
            watch=kept.watch,
            plan=kept.plan,
            thresholds=kept.thresholds,
        )

    @property
    def columns(self) -> tuple[str | None, str | None]:
        """Those for choosing training data. They are guessed when that tab is opened."""
        return (self.plan.category, self.plan.event) if self.plan else (None, None)

    @property
    def digest(self) -> str:
        """It leaves out the `columns`, and so changes only by the user's hand."""
        plan = replace(self.plan or SelectionSettings(), category=None, event=None)
        told = self.model_copy(update={"plan": plan}).model_dump_json()
        return hashlib.sha256(told.encode()).hexdigest()[:16]

    def apply_to(self, analysis: Analysis) -> None:
        shelf, kept = analysis.corrections.shelf, analysis.kept
        shelf.earlier = {(layer, rows): on for layer, rows, on in self.switches}
        for layer, each in shelf.kept.items():
            states = {name: shelf.earlier.get((layer, rows)) for name, rows in each.rows.items()}
            each.correction.switches = {name: on for name, on in states.items() if on is not None}
        if self.layer != analysis.corrections.usual_layer:
            shelf.chosen = self.layer
        kept.watch, kept.plan, kept.thresholds = self.watch, self.plan, self.thresholds
