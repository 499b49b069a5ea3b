"""Apply the user's placeholders, types and names to a table, and pick the rows to leave out."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from pandas.api import types

from fifa_dash._utils.arrays import Mask
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, listing, names
from fifa_dash.data.conditions import ORDERED, Criterion
from fifa_dash.data.frames import Frame
from fifa_dash.data.outcome.building import are_missing_labels
from fifa_dash.data.setup import EVERY_COLUMN, Setup
from fifa_dash.data.variables import Variable, label_key
from fifa_dash.io.column_names import find_column, matching_column
from fifa_dash.io.dates import from_excel_dates, may_be_excel_dates, to_dates
from fifa_dash.io.numbers import are_numbers, to_numbers, unit_in
from fifa_dash.io.typed_numbers import unambiguous_setting

T = TypeVar("T")


def cleaned(table: pd.DataFrame, setup: Setup) -> tuple[pd.DataFrame, list[str]]:
    """Mask placeholders, convert types and turn scores into probabilities. Return notes too."""
    table, notes = table.copy(deep=False), []
    if setup.gaps:
        masked = {}
        for name in table:
            placeholders = placeholders_of(name, setup, table.columns)
            if placeholders and (found := _are_placeholders(table[name], placeholders)).any():
                table[name], masked[name] = table[name].mask(found), int(found.sum())
        listed = listing(dict.fromkeys(chain(*setup.gaps.values())), "or")
        where = f", in {names(masked, most=4)}" if masked else ""
        notes.append(f"Read {count(sum(masked.values()), 'cell')} with {listed} as gaps{where}.")
    for name, kind in _by_column(setup.types, table.columns).items():
        before = table[name].count()
        table[name] = _as_type(table[name], kind, setup.dayfirst)
        if lost := before - table[name].count():
            notes.append(f"Read {count(lost, 'cell')} of {name!r} as gaps: they hold no {kind}.")
    for link in setup.links:
        if name := matching_column(table.columns, link.column):
            table[name] = link.applied(table[name])
    return table, notes


def placeholders_of(name: str, setup: Setup, columns: Collection[str] = ()) -> tuple[str, ...]:
    own = _by_column(setup.gaps, columns if len(columns) else [name]).get(name, ())
    return (*setup.gaps.get(EVERY_COLUMN, ()), *own)


def cleaned_column(table: pd.DataFrame, name: str, setup: Setup) -> pd.Series:
    return cleaned(table[[name]], setup)[0][name]


def kept_rows(table: pd.DataFrame, setup: Setup) -> tuple[Mask, list[str]]:
    """Return the rows that meet none of the conditions in `leave_out`, and notes."""
    kept, notes = np.ones(len(table), bool), []
    for criterion in setup.leave_out:
        column = table[find_column(table.columns, criterion.column, "leaving rows out")]
        met, absent = rows_meeting(criterion, column)
        met &= kept
        kept &= ~met
        # A category may be absent for a week, so that gives a note and no error.
        left_out = f"Left out {count(int(met.sum()), 'row')} where {criterion}."
        notes.append(f"{left_out} {absent}".strip())
    return kept, notes


def rows_meeting(criterion: Criterion, column: pd.Series) -> tuple[Mask, str]:
    """Return the rows that meet the criterion, and a sentence on any values that are absent.

    One week's cells may not reveal the column's type, so the criterion helps to decide it.
    """
    name = str(column.name)
    variable = Variable.of(name, column)
    if variable.kind == "category" and criterion.test in ORDERED:
        is_missing = are_missing_labels(column) | column.isna().to_numpy()
        is_number = ~np.isnan(Variable(name).encode(column))
        if is_missing.all() or is_number[~is_missing].mean() > 0.5:
            variable = Variable(name)
    elif variable.kind == "number" and column.dtype.kind in "iu" and criterion.test not in ORDERED:
        are_words = to_numbers(pd.Series(criterion.values, dtype="str")).isna().any()
        variable = Variable.of_labels(name, column) if are_words else variable
    if np.isnan(values := variable.encode(column)).all():
        return np.full(len(column), criterion.test == "is missing"), f"{name!r} is empty."
    return criterion.condition(variable).holds(values), criterion.absent(variable)


def annotated(variable: Variable, setup: Setup) -> Variable:
    """Add the user's readable name and unit. `setup` must spell columns as the table does."""
    label = setup.names.get(variable.name, "")
    return replace(variable, label=label, unit=setup.unit_of(variable.name))


def respelt(table: pd.DataFrame, setup: Setup) -> Setup:
    """Check that each column with a setting exists, and give it the table's own spelling."""

    def spelt(keyword: str) -> Any:
        return {
            name if name == EVERY_COLUMN else find_column(table.columns, name, keyword): value
            for name, value in getattr(setup, keyword).items()
        }

    setup = replace(setup, **{each: spelt(each) for each in ("gaps", "types", "names", "units")})
    readable = table.columns.map(lambda name: setup.names.get(name, name))
    if setup.names and readable.has_duplicates:
        twice = readable[readable.duplicated()][0]
        raise InputError(f"Two columns would be called {twice!r}. Give each a name of its own.")
    return setup


def _by_column(settings: Mapping[str, T], columns: Collection[str]) -> dict[str, T]:
    """Return the settings of the columns that the table has, under the table's spelling."""
    found = ((matching_column(columns, name), value) for name, value in settings.items())
    return {column: value for column, value in found if column is not None}


def _are_placeholders(column: pd.Series, placeholders: tuple[str, ...]) -> Mask:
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
        name, first = column.name, column.dropna().iloc[0]
        cause = f"Column {name!r} holds no {kind}s: its first value is '{first}'."
        raise InputError(f"{cause} Give it another type.", column=name)
    return typed


def decimal_of(frame: Frame, setup: Setup) -> str | None:
    """Return the decimal mark that the user set or the file showed, if any."""
    return setup.decimal or frame.decimal


def disambiguated(setup: Setup, frame: Frame, inherited: Setup) -> Setup:
    """Rewrite typed numbers such as 7,125 unambiguously, by this table's decimal mark.

    The `inherited` settings were typed for another table, and keep their meaning.
    """
    decimal, gaps = decimal_of(frame, setup), dict(setup.gaps)
    for name, given in setup.gaps.items():
        if given != inherited.gaps.get(name):
            gaps[name] = tuple(unambiguous_setting(each, decimal) for each in given)

    def rewritten(criterion: Criterion) -> Criterion:
        if criterion in inherited.leave_out:
            return criterion
        name = find_column(frame.table.columns, criterion.column, "leaving rows out")
        cells = cleaned_column(frame.table, name, replace(setup, gaps=gaps))
        return criterion.unambiguous(Variable.of(name, cells), decimal)

    return replace(setup, gaps=gaps, leave_out=tuple(map(rewritten, setup.leave_out)))
