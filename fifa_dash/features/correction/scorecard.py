"""What a fitted correction gains on its scoring rows, under one setting of the switches."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from fifa_dash._utils.arrays import Floats
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.features.correction import view
from fifa_dash.features.correction.evidence import Evidence
from fifa_dash.features.correction.fitting import Fitted
from fifa_dash.features.correction.gains import Gain, Scorer
from fifa_dash.features.correction.layer import BIAS, Proposal, applied

BEFORE, AFTER = "Before", "Corrected"
_FLAGS, _TEXTS = ("on", "counted", "can_be_on"), ("rule", "reason")
_FIGURES = ("rows", "helped", "harmed", "loss_before", "loss_after", "gain", "low", "high")
COLUMNS = ["name", "kind", "on", *_FIGURES, *_FLAGS[1:], *_TEXTS]


@dataclass(frozen=True, eq=False)
class Scorecard:
    fitted: Fitted
    scorer: Scorer
    on: list[str]
    switches: dict[str, bool]

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        before, others = self.scorer.outcome, {AFTER: self._after, **self.fitted.baselines}
        return {BEFORE: before} | {n: before.with_predictions(p) for n, p in others.items()}

    def gains(self) -> pd.DataFrame:
        lines = [*self._parts(), *self._wholes()]
        table = pd.DataFrame([dict.fromkeys(_TEXTS, "") | line for line in lines], columns=COLUMNS)
        return table.astype(dict.fromkeys(_FLAGS, "boolean"))

    def statement(self) -> str:
        scorer, after, fitted = self.scorer, self._after, self.fitted
        is_blind = not (self.switches or any(each.is_hopeful for each in self._in_use))
        sentences = [
            view.of_the_gain(scorer, after, fitted.basis, self.on, is_blind=is_blind),
            view.of_the_entities([p for p in fitted.layer.parts if p.name in self.on], scorer),
            view.of_the_costs(scorer.outcome, fitted.layer.operating_point),
            view.of_the_baselines(scorer, after, fitted.baselines),
        ]
        return " ".join(filter(None, sentences))

    def _parts(self) -> list[dict[str, Any]]:
        lines: list[dict[str, Any]] = []
        beneath: list[Proposal] = []
        for part, evidence in zip(self.fitted.layer.parts, self.fitted.evidence, strict=True):
            gain, is_on = self.scorer.of_part(evidence.proposal, beneath), part.name in self.on
            if is_on:
                beneath.append(evidence.proposal)
            by_hand = part.name in self.switches
            reason = view.reason(part, evidence, gain, self.scorer, on=is_on, by_hand=by_hand)
            state = {"on": is_on, "counted": is_on, "can_be_on": bool(part.fix)}
            line = _line(part.name, "bias" if part.name == BIAS else "group", gain)
            lines.append(line | state | {"rule": part.about, "reason": reason})
        return lines

    def _wholes(self) -> list[dict[str, Any]]:
        before = self.scorer.outcome.prediction
        ours = _line("Overall", "overall", self.scorer.gain(before, self._after))
        baselines = self.fitted.baselines.items()
        return [ours, *(_line(n, "baseline", self.scorer.gain(before, p)) for n, p in baselines)]

    @cached_property
    def _after(self) -> Floats:
        return applied(self.scorer.outcome.prediction, [each.proposal for each in self._in_use])

    @property
    def _in_use(self) -> list[Evidence]:
        parts = zip(self.fitted.layer.parts, self.fitted.evidence, strict=True)
        return [each for part, each in parts if part.name in self.on]


def _line(name: str, kind: str, gain: Gain) -> dict[str, Any]:
    return {"name": name, "kind": kind, **{each: getattr(gain, each) for each in _FIGURES}}
