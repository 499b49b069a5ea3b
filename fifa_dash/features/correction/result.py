"""The `Correction`: what it gains, its switches, and its use on new rows."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats
from fifa_dash._utils.errors import InputError
from fifa_dash.data.encoder import Encoder
from fifa_dash.data.frames import Table
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.features.correction import view
from fifa_dash.features.correction.corrector import Corrector
from fifa_dash.features.correction.fitting import FittedCorrection
from fifa_dash.features.correction.gains import Gain, Scorer
from fifa_dash.features.correction.layer import BIAS, Proposal, applied
from fifa_dash.features.correction.settings import LayerChoice
from fifa_dash.groups.findings import SearchContext
from fifa_dash.render.blocks import Section
from fifa_dash.render.result import Result

if TYPE_CHECKING:
    from fifa_dash.estimators.corrected import CorrectedClassifier, CorrectedRegressor

_FIGURES = ("rows", "helped", "harmed", "loss_before", "loss_after", "gain", "low", "high")
_COLUMNS = ("name", "kind", "on", *_FIGURES, "counted", "can_be_on", "rule", "reason")


@dataclass(frozen=True)
class Provenance:
    """What a correction was fitted with. When that changes, it must be fitted again."""

    accuracy: float | None
    #: A digest of the named groups.
    named: str
    #: Per part, a digest of its rows, by which its switch survives a change of name.
    rows: dict[str, str]


class Correction(Result):
    """A layer on top of the model. Its figures describe the parts that are switched on."""

    feature = "correction"

    def __init__(
        self,
        fitted: FittedCorrection,
        context: SearchContext,
        switches: dict[str, bool],
        provenance: Provenance,
    ) -> None:
        self.fitted, self.provenance, self._context = fitted, provenance, context
        self.dataset = dataset = context.dataset
        self.title, self.files, self.notes = dataset.frame.title, dataset.frame.files, ()
        self._parts = {part.name: part for part in fitted.layer.parts}
        self._selected = dict(zip(self._parts, fitted.selected, strict=True))
        self._evidence = dict(zip(self._parts, fitted.evidence, strict=True))
        usable = {name for name, part in self._parts.items() if part.model}
        #: Where the user has overruled the scores, by name.
        self.switches = {name: on for name, on in switches.items() if name in usable}
        #: The user's own names for groups that were found.
        self.aliases: dict[str, str] = {}
        #: The scoring rows before the correction. A gain is the fall in their loss.
        self.outcome = fitted.layer.operating_point.weighted(dataset.outcome.take(fitted.scoring))
        self._scorer = Scorer(self.outcome, context.split.take(fitted.scoring))

    @property
    def layer(self) -> str:
        return "paper" if self.fitted.grid else "local"

    @property
    def variant(self) -> str:
        return self.layer

    @property
    def used_settings(self) -> LayerChoice:
        return LayerChoice(self.layer)

    @property
    def scoring_rows(self) -> np.ndarray:
        """The positions in the table of the rows behind every figure."""
        return self.dataset.positions[self.fitted.scoring]

    @property
    def on(self) -> list[str]:
        """The names of the parts that `predict` applies."""
        return [name for name, is_on in (self._selected | self.switches).items() if is_on]

    def switch(self, name: str, on: bool) -> None:
        """Overrule the scores for a group, or for the "Overall bias"."""
        if not isinstance(on, bool | np.bool_):
            raise InputError(f"A switch is True or False; got {on!r}.")
        known = {each.casefold(): part for each, part in self._parts.items()}
        known |= {alias.casefold(): self._parts[each] for alias, each in self.aliases.items()}
        wanted = str(getattr(name, "name", name)).casefold()
        if (part := known.get(wanted) or known.get(f"group {wanted}")) is None:
            listing = formatting.names(self._parts, most=20) or "none"
            raise InputError(f"The correction has no part {name!r}. Its parts are: {listing}.")
        if on and not part.model:
            raise InputError(f"{part.name} cannot be switched on. {part.remark}")
        rest = {each: state for each, state in self.switches.items() if each != part.name}
        self.switches = rest if on == self._selected[part.name] else rest | {part.name: bool(on)}

    @property
    def corrector(self) -> Corrector:
        return Corrector(self.fitted.layer, Encoder.of(self.dataset), self.on)

    def predict(
        self,
        new_table: Table,
        *,
        embeddings: Any = None,
        images: Any = None,
        probabilities: Any = None,
    ) -> np.ndarray:
        """Return the corrected predictions for a table of inputs and the model's predictions."""
        beside = {"embeddings": embeddings, "images": images, "probabilities": probabilities}
        return self.corrector.predict(new_table, **beside)

    def explain(self, new_table: Table, **beside: Any) -> pd.DataFrame:
        """As `predict`, with the group that took each row, and what it and the bias changed."""
        return self.corrector.explain(new_table, **beside)

    def wrap(self, model: Any) -> CorrectedRegressor | CorrectedClassifier:
        """Return a scikit-learn estimator: your fitted model, and then this correction."""
        from fifa_dash.estimators.corrected import wrapped

        return wrapped(model, self)

    def gains(self) -> pd.DataFrame:
        """Return a line per part, as if it were on, then the whole correction and the baselines."""
        scorer, lines, earlier = self._scorer, [], list[Proposal]()
        for name, part in self._parts.items():
            evidence, on, by_hand = self._evidence[name], name in self.on, name in self.switches
            gain = scorer.of_part(evidence.proposal, earlier)
            if on:
                earlier.append(evidence.proposal)
            reason = view.reason(part, evidence, gain, scorer, on=on, by_hand=by_hand)
            line = _line(name, "bias" if name == BIAS else "group", gain, part.about, reason)
            lines.append(line | {"on": on, "counted": on, "can_be_on": bool(part.model)})
        before, baselines = self.outcome.prediction, self.fitted.baselines.items()
        lines.append(_line("Overall", "overall", scorer.gain(before, self._corrected)))
        lines += [_line(name, "baseline", scorer.gain(before, after)) for name, after in baselines]
        flags = dict.fromkeys(("on", "counted", "can_be_on"), "boolean")
        return pd.DataFrame(lines, columns=_COLUMNS).astype(flags)

    def outcomes(self) -> dict[str, Outcome]:
        """Return the scoring rows before the correction, after it, and after each baseline."""
        before, others = self.outcome, {"Corrected": self._corrected, **self.fitted.baselines}
        return {"Before": before} | {name: before.with_predictions(p) for name, p in others.items()}

    def measures(self) -> pd.DataFrame:
        """Return R², RMSE and the error's mean, spread and ends, or the accuracy, per outcome."""
        return pd.DataFrame({name: each.statistics() for name, each in self.outcomes().items()})

    def confusion(self) -> pd.DataFrame:
        """Count a classifier's scoring rows by `truth` and `prediction`, `before` and `after`."""
        self.outcome.as_classification("A regression has no confusion. See measures().")
        sides = {
            name: pd.DataFrame(each.label_columns).apply(each.decoded).value_counts()
            for name, each in zip(("before", "after"), self.outcomes().values(), strict=False)
        }
        return pd.DataFrame(sides).fillna(0).astype(int).sort_index().reset_index()

    def grid(self) -> pd.DataFrame:
        """Return the paper's layer at each C. The `trial_gain` chooses C, not the scoring rows."""
        if not self.fitted.grid:
            raise InputError("Only the paper's layer has a grid of C. Ask for correction('paper').")
        before = self.outcome
        return pd.DataFrame(
            {
                **asdict(line),
                "gain": self._scorer.gain(before.prediction, after).value,
                **before.with_predictions(after).statistics(),
            }
            for line, after in self.fitted.grid.items()
        )

    @property
    def statement(self) -> str:
        """The gain in a few sentences, and how it stands to the baselines."""
        is_optimistic = bool(self.switches) or any(self._evidence[n].is_optimistic for n in self.on)
        return view.statement(self.fitted, self._scorer, self._corrected, self.on, is_optimistic)

    def copy(self) -> Correction:
        return Correction(self.fitted, self._context, self.switches, self.provenance)

    def frames(self) -> dict[str, pd.DataFrame]:
        return {"gains": self.gains(), "grid": self.grid() if self.fitted.grid else pd.DataFrame()}

    def sheets(self) -> dict[str, pd.DataFrame]:
        return {"Correction": self.gains()}

    def facts(self) -> dict[str, Any]:
        return {
            "layer": self.layer,
            "statement": self.statement,
            "scoring_rows": len(self.scoring_rows),
            "measures": json.loads(self.measures().to_json(double_precision=15)),
        }

    def sections(self) -> list[Section]:
        return [Section("correction", "What a correction would gain", view.blocks(self))]

    @property
    def _corrected(self) -> Floats:
        """The scoring rows' predictions after the parts that are on."""
        return applied(self.outcome.prediction, [self._evidence[name].proposal for name in self.on])


def _line(name: str, kind: str, gain: Gain, rule: str = "", reason: str = "") -> dict[str, Any]:
    return dict(vars(gain), name=name, kind=kind, gain=gain.value, rule=rule, reason=reason)
