"""Build a `Dataset` from the user's table and keywords, or preview the roles that it would get."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, names
from fifa_dash.data.attachments import Attachments
from fifa_dash.data.cleaning import annotated, cleaned, disambiguated, kept_rows, respelt
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.entities import Entities, find_entities
from fifa_dash.data.frames import Frame, Tables, as_frame
from fifa_dash.data.networks.models import ModelCheck
from fifa_dash.data.outcome import building
from fifa_dash.data.outcome.scores import Link
from fifa_dash.data.outcome.tasks import Outcome, takes
from fifa_dash.data.roles import assignment, guessing
from fifa_dash.data.roles.guessing import PREDICTION_WORDS, Roles, guess_truth
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import Columns, Variable
from fifa_dash.io.column_names import find_column, find_columns, name_words
from fifa_dash.io.dates import has_day_and_month, infer_dayfirst, may_be_excel_dates, to_dates
from fifa_dash.io.grid import unique_names

FEWEST_ROWS = 30
#: A note asks about the guessed task for integers with up to this many values in the first rows.
MOST_AMBIGUOUS, FIRST_ROWS = 200, 1_000
#: Each role, and the field of `Setup` that holds its columns.
FIELDS = {
    **{role: role for role in ("truth", "prediction", "probabilities")},
    **{"input": "inputs", "context": "context", "id": "id", "entity": "entity", "time": "time"},
    "ignored": "ignore",
}
_SINGLE = {"truth", "prediction", "id", "entity", "time"}


def load_dataset(
    source: Tables,
    earlier: Dataset | None = None,
    attachments: Attachments | None = None,
    *,
    probabilities: Any = None,
    **keywords: Any,
) -> Dataset:
    """Load a table. The `keywords` are those of `Setup`, and default to those of `earlier`."""
    inherited = earlier.resolved_setup if earlier else Setup()
    given = {name: value for name, value in keywords.items() if value is not None}
    counts = {1, len(source) if isinstance(source, list | tuple) else 1}
    sheet, join_on = (e if len(e) in counts else () for e in (inherited.sheet, inherited.join_on))
    inherited = replace(inherited, sheet=sheet, join_on=join_on)
    setup = Setup.of(**inherited.keywords() | given)
    attachments, before = attachments or Attachments(), earlier.frame if earlier else None
    frame = attachments.on(as_frame(source, setup), before, use_pixels=not setup.inputs)
    if np.ndim(probabilities) > 1 or np.shape(probabilities) == (len(frame.table),):
        frame, probabilities = frame.with_probabilities(probabilities)
    if probabilities is not None:
        given["probabilities"] = probabilities
    setup = Setup.of(**inherited.within(frame.table.columns).keywords() | given)
    return dataset_of(frame, disambiguated(setup, frame, inherited))


def dataset_of(frame: Frame, setup: Setup) -> Dataset:
    # Keep the file's date order, since a later file may have no day above 12 to show it.
    dayfirst = frame.dayfirst if setup.dayfirst is None else setup.dayfirst
    setup = replace(respelt(frame.table, setup), dayfirst=dayfirst)
    return _dataset(frame, replace(setup, links=(), stated_units=tuple(frame.units.items())))


def _dataset(frame: Frame, setup: Setup) -> Dataset:
    """Run every step. Start again with a fuller setup if scores or dates need converting."""
    table, cleaning_notes = cleaned(frame.table, setup)
    kept, left_out_notes = kept_rows(table, setup)
    table = table.drop(columns=list(find_columns(table, setup.ignore, "ignore")))
    rows = table if kept.all() else table[kept].reset_index(drop=True)

    roles = assignment.given_roles(table, setup)
    building.check_single_values(*(pair := (rows[roles.truth], rows[roles.prediction])))
    if takes(task := building.choose_task(*pair, setup.task), "probabilities"):
        roles = assignment.with_probabilities(rows, roles, setup)
        scores = rows[list(roles.probabilities)]
        if not setup.links and (links := building.find_links(*pair, scores)):
            return _dataset(frame, replace(setup, links=links))
    built = building.build_outcome(task, *pair, rows[list(roles.probabilities)], setup)
    outcome, positions = built.outcome, np.flatnonzero(kept)[built.positions]
    _check_size(len(positions), roles, len(table), left_out_notes)

    roles, entity_columns, role_notes = assignment.with_guesses(table, roles, frame, setup)
    if roles.time and has_day_and_month(table[roles.time]):
        dayfirst = infer_dayfirst(table[roles.time]) if setup.dayfirst is None else setup.dayfirst
        types = setup.types | {roles.time: "date"}
        return _dataset(frame, replace(setup, types=types, dayfirst=dayfirst))
    notes = [*frame.notes, *cleaning_notes, *left_out_notes]
    notes += _outcome_notes(rows, roles, setup, outcome) + role_notes
    if roles.time and may_be_excel_dates(table[roles.time]):
        notes.append(
            f"Took {roles.time!r} as plain numbers. If they are Excel's dates, give the column "
            "the type 'date'."
        )
    if incomplete := len(rows) - len(positions):
        notes.append(f"Left out {count(incomplete, 'row')} without a truth or a prediction.")
        rows = rows.iloc[built.positions]
    notes += building.outlier_notes(outcome, positions)
    if frame.network and frame.images:
        # A function may return layers and no output, which is enough to form groups.
        with suppress(InputError):
            if caution := ModelCheck.of(frame.network, frame.images, outcome, positions).caution:
                notes.append(caution)

    if setup.inputs is None:
        roles, output_notes = assignment.with_outputs_as_context(rows, roles, frame, outcome)
        notes += output_notes
    screened = assignment.screen(rows, roles, outcome, frame, setup)
    inputs = screened.columns.first(len(screened.roles.inputs))
    named = [entities_in(rows[name], inputs, setup) for name in entity_columns]
    entities = find_entities(named, inputs, outcome)
    notes += [each.note for each in entities[1 if setup.entity else 0 :]]
    entity = next((each.variable.name for each in entities if each.variable), None)
    # The truth and the prediction measure the same quantity, so either's unit serves both.
    unit = setup.unit_of(roles.truth) or setup.unit_of(roles.prediction)
    return Dataset(
        frame,
        setup,
        replace(screened.roles, entity=entity),
        replace(outcome, variable=replace(annotated(outcome.variable, setup), unit=unit)),
        screened.columns,
        positions,
        time=encode_time(rows[roles.time], setup) if roles.time else None,
        notes=(*notes, *built.notes, *screened.notes),
        questions=screened.questions,
        entities=entities,
    )


def entities_in(column: pd.Series, inputs: Columns, setup: Setup) -> Entities:
    if (name := str(column.name)) in inputs.places:
        return Entities.named(inputs.variable(name), inputs[name], inputs)
    variable = annotated(Variable.of_labels(name, column), setup)
    return Entities.named(variable, variable.encode(column), inputs)


def _outcome_notes(table: pd.DataFrame, roles: Roles, setup: Setup, outcome: Outcome) -> list[str]:
    notes, truth, prediction = [], roles.truth, roles.prediction
    if setup.truth is None or setup.prediction is None:
        notes.append(f"Took {truth!r} as the truth and {prediction!r} as the prediction.")
    pair = table[[truth, prediction]].head(FIRST_ROWS)
    are_integers = all(dtype.kind in "iu" for dtype in pair.dtypes)
    if setup.task is None and are_integers and 2 < pair.nunique().max() <= MOST_AMBIGUOUS:
        notes.append(f"Took the whole numbers as a {outcome.task}; setting the task changes that.")
    if len(classes := outcome.variable.categories) > max(50, len(table) / 10):
        notes.append(
            f"There are {len(classes):,} classes. If they are amounts, set the task to regression."
        )
    notes += [link.note(outcome.variable) for link in setup.links[:1] if link != Link(link.column)]
    if setup.probabilities is None and roles.probabilities:
        notes.append(f"Took {names(roles.probabilities)} as the model's probabilities.")
    return notes


def _check_size(size: int, roles: Roles, table_size: int, left_out_notes: list[str]) -> None:
    if size < FEWEST_ROWS:
        cause = f"Too few rows. The table has {count(table_size, 'row')}"
        if size < table_size:
            kept = "kept and " if left_out_notes else ""
            cause += f", {size:,} of them {kept}with both {roles.truth!r} and {roles.prediction!r}"
        cause += f"; an analysis needs at least {FEWEST_ROWS}."
        raise InputError(" ".join([cause, *left_out_notes]))


def encode_time(column: pd.Series, setup: Setup) -> tuple[Variable, Floats]:
    name = str(column.name)
    variable = Variable(name, "number" if Variable.of(name, column).kind == "number" else "date")
    cells = to_dates(column, setup.dayfirst) if has_day_and_month(column) else column
    if np.isnan(times := variable.encode(cells)).all():
        raise InputError(
            f"Column {name!r} holds no dates or numbers. Choose another time.", column=name
        )
    return annotated(variable, setup), times


def labelled_dataset(table: Tables, probabilities: Any = None, **keywords: Any) -> Dataset:
    """Load a table of true classes. If it has no predictions, a copy of the truth serves."""
    frame = as_frame(table, setup := Setup.of(**keywords))
    columns = [name for name in frame.table if name != setup.truth]
    if setup.prediction or any(name_words(name) & PREDICTION_WORDS for name in columns):
        return load_dataset(frame, probabilities=probabilities, **keywords)
    if probabilities is not None:
        raise InputError(
            "Probabilities need the predicted classes. Give prediction= (--prediction)."
        )
    truth = find_column(frame.table.columns, setup.truth or guess_truth(columns, ""), "truth")
    notes = [f"Took {truth!r} as the truth."] if setup.truth is None else []
    copy = unique_names([*frame.table, "prediction"])[-1]
    setup = replace(setup, truth=truth, prediction=copy, task="classification", probabilities=())
    with_copy = replace(frame, table=frame.table.assign(**{copy: frame.table[truth]}))
    dataset = dataset_of(with_copy, setup)
    return replace(dataset, frame=frame, notes=(*notes, *dataset.notes))


def has_model(dataset: Dataset) -> bool:
    return dataset.roles.prediction in dataset.frame.table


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
        offer("prediction", prediction := setup.prediction or guessing.guess_prediction(free()))
        offer("truth", setup.truth or guessing.guess_truth(free(), prediction))
    offer("time", guessing.guess_time(table, free()))
    offer("entity", next(iter(guessing.guess_entities(table, free())), None))
    offer("id", next(iter(guessing.guess_ids(table, free())), None))
    others = "input" if setup.inputs is None else "ignored"
    return {name: roles.get(name, others) for name in table}
