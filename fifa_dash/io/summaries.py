"""Find the lines that sum a table up: totals, means, extremes, counts and the like.

A line is known by its label or by its numbers. Numbers count only as far as a real row would be
unlikely to match the same statistics of the other rows by coincidence.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash.io.numbers import MARKS, likeliest_marks, number_readings, to_numbers_by_cell
from fifa_dash.io.parsing import spread
from fifa_dash.io.units import unit_of

#: The longest block that is looked for. pandas' describe() has eleven lines.
MOST_LINES = 14
#: Among fewer rows any number is near some statistic, so only a label can tell.
FEWEST_ROWS = 10
#: Each column that is checked must be parsed, so only a line's most varied ones are.
MOST_COLUMNS = 6
#: The rows that show what kind of cells each column holds.
SAMPLE_ROWS = 100
#: A total may have been summed before its rows were rounded.
RELATIVE_TOLERANCE = 1e-4
#: A line of totals is at least this many times as large as its largest row.
OUTSIDE = 3
#: A value that more than this share of the rows have is no evidence, as 0 in a sparse column.
COMMON = 0.1
#: The largest probability of a coincidence that is accepted: with a known label or beside another
#: summary line, on a line that is unlike the rows, and on a line that looks like any row.
P_SUPPORTED, P_UNLIKE, P_ALONE = 0.05, 0.01, 1e-7

_TOTALS = (
    "totals?|subtotals?|sub-totals?|sum|summe|zwischensumme|gesamt|gesamtsumme|gesamtergebnis|"
    "ergebnis|insgesamt|totale|totaal|somme|somma|suma|soma|summa|razem|celkem|yhteensä|итого|合計|合计"
)
_OTHERS = (
    r"average|avg|mean|median|min|minimum|max|maximum|count|std|sd|stdev|std\.? ?dev|"
    "standard deviation|variance|mittelwert|durchschnitt|anzahl|standardabweichung|stabw|"
    "moyenne|médiane|écart-type|promedio|média|mediana|gemiddelde|medelvärde|среднее|平均"
)
_LABEL = re.compile(rf"(grand |overall )?({_TOTALS}|{_OTHERS})\.?:?", re.IGNORECASE)
_SUBTOTAL = rf"(?i)^(?:{_TOTALS})(?:[ :]|$)| (?:{_TOTALS}):?$"
#: An id may look the same, so this counts only below another summary line.
_QUANTILE = re.compile(r"[pPqQ] ?\d\d?|\d\d?(th percentile| ?%)")
_DIGIT = re.compile(r"\d")
_NUMBER_LIKE = re.compile(r"[-+(\u2212$€£ ]*[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?[^\d:]*\d?[^\d:]*")


def summary_lines(body: pd.DataFrame) -> tuple[pd.Index, pd.Index]:
    """The lines of a block below the rows, and those above or among them."""
    subtotals = _subtotals(body)
    rows = body.drop(subtotals) if len(subtotals) else body
    below = _Lines(rows).closing_block()
    if len(subtotals):
        # One of them may open the block, and bear out the lines below it.
        below = below.union(_Lines(body).closing_block())
    rows = rows.drop(below, errors="ignore") if len(below) else rows
    above = _Lines(rows.iloc[::-1]).closing_block() if _Lines(rows).is_odd(0) else below[:0]
    is_below = subtotals > rows.index[-1]
    return below.union(subtotals[is_below]), above.union(subtotals[~is_below])


@dataclass(frozen=True)
class _Match:
    """How well a line's numbers equal one statistic of the rows."""

    #: The share of its numbers that do.
    share: float = 0
    #: The probability that a real row's would.
    p_value: float = 1
    #: Whether one of the rows has those very numbers too.
    has_twin: bool = False
    is_sum: bool = False


class _Lines:
    """The lines of a table, counted from 0. A `cut` is the number of them that are rows."""

    def __init__(self, body: pd.DataFrame) -> None:
        self.body = body
        self._values: dict[tuple[int, str], Floats] = {}
        self._marks: dict[int, list[str]] = {}
        self._statistics: dict[tuple[int, str, int], dict[str, float]] = {}

    def closing_block(self) -> pd.Index:
        size = len(self.body)
        cuts = range(max(size - MOST_LINES, 1), size)
        if cuts and self._may_close(cuts):
            for cut in cuts:
                lines = range(cut, size)
                if (
                    self._is_summary(cut, cut, is_supported=True)
                    and all(self._belongs(line, cut) for line in lines[1:])
                    and any(self._is_summary(line, cut) for line in lines)
                ):
                    return self.body.index[cut:]
        return self.body.index[:0]

    def is_odd(self, line: int) -> bool:
        return self._is_labelled(line) or self._is_unlike(line)

    def _may_close(self, cuts: range) -> bool:
        """A quick test, on one column, that spares an ordinary file the rest."""
        last = len(self.body) - 1
        if self.is_odd(last) or self._names_a_quantile(last):
            return True
        columns = self.numbers_in(last)
        cells = self._cells(last)
        longer = [c for c in columns if len(cells[c]) > max(map(len, self._sample[c]))]
        if self._is_outside(last, cuts[0], longer):
            return True
        return any(
            each.share for cut in cuts for each in self._matches(last, cut, columns[:1]) if cut > 1
        )

    def _belongs(self, line: int, cut: int) -> bool:
        is_odd = self.is_odd(line) or self._names_a_quantile(line)
        return is_odd or self._is_summary(line, cut, is_supported=True)

    def _names_a_quantile(self, line: int) -> bool:
        cells = self._cells(line)
        return bool(_QUANTILE.fullmatch(cells[0])) and not any(
            map(_QUANTILE.fullmatch, self._sample[0])
        )

    def _is_summary(self, line: int, cut: int, *, is_supported: bool = False) -> bool:
        """`is_supported` says that another line of the block bears this one out."""
        columns, is_labelled = self.numbers_in(line), self._is_labelled(line)
        breaks_the_layout = self._breaks_the_layout(line)
        if is_labelled and (breaks_the_layout or not columns):
            return True
        matches = self._matches(line, cut, columns)
        if cut < FEWEST_ROWS:
            return is_labelled and any(each.is_sum and each.share >= 0.5 for each in matches)
        is_outside = self._is_outside(line, cut, columns)
        # A total may be out of date, or have left out the numbers that were typed as text.
        if is_outside and (is_labelled or breaks_the_layout):
            return True
        most = P_SUPPORTED if is_labelled else P_UNLIKE if self._is_unlike(line) else P_ALONE
        for match in matches:
            is_whole = match.share == 1
            if is_whole and is_supported and (is_labelled or breaks_the_layout):
                return True
            if match.has_twin and not (is_whole and (is_labelled or breaks_the_layout)):
                continue
            if match.is_sum and is_outside and match.p_value < P_UNLIKE:
                return True
            limit = P_SUPPORTED if is_whole and (is_supported or breaks_the_layout) else most
            if match.share > 0.5 and match.p_value < limit:
                return True
        return False

    @cached_property
    def _sample(self) -> list[list[str]]:
        """Some cells of each column, away from both ends."""
        margin = min(MOST_LINES, (len(self.body) - 1) // 3)
        inner = self.body.iloc[margin : len(self.body) - margin]
        return spread(inner, SAMPLE_ROWS).to_numpy().T.tolist()

    @cached_property
    def number_columns(self) -> list[int]:
        """The most varied come first. A row counter says nothing, and is left out."""

        def holds_amounts(column: int) -> bool:
            filled = list(filter(None, self._sample[column]))
            numbers = sum(bool(_NUMBER_LIKE.fullmatch(cell)) for cell in filled)
            return numbers > len(filled) / 2

        columns = sorted(
            filter(holds_amounts, range(len(self._sample))),
            key=lambda column: -len(set(self._sample[column])),
        )
        return [each for each in columns if not self._counts_rows(each)] or columns

    def _counts_rows(self, column: int) -> bool:
        cells = self._sample[column]
        if len(cells) < 3 or not all(cell.isdecimal() and len(cell) < 19 for cell in cells):
            return False
        steps = np.diff(list(map(int, cells)))
        return bool(steps[0] and (steps == steps[0]).all())

    def _cells(self, line: int) -> list[str]:
        return self.body.iloc[line].tolist()

    def numbers_in(self, line: int) -> list[int]:
        cells = self._cells(line)
        return [c for c in self.number_columns if _NUMBER_LIKE.fullmatch(cells[c])][:MOST_COLUMNS]

    def _is_rare(self, column: int, cell: str, most: int = 1) -> bool:
        return (
            cell not in self._sample[column] and (self.body.iloc[:, column] == cell).sum() <= most
        )

    def _is_labelled(self, line: int) -> bool:
        return any(
            _LABEL.fullmatch(cell) and (self.body.iloc[:, column] == cell).sum() == 1
            for column, cell in enumerate(self._cells(line))
        )

    def _breaks_the_layout(self, line: int) -> bool:
        """Whether the line has a word for its id or its date, or lacks a text that all rows have.

        A measurement may be missing, or read "Bad Input", in any row.
        """
        cells, amounts = self._cells(line), set(self.number_columns)
        for column, (cell, sample) in enumerate(zip(cells, self._sample, strict=True)):
            is_label = bool(cell) and not any(cells[:column])
            if _DIGIT.search(cell) or not all(sample):
                continue
            if column in amounts and not (is_label or self._counts_rows(column)):
                continue
            if not cell and self._is_rare(column, cell, MOST_LINES):
                return True
            if cell and all(map(_DIGIT.search, sample)) and self._is_rare(column, cell):
                return True
        return False

    def _is_unlike(self, line: int) -> bool:
        """Whether the line breaks the layout, or has a word of its own among repeating ones."""
        return self._breaks_the_layout(line) or any(
            cell
            and not _DIGIT.search(cell)
            and len(set(sample)) <= len(sample) / 3
            and self._is_rare(column, cell)
            for column, (cell, sample) in enumerate(
                zip(self._cells(line), self._sample, strict=True)
            )
        )

    def _is_outside(self, line: int, cut: int, columns: list[int]) -> bool:
        """Whether half of the line's numbers are several times as large as any row's."""

        def is_outside(column: int, mark: str) -> bool:
            sizes = np.nan_to_num(np.abs(self.values(column, mark)))
            return bool(0 < OUTSIDE * sizes[:cut].max() < sizes[line])

        size = sum(any(is_outside(column, mark) for mark in MARKS) for column in columns)
        return size >= max(len(columns) / 2, 1)

    def values(self, column: int, mark: str) -> Floats:
        """The column's numbers, under `mark` unless its own cells show the other."""
        mark = self._mark_for(column, mark)
        if (column, mark) not in self._values:
            cells = self.body.iloc[:, column]
            if unit := unit_of(cells):
                cells = cells.str.removesuffix(unit).str.strip()
            if (values := number_readings(cells, [mark]).get(mark)) is None:
                values = to_numbers_by_cell(cells, mark)
            values = values.to_numpy(float)
            self._values[column, mark] = np.where(np.isfinite(values), values, np.nan)
        return self._values[column, mark]

    def _mark_for(self, column: int, mark: str) -> str:
        if column not in self._marks:
            ends = (self.body.iloc[-MOST_LINES:, column].tolist(), self._sample[column])
            cells = pd.Series([cell for part in ends for cell in part], dtype="str")
            has_marks = cells.str.contains("[.,]").any()
            self._marks[column] = likeliest_marks(cells) if has_marks else ["."]
        return mark if mark in self._marks[column] else self._marks[column][0]

    def _matches(self, line: int, cut: int, columns: list[int]) -> list[_Match]:
        readings = {tuple(self._mark_for(column, mark) for column in columns) for mark in MARKS}
        return [
            match
            for marks in readings
            for match in self._matches_under(line, cut, dict(zip(columns, marks, strict=True)))
        ]

    def _matches_under(self, line: int, cut: int, marks: dict[int, str]) -> list[_Match]:
        #: By statistic, for each cell that equals it: the rows as near, and the cell's p-value.
        found: dict[str, list[tuple[Mask, float]]] = {}
        for column, mark in marks.items():
            values = self.values(column, mark)
            rows, value = values[:cut], values[line]
            if (key := (column, mark, cut)) not in self._statistics:
                self._statistics[key] = _statistics(rows)
            tolerance = _tolerance(value)
            equal = {
                name
                for name, each in self._statistics[key].items()
                if abs(each - value) <= tolerance
            }
            # A line of totals often has the mean where a sum would make no sense.
            equal |= {"sum or mean"} if equal & {"sum", "mean"} else set()
            for name in equal:
                found.setdefault(name, []).append(_coincidence(rows, value, tolerance))
        return [
            _Match(
                len(cells) / len(marks),
                float(np.prod([p_value for _, p_value in cells if p_value <= COMMON])),
                bool(np.all([near for near, _ in cells], axis=0).any()),
                name == "sum",
            )
            for name, cells in found.items()
        ]


def _statistics(values: Floats) -> dict[str, float]:
    values = np.sort(values[~np.isnan(values)])
    if (size := len(values)) < 2:
        return {"sum": values.sum()} if size else {}
    with np.errstate(over="ignore", invalid="ignore"):
        total, variance = values.sum(), values.var(ddof=1)
    places = np.array([0.25, 0.5, 0.75]) * (size - 1)
    below, part = places.astype(int), places % 1
    lower, median, upper = values[below] * (1 - part) + values[below + 1] * part
    return {
        "sum": total,
        "mean": total / size,
        "count": size,
        "min": values[0],
        "max": values[-1],
        "range": values[-1] - values[0],
        "lower quartile": lower,
        "median": median,
        "upper quartile": upper,
        "variance": variance,
        "standard deviation": np.sqrt(variance),
        "population standard deviation": np.sqrt(variance * (size - 1) / size),
    }


def _tolerance(value: float) -> float:
    """Half of the value's last digit, since a summary is often rounded."""
    digits = len(np.format_float_positional(value).partition(".")[2])
    return max(0.5 * 10.0**-digits, RELATIVE_TOLERANCE * abs(value))


def _coincidence(rows: Floats, value: float, tolerance: float) -> tuple[Mask, float]:
    """The rows that lie as near as the tolerance, and the probability that one more row would."""
    distances = np.abs(rows - value)
    near = distances <= tolerance
    expected = near.sum() or tolerance / np.nanmin(distances)
    return near, float(expected / np.count_nonzero(~np.isnan(rows)))


def _subtotals(body: pd.DataFrame) -> pd.Index:
    """Lines such as "A4 Total" that hold the sums of the rows since the last one, or of all."""
    is_named = np.zeros(len(body), bool)
    for place, (_, cells) in enumerate(body.iloc[:, :MOST_COLUMNS].items()):
        # The label stands in the first column, or in one of text.
        if not place or not spread(cells, SAMPLE_ROWS).str.match(r"[-+]?\d").all():
            is_named |= cells.str.contains(_SUBTOTAL).to_numpy(bool)
    if not is_named[:-1].any() or is_named.mean() > 0.5:
        return body.index[:0]
    lines, named = _Lines(body), np.flatnonzero(is_named)
    is_sum = np.zeros(len(named), bool)
    for mark in MARKS:
        filled, equal = np.zeros((2, len(named)))
        for column in dict.fromkeys(c for line in named[:3] for c in lines.numbers_in(line)):
            values = lines.values(column, mark)
            so_far, stated = np.nancumsum(np.where(is_named, 0, values))[named], values[named]
            sums = np.array([so_far, np.diff(so_far, prepend=0)])
            tolerances = np.array(list(map(_tolerance, stated)))
            counts = np.abs(stated) > 0
            filled += counts
            equal += counts & (np.abs(sums - stated) <= tolerances).any(axis=0)
        is_sum |= (equal > 0) & (equal >= filled / 2)
    # A customer may be called Total, and one of its rows may equal a sum.
    return body.index[named[is_sum]] if is_sum.mean() > 0.5 else body.index[:0]
