"""Find a table's summary lines: totals, means, extremes, counts and the like.

Such a line is recognised by its label, or because its numbers equal a statistic of the data rows.
A match counts only if a data row would be unlikely to match as well by coincidence.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash.io.numbers import MARKS, likeliest_marks, number_candidates, to_numbers
from fifa_dash.io.parsing import sample_rows
from fifa_dash.io.units import unit_of

#: The longest footer that is looked for. pandas' describe() has eleven lines.
MAX_FOOTER = 14
#: With fewer data rows any number is near some statistic, so only a label is evidence.
MIN_ROWS = 10
#: Each column that is checked must be parsed, so only the most varied ones of a few lines are.
MAX_COLUMNS, MAX_SUBTOTALS = 6, 3
#: The rows that show what kind of cells each column holds.
SAMPLE_SIZE = 100
#: A column is categorical if its sample has at least this many rows per distinct value.
ROWS_PER_CATEGORY = 3
#: A total may have been summed before its rows were rounded.
RELATIVE_TOLERANCE = 1e-4
#: A total is more than this many times as large as the largest data row.
OUTLIER_RATIO = 3
#: A value that more than this share of the rows have is no evidence, as 0 in a sparse column.
COMMON_SHARE = 0.1
#: The significance levels for a match: on a line with a label or beside another summary line,
#: on a line that looks unlike the data rows, and on a line that looks like any of them.
ALPHA_SUPPORTED, ALPHA_UNUSUAL, ALPHA_ORDINARY = 0.05, 0.01, 1e-7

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
    """Return the index of the footer, and that of the summary lines above or among the data."""
    subtotals = _subtotals(body)
    rows = body.drop(subtotals) if len(subtotals) else body
    footer = _Detector(rows).footer()
    if len(subtotals):
        # A subtotal may be the footer's first line, and so support the lines below it.
        footer = footer.union(_Detector(body).footer())
    rows = rows.drop(footer, errors="ignore") if len(footer) else rows
    above = _Detector(rows.iloc[::-1]).footer() if _Detector(rows).stands_out(0) else footer[:0]
    is_below = subtotals > rows.index[-1]
    return footer.union(subtotals[is_below]), above.union(subtotals[~is_below])


@dataclass(frozen=True)
class _Match:
    """How well a line's numbers equal one statistic of the data rows."""

    #: The share of the line's numbers that equal it, and the probability that a data row's would.
    share: float
    p_value: float
    #: Whether some data row has the same numbers.
    has_duplicate: bool
    is_sum: bool


class _Detector:
    """Tests the lines of a table, by position. The first `n_rows` are assumed to be data."""

    def __init__(self, body: pd.DataFrame) -> None:
        self.body = body
        self._values: dict[tuple[int, str], Floats] = {}
        self._marks: dict[int, list[str]] = {}
        self._statistics: dict[tuple[int, str, int], dict[str, float]] = {}

    def footer(self) -> pd.Index:
        """Return the index of the longest block of summary lines that ends the table."""
        size = len(self.body)
        starts = range(max(size - MAX_FOOTER, 1), size)
        if starts and self._may_have_footer(starts):
            for start in starts:
                if (
                    self._is_summary(start, start, is_supported=True)
                    and all(self._fits_footer(line, start) for line in range(start + 1, size))
                    and any(self._is_summary(line, start) for line in range(start, size))
                ):
                    return self.body.index[start:]
        return self.body.index[:0]

    def stands_out(self, line: int) -> bool:
        return self._has_label(line) or self._is_unusual(line)

    def _may_have_footer(self, starts: range) -> bool:
        """Test the last line cheaply, which spares an ordinary file the full search."""
        last = len(self.body) - 1
        if self.stands_out(last) or self._has_quantile_label(last):
            return True
        columns, cells = self.numeric_cells(last), self._cells(last)
        longer = [c for c in columns if len(cells[c]) > max(map(len, self._sample[c]))]
        if self._is_outlier(last, starts[0], longer):
            return True
        return any(self._matches(last, start, columns[:1]) for start in starts if start > 1)

    def _fits_footer(self, line: int, n_rows: int) -> bool:
        stands_out = self.stands_out(line) or self._has_quantile_label(line)
        return stands_out or self._is_summary(line, n_rows, is_supported=True)

    def _is_summary(self, line: int, n_rows: int, *, is_supported: bool = False) -> bool:
        """Test one line. Less evidence is needed if another summary line supports it."""
        columns, has_label = self.numeric_cells(line), self._has_label(line)
        breaks_layout = self._breaks_layout(line)
        if has_label and (breaks_layout or not columns):
            return True
        matches = self._matches(line, n_rows, columns)
        if n_rows < MIN_ROWS:
            return has_label and any(each.is_sum and each.share >= 0.5 for each in matches)
        is_outlier, is_marked = self._is_outlier(line, n_rows, columns), has_label or breaks_layout
        # A total may be out of date, or have left out the numbers that were typed as text.
        if is_outlier and is_marked:
            return True
        unlabelled_alpha = ALPHA_UNUSUAL if self._is_unusual(line) else ALPHA_ORDINARY
        for match in matches:
            is_full = match.share == 1
            if is_full and is_marked and is_supported:
                return True
            if match.has_duplicate and not (is_full and is_marked):
                continue
            if match.is_sum and is_outlier and match.p_value < ALPHA_UNUSUAL:
                return True
            has_support = has_label or (is_full and (is_supported or breaks_layout))
            alpha = ALPHA_SUPPORTED if has_support else unlabelled_alpha
            if match.share > 0.5 and match.p_value < alpha:
                return True
        return False

    @cached_property
    def _sample(self) -> list[list[str]]:
        """A sample of each column, taken away from both ends, where summary lines may be."""
        margin = min(MAX_FOOTER, (len(self.body) - 1) // 3)
        inner = self.body.iloc[margin : len(self.body) - margin]
        return sample_rows(inner, SAMPLE_SIZE).to_numpy().T.tolist()

    @cached_property
    def _numeric_columns(self) -> list[int]:
        """The mostly numeric columns, most varied first. Row counters are no evidence."""
        n_numbers = [sum(bool(_NUMBER_LIKE.fullmatch(x)) for x in each) for each in self._sample]
        columns = [c for c, n in enumerate(n_numbers) if n > sum(map(bool, self._sample[c])) / 2]
        columns.sort(key=lambda column: -len(set(self._sample[column])))
        return [column for column in columns if not self._is_row_counter(column)] or columns

    def _is_row_counter(self, column: int) -> bool:
        """Whether the sample holds integers, short enough for int64, in two or more equal steps."""
        cells = self._sample[column]
        if len(cells) < 3 or not all(cell.isdecimal() and len(cell) < 19 for cell in cells):
            return False
        steps = np.diff(list(map(int, cells)))
        return bool(steps[0] and (steps == steps[0]).all())

    def _cells(self, line: int) -> list[str]:
        return self.body.iloc[line].tolist()

    def numeric_cells(self, line: int) -> list[int]:
        cells = self._cells(line)
        return [c for c in self._numeric_columns if _NUMBER_LIKE.fullmatch(cells[c])][:MAX_COLUMNS]

    def _count(self, column: int, cell: str) -> int:
        return (self.body.iloc[:, column] == cell).sum()

    def _is_rare(self, column: int, cell: str, max_count: int = 1) -> bool:
        return cell not in self._sample[column] and self._count(column, cell) <= max_count

    def _has_label(self, line: int) -> bool:
        cells = enumerate(self._cells(line))
        return any(_LABEL.fullmatch(cell) and self._count(c, cell) == 1 for c, cell in cells)

    def _has_quantile_label(self, line: int) -> bool:
        is_quantile = bool(_QUANTILE.fullmatch(self._cells(line)[0]))
        return is_quantile and not any(map(_QUANTILE.fullmatch, self._sample[0]))

    def _breaks_layout(self, line: int) -> bool:
        """Whether the line has a word for its id or its date, or lacks text that all rows have."""
        cells, numeric = self._cells(line), set(self._numeric_columns)
        for column, (cell, sample) in enumerate(zip(cells, self._sample, strict=True)):
            is_label = bool(cell) and not any(cells[:column])
            if _DIGIT.search(cell) or not all(sample):
                continue
            # A measurement may be missing, or read "Bad Input", in any row.
            if column in numeric and not (is_label or self._is_row_counter(column)):
                continue
            if not cell and self._is_rare(column, cell, MAX_FOOTER):
                return True
            if cell and all(map(_DIGIT.search, sample)) and self._is_rare(column, cell):
                return True
        return False

    def _is_unusual(self, line: int) -> bool:
        """Whether the line breaks the layout, or has a unique word in a categorical column."""
        words = {c: x for c, x in enumerate(self._cells(line)) if x and not _DIGIT.search(x)}
        return self._breaks_layout(line) or any(
            ROWS_PER_CATEGORY * len(set(self._sample[column])) <= len(self._sample[column])
            and self._is_rare(column, word)
            for column, word in words.items()
        )

    def _is_outlier(self, line: int, n_rows: int, columns: list[int]) -> bool:
        """Whether half of the line's numbers are several times as large as any data row's."""

        def is_large(column: int, mark: str) -> bool:
            sizes = np.nan_to_num(np.abs(self.values(column, mark)))
            return bool(0 < OUTLIER_RATIO * sizes[:n_rows].max() < sizes[line])

        n_large = sum(any(is_large(column, mark) for mark in MARKS) for column in columns)
        return n_large >= max(len(columns) / 2, 1)

    def values(self, column: int, mark: str) -> Floats:
        """Parse the column with the decimal `mark`, unless its own cells show the other mark."""
        mark = self._mark_for(column, mark)
        if (column, mark) not in self._values:
            cells = self.body.iloc[:, column]
            if unit := unit_of(cells):
                cells = cells.str.removesuffix(unit).str.strip()
            if (values := number_candidates(cells, [mark]).get(mark)) is None:
                values = to_numbers(cells, mark, strict=False)
            values = values.to_numpy(float)
            self._values[column, mark] = np.where(np.isfinite(values), values, np.nan)
        return self._values[column, mark]

    def _mark_for(self, column: int, mark: str) -> str:
        if column not in self._marks:
            last = self.body.iloc[-MAX_FOOTER:, column].tolist()
            cells = pd.Series(last + self._sample[column], dtype="str")
            has_marks = cells.str.contains("[.,]").any()
            self._marks[column] = likeliest_marks(cells) if has_marks else ["."]
        return mark if mark in self._marks[column] else self._marks[column][0]

    def _matches(self, line: int, n_rows: int, columns: list[int]) -> list[_Match]:
        """Compare the line with every statistic of the data rows, under each decimal mark."""
        matches = []
        for marks in {tuple(self._mark_for(column, mark) for column in columns) for mark in MARKS}:
            hits = defaultdict(list)
            for column, mark in zip(columns, marks, strict=True):
                values = self.values(column, mark)
                for name in self._equal_statistics(values[line], column, mark, n_rows):
                    hits[name].append(_coincidence(values[:n_rows], values[line]))
            for name, cells in hits.items():
                p_value = float(np.prod([p for _, p in cells if p <= COMMON_SHARE]))
                has_duplicate = bool(np.all([is_near for is_near, _ in cells], axis=0).any())
                share = len(cells) / len(columns)
                matches.append(_Match(share, p_value, has_duplicate, is_sum=name == "sum"))
        return matches

    def _equal_statistics(self, value: float, column: int, mark: str, n_rows: int) -> set[str]:
        if (key := (column, mark, n_rows)) not in self._statistics:
            self._statistics[key] = _statistics(self.values(column, mark)[:n_rows])
        tolerance = _tolerance(value)
        equal = {name for name, x in self._statistics[key].items() if abs(x - value) <= tolerance}
        # A line of totals often has the mean where a sum would make no sense.
        return equal | {"sum or mean"} if equal & {"sum", "mean"} else equal


def _statistics(values: Floats) -> dict[str, float]:
    values = np.sort(values[~np.isnan(values)])
    if (size := len(values)) < 2:
        return {"sum": values.sum()} if size else {}
    with np.errstate(over="ignore", invalid="ignore"):
        total, variance = values.sum(), values.var(ddof=1)
    ranks = np.array([0.25, 0.5, 0.75]) * (size - 1)
    below, weight = ranks.astype(int), ranks % 1
    lower, median, upper = values[below] * (1 - weight) + values[below + 1] * weight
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
    """Return half a unit of the value's last digit, since a summary is often rounded."""
    digits = len(np.format_float_positional(value).partition(".")[2])
    return max(0.5 * 10.0**-digits, RELATIVE_TOLERANCE * abs(value))


def _coincidence(rows: Floats, value: float) -> tuple[Mask, float]:
    """Return the rows within tolerance of `value`, and the probability that one more would be."""
    distances, tolerance = np.abs(rows - value), _tolerance(value)
    is_near = distances <= tolerance
    expected = is_near.sum() or tolerance / np.nanmin(distances)
    return is_near, float(expected / np.count_nonzero(~np.isnan(rows)))


def _subtotals(body: pd.DataFrame) -> pd.Index:
    """Find lines like "A4 Total" that sum the rows since the last such line, or since the top."""
    has_label = np.zeros(len(body), bool)
    for column, (_, cells) in enumerate(body.iloc[:, :MAX_COLUMNS].items()):
        # The label stands in the first column, or in one of text.
        if column == 0 or not sample_rows(cells, SAMPLE_SIZE).str.match(r"[-+]?\d").all():
            has_label |= cells.str.contains(_SUBTOTAL).to_numpy(bool)
    if not has_label[:-1].any() or has_label.mean() > 0.5:
        return body.index[:0]
    detector, lines = _Detector(body), np.flatnonzero(has_label)
    is_sum = np.zeros(len(lines), bool)
    for mark in MARKS:
        n_filled, n_equal = np.zeros((2, len(lines)))
        for column in {c for line in lines[:MAX_SUBTOTALS] for c in detector.numeric_cells(line)}:
            values = detector.values(column, mark)
            running, stated = np.nancumsum(np.where(has_label, 0, values))[lines], values[lines]
            errors = np.abs(np.array([running, np.diff(running, prepend=0)]) - stated)
            is_filled = np.abs(stated) > 0
            n_filled += is_filled
            n_equal += is_filled & (errors <= list(map(_tolerance, stated))).any(axis=0)
        is_sum |= (n_equal > 0) & (n_equal >= n_filled / 2)
    # Most must match: a customer may be called Total, and one of its rows may equal a sum.
    return body.index[lines[is_sum]] if is_sum.mean() > 0.5 else body.index[:0]
