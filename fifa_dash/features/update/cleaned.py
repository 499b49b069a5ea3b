"""An updated network, wrapped in the cleaning that its table needs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Ints
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count
from fifa_dash.data.encoder import Encoder, NewTable
from fifa_dash.data.frames import Table
from fifa_dash.features.update.models import UNUSABLE, Model
from fifa_dash.io.files import RawTable

NEEDS_US = "It cleans its inputs as the analysis does, and so needs FiFa Dash to load."


@dataclass(eq=False)
class CleanedModel:
    """A model that cleans a raw table as the analysis did. It holds none of the analysed rows."""

    model: Model
    encoder: Encoder

    @property
    def estimator(self) -> Any:
        """The plain scikit-learn estimator, for inputs that are clean."""
        return self.model.estimator

    @property
    def classes_(self) -> np.ndarray:
        return self.estimator.classes_

    def predict(self, X: Any) -> np.ndarray:
        """Predict each row. A row that the network cannot take gets NaN."""
        (new := self._encoded(X)).warn()
        return self._outputs(new, "predict")[0].to_numpy(copy=True)

    def predict_proba(self, X: Any) -> np.ndarray:
        (new := self._encoded(X)).warn()
        return self._outputs(new, "predict_proba").to_numpy(copy=True)

    def score(self, X: Any, y: Any) -> float:
        """Return the estimator's own score, on the rows that it can take."""
        rows, inputs = self._usable(self._encoded(X))
        return self.estimator.score(inputs, np.asarray(y)[rows])

    def with_notes(self, table: Table | RawTable, **beside: Any) -> pd.Series:
        """Return the predictions, with `attrs["notes"]` on what could not be used."""
        new = self._encoded(table, **beside)
        predictions, notes = self._outputs(new, "predict")[0].rename(None), list(new.notes)
        if lost := int(predictions.isna().sum()):
            notes.append(f"No prediction for {count(lost, 'row')} with {UNUSABLE}.")
        predictions.attrs["notes"] = notes
        return predictions.set_axis(table.index) if isinstance(table, pd.DataFrame) else predictions

    def _encoded(self, rows: Table | RawTable | np.ndarray, **beside: Any) -> NewTable:
        inputs = self.model.inputs
        if isinstance(rows, np.ndarray):
            rows = pd.DataFrame(rows, columns=[each.name for each in inputs]).infer_objects()
        if not (new := self.encoder.take(rows, inputs, **beside)).size:
            raise InputError("The new table has no rows.")
        return new

    def _usable(self, new: NewTable) -> tuple[Ints, Any]:
        """Return the rows that the estimator can take, and their inputs in its form."""
        table = self.model.table_of(new)
        rows = np.flatnonzero(self.model.can_take(table) & ~new.is_empty)
        has_names = hasattr(self.estimator, "feature_names_in_")
        return rows, table.iloc[rows] if has_names else table.iloc[rows].to_numpy()

    def _outputs(self, new: NewTable, method: str) -> pd.DataFrame:
        rows, inputs = self._usable(new)
        values = getattr(self.estimator, method)(inputs) if len(rows) else np.zeros((0, 1))
        return pd.DataFrame(values, rows).reindex(range(new.size))
