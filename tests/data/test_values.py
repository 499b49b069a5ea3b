"""Each value arrives as it was meant, and leaves as it arrived."""

import json
from datetime import timedelta

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fifa_dash as fifa
from fifa_dash.data.frames import as_frame
from fifa_dash.data.setup import Setup
from fifa_dash.data.variables import Variable
from fifa_dash.io.table_writers import write_rows
from tests import tables

KWH = [400 + 3.17 * n for n in range(60)]


@pytest.fixture
def read(tmp_path):
    def read(ending="csv", units=None, options=None, **columns):
        rows = [list(columns), *([units] if units else []), *zip(*columns.values(), strict=True)]
        if ending == "csv":
            pd.DataFrame(rows, dtype=object).to_csv(tmp_path / "t.csv", index=False, header=False)
        else:
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append(row)
            book.save(tmp_path / "t.xlsx")
        return fifa.read_table(tmp_path / f"t.{ending}", **options or {})

    return read


def coded(column):
    return Variable.of("x", column).encode(column).tolist()


@pytest.mark.parametrize("digits", [2, 3])
@pytest.mark.parametrize("every", [2, 7])
def test_number_cells_and_text_with_a_decimal_comma_are_all_read(read, digits, every):
    values = [round(each + 0.001, digits) for each in KWH]
    cells = [v if n % every else f"{v:.{digits}f}".replace(".", ",") for n, v in enumerate(values)]
    assert read("xlsx", n=range(60), kwh=cells)["kwh"].tolist() == values
    assert coded(as_frame(pd.DataFrame({"kwh": cells}), Setup()).table["kwh"]) == values


def test_both_marks_in_a_text_file_are_read(read):
    assert read(n=range(3), kwh=["504.38", "504,39", "1.204,5"])["kwh"].tolist() == [
        504.38,
        504.39,
        1204.5,
    ]


@pytest.mark.parametrize("decimal", [None, ","])
def test_no_decimal_mark_changes_a_workbooks_number_cells(read, decimal):
    table = read("xlsx", options={"decimal": decimal}, a=[1.234, 2.605], b=["0,5", "1.250"])
    assert table.to_dict("list") == {"a": [1.234, 2.605], "b": [0.5, 1250]}


def test_points_beside_whole_numbers_are_asked_about_unless_another_column_tells(read):
    kwh = ["2.605", "998", "1.200"]
    with pytest.raises(fifa.InputError, match=r"'kwh', '2\.605'.*decimal="):
        read(n=range(3), kwh=kwh)
    assert read(kwh=kwh, n=["0,5", "1", "2"])["kwh"].tolist() == [2605, 998, 1200]
    assert read(kwh=kwh, n=["0.5", "1", "2"])["kwh"].tolist() == [2.605, 998, 1.2]


@pytest.mark.parametrize("other", ["3.100", "3.1", "0", "-999", "NA", "1998"])
def test_numbers_rounded_to_three_decimals_open_unasked(read, other):
    assert read(n=range(3), x=["2.605", other, "1.204"])["x"][0] == 2.605


@pytest.mark.parametrize(
    ("form", "unit"),
    [
        ("{} kWh", "kWh"),
        ("{}kWh", "kWh"),
        ("{} 1/min", "1/min"),
        ("{}°C", "°C"),
        ("{}A", "A"),
        ("{} €", "€"),
    ],
)
@pytest.mark.parametrize("mark", ".,")
def test_cells_with_one_unit_are_numbers_in_that_unit(read, form, unit, mark):
    cells = [form.format(f"{each:.2f}".replace(".", mark)) for each in KWH]
    table, frame = read(n=range(60), x=cells), as_frame(pd.DataFrame({"x": cells}), Setup())
    assert table["x"].tolist() == coded(frame.table["x"]) == pytest.approx(KWH)
    assert table.attrs["units"] == frame.units == {"x": unit}
    assert Variable("x").encode(pd.Series(cells[:1])).tolist() == KWH[:1]


@pytest.mark.parametrize(
    "forms",
    [["{} kWh", "{} MWh"], ["{} mW", "{} MW"], ["${}", "€{}"], ["{}A", "{}B"], ["{}A"], ["{}.png"]],
)
def test_mixed_units_and_codes_stay_text(read, forms):
    cells = [forms[n % len(forms)].format(n + 1) for n in range(60)]
    column = read(n=range(60), x=cells)["x"]
    assert column.tolist() == cells and Variable.of("x", column).kind == "category"


def test_a_few_sizes_stay_categories_and_a_slip_in_the_unit_is_a_gap(read):
    slip = ["2 MWh", *(f"{n} kWh" for n in range(1, 60))]
    table = read(sieve=["200 mesh", "100 mesh", "-200 mesh"] * 20, x=slip)
    assert len(Variable.of("sieve", table["sieve"]).categories) == 3
    assert coded(table["x"]) == pytest.approx([np.nan, *range(1, 60)], nan_ok=True)


@pytest.mark.parametrize("step", [7, 47])
def test_durations_are_read_from_a_workbook_and_from_its_export(read, step):
    spans = [timedelta(minutes=step * n) for n in range(60)]
    written = [f"{step * n // 60}:{step * n % 60:02}" for n in range(60)]
    assert read("xlsx", n=range(60), wait=spans)["wait"].tolist() == spans
    assert read(n=range(60), wait=written)["wait"].tolist() == spans
    in_minutes = read(units=["", "mm:ss"], n=range(60), wait=written)["wait"]
    assert in_minutes.tolist() == [each / 60 for each in spans]


def test_times_of_day_and_ratios_are_no_durations(read):
    columns = {"at": [f"{n:02}:30" for n in range(24)], "mix": ["30:10", "1:50"] * 12}
    assert read(**columns).to_dict("list") == columns


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_line_of_units_gives_its_units(read, ending):
    units = ["", "1/min", "[m3/h]", "10^3 t", "-"]
    table = read(ending, units, **dict.fromkeys("nabcd", KWH))
    assert table["a"].tolist() == pytest.approx(KWH)
    assert table.attrs["units"] == {"a": "1/min", "b": "m3/h", "c": "10^3 t"}


@pytest.mark.parametrize("first", [["A"] * 61, range(1, 62), [f"H{n}" for n in range(61)]])
def test_a_first_row_of_bad_readings_is_no_line_of_units(read, first):
    assert len(read(first=first, x=["Bad Input", *KWH], y=["Timeout", *KWH])) == 61


def test_units_follow_their_columns_through_a_join(read):
    first = read(units=["", "kWh"], id=range(60), x=KWH)
    second = read(units=["", "MWh", "t"], id=range(60), x=KWH[::-1], y=KWH)
    assert as_frame([first, second], Setup()).units == {"x": "kWh", "x (table 2)": "MWh", "y": "t"}


SIZE = 120
IDS = [None, *(1_800_000_000_000_000_001 + n for n in range(SIZE - 1))]


@pytest.fixture(scope="module")
def small():
    return tables.faulty(SIZE)[0][["a", "b", "truth", "prediction"]].round(3)


def as_parquet(table, folder):
    pq.write_table(table, folder / "t.parquet")
    return folder / "t.parquet"


def as_json(table, folder):
    (folder / "t.jsonl").write_text("\n".join(map(json.dumps, table.to_pylist())))
    return folder / "t.jsonl"


def as_json_columns(table, folder):
    columns = {name: dict(enumerate(cells)) for name, cells in table.to_pydict().items()}
    (folder / "t.json").write_text(json.dumps(columns))
    return folder / "t.json"


def as_arrow_dtypes(table, _):
    return table.to_pandas(types_mapper=pd.ArrowDtype)


def as_pandas_parquet(table, folder):
    as_arrow_dtypes(table, folder).to_parquet(folder / "t.parquet")
    return folder / "t.parquet"


def exported(source, folder):
    """The rows of a saved analysis, read back from each kind of file."""
    fifa.analyze(source).save(folder / "run.fifa")
    rows = fifa.load(folder / "run.fifa").rows().sort_index()
    for ending in ("csv", "xlsx", "parquet"):
        write_rows(rows, folder / f"out.{ending}", [])
        yield fifa.read_table(folder / f"out.{ending}")


@pytest.mark.parametrize(
    "given",
    [
        as_parquet,
        as_json,
        as_json_columns,
        lambda table, _: table,
        lambda table, _: pl.from_arrow(table),
        lambda table, _: table.set_column(4, "order", table["order"].dictionary_encode()),
    ],
    ids=["parquet", "json", "json columns", "arrow", "polars", "dictionary"],
)
def test_long_ids_with_a_gap_keep_every_digit(small, given, tmp_path):
    table = pa.table({**small, "order": IDS})
    for rows in exported(given(table, tmp_path), tmp_path):
        assert rows["order"].dropna().astype("str").tolist() == list(map(str, IDS[1:]))


@pytest.mark.parametrize("given", [as_arrow_dtypes, as_pandas_parquet])
def test_lists_structs_and_maps_are_analysed_saved_and_exported(small, given, tmp_path):
    nested = {
        "tags": [[1, 2], None] * 60,
        "place": [{"line": "A"}, None] * 60,
        "extra": pa.array([[("k", 1)], None] * 60, pa.map_(pa.string(), pa.int64())),
    }
    source = given(pa.table({**small, **nested}), tmp_path)
    assert list(as_frame(source, Setup()).table["tags"][0]) == [1, 2]
    text, sheet, typed = exported(source, tmp_path)
    assert text["tags"][0] == sheet["tags"][0] == "[1, 2]" and list(typed["tags"][0]) == [1, 2]


def test_a_lone_surrogate_becomes_its_escape(small, tmp_path):
    records = [{**row, "n\ud800": "x\udc00😀"} for row in small.to_dict("records")]
    (tmp_path / "t.json").write_text(json.dumps(records))
    frame = pd.DataFrame(
        [list(row.values()) for row in records],
        columns=pd.Index(records[0], dtype=object),
        dtype=object,
    )
    for source in (frame, tmp_path / "t.json"):
        assert all(set(rows[r"n\ud800"]) == {r"x\udc00😀"} for rows in exported(source, tmp_path))


def test_a_parquet_column_of_bytes_that_are_no_text_is_analysed(tmp_path):
    table = tables.faulty(300)[0].assign(code=[bytes([255, row % 3]) for row in range(300)])
    table.to_parquet(file := tmp_path / "heats.parquet")
    assert len(fifa.analyze(file).dataset.variable("code", "").categories) == 3
