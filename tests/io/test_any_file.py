"""Any small table, saved in any of the ways that people do, is read as it was."""

import csv
import gzip
import io
from datetime import datetime

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

import fifa_dash as fifa

WORDS = st.sampled_from(
    ["NA", "None", "Grün", "a;b", "x, y", 'the "best"', "-", "two\nlines", "=1+1"]
)
NUMBERS = st.none() | st.integers(-(10**9), 10**9).map(lambda cents: cents / 100)
DAYS = st.datetimes(datetime(1990, 1, 1), datetime(2040, 1, 1)).map(
    lambda each: each.replace(second=0, microsecond=0)
)
ROWS = st.lists(st.tuples(st.integers(0, 999), DAYS, WORDS, NUMBERS), min_size=1, max_size=12)
#: It settles the order of the dates, the decimal mark and that the ids are text.
PLAIN = (7, datetime(2024, 1, 31, 6), "B", 1_234.5)
WAYS = st.fixed_dictionaries(
    {
        "marks": st.sampled_from([",.", ";.", ";,", "\t.", "\t,"]),
        "thousands": st.booleans(),
        "dates": st.sampled_from(
            ["%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M", "%d.%m.%Y %H:%M:%S", "%m/%d/%Y %I:%M %p"]
        ),
        "gap": st.sampled_from(["", "NA", "?", "-", "#N/A"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "ending": st.sampled_from(["\n", "\r\n"]),
        **dict.fromkeys(["hint", "title", "notes", "empty", "spaces", "packed"], st.booleans()),
    }
)


def written(rows, way):
    separator, mark = way["marks"]

    def number(value):
        text = f"{value:{',' * way['thousands']}.2f}"
        return text.translate(str.maketrans(",.", ".,")) if mark == "," else text

    lines = [
        [f"{id:04}", f"{day:{way['dates']}}", word, way["gap"] if n is None else number(n)]
        for id, day, word, n in rows
    ]
    lines.insert(
        0, [f" {name} " if way["spaces"] else name for name in ("id", "when", "grade", "weight")]
    )
    if way["empty"]:
        lines = [each for line in lines for each in ([*line[:2], "", *line[2:], ""], [""] * 6)]
    lines = [["Weights"], []] * way["title"] + lines + [[], ["Checked by the lab"]] * way["notes"]
    text = io.StringIO(newline="")
    text.write(f"sep={separator}{way['ending']}" * way["hint"])
    csv.writer(text, delimiter=separator, lineterminator=way["ending"]).writerows(lines)
    return text.getvalue().encode(way["encoding"])


@given(ROWS, WAYS, st.integers(0, 12))
def test_a_table_is_read_as_it_was(tmp_path_factory, rows, way, place):
    rows = [*rows[:place], PLAIN, *rows[place:]]
    file = tmp_path_factory.getbasetemp() / ("any.csv" + ".gz" * way["packed"])
    file.write_bytes((gzip.compress if way["packed"] else bytes)(written(rows, way)))
    assert fifa.read_table(file).replace({np.nan: None}).to_numpy().tolist() == [
        [f"{id:04}", pd.Timestamp(day), word, number] for id, day, word, number in rows
    ]
