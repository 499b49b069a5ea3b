"""Apply thresholds to new rows, alone or on top of a correction."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fifa_dash._utils.formatting import count
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.encoder import Encoder, NewTable
from fifa_dash.data.frames import Table
from fifa_dash.data.outcome.predictions import CodedTable, Confidence, Output
from fifa_dash.features.correction.corrector import Corrector
from fifa_dash.features.indecision.settings import UNDECIDED, Thresholds
from fifa_dash.features.indecision.thresholds import are_below
from fifa_dash.io.files import RawTable
from fifa_dash.io.grid import unique_names


@dataclass(frozen=True, eq=False)
class Decider:
    """All that deployed thresholds need, and none of the analysed rows."""

    thresholds: Thresholds
    encoder: Encoder
    output: Output
    confidence: Confidence

    @classmethod
    def of(cls, thresholds: Thresholds, dataset: Dataset) -> Decider:
        return cls(thresholds, Encoder.of(dataset), Output.of(dataset), Confidence.of(dataset))

    def predict(self, table: Table | RawTable, **beside: Any) -> np.ndarray:
        (new := self._encoded(table, **beside)).warn()
        return self._explanation(new)["answer"].to_numpy(copy=True)

    def explain(self, table: Table | RawTable, **beside: Any) -> pd.DataFrame:
        lines = self._explanation(new := self._encoded(table, **beside))
        lines.attrs["notes"] = list(new.notes)
        return lines.set_axis(table.index) if isinstance(table, pd.DataFrame) else lines

    def _encoded(self, table: Table | RawTable, **beside: Any) -> NewTable:
        inputs = (each for group in self.thresholds.groups.values() for each in group.variables)
        needed = [self.output.column, *self.confidence.columns, *inputs]
        return self.encoder.take(table, needed, **beside)

    def _explanation(self, new: NewTable) -> pd.DataFrame:
        thresholds, output = self.thresholds, self.output
        rows = CodedTable(new, output)
        codes, confidence = np.nan_to_num(rows.prediction).astype(int), self.confidence.read(rows)
        limits = thresholds.by_code(output.variable.categories)[codes]
        because = np.where(are_below(confidence, limits), "low confidence", "").astype(object)
        for name, group in reversed(thresholds.groups.items()):
            because[group.contains(new) & ~new.is_empty] = name
        because[np.isnan(rows.prediction) | new.left_out()] = ""
        prediction = output.labels_in(new)
        return pd.DataFrame(
            {
                "prediction": prediction,
                "answer": self.masked(prediction, because),
                "confidence": confidence,
                "threshold": np.where(prediction.isna(), np.nan, limits),
                "because": pd.array(because, "str"),
            }
        )

    def masked(self, labels: pd.Series, because: Any) -> pd.Series:
        """Replace the labels that have a reason by "undecided", spelt unlike any class."""
        word = unique_names([*self.output.variable.categories, UNDECIDED])[-1]
        return labels.convert_dtypes().astype(object).mask(np.asarray(because) != "", word)


class CorrectionCounts(NamedTuple):
    rows: int
    changed: int = 0
    undecided: int = 0

    def __str__(self) -> str:
        undecided = f", and left {self.undecided:,} undecided" if self.undecided else ""
        return f"Changed {self.changed:,} of {count(self.rows, 'prediction')}{undecided}."


def corrected_columns(
    corrector: Corrector, decider: Decider | None, table: Table | RawTable, **beside: Any
) -> tuple[pd.DataFrame, CorrectionCounts, list[str]]:
    """Return the columns to add to a table, their tally, and notes on what could not be used."""
    lines = corrector.explain(table, **beside)
    before, notes = lines.pop("prediction"), lines.attrs.pop("notes")
    is_changed = lines["changed"] if "changed" in lines else (lines["corrected"] - before).abs() > 0
    undecided = 0
    if decider:
        because = (answers := decider.explain(table, **beside))["because"]
        is_changed = is_changed & (because == "")
        corrected = decider.masked(lines["corrected"], because).astype("str")
        lines = lines.assign(corrected=corrected, changed=is_changed, undecided=because)
        notes = list(dict.fromkeys([*notes, *answers.attrs["notes"]]))
        undecided = int((because != "").sum())
    ours = {"corrected": f"corrected_{corrector.layer.output.variable.name}"}
    lines = lines.rename(columns=lambda name: ours.get(name, f"correction_{name}"))
    return lines, CorrectionCounts(len(lines), int(is_changed.sum()), undecided), notes
