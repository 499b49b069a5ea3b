"""Cast the columns in their roles: first as the user names them, then by guessing."""

from contextlib import suppress
from dataclasses import replace

import pandas as pd

from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import names
from fifa_dash.data.entities import are_many
from fifa_dash.data.frames import Frame
from fifa_dash.data.outcome.scores import holds_scores
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.data.roles import naming as guess
from fifa_dash.data.roles.model_outputs import guess_probabilities, other_outputs
from fifa_dash.data.roles.naming import Roles
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import Variable
from fifa_dash.io.column_names import find_column, find_columns, name_words


def given_roles(table: pd.DataFrame, setup: Setup) -> Roles:
    def one(name: str | None, role: str) -> str | None:
        return None if name is None else find_column(table.columns, name, role)

    inputs = find_columns(table, setup.inputs or (), "inputs")
    context = find_columns(table, setup.context, "context")
    true = one(setup.truth, "truth")
    free = [name for name in table.columns if name not in context]
    predicted = (
        one(setup.prediction, "prediction")
        or _predicted_labels(table, free, true)
        or guess.guess_prediction([name for name in free if name != true])
    )
    true = true or guess.guess_truth(free, predicted)
    taken = pd.Index([true, predicted, *inputs, *context])
    if taken.has_duplicates:
        raise InputError(
            f"Column {taken[taken.duplicated()][0]!r} has two roles. "
            "A column is either the truth, the prediction, an input or context."
        )
    keys = {role: one(getattr(setup, role), role) for role in ("id", "time", "entity")}
    if keys["entity"] in {true, predicted}:
        raise InputError(f"Column {keys['entity']!r} cannot be both the outcome and the entity.")
    return Roles(true, predicted, inputs, context, (), *keys.values())


def _predicted_labels(table: pd.DataFrame, free: list[str], true: str | None) -> str | None:
    """Where both a classifier's labels and its scores are named like predictions, the labels."""
    named = [n for n in free if n != true and name_words(n) & guess.PREDICTION_WORDS]
    if len(named) < 2:
        return None
    labelled = [name for name in named if not holds_scores(table[name])]
    with suppress(InputError):
        predicted = guess.guess_prediction(labelled)
        truth = table[true or guess.guess_truth(free, predicted)]
        if not holds_scores(truth):
            codes = Variable.of_labels("", truth).encode(table[predicted])
            return predicted if (codes >= 0).mean() > 0.5 else None
    return None


def with_probabilities(table: pd.DataFrame, roles: Roles, given: tuple[str, ...] | None) -> Roles:
    if given is None:
        return replace(roles, probabilities=guess_probabilities(table, _free(table, roles), roles))
    return replace(roles, probabilities=find_columns(table, given, "probabilities"))


def with_guesses(
    table: pd.DataFrame, roles: Roles, frame: Frame, *, guess_inputs: bool
) -> tuple[Roles, list[str], list[str]]:
    """The roles, the columns that name entities, and notes on what was guessed."""
    notes = []
    embedded = [name for name in frame.embedded if name in table and name not in roles.context]
    roles = replace(roles, inputs=(*(n for n in roles.inputs if n not in embedded), *embedded))
    if roles.time is None and (time := guess.guess_time(table, _free(table, roles))):
        roles = replace(roles, time=time)
        notes.append(f"Took {time!r} as the time.")
    pictured = set(frame.images.columns if frame.images else ())
    free = [name for name in _free(table, roles) if name not in pictured]
    key = [frame.key] if frame.key and frame.key in free else []
    entities = _entities(table, roles, free)
    ids = [n for n in dict.fromkeys([*key, *guess.guess_ids(table, free)]) if n not in entities]
    if roles.id is None and ids:
        roles = replace(roles, id=ids.pop(0))
        notes.append(f"Took {roles.id!r} as the row id.")
    if not guess_inputs:
        return roles, entities, notes
    if ids:
        notes.append(f"Left out {names(ids)}: ids name rows and do not describe them.")
    # A dozen machines describe their rows. Of a thousand patients, the next row has a new one.
    many = [n for n in entities if are_many(pd.factorize(table[n].dropna().astype("str"))[0])]
    free = [name for name in free if name not in {*ids, *many, roles.id}]
    return replace(roles, inputs=(*free, *roles.inputs)), entities, notes


def without_outputs(
    table: pd.DataFrame, roles: Roles, frame: Frame, outcome: Outcome
) -> tuple[Roles, list[str]]:
    """The guessed inputs that are a model's outputs become context."""
    offered = [name for name in roles.inputs if name not in frame.embedded]
    if not (outputs := other_outputs(table, offered, roles, outcome)):
        return roles, []
    inputs = tuple(name for name in roles.inputs if name not in outputs)
    note = (
        f"Took {names(outputs)} as context: a model's outputs form no groups. "
        "To keep a real input, list it among the inputs."
    )
    return replace(roles, inputs=inputs, context=(*roles.context, *outputs)), [note]


def _entities(table: pd.DataFrame, roles: Roles, free: list[str]) -> list[str]:
    given = [roles.entity] if roles.entity else []
    if roles.id and guess.repeats(ids := table[roles.id], ids.astype("str").nunique()):
        given.append(roles.id)
    return list(dict.fromkeys([*given, *guess.guess_entities(table, [*free, *roles.inputs])]))


def _free(table: pd.DataFrame, roles: Roles) -> list[str]:
    taken = {roles.truth, roles.prediction, roles.id, roles.time}
    taken.update(roles.inputs, roles.context, roles.probabilities)
    return [name for name in table.columns if name not in taken]
