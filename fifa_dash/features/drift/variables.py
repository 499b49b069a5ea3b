"""The drift table: a line per variable."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict

import pandas as pd

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats
from fifa_dash._utils.errors import InputError
from fifa_dash._utils.threads import parallel_map
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.encoder import NewTable
from fifa_dash.data.frames import Table, as_frame
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import Variable
from fifa_dash.features.drift.measures import ABSENT, DRIFTED, STEADY, USUAL, Move, move_of
from fifa_dash.io.column_names import matching_column

#: A variable's values in the reference and later; None if the later table lacks it.
Sides = Callable[[Variable], tuple[Floats, Floats] | None]
_RANKS = {DRIFTED: 0, ABSENT: 1, USUAL: 2, STEADY: 3}


def drift_table(reference: Table, later: Table) -> pd.DataFrame:
    """PSI and Cramér-von Mises for each column of `reference` but its dates. It needs no model.

    Give the reference's rows in the order of time: its own swings are the yardstick.
    """
    then, now = (NewTable(as_frame(each, Setup()).table, Setup()) for each in (reference, later))
    if not (then.size and now.size):
        raise InputError("Each of the two tables needs at least one row.")
    variables = (Variable.of(name, then.table[name]) for name in then.table)

    def sides(variable: Variable) -> tuple[Floats, Floats] | None:
        name = matching_column(now.table.columns, variable.name)
        return (
            (variable.encode(then.table[variable.name]), variable.encode(now.table[name]))
            if name
            else None
        )

    return moves([each for each in variables if each.kind != "date"], sides)


def watched_variables(dataset: Dataset) -> dict[Variable, str]:
    """Each with its role. A column that never varied forms no groups, and may yet start to."""
    roles, table = dataset.roles, dataset.frame.table
    named = {roles.truth: "truth", roles.prediction: "prediction"}
    named |= dict.fromkeys(roles.inputs, "input") | dict.fromkeys(roles.context, "context")
    watched = {
        each: named[name] for name, (each, _) in dataset.every_column.items() if name in named
    }
    taken = {*dataset.every_column, *dataset.setup.ignore, *roles.probabilities}
    taken |= set(dataset.frame.images.columns if dataset.frame.images else ())
    for name in table:
        if name in taken or (cells := dataset.cells(name)).head(100).astype("str").nunique() > 1:
            continue
        if (values := cells.astype("str").nunique()) <= 1:
            # What an empty column is to hold is not known, and a category can hold anything.
            watched[dataset.variable(name, "drift") if values else Variable(name, "category")] = (
                "constant"
            )
    return {each: role for each, role in watched.items() if each.kind != "date"}


def moves(variables: Sequence[Variable], sides: Sides) -> pd.DataFrame:
    """Those that drifted first, the largest PSI at the top."""

    def line(variable: Variable) -> dict[str, object]:
        pair = sides(variable)
        move = move_of(variable, *pair) if pair else Move()
        return {"variable": variable.name, "label": variable.title, **asdict(move)}

    lines = parallel_map(line, variables)
    table = pd.DataFrame(lines, columns=["variable", "label", *asdict(Move())])
    ranked = table.assign(rank=table["verdict"].map(_RANKS), size=-table["psi"])
    return table.loc[ranked.sort_values(["rank", "size"]).index].reset_index(drop=True)


def statement_of(table: pd.DataFrame, where: str) -> str:
    drifted, usual, absent = (
        table.loc[table["verdict"] == verdict, "label"].tolist()
        for verdict in (DRIFTED, USUAL, ABSENT)
    )
    compared = formatting.count(len(table) - len(absent), "variable")
    sentences = [
        f"{len(drifted):,} of {compared} drifted{where}: {formatting.listing(drifted, most=6)}."
        if drifted
        else f"Of {compared}, none drifted{where}."
    ]
    if usual:
        moved = formatting.listing(usual, most=3)
        sentences.append(f"Chance or the reference's swings can explain the moves of {moved}.")
    if absent:
        sentences.append(f"The new table lacks {formatting.listing(absent, most=3)}.")
    return " ".join(sentences)
