"""Assign the columns to roles: as the user names them, then by guessing, then by screening."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, exact, names
from fifa_dash.data.cleaning import annotated
from fifa_dash.data.entities import are_many
from fifa_dash.data.frames import Frame
from fifa_dash.data.outcome.scores import holds_scores
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.data.roles import guessing
from fifa_dash.data.roles.guessing import Roles
from fifa_dash.data.roles.leaks import find_leaks
from fifa_dash.data.roles.model_outputs import guess_probabilities, other_outputs
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import Columns, Variable
from fifa_dash.io.column_names import find_column, find_columns, name_words
from fifa_dash.io.parsing import mask_missing

#: What loggers write for a missing reading.
PLACEHOLDERS = {-99, -200, -999, -999.25, -999.9, -9999, -32768, -99999}
PLACEHOLDERS |= {999, 9999, 32767, 65535, 99999}
#: A column is free text if its distinct values exceed this number, and this share of its cells.
FREE_TEXT_VALUES, FREE_TEXT_SHARE = 20, 0.9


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
        or guessing.guess_prediction([name for name in free if name != true])
    )
    true = true or guessing.guess_truth(free, predicted)
    taken = pd.Index([true, predicted, *inputs, *context])
    if taken.has_duplicates:
        raise InputError(
            f"Column {(twice := taken[taken.duplicated()][0])!r} has two roles. "
            "A column is either the truth, the prediction, an input or context.",
            column=twice,
        )
    keys = {role: one(getattr(setup, role), role) for role in ("id", "time", "entity")}
    if keys["entity"] in {true, predicted}:
        raise InputError(f"Column {keys['entity']!r} cannot be both the outcome and the entity.")
    return Roles(true, predicted, inputs, context, (), *keys.values())


def _predicted_labels(table: pd.DataFrame, free: list[str], true: str | None) -> str | None:
    """Return the labels, if a classifier's labels and scores are both named like predictions."""
    named = [n for n in free if n != true and name_words(n) & guessing.PREDICTION_WORDS]
    if len(named) < 2:
        return None
    with suppress(InputError):
        predicted = guessing.guess_prediction([n for n in named if not holds_scores(table[n])])
        truth = table[true or guessing.guess_truth(free, predicted)]
        if not holds_scores(truth):
            codes = Variable.of_labels("", truth).encode(table[predicted])
            return predicted if (codes >= 0).mean() > 0.5 else None
    return None


def with_probabilities(table: pd.DataFrame, roles: Roles, setup: Setup) -> Roles:
    if setup.probabilities is None:
        guessed = guess_probabilities(table, _unassigned(table, roles), roles)
        return replace(roles, probabilities=guessed)
    return replace(roles, probabilities=find_columns(table, setup.probabilities, "probabilities"))


def with_guesses(
    table: pd.DataFrame, roles: Roles, frame: Frame, setup: Setup
) -> tuple[Roles, list[str], list[str]]:
    """Guess the time, id and inputs. Also return the columns that name entities, and notes."""
    notes = []
    embedded = [name for name in frame.embedded if name in table and name not in roles.context]
    roles = replace(roles, inputs=(*(n for n in roles.inputs if n not in embedded), *embedded))
    if roles.time is None and (time := guessing.guess_time(table, _unassigned(table, roles))):
        roles = replace(roles, time=time)
        notes.append(f"Took {time!r} as the time.")
    image_columns = set(frame.images.columns if frame.images else ())
    free = [name for name in _unassigned(table, roles) if name not in image_columns]
    key = [frame.key] if frame.key and frame.key in free else []
    entities = _entity_columns(table, roles, free)
    ids = [n for n in dict.fromkeys([*key, *guessing.guess_ids(table, free)]) if n not in entities]
    if roles.id is None and ids:
        roles = replace(roles, id=ids.pop(0))
        notes.append(f"Took {roles.id!r} as the row id.")
    if setup.inputs is not None:
        return roles, entities, notes
    if ids:
        notes.append(f"Left out {names(ids)}: ids name rows and do not describe them.")
    # One of a dozen machines is a useful input. One of a thousand patients will not recur.
    many = [n for n in entities if are_many(pd.factorize(table[n].dropna().astype("str"))[0])]
    free = [name for name in free if name not in {*ids, *many, roles.id}]
    return replace(roles, inputs=(*free, *roles.inputs)), entities, notes


def with_outputs_as_context(
    table: pd.DataFrame, roles: Roles, frame: Frame, outcome: Outcome
) -> tuple[Roles, list[str]]:
    """Move the guessed inputs that are a model's outputs to the context."""
    offered = [name for name in roles.inputs if name not in frame.embedded]
    if not (outputs := other_outputs(table, offered, roles, outcome)):
        return roles, []
    inputs = tuple(name for name in roles.inputs if name not in outputs)
    note = (
        f"Took {names(outputs)} as context: a model's outputs form no groups. "
        "To keep a real input, list it among the inputs."
    )
    return replace(roles, inputs=inputs, context=(*roles.context, *outputs)), [note]


def _entity_columns(table: pd.DataFrame, roles: Roles, free: list[str]) -> list[str]:
    given = [roles.entity] if roles.entity else []
    if roles.id and guessing.repeats(ids := table[roles.id], ids.astype("str").nunique()):
        given.append(roles.id)
    return list(dict.fromkeys([*given, *guessing.guess_entities(table, [*free, *roles.inputs])]))


def _unassigned(table: pd.DataFrame, roles: Roles) -> list[str]:
    taken = {roles.truth, roles.prediction, roles.id, roles.time}
    taken.update(roles.inputs, roles.context, roles.probabilities)
    return [name for name in table.columns if name not in taken]


@dataclass(frozen=True)
class Screened:
    roles: Roles
    columns: Columns
    notes: list[str]
    #: A question for the user about each input that may not be known at prediction time.
    questions: dict[str, str]


def screen(
    table: pd.DataFrame, roles: Roles, outcome: Outcome, frame: Frame, setup: Setup
) -> Screened:
    """Encode inputs and context, and drop unusable ones. A leak stays if the user listed it."""
    offered = [*roles.inputs, *roles.context]
    columns = Columns.encode((annotated(Variable.of(n, table[n]), setup) for n in offered), table)
    # Columns that were derived from images or wide embeddings come last, and cannot leak.
    projection = frame.embeddings.projection if frame.embeddings else None
    is_derived = projection and (projection.origin != "given" or projection.axes is not None)
    own = set(roles.inputs) - set(frame.embedded if is_derived else ())
    copies, suspects = find_leaks(columns.first(len(own)), outcome)
    dropped, placeholders = defaultdict(list), defaultdict(list)
    notes: list[str] = []
    inputs: list[str] = []
    context: list[str] = []
    for variable, values in zip(columns.variables, columns.values, strict=True):
        name, reason = variable.name, _why_unusable(variable, values)
        if not reason and setup.inputs is None and (leak := copies.get(name)):
            reason = f"{leak}, by the look of it. To keep a real input, list it among the inputs"
        if reason:
            dropped[reason].append(name)
            continue
        (context if name in roles.context or variable.kind == "date" else inputs).append(name)
        if variable.kind == "number":
            notes += _unparsed_notes(table[name], values)
            for value in _likely_placeholders(values):
                placeholders[value].append(name)
    notes += [f"Left out {names(left)}: {reason}." for reason, left in dropped.items()]
    notes += [
        f"{exact(value, commas=False)} stands far from all other values of "
        f"{names(holders, most=4)}. If the value is a placeholder, list it among the gaps."
        for value, holders in placeholders.items()
    ]
    if dates := [name for name in context if name not in roles.context]:
        notes.append(f"Took {names(dates)} as context: dates form no groups.")
    if not inputs:
        cause = ["The table has no usable input.", *notes, "Add the columns that the model saw."]
        raise InputError(" ".join(cause), "Or give embeddings= (--embeddings).", option="table")
    if (kept := inputs + context) != offered:
        places = [columns.places[name] for name in kept]
        columns = Columns(tuple(columns.variables[p] for p in places), columns.values[places])
    evidence = dict.fromkeys(suspects, "predicts the error suspiciously well")
    evidence |= {name: f"looks like {what}" for name, what in copies.items()}
    questions = {
        name: f"Is {name!r} known at prediction time? It {sign}. If it was recorded after the "
        "outcome, rules that name it are of no use: make it context or remove it."
        for name, sign in evidence.items()
        if name in inputs
    }
    roles = replace(roles, inputs=tuple(inputs), context=tuple(context))
    return Screened(roles, columns, notes, questions)


def _why_unusable(variable: Variable, values: Floats) -> str | None:
    present = values[~np.isnan(values)]
    if not len(present):
        return "no values"
    if len(present) == len(values) and present.min() == present.max():
        return "the same value in every row"
    if len(variable.categories) > max(FREE_TEXT_VALUES, FREE_TEXT_SHARE * len(present)):
        return "text that differs in nearly every row"
    return None


def _likely_placeholders(values: Floats) -> Iterator[float]:
    """Yield extreme `PLACEHOLDERS` that lie further from the other values than their range."""
    for extreme in {float(np.nanmin(values)), float(np.nanmax(values))} & PLACEHOLDERS:
        others = values[(values != extreme) & ~np.isnan(values)]
        if len(others) and np.abs(others - extreme).min() > np.ptp(others) > 0:
            yield extreme


def _unparsed_notes(column: pd.Series, values: Floats) -> Iterator[str]:
    if np.isnan(values).sum() != column.isna().sum():
        lost = mask_missing(column[np.isnan(values)].astype("str").str.strip()).dropna()
        if len(lost):
            cells = count(len(lost), "cell")
            yield f"Read {cells} of {column.name!r} as gaps, such as {lost.iloc[0]!r}."
