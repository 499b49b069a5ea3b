"""The validated and encoded form of the user's table, on which everything else works."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.data.cleaning import annotated, cleaned_column
from fifa_dash.data.entities import Entities
from fifa_dash.data.frames import Frame, as_mask
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.data.roles.guessing import Roles
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import Columns, Variable
from fifa_dash.io.column_names import ID_WORDS, find_column, name_words


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows that are kept and have a truth and a prediction. Arrays count these rows only."""

    #: The user's table with all its rows.
    frame: Frame
    setup: Setup
    roles: Roles
    outcome: Outcome
    #: The inputs, then the context.
    columns: Columns
    #: Each row's position in the user's table.
    positions: Ints
    time: tuple[Variable, Floats] | None
    #: What was guessed, left out or passed over, in sentences for the user.
    notes: tuple[str, ...]
    #: A question for the user about each input that may have been recorded after the outcome.
    questions: dict[str, str]
    #: Each grouping of the rows into patients, machines or the like; the main one first.
    entities: tuple[Entities, ...] = ()

    @property
    def size(self) -> int:
        return len(self.positions)

    @property
    def table_size(self) -> int:
        return len(self.frame.table)

    @property
    def resolved_setup(self) -> Setup:
        """The setup with the guessed task and main roles filled in, so that later runs agree."""
        roles = {role: getattr(self.roles, role) for role in ("truth", "prediction", "id", "time")}
        return replace(self.setup, task=self.outcome.task, **roles)

    @cached_property
    def inputs(self) -> Columns:
        return self.columns.first(len(self.roles.inputs))

    @property
    def own_inputs(self) -> list[str]:
        """The inputs that are columns of the table, and not derived from embeddings."""
        embedded = set(self.frame.embedded)
        return [name for name in self.roles.inputs if name not in embedded]

    @property
    def model_columns(self) -> list[str]:
        """The columns that a model without feature names may have seen, constant ones included."""
        roles = self.roles
        ids = [n for n in self.named_entities if n not in roles.inputs and name_words(n) & ID_WORDS]
        others = {roles.truth, roles.prediction, roles.id, roles.time, *roles.probabilities, *ids}
        return list(self.setup.inputs or [n for n in self.frame.table if n not in others])

    @property
    def components(self) -> list[str]:
        """The columns that hold principal components of wide embeddings."""
        embeddings = self.frame.embeddings
        return self.frame.embedded if embeddings and embeddings.projection.axes is not None else []

    @cached_property
    def ids(self) -> Ints | None:
        """An integer code for each row's id."""
        if self.roles.id is None:
            return None
        return pd.factorize(self.cells(self.roles.id).astype("str"))[0]

    @property
    def named_entities(self) -> dict[str, tuple[Variable, Floats]]:
        return {e.variable.name: (e.variable, e.values) for e in self.entities if e.variable}

    @cached_property
    def every_column(self) -> dict[str, tuple[Variable, Floats]]:
        """The truth, the prediction, the time, the inputs and the context, by name."""
        outcome = self.outcome
        predicted = annotated(replace(outcome.variable, name=self.roles.prediction), self.setup)
        columns = [
            (outcome.variable, outcome.truth),
            (replace(predicted, unit=outcome.variable.unit), outcome.prediction),
            *([self.time] if self.time else []),
            *zip(self.columns.variables, self.columns.values, strict=True),
        ]
        return {variable.name: (variable, values) for variable, values in columns}

    def variable(self, name: object, purpose: str) -> Variable:
        """Return the encoding of any column of the table. An error names the `purpose`."""
        name = find_column(self.frame.table.columns, name, purpose)
        if known := self._encoded(name):
            return known[0]
        return annotated(Variable.of(name, self.cells(name)), self.setup)

    def values_of(self, variable: Variable) -> Floats:
        """Return a column as encoded by `variable`, which may come from another table."""
        if (known := self._encoded(variable.name)) and known[0] == variable:
            return known[1]
        name = find_column(self.frame.table.columns, variable.name, "this group")
        return variable.encode(self.cells(name))

    def _encoded(self, name: str) -> tuple[Variable, Floats] | None:
        return self.every_column.get(name) or self.named_entities.get(name)

    def members(self, rows: Any) -> Mask:
        """Return a mask from a group, from positions or a mask in the table, or None for all."""
        if rows is None:
            return np.ones(self.size, bool)
        return as_mask(rows, self.frame)[self.positions]

    def take(self, rows: Ints | Mask) -> Dataset:
        return replace(
            self,
            outcome=self.outcome.take(rows),
            columns=self.columns.take(rows),
            positions=self.positions[rows],
            time=(self.time[0], self.time[1][rows]) if self.time else None,
            entities=tuple(each.take(rows) for each in self.entities),
        )

    def with_components_of(self, rows: Mask) -> Dataset:
        """Refit the principal components of the embeddings on `rows` alone."""
        embeddings = self.frame.embeddings
        if embeddings is None or (axes := embeddings.projection.axes) is None:
            return self
        projection = embeddings.projection.fitted(embeddings.values, self.positions[rows])
        # Fewer rows may have fewer components, and the others are then 0.
        assert projection.axes is not None
        padded = np.pad(projection.axes, [(0, 0), (0, axes.shape[1])])[:, : axes.shape[1]]
        projection = replace(projection, axes=padded)
        frame = self.frame.with_embeddings(replace(embeddings, projection=projection))
        values = self.columns.values.copy()
        for name in self.columns.places.keys() & set(frame.embedded):
            values[self.columns.places[name]] = frame.table[name].to_numpy()[self.positions]
        return replace(self, frame=frame, columns=replace(self.columns, values=values))

    def cells(self, name: str) -> pd.Series:
        return cleaned_column(self.frame.table, name, self.setup).iloc[self.positions]
