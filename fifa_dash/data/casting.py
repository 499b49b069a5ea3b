"""Cast the columns in their roles: first as the user names them, then by guessing."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash.data import roles as guess
from fifa_dash.data.frames import per_row
from fifa_dash.data.roles import Name, Names, Roles, find_column, find_columns
from fifa_dash.errors import InputError
from fifa_dash.phrasing import names


def given_roles(
    table: pd.DataFrame,
    truth: Name,
    prediction: Name,
    inputs: Names,
    context: Names,
    id: Name,
    time: Name,
) -> Roles:
    def one(name: Name, role: str) -> str | None:
        return None if name is None else find_column(table.columns, name, role)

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


def with_probabilities(table: pd.DataFrame, roles: Roles, given: Any) -> tuple[Roles, pd.DataFrame]:
    if given is None:
        columns = guess.guess_probabilities(table, _free(table, roles))
    elif isinstance(given, str) or (np.ndim(given) == 1 and len(given) != len(table)):
        columns = find_columns(table, given, "probabilities")
    else:
        chances = per_row(given, len(table), "probabilities")
        return roles, chances.set_axis(getattr(given, "columns", chances.columns), axis=1)
    return replace(roles, probabilities=columns), table[list(columns)]


def with_guesses(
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
        if table[roles.id].astype("str").nunique() < len(table) / 2:
            notes[-1] += " Its values repeat; to look for bad ones, list it in inputs= (--inputs)."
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
