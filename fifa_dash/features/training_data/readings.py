"""A table of sensor readings with a category and perhaps events. It needs no predictions."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, names
from fifa_dash.data.cleaning import annotated, cleaned, kept_rows, respelt
from fifa_dash.data.frames import Frame
from fifa_dash.data.loading import encode_time
from fifa_dash.data.roles.guessing import PREDICTION_WORDS, guess_ids, guess_time
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import Columns, Variable, label_key
from fifa_dash.features.training_data.settings import SelectionSettings
from fifa_dash.io.column_names import find_column, find_columns, name_words

#: The largest problem that the method takes.
MOST_CATEGORIES, MOST_SENSORS = 60, 200
#: The truth, the prediction and the score that a detector adds to a table.
DETECTOR_COLUMNS = ("event_ahead", "predicted_event_ahead", "error_over_threshold")
#: The words in a column's name from which its role is guessed.
ROLE_WORDS = {
    "category": {"grade", "product", "recipe", "category", "type", "material"},
    "event": {"event", "break", "breaks", "failure", "fault", "trip", "anomaly", "defect"},
}


@dataclass(frozen=True, eq=False)
class Readings:
    """The rows that have a category, in the order of time."""

    frame: Frame
    setup: Setup
    positions: Ints
    category: Variable
    codes: Ints
    sensors: Columns
    event: str | None
    is_event: Mask
    time: tuple[Variable, Floats] | None
    notes: tuple[str, ...]

    @classmethod
    def of(cls, frame: Frame, setup: Setup, settings: SelectionSettings) -> Readings:
        setup = respelt(frame.table, setup)
        table, notes = cleaned(frame.table, setup)
        kept, leaving = kept_rows(table, setup)
        notes = [*frame.notes, *notes, *leaving]
        name = _column(table, settings.category, "category", notes)
        event = _column(table, settings.event, "event", notes)
        if name is None or name == event:
            offered = names(choices(table)["category"], most=20) or "none here"
            raise InputError(
                "No column is plainly the one that tells the products apart. "
                f"Columns with 2 to {MOST_CATEGORIES} values could serve: {offered}.",
                "Name it with category= (--category).",
                option="category",
            )
        category = annotated(Variable.of_labels(name, table[name][kept]), setup)
        if not 2 <= len(category.categories) <= MOST_CATEGORIES:
            raise InputError(
                f"{name!r} has {count(len(category.categories), 'value')}. Choose a column with "
                f"2 to {MOST_CATEGORIES}, such as the product's grade."
            )
        codes = category.encode(table[name])
        free = [each for each in table if each not in (name, event)]
        clock = find_column(table, setup.time, "time") if setup.time else guess_time(table, free)
        time = None if clock is None else encode_time(table[clock], setup)
        usable = kept & ~np.isnan(codes) & (~np.isnan(time[1]) if time else True)
        if lost := int((kept & ~usable).sum()):
            notes.append(f"Left out {count(lost, 'row')} without a category or a time.")
        rows = np.flatnonzero(usable)
        rows = rows[np.argsort(time[1][rows], kind="stable")] if time else rows
        is_event = _events(table[event].iloc[rows], notes) if event else np.zeros(len(rows), bool)
        taken = [name, event, time and time[0].name, setup.id, setup.truth, setup.prediction]
        taken += setup.ignore
        sensors = _sensors(table.iloc[rows], settings.inputs, taken, is_event, notes)
        own, time = codes[rows].astype(int), (time[0], time[1][rows]) if time else None
        return cls(frame, setup, rows, category, own, sensors, event, is_event, time, tuple(notes))

    @cached_property
    def matrix(self) -> Floats:
        """Rows by sensors."""
        return np.ascontiguousarray(self.sensors.values.T)


def choices(table: pd.DataFrame) -> dict[str, list[str]]:
    """Return the columns that could be the category, and those that could mark events."""
    sample = table.iloc[subsample(np.arange(len(table)), 2_000)]
    few = (name for name in table if sample[name].astype("str").nunique() <= MOST_CATEGORIES)
    sizes = {name: len(Variable.of_labels(name, table[name]).categories) for name in few}
    is_whole = {n: table[n].dtype.kind != "f" or not (table[n].dropna() % 1).any() for n in sizes}
    categories = [n for n, size in sizes.items() if 2 <= size <= MOST_CATEGORIES and is_whole[n]]
    events = [n for n, size in sizes.items() if size == 2 or (size == 1 and table[n].hasnans)]
    return {"category": categories, "event": events}


def _column(table: pd.DataFrame, given: str | None, role: str, notes: list[str]) -> str | None:
    """Find the given column, or guess one. An empty name says that there is none."""
    if given is not None:
        return find_column(table.columns, given, role) if given else None
    named = [name for name in table if name_words(name) & ROLE_WORDS[role]]
    named = [name for name in named if not name_words(name) & {"ahead", "predicted"}]
    if len(found := choices(table[named])[role]) != 1:
        return None
    notes.append(f"Took {found[0]!r} as the {role}.")
    return found[0]


def _events(cells: pd.Series, notes: list[str]) -> Mask:
    """Mark the events. People often fill in the events alone, so an empty cell is none."""
    variable = Variable.of_labels(str(cells.name), cells)
    codes, keys = variable.encode(cells), list(map(label_key, variable.categories))
    if len(keys) > 2:
        raise InputError(
            f"{cells.name!r} must mark events with two values, such as 0 and 1. It has "
            f"{names(variable.categories, most=5)}."
        )
    if set(keys) <= {"0", "1"} or set(keys) <= {"no", "yes"}:
        return np.isin(codes, [code for code, key in enumerate(keys) if key in ("1", "yes")])
    rarest = min(range(len(keys)), key=lambda code: (codes == code).sum())
    if (is_event := codes == rarest).all():
        return ~is_event
    notes.append(f"Took {variable.categories[rarest]!r} in {cells.name!r} as the event.")
    return is_event


def _sensors(
    table: pd.DataFrame,
    given: tuple[str, ...] | None,
    taken: list[str | None],
    is_event: Mask,
    notes: list[str],
) -> Columns:
    taken = list(find_columns(table, filter(None, taken), "ignore"))
    offered = [n for n in find_columns(table, given or table.columns, "inputs") if n not in taken]
    outputs = [n for n in offered if n in DETECTOR_COLUMNS or name_words(n) & PREDICTION_WORDS]
    ids, outputs = ([], []) if given else (guess_ids(table, offered), outputs)
    variables = [Variable.of(name, table[name]) for name in offered if name not in ids + outputs]
    numbers = [each for each in variables if each.kind == "number"]
    if len(numbers) > MOST_SENSORS:
        raise InputError(
            f"The method takes up to {MOST_SENSORS} sensors, and there are {len(numbers):,}.",
            "Choose some with inputs= (--inputs).",
            option="inputs",
        )
    columns = Columns.encode(numbers, table)
    normal = (values[~is_event & ~np.isnan(values)] for values in columns.values)
    # As in the paper, a flag is a category and no sensor.
    varied = np.array([len(e) > 2 and ((e > e.min()) & (e < e.max())).any() for e in normal], bool)
    reasons = {
        "ids name rows and do not describe them": ids,
        "a model's outputs are no sensors": outputs,
        "only numbers have covariances": [each.name for each in variables if each not in numbers],
        "empty, constant or two-valued in the normal rows": [*compress(columns.places, ~varied)],
    }
    notes += [f"Left out {names(left)}: {reason}." for reason, left in reasons.items() if left]
    if sum(varied) < 2:
        raise InputError(" ".join(["The method needs two numeric columns that vary.", *notes]))
    return Columns(tuple(compress(numbers, varied)), columns.values[varied])
