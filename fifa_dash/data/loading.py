"""From what the user gave to a Dataset."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, names
from fifa_dash.data.attachments import Attachments
from fifa_dash.data.cleaning import cleaned, kept_rows, labelled, spelt_as_in
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.entities import Entities, note_on
from fifa_dash.data.frames import Frame, Tables, as_frame
from fifa_dash.data.networks.check import ModelCheck
from fifa_dash.data.outcome.building import (
    Scored,
    check_single_values,
    choose_task,
    find_links,
    outlier_notes,
    score,
)
from fifa_dash.data.outcome.scores import Link
from fifa_dash.data.outcome.tasks import takes
from fifa_dash.data.roles.casting import (
    given_roles,
    with_guesses,
    with_probabilities,
    without_outputs,
)
from fifa_dash.data.roles.entity_search import find_entities
from fifa_dash.data.roles.naming import Roles
from fifa_dash.data.roles.screening import screen
from fifa_dash.data.setup import Setup
from fifa_dash.data.typed_settings import with_plain_numbers
from fifa_dash.data.variables import Columns, Variable
from fifa_dash.io.column_names import find_columns
from fifa_dash.io.dates import has_day_and_month, infer_dayfirst, may_be_excel_dates, to_dates

FEWEST_ROWS = 30


def load_dataset(
    source: Tables,
    earlier: Dataset | None = None,
    attachments: Attachments | None = None,
    *,
    probabilities: Any = None,
    **keywords: Any,
) -> Dataset:
    """The `keywords` are those of `Setup`. Where one is None, the `earlier` dataset decides."""
    inherited = earlier.settled if earlier else Setup()
    given = {name: value for name, value in keywords.items() if value is not None}
    fitting = {1, len(source) if isinstance(source, list | tuple) else 1}
    if len(inherited.sheet) not in fitting:
        inherited = replace(inherited, sheet=())
    if len(inherited.join_on) not in fitting:
        inherited = replace(inherited, join_on=())
    setup = Setup.of(**inherited.keywords() | given)
    frame = (attachments or Attachments()).on(
        as_frame(source, setup), earlier.frame if earlier else None, use_pixels=not setup.inputs
    )
    if np.ndim(probabilities) > 1 or np.shape(probabilities) == (len(frame.table),):
        frame, probabilities = frame.with_probabilities(probabilities)
    if probabilities is not None:
        given["probabilities"] = probabilities
    setup = Setup.of(**inherited.within(frame.table.columns).keywords() | given)
    return dataset_of(frame, with_plain_numbers(setup, frame, inherited))


def dataset_of(frame: Frame, setup: Setup) -> Dataset:
    # Next week's export may lie within the first twelve days of a month.
    dayfirst = frame.dayfirst if setup.dayfirst is None else setup.dayfirst
    setup = replace(spelt_as_in(frame.table, setup), dayfirst=dayfirst)
    return _dataset(frame, replace(setup, links=(), stated_units=tuple(frame.units.items())))


def _dataset(frame: Frame, setup: Setup) -> Dataset:
    """It starts again where it finds that a column must be read in another way."""
    table, cleaning = cleaned(frame.table, setup)
    kept, leaving = kept_rows(table, setup)
    table = table.drop(columns=list(find_columns(table, setup.ignore, "ignore")))
    rows = table if kept.all() else table[kept].reset_index(drop=True)
    given = given_roles(table, setup)
    check_single_values(*(pair := (rows[given.truth], rows[given.prediction])))
    if takes(task := choose_task(*pair, setup.task), "probabilities"):
        given = with_probabilities(rows, given, setup.probabilities)
        if not setup.links and (links := find_links(*pair, rows[list(given.probabilities)])):
            return _dataset(frame, replace(setup, links=links))
    scored = score(task, *pair, rows[list(given.probabilities)], setup)
    positions = np.flatnonzero(kept)[scored.positions]
    _check_size(len(positions), given, len(table), leaving)

    roles, named, guesses = with_guesses(table, given, frame, guess_inputs=setup.inputs is None)
    if roles.time and has_day_and_month(table[roles.time]):
        dayfirst = infer_dayfirst(table[roles.time]) if setup.dayfirst is None else setup.dayfirst
        types = setup.types | {roles.time: "date"}
        return _dataset(frame, replace(setup, types=types, dayfirst=dayfirst))
    notes = [*frame.notes, *cleaning, *leaving, *_taken(rows, roles, setup, scored), *guesses]
    if roles.time and may_be_excel_dates(table[roles.time]):
        notes.append(
            f"Took {roles.time!r} as plain numbers. If they are Excel's dates, give the column "
            "the type 'date'."
        )
    if unscored := len(rows) - len(positions):
        notes.append(f"Left out {count(unscored, 'row')} without a truth or a prediction.")
        rows = rows.iloc[scored.positions]
    notes += [
        *outlier_notes(scored.outcome, positions),
        *_doubt_of_the_model(frame, scored, positions),
    ]

    if setup.inputs is None:
        roles, told = without_outputs(rows, roles, frame, scored.outcome)
        notes += told
    projection = frame.embeddings.projection if frame.embeddings else None
    is_derived = projection and (projection.origin != "given" or projection.axes is not None)
    derived = frame.embedded if is_derived else []
    screened = screen(rows, roles, scored.outcome, chosen=setup.inputs is not None, derived=derived)
    variables = tuple(labelled(variable, setup) for variable in screened.columns.variables)
    # The truth and the prediction are amounts of one thing, so either's unit serves both.
    unit = setup.unit_of(roles.truth) or setup.unit_of(roles.prediction)
    variable = replace(labelled(scored.outcome.variable, setup), unit=unit)
    columns = Columns(variables, screened.columns.values)
    inputs = columns.first(len(screened.roles.inputs))
    entities = find_entities(
        [entities_in(rows[n], inputs, setup) for n in named], inputs, scored.outcome
    )
    notes += [note_on(each) for each in entities if not (setup.entity and each is entities[0])]
    entity = next((each.variable.name for each in entities if each.variable), None)
    return Dataset(
        frame,
        setup,
        replace(screened.roles, entity=entity),
        replace(scored.outcome, variable=variable),
        columns,
        positions,
        time=times_in(rows[roles.time], setup) if roles.time else None,
        notes=(*notes, *scored.notes, *screened.notes),
        questions=screened.questions,
        entities=entities,
    )


def entities_in(column: pd.Series, inputs: Columns, setup: Setup) -> Entities:
    if (name := str(column.name)) in inputs.places:
        return Entities.named(inputs.variable(name), inputs[name], inputs)
    variable = labelled(Variable.of_labels(name, column), setup)
    return Entities.named(variable, variable.encode(column), inputs)


def _taken(table: pd.DataFrame, roles: Roles, setup: Setup, scored: Scored) -> list[str]:
    """Notes on what was guessed about the outcome."""
    notes = []
    if setup.truth is None or setup.prediction is None:
        notes.append(
            f"Took {roles.truth!r} as the truth and {roles.prediction!r} as the prediction."
        )
    pair = table[[roles.truth, roles.prediction]].head(1_000)
    is_whole = all(dtype.kind in "iu" for dtype in pair.dtypes)
    if setup.task is None and is_whole and 2 < pair.nunique().max() <= 200:
        task = scored.outcome.task
        notes.append(f"Took the whole numbers as a {task}; setting the task changes that.")
    if len(classes := scored.outcome.variable.categories) > max(50, len(table) / 10):
        notes.append(
            f"There are {len(classes):,} classes. If they are amounts, set the task to regression."
        )
    notes += [
        each.note(scored.outcome.variable) for each in setup.links[:1] if each != Link(each.column)
    ]
    if setup.probabilities is None and roles.probabilities:
        notes.append(f"Took {names(roles.probabilities)} as the model's probabilities.")
    return notes


def _doubt_of_the_model(frame: Frame, scored: Scored, positions: Ints) -> list[str]:
    # A function may give layers alone, which is enough to form groups.
    with suppress(InputError):
        if frame.network and frame.images:
            caution = ModelCheck.of(frame.network, frame.images, scored.outcome, positions).caution
            return [caution] * bool(caution)
    return []


def _check_size(size: int, roles: Roles, table_size: int, leaving: list[str]) -> None:
    if size < FEWEST_ROWS:
        cause = f"The table has {count(table_size, 'row')}"
        if size < table_size:
            kept = "kept and " if leaving else ""
            cause += f", {size:,} of them {kept}with both {roles.truth!r} and {roles.prediction!r}"
        raise InputError(
            " ".join(
                [f"Too few rows. {cause}; an analysis needs at least {FEWEST_ROWS}.", *leaving]
            )
        )


def times_in(column: pd.Series, setup: Setup) -> tuple[Variable, Floats]:
    name = str(column.name)
    variable = Variable(name, "number" if Variable.of(name, column).kind == "number" else "date")
    cells = to_dates(column, setup.dayfirst) if has_day_and_month(column) else column
    if np.isnan(times := variable.encode(cells)).all():
        raise InputError(
            f"Column {name!r} holds no dates or numbers. Choose another time.", column=name
        )
    return labelled(variable, setup), times
