"""The checked and coded form of the user's table, on which everything else works."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fifa_dash.arrays import Floats, Ints
from fifa_dash.data import roles as guess
from fifa_dash.data.files import read_table
from fifa_dash.data.grid import unique_names
from fifa_dash.data.outcomes import Outcome, Regression
from fifa_dash.data.roles import Name, Names, Roles, find_column, find_columns
from fifa_dash.data.scoring import Scored, choose_task, score_classification, score_regression
from fifa_dash.data.screening import screen
from fifa_dash.data.variables import Columns, Variable
from fifa_dash.errors import InputError
from fifa_dash.phrasing import count, names

Table: TypeAlias = pd.DataFrame | str | os.PathLike[str]
FEWEST_ROWS = 30


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows that have both a truth and a prediction. Arrays count these rows only."""

    roles: Roles
    outcome: Outcome
    #: The inputs, then the context.
    columns: Columns
    #: Where each row stands in the user's table, which has `table_size` rows.
    positions: Ints
    table_size: int
    time: tuple[Variable, Floats] | None
    ids: Ints | None
    #: What was guessed, left out or passed over, in sentences for the user.
    notes: tuple[str, ...]
    questions: tuple[str, ...]

    @property
    def size(self) -> int:
        return len(self.positions)

    @cached_property
    def inputs(self) -> Columns:
        width = len(self.roles.inputs)
        return Columns(self.columns.variables[:width], self.columns.values[:width])

    def every_column(self) -> dict[str, tuple[Variable, Floats]]:
        """The truth, the prediction, the time, the inputs and the context, by name."""
        outcome, roles = self.outcome, self.roles
        columns = [
            (replace(outcome.variable, name=roles.truth), outcome.truth),
            (replace(outcome.variable, name=roles.prediction), outcome.prediction),
            *([self.time] if self.time else []),
            *zip(self.columns.variables, self.columns.values, strict=True),
        ]
        return {variable.name: (variable, values) for variable, values in columns}


def load_dataset(
    source: Table,
    *,
    truth: Name = None,
    prediction: Name = None,
    task: str | None = None,
    inputs: Names = None,
    context: Names = None,
    id: Name = None,
    time: Name = None,
    probabilities: Names | ArrayLike = None,
    embeddings: ArrayLike | None = None,
    loss: str | None = None,
    tolerance: float | None = None,
) -> Dataset:
    table = as_frame(source, embeddings)
    given = _given_roles(table, truth, prediction, inputs, context, id, time)
    is_guessed, task = task is None, choose_task(table[given.truth], table[given.prediction], task)
    if task == Regression.task:
        if probabilities is not None:
            raise InputError("probabilities are for classifiers. Set task='classification'.")
        scored = score_regression(table[given.truth], table[given.prediction], loss, tolerance)
    else:
        if loss is not None or tolerance is not None:
            raise InputError("loss and tolerance are for regression. Set task='regression'.")
        given, chances = _with_probabilities(table, given, probabilities)
        scored = score_classification(table[given.truth], table[given.prediction], chances)
    _check_size(scored, given, len(table))

    embedded = tuple(table.attrs["embeddings"])
    roles, guesses = _with_guesses(table, given, embedded, guess_inputs=inputs is None)
    if truth is None or prediction is None:
        guesses.insert(
            0, f"Took {roles.truth!r} as the truth and {roles.prediction!r} as the prediction."
        )
    pair = table[[roles.truth, roles.prediction]].head(1_000)
    if (
        is_guessed
        and all(dtype.kind in "iu" for dtype in pair.dtypes)
        and 2 < pair.nunique().max() <= 200
    ):
        guesses.append(f"Took the whole numbers as a {task}; task= (--task) changes that.")
    if probabilities is None and roles.probabilities:
        guesses.append(f"Took {names(roles.probabilities)} as the model's probabilities.")
    if unscored := len(table) - len(scored.positions):
        guesses.append(f"Left out {count(unscored, 'row')} without a truth or a prediction.")

    rows = table.iloc[scored.positions] if unscored else table
    screened = screen(rows, roles, scored.outcome, chosen=inputs is not None)
    return Dataset(
        screened.roles,
        scored.outcome,
        screened.columns,
        scored.positions,
        len(table),
        time=_time(rows[roles.time]) if roles.time else None,
        ids=pd.factorize(rows[roles.id].astype("str"))[0] if roles.id else None,
        notes=(*table.attrs["notes"], *guesses, *scored.notes, *screened.notes),
        questions=tuple(screened.questions),
    )


def as_frame(source: Table, embeddings: ArrayLike | None = None) -> pd.DataFrame:
    """A frame of our own, with distinct text names and rows counted from 0."""
    table: Any = read_table(source) if isinstance(source, str | os.PathLike) else source
    if hasattr(table, "to_pandas"):
        table = table.to_pandas()
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"Give a DataFrame or the path of a file; got a {type(table).__name__}.")
    notes = table.attrs.get("notes")
    if isinstance(table.index, pd.DatetimeIndex) and "time" not in table.columns:
        table = table.assign(time=table.index)
    table = table.set_axis(unique_names(table.columns), axis=1).reset_index(drop=True)
    embedded: list[str] = []
    if embeddings is not None:
        extra = _per_row(embeddings, len(table), "embeddings").add_prefix("embedding_")
        table = pd.concat([table.drop(columns=extra.columns, errors="ignore"), extra], axis=1)
        embedded = list(extra.columns)
    table.attrs = {"notes": notes if isinstance(notes, list) else [], "embeddings": embedded}
    return table


def _per_row(array: ArrayLike, size: int, name: str) -> pd.DataFrame:
    try:
        values = np.asarray(array, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be an array of numbers.") from None
    if values.ndim == 0 or len(values) != size:
        raise InputError(
            f"{name} must have one row for each of the table's {size:,}; got {values.shape}."
        )
    return pd.DataFrame(values.reshape(size, -1))


def _given_roles(
    table: pd.DataFrame,
    truth: Name,
    prediction: Name,
    inputs: Names,
    context: Names,
    id: Name,
    time: Name,
) -> Roles:
    def one(name: Name, role: str) -> str | None:
        return None if name is None else find_column(table, name, role)

    def several(given: Names, role: str) -> tuple[str, ...]:
        return () if given is None else find_columns(table, given, role)

    true = one(truth, "truth")
    predicted = one(prediction, "prediction") or guess.guess_prediction(
        [name for name in table.columns if name != true]
    )
    true = true or guess.guess_truth(list(table.columns), predicted)
    roles = Roles(
        true,
        predicted,
        several(inputs, "inputs"),
        several(context, "context"),
        id=one(id, "id"),
        time=one(time, "time"),
    )
    taken = pd.Index([true, predicted, *roles.inputs, *roles.context])
    if taken.has_duplicates:
        raise InputError(
            f"Column {taken[taken.duplicated()][0]!r} has two roles. "
            "A column is either the truth, the prediction, an input or context."
        )
    return roles


def _with_probabilities(
    table: pd.DataFrame, roles: Roles, given: Any
) -> tuple[Roles, pd.DataFrame]:
    if given is None:
        columns = guess.guess_probabilities(table, _free(table, roles))
    elif isinstance(given, str) or (np.ndim(given) == 1 and len(given) != len(table)):
        columns = find_columns(table, given, "probabilities")
    else:
        chances = _per_row(given, len(table), "probabilities")
        return roles, chances.set_axis(getattr(given, "columns", chances.columns), axis=1)
    return replace(roles, probabilities=columns), table[list(columns)]


def _with_guesses(
    table: pd.DataFrame, roles: Roles, embedded: Iterable[str], *, guess_inputs: bool
) -> tuple[Roles, list[str]]:
    notes = []
    roles = replace(roles, inputs=tuple(dict.fromkeys([*roles.inputs, *embedded])))
    if roles.time is None and (time := guess.guess_time(table, _free(table, roles))):
        roles = replace(roles, time=time)
        notes.append(f"Took {time!r} as the time.")
    ids = guess.guess_ids(table, _free(table, roles))
    if roles.id is None and ids:
        roles = replace(roles, id=ids.pop(0))
        notes.append(f"Took {roles.id!r} as the row id.")
    if not guess_inputs:
        return roles, notes
    if ids:
        notes.append(f"Left out {names(ids)}: ids name rows and do not describe them.")
    free = [name for name in _free(table, roles) if name not in ids]
    return replace(roles, inputs=(*free, *roles.inputs)), notes


def _free(table: pd.DataFrame, roles: Roles) -> list[str]:
    taken = {roles.truth, roles.prediction, roles.id, roles.time}
    taken.update(roles.inputs, roles.context, roles.probabilities)
    return [name for name in table.columns if name not in taken]


def _check_size(scored: Scored, roles: Roles, table_size: int) -> None:
    if (size := len(scored.positions)) < FEWEST_ROWS:
        cause = f"The table has {count(table_size, 'row')}"
        if size < table_size:
            cause += f", {size:,} of them with both {roles.truth!r} and {roles.prediction!r}"
        raise InputError(f"Too few rows. {cause}; an analysis needs at least {FEWEST_ROWS}.")


def _time(column: pd.Series) -> tuple[Variable, Floats]:
    is_number = Variable.of("", column).kind == "number"
    variable = Variable(str(column.name), "number" if is_number else "date")
    if np.isnan(times := variable.encode(column)).all():
        raise InputError(f"Column {column.name!r} holds no dates or numbers. Choose another time.")
    return variable, times
