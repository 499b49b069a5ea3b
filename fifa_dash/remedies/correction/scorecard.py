"""What a fitted correction gains on its scoring rows, under one setting of the switches."""

from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any

import pandas as pd

from fifa_dash.arrays import Floats
from fifa_dash.data.outcomes import Outcome
from fifa_dash.remedies.correction import wording
from fifa_dash.remedies.correction.fitting import Fitted
from fifa_dash.remedies.correction.gains import Gain, Scorer
from fifa_dash.remedies.correction.layer import BIAS, NOTHING, Proposal, applied

BEFORE, AFTER = "Before", "Corrected"
_FLAGS, _TEXTS = ("on", "counted", "can_be_on"), ("rule", "reason")
COLUMNS = ["name", "kind", "on", *(each.name for each in fields(Gain)), *_FLAGS[1:], *_TEXTS]


@dataclass(frozen=True, eq=False)
class Scorecard:
    fitted: Fitted
    scorer: Scorer
    on: list[str]
    switches: dict[str, bool]

    @cached_property
    def outcomes(self) -> dict[str, Outcome]:
        before, others = self.scorer.outcome, {AFTER: self._after, **self.fitted.baselines}
        return {BEFORE: before} | {n: replace(before, prediction=p) for n, p in others.items()}

    def gains(self) -> pd.DataFrame:
        lines = [*self._parts(), *self._unmatched(), *self._wholes()]
        table = pd.DataFrame([dict.fromkeys(_TEXTS, "") | line for line in lines], columns=COLUMNS)
        return table.astype(dict.fromkeys(_FLAGS, "boolean"))

    def statement(self) -> str:
        # A hopeful part that is counted whole was picked by hand; a stand-in never is.
        own = (
            each.is_hopeful and 0 < len(each.counted.rows) == len(each.proposal.rows)
            for each in self.fitted.evidence
        )
        scorer, after, fitted = self.scorer, self._after, self.fitted
        is_blind = not (self.switches or any(own))
        sentences = [
            wording.of_the_gain(scorer, after, fitted.basis, is_blind=is_blind),
            wording.of_the_baselines(scorer, after, fitted.baselines),
            wording.of_the_use(
                scorer, self.on, after, applied(scorer.outcome.prediction, self._on)
            ),
        ]
        return " ".join(filter(None, sentences))

    def _parts(self) -> list[dict[str, Any]]:
        lines: list[dict[str, Any]] = []
        beneath: list[Proposal] = []
        fitted = self.fitted
        for part, evidence, counted in zip(
            fitted.layer.parts, fitted.evidence, self._counted, strict=True
        ):
            gain, is_on = self.scorer.of_part(evidence.proposal, beneath), part.name in self.on
            beneath += [evidence.proposal] * is_on
            state = {"on": is_on, "counted": 2 * len(counted.rows) > len(evidence.proposal.rows)}
            reason = wording.reason(
                part, evidence, gain, **state, by_hand=part.name in self.switches
            )
            line = _line(part.name, "bias" if part.name == BIAS else "group", gain)
            lines.append(
                line | state | {"can_be_on": bool(part.fix), "rule": part.about, "reason": reason}
            )
        return lines

    def _unmatched(self) -> list[dict[str, Any]]:
        gain = self.scorer.of_part(self.fitted.unmatched, self._counted[: self._has_bias])
        line = _line("Other groups", "unmatched", gain)
        return [line | {"counted": True, "reason": wording.UNMATCHED}] * bool(
            gain.rows and not self.switches
        )

    def _wholes(self) -> list[dict[str, Any]]:
        before = self.scorer.outcome.prediction
        ours = _line("Overall", "overall", self.scorer.gain(before, self._after))
        baselines = self.fitted.baselines.items()
        return [ours, *(_line(n, "baseline", self.scorer.gain(before, p)) for n, p in baselines)]

    @cached_property
    def _after(self) -> Floats:
        counted, place = self._counted, self._has_bias
        unmatched = [] if self.switches else [self.fitted.unmatched]
        return applied(
            self.scorer.outcome.prediction, [*counted[:place], *unmatched, *counted[place:]]
        )

    @property
    def _counted(self) -> list[Proposal]:
        """Per part, what the overall figures count. Once the user sets a switch, no choice is blind
        any more, and they show just what is on.
        """
        return self._on if self.switches else [each.counted for each in self.fitted.evidence]

    @property
    def _on(self) -> list[Proposal]:
        parts = zip(self.fitted.layer.parts, self.fitted.evidence, strict=True)
        return [each.proposal if part.name in self.on else NOTHING for part, each in parts]

    @property
    def _has_bias(self) -> bool:
        """It is then the first part."""
        return any(part.name == BIAS for part in self.fitted.layer.parts)


def _line(name: str, kind: str, gain: Gain) -> dict[str, Any]:
    return {"name": name, "kind": kind, **asdict(gain)}
