"""The `Correction`: what it gains, its switches, and its use on new rows."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fifa_dash._utils import formatting
from fifa_dash._utils.errors import InputError
from fifa_dash.data.encoder import Encoder
from fifa_dash.data.frames import Table
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.features.correction import view
from fifa_dash.features.correction.corrector import Corrector
from fifa_dash.features.correction.fitting import Fitted
from fifa_dash.features.correction.gains import scorer_at
from fifa_dash.features.correction.scorecard import Scorecard
from fifa_dash.features.correction.settings import LayerChoice
from fifa_dash.groups.findings import SearchContext
from fifa_dash.render.blocks import Section
from fifa_dash.render.result import Result

if TYPE_CHECKING:
    from fifa_dash.estimators.corrected import CorrectedClassifier, CorrectedRegressor


@dataclass(frozen=True)
class Provenance:
    """What a correction was fitted with, which tells when it must be fitted again."""

    accuracy: float | None
    #: A digest of the named groups.
    named: str
    #: Per part, a digest of its rows, by which its switch is known again under another name.
    rows: dict[str, str]


class Correction(Result):
    """A layer on top of the model. Its figures are of the parts that are switched on."""

    feature = "correction"

    def __init__(
        self,
        fitted: Fitted,
        context: SearchContext,
        switches: dict[str, bool],
        provenance: Provenance,
    ) -> None:
        self.fitted, self.provenance, self._context = fitted, provenance, context
        self.dataset = dataset = context.dataset
        self.title, self.files, self.notes = dataset.frame.title, dataset.frame.files, ()
        self._parts = {part.name: part for part in fitted.layer.parts}
        self._kept = dict(zip(self._parts, fitted.kept, strict=True))
        usable = {name for name, part in self._parts.items() if part.fix}
        #: Where the user has overruled the scores, by name.
        self.switches = {name: on for name, on in switches.items() if name in usable}
        #: The user's own names for groups that were found.
        self.aliases: dict[str, str] = {}
        scoring = fitted.scoring
        point, outcome = fitted.layer.operating_point, context.dataset.outcome
        self._scorer = scorer_at(point, outcome.take(scoring), context.split.take(scoring))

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
    def outcome(self) -> Outcome:
        """The scoring rows before the correction. A gain is the fall in their loss."""
        return self._scorer.outcome

    @property
    def scoring_rows(self) -> np.ndarray:
        """The positions in the table of the rows behind every figure."""
        return self.dataset.positions[self.fitted.scoring]

    @property
    def on(self) -> list[str]:
        """The names of the parts that `predict` applies."""
        return [name for name, is_on in (self._kept | self.switches).items() if is_on]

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
        if on and not part.fix:
            raise InputError(f"{part.name} cannot be switched on. {part.remark}")
        others = {each: state for each, state in self.switches.items() if each != part.name}
        self.switches = others if on == self._kept[part.name] else {**others, part.name: bool(on)}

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
        """The corrected predictions for a table with the inputs and the model's predictions."""
        beside = {"embeddings": embeddings, "images": images, "probabilities": probabilities}
        return self.corrector.predict(new_table, **beside)

    def explain(self, new_table: Table, **beside: Any) -> pd.DataFrame:
        """As `predict`, with the group that took each row, and what it and the bias changed."""
        return self.corrector.explain(new_table, **beside)

    def wrap(self, model: Any) -> CorrectedRegressor | CorrectedClassifier:
        """A scikit-learn estimator: your fitted model, and then this correction."""
        from fifa_dash.estimators.corrected import wrapped

        return wrapped(model, self)

    def gains(self) -> pd.DataFrame:
        """A line per part, as if it were on; then the whole correction, and the two baselines."""
        return self._scorecard.gains()

    def outcomes(self) -> dict[str, Outcome]:
        """The scoring rows before the correction, after it, and after each baseline."""
        return self._scorecard.outcomes

    def measures(self) -> pd.DataFrame:
        """R², RMSE and the error's mean, spread and ends, or the accuracy, for each of those."""
        return pd.DataFrame({name: each.statistics() for name, each in self.outcomes().items()})

    def confusion(self) -> pd.DataFrame:
        """A classifier's scoring rows by `truth` and `prediction`, `before` and `after`."""
        self.outcome.as_classification("A regression has no confusion. See measures().")
        sides = {
            name: pd.DataFrame(each.label_columns).apply(each.decoded).value_counts()
            for name, each in zip(("before", "after"), self.outcomes().values(), strict=False)
        }
        return pd.DataFrame(sides).fillna(0).astype(int).sort_index().reset_index()

    def grid(self) -> pd.DataFrame:
        """The paper's layer at each C. The `trial_gain` chooses; the scoring rows do not."""
        if not self.fitted.grid:
            raise InputError("Only the paper's layer has a grid of C. Ask for correction('paper').")
        before = self._scorer.outcome
        return pd.DataFrame(
            {
                **asdict(line),
                "gain": self._scorer.gain(before.prediction, after).gain,
                **before.with_predictions(after).statistics(),
            }
            for line, after in self.fitted.grid.items()
        )

    @property
    def statement(self) -> str:
        """The gain in a few sentences, and how it stands to the baselines."""
        return self._scorecard.statement()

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
    def _scorecard(self) -> Scorecard:
        return Scorecard(self.fitted, self._scorer, self.on, self.switches)
