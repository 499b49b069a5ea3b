"""Apply a correction layer to new rows."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash.data.encoder import Encoder, NewTable
from fifa_dash.data.frames import Table
from fifa_dash.data.outcome.predictions import CodedTable
from fifa_dash.data.variables import Variable, label_key
from fifa_dash.features.correction.layer import BIAS, Layer
from fifa_dash.io.files import RawTable


@dataclass(frozen=True, eq=False)
class Corrector:
    """All that a deployed correction needs, and none of the analysed rows."""

    layer: Layer
    encoder: Encoder
    #: The names of the parts that are switched on.
    on: Collection[str]

    def predict(self, table: Table | RawTable, **beside: Any) -> np.ndarray:
        new = self.encoder.take(table, self._in_use.variables, **beside)
        new.warn()
        return self._explanation(new)["corrected"].to_numpy(copy=True)

    def explain(self, table: Table | RawTable, **beside: Any) -> pd.DataFrame:
        lines = self._explanation(new := self.encoder.take(table, self._in_use.variables, **beside))
        lines.attrs["notes"] = list(new.notes)
        return lines.set_axis(table.index) if isinstance(table, pd.DataFrame) else lines

    @property
    def _in_use(self) -> Layer:
        """The layer with the parts that are off emptied, so that their columns are not required."""
        parts = (
            part if part.name in self.on else replace(part, model=None, definition=None)
            for part in self.layer.parts
        )
        return replace(self.layer, parts=tuple(parts))

    def _explanation(self, new: NewTable) -> pd.DataFrame:
        """Return per row the prediction, its correction, and the group that made it."""
        coded = CodedTable(new, output := self.layer.output)
        for feature in self.layer.design.features:
            feature.check(coded)
        before = coded.prediction
        after, bias, groups = before.copy(), np.zeros(new.size), np.full(new.size, "", object)
        proposals = self._in_use.proposals(new, ~(new.left_out() | new.is_empty))
        for part, proposal in zip(self.layer.parts, proposals, strict=True):
            if part.name in self.on:
                after[rows := proposal.rows] = proposal.values
                if part.name == BIAS:
                    bias[rows] = proposal.values - before[rows]
                else:
                    groups[rows] = part.name
        if not output.variable.categories:
            change = np.where(groups == "", 0, after - before - bias)
            changes = {"bias_change": bias, "group_change": change}
        else:
            changes = {"changed": (after != before) & (groups != "")}
            before = output.labels_in(new)
            after = _relabelled(before, after, changes["changed"], output.variable)
        group = pd.array(groups, dtype="str")
        return pd.DataFrame({"prediction": before, "corrected": after, "group": group, **changes})


def _relabelled(cells: pd.Series, codes: Floats, rows: Mask, classes: Variable) -> pd.Series:
    """Return the cells with the classes `codes` in `rows`, spelt and typed like the others."""
    if not rows.any():
        return cells
    present = cells.dropna().astype(object).infer_objects()
    own = {classes.key_of(cell): cell for cell in present.unique().tolist()}
    labels = [
        own.get(classes.key_of(each[-1]), _typed_like(each[-1], present))
        for each in classes.spellings
    ]
    result = cells.to_numpy(object, copy=True)
    result[rows] = np.array(labels, object)[codes[rows].astype(int)]
    return pd.Series(result).infer_objects()


def _typed_like(label: object, cells: pd.Series) -> object:
    """Return the label in the type of the cells."""
    key = label_key(label)
    if types.is_bool_dtype(cells):
        return {"0": False, "1": True}.get(key, label)
    if types.is_numeric_dtype(cells):
        return int(key) if key.removeprefix("-").isdecimal() else label
    return str(label) if len(cells) else label
