"""The analysed rows with their original values, for display and export."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Ints, Mask
from fifa_dash.data.cleaning import annotated
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.frames import positions_index
from fifa_dash.data.variables import Variable
from fifa_dash.io.grid import unique_names


class RowTable:
    """The user's table with three added columns: the row's number, its error and its groups."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, roles, table = dataset, dataset.roles, dataset.frame.table
        # The user's own columns keep their names.
        self.number, self.error, self.groups = unique_names([*table, "row", "error", "groups"])[-3:]
        first = [self.number, roles.id, roles.entity, roles.time, roles.truth, roles.prediction]
        added = [*filter(None, first), self.error, self.groups]
        self.columns: list[str] = list(dict.fromkeys([*added, *table]))

    def frame(self, rows: Ints, groups: Mapping[str, Mask]) -> pd.DataFrame:
        """Return these rows of the dataset, indexed by position. "row" counts from 1."""
        dataset = self._dataset
        positions = dataset.positions[rows]
        table = dataset.frame.table.iloc[positions].set_axis(positions_index(positions))
        added = {
            self.number: positions + 1,
            self.error: _rounded_errors(dataset, rows),
            self.groups: group_names({n: each[rows] for n, each in groups.items()}, len(rows)),
        }
        return pd.concat([table, pd.DataFrame(added, table.index)], axis=1)[self.columns]

    def title(self, column: str) -> str:
        """Return a column's heading, with the user's readable name and unit."""
        dataset = self._dataset
        if column == self.error:
            return dataset.outcome.error_heading(column)
        known = dataset.every_column.get(column)
        return (known[0] if known else annotated(Variable(column), dataset.setup)).title

    def ordered(self, members: Mask, by: str | None = None, *, descending: bool = False) -> Ints:
        """Sort the rows by a column, with gaps last, or by default from the worst to the best."""
        rows, dataset = np.flatnonzero(members), self._dataset
        if by is None:
            outcome = dataset.outcome
            return rows[np.lexsort((-outcome.absolute_error[rows], -outcome.loss[rows]))]
        if by in {self.number, self.error}:
            keys = (dataset.positions if by == self.number else dataset.outcome.error)[rows]
        else:
            keys = dataset.values_of(dataset.variable(by, "sorting"))[rows]
        return rows[np.argsort(-keys if descending else keys, kind="stable")]


def group_names(groups: Mapping[str, Mask], size: int) -> Any:
    """Return the names of each row's groups. Each combination is formatted only once."""
    texts, codes = [""], np.zeros(size, int)
    for name, members in groups.items():
        earlier, places = np.unique(codes[members], return_inverse=True)
        codes[members] = len(texts) + places
        texts += [f"{texts[each]}; {name}" if each else name for each in earlier]
    return pd.array(texts, "str")[codes]


def cell_text(cell: object) -> str:
    """Format a cell as it is in the table, but shorten a long float."""
    if isinstance(cell, float | np.floating) and math.isfinite(cell):
        text = text if len(text := str(cell).removesuffix(".0")) <= 12 else f"{cell:.7g}"
        return formatting.number(float(cell), 7).replace(",", "") if "e" in text else text
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, pd.Timestamp) and cell.tz is None:
        return str(cell).removesuffix(":00").removesuffix(" 00:00")
    return str(cell)


def _rounded_errors(dataset: Dataset, rows: Ints) -> np.ndarray:
    """Round off floating-point noise: 441.3 - 440.23 is 1.07, not 1.0699999999999932."""
    outcome = dataset.outcome
    size = np.maximum(np.abs(outcome.truth[rows]), np.abs(outcome.prediction[rows]))
    scale = 10.0 ** np.clip(12 - np.ceil(np.log10(size + 1e-300)), 0, 22)
    return np.round(outcome.error[rows] * scale) / scale
