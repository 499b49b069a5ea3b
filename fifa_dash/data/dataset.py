"""The checked and coded form of the user's table, on which everything else works."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fifa_dash.arrays import Floats, Ints
from fifa_dash.data.casting import given_roles, with_guesses, with_probabilities
from fifa_dash.data.frames import Table, as_frame
from fifa_dash.data.outcomes import Outcome, Regression
from fifa_dash.data.roles import Name, Names, Roles
from fifa_dash.data.scoring import Scored, choose_task, score_classification, score_regression
from fifa_dash.data.screening import screen
from fifa_dash.data.variables import Columns, Variable
from fifa_dash.errors import InputError
from fifa_dash.phrasing import count, names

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
        return self.columns.first(len(self.roles.inputs))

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
    given = given_roles(table, truth, prediction, inputs, context, id, time)
    is_guessed, task = task is None, choose_task(table[given.truth], table[given.prediction], task)
    if task == Regression.task:
        if probabilities is not None:
            raise InputError("probabilities are for classifiers. Set task='classification'.")
        scored = score_regression(table[given.truth], table[given.prediction], loss, tolerance)
    else:
        if loss is not None or tolerance is not None:
            raise InputError("loss and tolerance are for regression. Set task='regression'.")
        given, chances = with_probabilities(table, given, probabilities)
        scored = score_classification(table[given.truth], table[given.prediction], chances)
    _check_size(scored, given, len(table))

    embedded = tuple(table.attrs["embeddings"])
    roles, guesses = with_guesses(table, given, embedded, guess_inputs=inputs is None)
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
