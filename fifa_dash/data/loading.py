"""Build a `Dataset` from the user's table and keywords, or preview the roles that it would get."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, names
from fifa_dash.data.attachments import Attachments
from fifa_dash.data.cleaning import cleaned, kept_rows, labelled, spelt_as_in
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.entities import Entities
from fifa_dash.data.frames import Frame, Tables, as_frame
from fifa_dash.data.networks.check import ModelCheck
from fifa_dash.data.outcome import building
from fifa_dash.data.outcome.scores import Link
from fifa_dash.data.outcome.tasks import Outcome, takes
from fifa_dash.data.roles import assignment
from fifa_dash.data.roles.entity_search import find_entities
from fifa_dash.data.roles.naming import Roles
from fifa_dash.data.setup import Setup
from fifa_dash.data.typed_settings import with_plain_numbers
from fifa_dash.data.variables import Columns, Variable
from fifa_dash.io.column_names import find_columns
from fifa_dash.io.dates import has_day_and_month, infer_dayfirst, may_be_excel_dates, to_dates

FEWEST_ROWS = 30
#: A note asks about the guessed task for integers with up to this many values in the first rows.
MOST_AMBIGUOUS, FIRST_ROWS = 200, 1_000


def load_dataset(
    source: Tables,
    earlier: Dataset | None = None,
    attachments: Attachments | None = None,
    *,
    probabilities: Any = None,
    **keywords: Any,
) -> Dataset:
    """Load a table. The `keywords` are those of `Setup`, and default to those of `earlier`."""
    inherited = earlier.settled if earlier else Setup()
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
    return dataset_of(frame, with_plain_numbers(setup, frame, inherited))


def dataset_of(frame: Frame, setup: Setup) -> Dataset:
    # Keep the file's date order, since a later file may have no day above 12 to show it.
    dayfirst = frame.dayfirst if setup.dayfirst is None else setup.dayfirst
    setup = replace(spelt_as_in(frame.table, setup), dayfirst=dayfirst)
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
        replace(outcome, variable=replace(labelled(outcome.variable, setup), unit=unit)),
        screened.columns,
        positions,
        time=times_in(rows[roles.time], setup) if roles.time else None,
        notes=(*notes, *built.notes, *screened.notes),
        questions=screened.questions,
        entities=entities,
    )


def entities_in(column: pd.Series, inputs: Columns, setup: Setup) -> Entities:
    if (name := str(column.name)) in inputs.places:
        return Entities.named(inputs.variable(name), inputs[name], inputs)
    variable = labelled(Variable.of_labels(name, column), setup)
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


def times_in(column: pd.Series, setup: Setup) -> tuple[Variable, Floats]:
    name = str(column.name)
    variable = Variable(name, "number" if Variable.of(name, column).kind == "number" else "date")
    cells = to_dates(column, setup.dayfirst) if has_day_and_month(column) else column
    if np.isnan(times := variable.encode(cells)).all():
        raise InputError(
            f"Column {name!r} holds no dates or numbers. Choose another time.", column=name
        )
    return labelled(variable, setup), times
