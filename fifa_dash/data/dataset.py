"""The checked and coded form of the user's table, on which everything else works."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash.data.cleaning import cleaned_column, labelled
from fifa_dash.data.entities import Entities
from fifa_dash.data.frames import Frame
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.data.positions import as_mask
from fifa_dash.data.roles.naming import Roles
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import Columns, Variable
from fifa_dash.io.column_names import ID_WORDS, find_column, name_words


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows that are kept and have a truth and a prediction. Arrays count these rows only."""

    #: The user's table with all its rows, and what they decided about it.
    frame: Frame
    setup: Setup
    roles: Roles
    outcome: Outcome
    #: The inputs, then the context.
    columns: Columns
    #: Where each row stands in the user's table.
    positions: Ints
    time: tuple[Variable, Floats] | None
    #: What was guessed, left out or passed over, in sentences for the user.
    notes: tuple[str, ...]
    #: Per input that may have been recorded after the outcome.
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
    def settled(self) -> Setup:
        """The setup with the guesses that another table, or another run, should not make anew."""
        roles = self.roles
        return replace(
            self.setup,
            truth=roles.truth,
            prediction=roles.prediction,
            task=self.outcome.task,
            id=roles.id,
            time=roles.time,
        )

    @cached_property
    def inputs(self) -> Columns:
        return self.columns.first(len(self.roles.inputs))

    @property
    def own_inputs(self) -> list[str]:
        """Those that are the table's, and stand for no embeddings."""
        embedded = set(self.frame.embedded)
        return [name for name in self.roles.inputs if name not in embedded]

    @property
    def offered(self) -> list[str]:
        """The columns that a model without names for them may have had, constant ones too."""
        roles = self.roles
        others = {roles.truth, roles.prediction, roles.id, roles.time, *roles.probabilities}
        others.update(
            n for n in self.named_entities.keys() - {*roles.inputs} if name_words(n) & ID_WORDS
        )
        return list(self.setup.inputs or [n for n in self.frame.table if n not in others])

    @property
    def components(self) -> list[str]:
        """The columns that stand for embeddings too wide to be columns themselves."""
        embeddings = self.frame.embeddings
        return self.frame.embedded if embeddings and embeddings.projection.axes is not None else []

    @cached_property
    def ids(self) -> Ints | None:
        """A number per id."""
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
        predicted = labelled(replace(outcome.variable, name=self.roles.prediction), self.setup)
        columns = [
            (outcome.variable, outcome.truth),
            (replace(predicted, unit=outcome.variable.unit), outcome.prediction),
            *([self.time] if self.time else []),
            *zip(self.columns.variables, self.columns.values, strict=True),
        ]
        return {variable.name: (variable, values) for variable, values in columns}

    def variable(self, name: object, purpose: str) -> Variable:
        """How any column of the table is coded, whatever its role."""
        name = find_column(self.frame.table.columns, name, purpose)
        if known := self._coded(name):
            return known[0]
        return labelled(Variable.of(name, self.cells(name)), self.setup)

    def values_of(self, variable: Variable) -> Floats:
        """Coded as `variable` says, which may stem from another table."""
        if (known := self._coded(variable.name)) and known[0] == variable:
            return known[1]
        name = find_column(self.frame.table.columns, variable.name, "this group")
        return variable.encode(self.cells(name))

    def _coded(self, name: str) -> tuple[Variable, Floats] | None:
        return self.every_column.get(name) or self.named_entities.get(name)

    def members(self, rows: Any) -> Mask:
        """A group, positions in the table or a mask over it; or None for all."""
        if rows is None:
            return np.ones(self.size, bool)
        return as_mask(rows, self.frame)[self.positions]

    def take(self, rows: Ints | Mask) -> Dataset:
        """These rows alone, coded as before."""
        return replace(
            self,
            outcome=self.outcome.take(rows),
            columns=self.columns.take(rows),
            positions=self.positions[rows],
            time=(self.time[0], self.time[1][rows]) if self.time else None,
            entities=tuple(each.take(rows) for each in self.entities),
        )

    def with_components_of(self, rows: Mask) -> Dataset:
        """With the embeddings reduced as they would be had there been only these rows."""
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
