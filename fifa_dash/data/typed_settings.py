"""The numbers among a table's settings, read by that table's decimal mark."""

from dataclasses import replace

from fifa_dash.data.cleaning import cleaned_column
from fifa_dash.data.criteria import Criterion
from fifa_dash.data.frames import Frame
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import Variable
from fifa_dash.io.column_names import find_column
from fifa_dash.io.typed_numbers import unambiguous_setting


def decimal_of(frame: Frame, setup: Setup) -> str | None:
    """Return the decimal mark that the user set or the file showed, if any."""
    return setup.decimal or frame.decimal


def with_plain_numbers(setup: Setup, frame: Frame, inherited: Setup) -> Setup:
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
