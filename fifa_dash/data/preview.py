"""Preview the role and type that each column would get, for the user to correct."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from fifa_dash._utils.errors import InputError
from fifa_dash.data.frames import Frame
from fifa_dash.data.loading import dataset_of
from fifa_dash.data.roles import naming
from fifa_dash.data.roles.naming import Roles
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import Variable

#: Each role, and the field of `Setup` that holds its columns.
FIELDS = {
    **{role: role for role in ("truth", "prediction", "probabilities")},
    **{"input": "inputs", "context": "context", "id": "id", "entity": "entity", "time": "time"},
    "ignored": "ignore",
}
_SINGLE = {"truth", "prediction", "id", "entity", "time"}


@dataclass(frozen=True)
class Preview:
    """The role and the type that each column would get, for the user to correct."""

    roles: dict[str, str]
    types: dict[str, str]
    #: The number of rows that would be analysed.
    size: int = 0
    task: str | None = None
    notes: tuple[str, ...] = ()
    #: What keeps the analysis from starting.
    problem: InputError | None = None

    def holder(self, role: str) -> str | None:
        return next((name for name, each in self.roles.items() if each == role), None)


def chosen_columns(frame: Frame) -> list[str]:
    """Return the columns whose role can be chosen. Pixels and components would bury them."""
    hidden = {*frame.embedded, *(frame.images.columns if frame.images else ())}
    return [name for name in frame.table if name not in hidden]


def preview(frame: Frame, setup: Setup) -> Preview:
    table = frame.table
    shown = chosen_columns(frame)
    types = {name: setup.types.get(name) or Variable.of(name, table[name]).kind for name in shown}
    try:
        dataset = dataset_of(frame, setup)
    except InputError as error:
        roles = {n: role for n, role in _roles_without_outcome(frame, setup).items() if n in types}
        lacking = [role for role in ("truth", "prediction") if role not in roles.values()]
        advice = f"Choose the column that holds the {' and the one that holds the '.join(lacking)}."
        if "prediction" in lacking:
            advice += " A table that has none can go to Training data, under Another table."
        problem = InputError(advice) if lacking else error
        return Preview(roles, types, notes=frame.notes, problem=problem)
    given = _roles_by_column(dataset.roles)
    # An entity may be an input too. It shows as one only if the user has made it one.
    if (entity := dataset.roles.entity) and (entity == setup.entity or setup.inputs is None):
        given[entity] = "id" if entity == dataset.roles.id else "entity"
    roles = {name: given.get(name, "ignored") for name in shown}
    notes = (*dataset.notes, *dataset.questions.values())
    return Preview(roles, types, dataset.size, dataset.outcome.task, notes)


def with_role(frame: Frame, setup: Setup, column: str, role: str) -> Setup:
    """Give `column` a role. The inputs or probabilities stay guessed if the guess includes it."""
    changes: dict[str, Any] = {}
    for field in FIELDS.values():
        if (held := getattr(setup, field)) is not None:
            others = None if held == column else held
            changes[field] = others if field in _SINGLE else tuple(n for n in held if n != column)
    field = FIELDS[role]
    if role in {"input", "probabilities"} and field not in changes:
        roles = preview(frame, released := replace(setup, **changes)).roles
        if roles[column] == role:
            return released
        changes[field] = tuple(name for name, each in roles.items() if each == role)
    changes[field] = column if field in _SINGLE else (*changes[field], column)
    return replace(setup, **changes)


def _roles_by_column(given: Roles | Setup) -> dict[str, str]:
    roles: dict[str, str] = {}
    for role, field in reversed(FIELDS.items()):
        held = getattr(given, field, None) or ()
        roles |= dict.fromkeys([held] if isinstance(held, str) else held, role)
    return roles


def _roles_without_outcome(frame: Frame, setup: Setup) -> dict[str, str]:
    """Guess what roles can be guessed where no `Dataset` can be built."""
    table = frame.table
    roles = {name: role for name, role in _roles_by_column(setup).items() if name in table}

    def offer(role: str, name: str | None) -> None:
        if name and role not in roles.values():
            roles.setdefault(name, role)

    def free() -> list[str]:
        return [name for name in table if name not in roles]

    with suppress(InputError):
        offer("prediction", prediction := setup.prediction or naming.guess_prediction(free()))
        offer("truth", setup.truth or naming.guess_truth(free(), prediction))
    offer("time", naming.guess_time(table, free()))
    offer("entity", next(iter(naming.guess_entities(table, free())), None))
    offer("id", next(iter(naming.guess_ids(table, free())), None))
    others = "input" if setup.inputs is None else "ignored"
    return {name: roles.get(name, others) for name in table}
