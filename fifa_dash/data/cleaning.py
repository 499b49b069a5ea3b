"""Apply the user's placeholders, types and names to a table, and pick the rows to leave out."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd
from pandas.api import types

from fifa_dash._utils.arrays import Mask
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, listing, names
from fifa_dash.data.criteria import ORDERED, Criterion
from fifa_dash.data.labels import label_key
from fifa_dash.data.outcome.building import are_gap_labels
from fifa_dash.data.setup import EVERY_COLUMN, Setup
from fifa_dash.data.variables import Variable
from fifa_dash.io.column_names import find_column, matching_column
from fifa_dash.io.dates import from_excel_dates, may_be_excel_dates, to_dates
from fifa_dash.io.numbers import are_numbers, to_numbers, unit_in

T = TypeVar("T")


def cleaned(table: pd.DataFrame, setup: Setup) -> tuple[pd.DataFrame, list[str]]:
    """The table with placeholders as gaps, types as set and scores as probabilities; and notes."""
    kinds = by_column(setup.types, table.columns)
    changed, emptied, notes = {}, {}, []
    for name in table if setup.gaps else ():
        placeholders = placeholders_of(name, setup, table.columns)
        if placeholders and (found := _holding(table[name], placeholders)).any():
            changed[name], emptied[name] = table[name].mask(found), int(found.sum())
    if setup.gaps:
        marks = listing(
            dict.fromkeys(each for given in setup.gaps.values() for each in given), "or"
        )
        where = f", in {names(emptied, most=4)}" if emptied else ""
        notes.append(f"Read {count(sum(emptied.values()), 'cell')} with {marks} as gaps{where}.")
    for name, kind in kinds.items():
        before = changed.get(name, table[name])
        changed[name] = _as_type(before, kind, setup.dayfirst)
        if lost := before.count() - changed[name].count():
            notes.append(f"Read {count(lost, 'cell')} of {name!r} as gaps: they hold no {kind}.")
    for link in setup.links:
        if name := matching_column(table.columns, link.column):
            changed[name] = link.applied(changed.get(name, table[name]))
    table = table.copy(deep=False)
    for name, column in changed.items():
        table[name] = column
    return table, notes


def placeholders_of(name: str, setup: Setup, columns: Collection[str] = ()) -> tuple[str, ...]:
    own = by_column(setup.gaps, columns if len(columns) else [name]).get(name, ())
    return (*setup.gaps.get(EVERY_COLUMN, ()), *own)


def cleaned_column(table: pd.DataFrame, name: str, setup: Setup) -> pd.Series:
    return cleaned(table[[name]], setup)[0][name]


def kept_rows(table: pd.DataFrame, setup: Setup) -> tuple[Mask, list[str]]:
    """A row is left out if it meets any of the user's conditions."""
    kept, notes = np.ones(len(table), bool), []
    for criterion in setup.leave_out:
        column = table[find_column(table.columns, criterion.column, "leaving rows out")]
        met, absent = rows_meeting(criterion, column)
        met &= kept
        kept &= ~met
        # A grade may be absent for a week, so that is told and not refused.
        left_out = f"Left out {count(int(met.sum()), 'row')} where {criterion}."
        notes.append(f"{left_out} {absent}".strip())
    return kept, notes


def rows_meeting(criterion: Criterion, column: pd.Series) -> tuple[Mask, str]:
    """With a sentence on what the column lacks. One week's cells may not show what kind it is."""
    name = str(column.name)
    variable = Variable.of(name, column)
    if variable.kind == "category" and criterion.test in ORDERED:
        is_gap = are_gap_labels(column) | column.isna().to_numpy()
        is_number = ~np.isnan(Variable(name).encode(column))
        variable = Variable(name) if is_gap.all() or is_number[~is_gap].mean() > 0.5 else variable
    elif variable.kind == "number" and column.dtype.kind in "iu" and criterion.test not in ORDERED:
        are_words = to_numbers(pd.Series(criterion.values, dtype="str")).isna().any()
        variable = Variable.of_labels(name, column) if are_words else variable
    if np.isnan(values := variable.encode(column)).all():
        return np.full(len(column), criterion.test == "is missing"), f"{name!r} is empty."
    return criterion.condition(variable).holds(values), criterion.absent(variable)


def labelled(variable: Variable, setup: Setup) -> Variable:
    """The setup must spell its columns as the table does."""
    label = setup.names.get(variable.name, "")
    return replace(variable, label=label, unit=setup.unit_of(variable.name))


def spelt_as_in(table: pd.DataFrame, setup: Setup) -> Setup:
    """Check that each column with a setting exists, and give it the table's own spelling."""

    def spelt(keyword: str) -> dict[str, T]:
        return {
            name if name == EVERY_COLUMN else find_column(table.columns, name, keyword): value
            for name, value in getattr(setup, keyword).items()
        }

    setup = replace(
        setup, gaps=spelt("gaps"), types=spelt("types"), names=spelt("names"), units=spelt("units")
    )
    if (
        setup.names
        and (readable := table.columns.map(lambda n: setup.names.get(n, n))).has_duplicates
    ):
        twice = readable[readable.duplicated()][0]
        raise InputError(f"Two columns would be called {twice!r}. Give each a name of its own.")
    return setup


def by_column(settings: Mapping[str, T], columns: Collection[str]) -> dict[str, T]:
    """The settings of those columns that the table has."""
    found = ((matching_column(columns, name), value) for name, value in settings.items())
    return {column: value for column, value in found if column is not None}


def _holding(column: pd.Series, placeholders: tuple[str, ...]) -> Mask:
    numbers = np.array([to_numbers(pd.Series([each])).iloc[0] for each in placeholders], float)
    if types.is_bool_dtype(column):
        return np.zeros(len(column), bool)
    if types.is_numeric_dtype(column):
        return np.isin(Variable("").encode(column), numbers)
    codes, cells = pd.factorize(column.astype("str"))
    found = cells.map(label_key).isin(list(map(label_key, placeholders)))
    # A placeholder of -200 is not the category "-200 mesh".
    if not unit_in(cells := pd.Series(cells, dtype="str")) or are_numbers(column):
        found |= np.isin(to_numbers(cells), numbers)
    return np.append(found, False)[codes]


def _as_type(column: pd.Series, kind: str, dayfirst: bool | None) -> pd.Series:
    if kind == "category":
        return (column.astype("str") if column.dtype == object else column).astype("category")
    if kind == "number":
        typed = pd.Series(Variable("").encode(column), column.index, name=column.name)
    elif types.is_datetime64_any_dtype(column):
        return column
    elif may_be_excel_dates(column):
        typed = from_excel_dates(column)
    else:
        typed = to_dates(column.astype("str").str.strip(), dayfirst)
    if column.count() and not typed.count():
        raise InputError(
            f"Column {column.name!r} holds no {kind}s: its first value is "
            f"'{column.dropna().iloc[0]}'. "
            "Give it another type.",
            column=column.name,
        )
    return typed
