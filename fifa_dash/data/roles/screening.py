"""Decide which of the offered columns can serve as inputs, and say why the others cannot."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.formatting import count, exact, names
from fifa_dash.data.outcome.tasks import Outcome
from fifa_dash.data.roles.leaks import find_leaks
from fifa_dash.data.roles.naming import Roles
from fifa_dash.data.variables import Columns, Variable
from fifa_dash.io.parsing import mask_missing

#: What loggers write for a missing reading.
PLACEHOLDERS = {-99, -200, -999, -999.25, -999.9, -9999, -32768, -99999}
PLACEHOLDERS |= {999, 9999, 32767, 65535, 99999}


@dataclass(frozen=True)
class Screened:
    roles: Roles
    columns: Columns
    notes: list[str]
    #: For the user to answer, per input that may not be known at prediction time.
    questions: dict[str, str]


def screen(
    table: pd.DataFrame, roles: Roles, outcome: Outcome, *, chosen: bool, derived: Collection[str]
) -> Screened:
    """Code the inputs and the context. Inputs that were `chosen` stay, even if they leak.

    Those `derived` here, from images or wide embeddings, come last and cannot leak.
    """
    offered = [*roles.inputs, *roles.context]
    columns = Columns.encode((Variable.of(name, table[name]) for name in offered), table)
    leaks = find_leaks(columns.first(len(set(roles.inputs) - set(derived))), outcome)
    unfit: dict[str, list[str]] = defaultdict(list)
    inputs: list[str] = []
    context: list[str] = []
    marked: dict[float, list[str]] = defaultdict(list)
    notes = []
    for variable, values in zip(columns.variables, columns.values, strict=True):
        leak = None if chosen else leaks.copies.get(variable.name)
        if reason := _unfit(variable, values) or (
            leak and f"{leak}, by the look of it. To keep a real input, list it among the inputs"
        ):
            unfit[reason].append(variable.name)
            continue
        is_input = variable.name not in roles.context and variable.kind != "date"
        (inputs if is_input else context).append(variable.name)
        notes += _unreadable(table[variable.name], variable, values)
        for mark in _placeholders(values) if variable.kind == "number" else ():
            marked[mark].append(variable.name)
    notes += [f"Left out {names(left)}: {reason}." for reason, left in unfit.items()]
    notes += [
        f"{exact(mark, commas=False)} stands far from all other values of "
        f"{names(holders, most=4)}. If the value is a placeholder, list it among the gaps."
        for mark, holders in marked.items()
    ]
    if dates := [name for name in context if name not in roles.context]:
        notes.append(f"Took {names(dates)} as context: dates form no groups.")
    if not inputs:
        raise InputError(
            " ".join(
                ["The table has no usable input.", *notes, "Add the columns that the model saw."]
            ),
            "Or give embeddings= (--embeddings).",
            option="table",
        )
    if (kept := inputs + context) != offered:
        places = [columns.places[name] for name in kept]
        columns = Columns(tuple(columns.variables[p] for p in places), columns.values[places])
    doubts = dict.fromkeys(leaks.suspects, "predicts the error suspiciously well")
    doubts |= {name: f"looks like {what}" for name, what in leaks.copies.items()}
    questions = {
        name: f"Is {name!r} known at prediction time? It {doubt}. If it was recorded after the "
        "outcome, rules that name it are of no use: make it context or remove it."
        for name, doubt in doubts.items()
        if name in inputs
    }
    roles = replace(roles, inputs=tuple(inputs), context=tuple(context))
    return Screened(roles, columns, notes, questions)


def _unfit(variable: Variable, values: Floats) -> str | None:
    present = values[~np.isnan(values)]
    if not len(present):
        return "no values"
    if len(present) == len(values) and present.min() == present.max():
        return "the same value in every row"
    if len(variable.categories) > max(20, 0.9 * len(present)):
        return "text that differs in nearly every row"
    return None


def _placeholders(values: Floats) -> list[float]:
    """Those at an end of the column that lie further from the other values than these spread."""
    marks = []
    for mark in {float(np.nanmin(values)), float(np.nanmax(values))} & PLACEHOLDERS:
        others = values[(values != mark) & ~np.isnan(values)]
        if len(others) and np.abs(others - mark).min() > np.ptp(others) > 0:
            marks.append(mark)
    return marks


def _unreadable(column: pd.Series, variable: Variable, values: Floats) -> list[str]:
    if variable.kind != "number" or np.isnan(values).sum() == column.isna().sum():
        return []
    lost = mask_missing(column[np.isnan(values)].astype("str").str.strip()).dropna()
    if lost.empty:
        return []
    return [
        f"Read {count(len(lost), 'cell')} of {variable.name!r} as gaps, such as {lost.iloc[0]!r}."
    ]
