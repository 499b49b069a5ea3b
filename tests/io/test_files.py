import gzip

import numpy as np
import pandas as pd
import pytest

import fifa_dash as fifa
from fifa_dash.data.variables import Variable

CLEAN = (
    "id,when,grade,weight\n007,2024-01-31,NA,1234.5\n008,2024-02-01,Grün,\n009,2024-02-02,B,-0.25\n"
)
EXPECTED = pd.DataFrame(
    {
        "id": ["007", "008", "009"],
        "when": pd.to_datetime(["2024-01-31", "2024-02-01", "2024-02-02"]),
        "grade": ["NA", "Grün", "B"],
        "weight": [1234.5, np.nan, -0.25],
    }
)
GERMAN = """id;when;grade;weight
007;31.01.2024;NA;1.234,5
008;01.02.2024;Grün;#N/A
009;02.02.2024;B;-0,25
"""


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return fifa.read_table(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        GERMAN,
        "sep=;\n" + GERMAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", ",,\n\n"),
        CLEAN.replace("1234.5", '"1,234.5"'),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        "Weights, January\n\n" + CLEAN + "\nChecked by the lab\n",
        CLEAN + "Total,,,1234.25\n",
        CLEAN.replace("-0.25", "0.25-"),
        CLEAN.replace("-0.25", "(0.25)"),
        CLEAN.replace("-0.25", "-25%"),
        CLEAN.replace("1234.5", "01234.5"),
        CLEAN.replace("1234.5", "\uff11\uff1234\uff0e5"),
        CLEAN.replace("1234.5", '"$1,234.50"'),
        CLEAN.replace("009,", "id,when,grade,weight\n009,"),
    ],
    ids=lambda content: repr(content[:24]),
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, content):
    pd.testing.assert_frame_equal(read(content), EXPECTED)


def test_gzip_parquet_and_workbooks_read_like_the_clean_file(read, tmp_path):
    pd.testing.assert_frame_equal(read(gzip.compress(CLEAN.encode()), "t.csv.gz"), EXPECTED)
    EXPECTED.to_parquet(tmp_path / "t.parquet")
    EXPECTED.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    for name in ("t.parquet", "t.xlsx"):
        pd.testing.assert_frame_equal(fifa.read_table(tmp_path / name), EXPECTED)


def test_a_line_of_units_is_no_row(read):
    table = read("time;load;grade\n;kWh;\n" + "31.01.2024;1,5;A\n" * 8)
    assert table["load"].tolist() == [1.5] * 8 and "1 line of units" in table.attrs["notes"][0]


def test_a_workbooks_cover_is_passed_over_and_its_text_numbers_read_as_written(tmp_path):
    table = pd.DataFrame({"kwh": ["1.234", "2.500"] * 20, "share": ["0,5", "0,25"] * 20})
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"Export": ["January"]}).to_excel(book, sheet_name="Cover", index=False)
        table.to_excel(book, sheet_name="Heats", index=False)
    assert fifa.read_table(tmp_path / "t.xlsx")[:2].to_numpy().tolist() == [
        [1234, 0.5],
        [2500, 0.25],
    ]


@pytest.mark.parametrize("separator", [";", ","])
def test_every_column_follows_the_decimal_mark_that_one_shows(read, separator):
    lines = [
        [f"{n},5", f"1.{n:03}", f"7,{n:03}", f"7,{n:03}" if n % 3 else "I/O Timeout"]
        for n in range(60)
    ]
    table = read(pd.DataFrame(lines, columns=[*"abcd"]).to_csv(index=False, sep=separator))
    assert table.iloc[1, :3].tolist() == [1.5, 1_001, 7.001]
    assert Variable.of("d", table["d"]).encode(table["d"])[1] == 7.001


def test_points_alone_in_a_file_with_semicolons_are_ambiguous(read):
    with pytest.raises(fifa.InputError, match=r"'kwh'.*'1\.106'.*decimal="):
        read("heat;kwh\n1;896\n2;1.106\n")


@pytest.mark.parametrize("label", ["Gesamtergebnis", "*", ""])
def test_a_line_of_totals_is_known_by_its_sums(read, label):
    table = read("heat,kwh\n" + "".join(f"{n},{n}\n" for n in range(1, 21)) + f"{label},210\n")
    assert table.to_dict("list") == {"heat": [*range(1, 21)], "kwh": [*range(1, 21)]}


def test_a_stray_quote_swallows_no_rows(read):
    with pytest.raises(fifa.InputError, match="Line 3 opens a quote"):
        read('a\tb\tc\n1\tx\t2\n1\t"\t2\n1\tx\t2\n1\t"\t2\n' + "1\tx\t2\n" * 9, "t.tsv")


@pytest.mark.parametrize(
    "form", ["%y/%m/%d", "%d/%m/%y", "%d.%m.%Y %H:%M:%S,000", "%m/%d/%Y, %I:%M %p"]
)
def test_other_spellings_of_a_date_and_an_empty_one(read, form):
    days = pd.Series(pd.date_range("2024-03-01", periods=20))
    table = read("day;a\n" + "".join(f"{day:{form}};1\n" for day in days) + "00.00.0000;1\n")
    assert table["day"].tolist() == [*days, pd.NaT]


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    table = pd.DataFrame({"grade": [*"AAABB"], "heat": range(5), "kwh": 1.5})
    table.set_index(["grade", "heat"]).to_excel(tmp_path / "t.xlsx", merge_cells=True)
    pd.testing.assert_frame_equal(fifa.read_table(tmp_path / "t.xlsx"), table)


def test_json_lines_keep_their_types(read):
    table = read('{"id": "007", "grade": "NA", "kg": 1.5}\r{"id": "008", "grade": "B"}', "t.jsonl")
    assert table.fillna(0).to_numpy().tolist() == [["007", "NA", 1.5], ["008", "B", 0]]


def test_a_broken_json_line_is_named(read):
    with pytest.raises(fifa.InputError, match="line 3 is not one JSON record"):
        read('{"kg": 1}\n\n{"kg": 2,}\n{"kg": 3}', "t.jsonl")


def test_excels_day_numbers_are_pointed_out_and_can_be_read_as_dates(table):
    table = table.head(200).assign(time=45_726.25 + np.arange(200) / 24)
    assert any("Excel's dates" in note for note in fifa.analyze(table).notes)
    dated = fifa.analyze(table, types={"time": "date"})
    hours = dated.drift(period="hour").periods()["start"]
    assert hours.tolist() == pd.date_range("2025-03-10 06:00", periods=200, freq="h").tolist()


def test_passed_over_lines_are_reported(read):
    assert read("Title\n" + CLEAN + "A note\n").attrs["notes"] == [
        "Passed over 1 line above the header.",
        "Passed over 1 line below the table.",
    ]


def test_an_ambiguous_number_names_its_column_and_the_option(read):
    content = "a;b\n1,234;x\n2,500;y\n"
    with pytest.raises(fifa.InputError, match=r"'a'.*'1,234'.*decimal="):
        read(content)
    assert read(content, decimal=",")["a"].tolist() == [1.234, 2.5]
    assert read(content, decimal=".")["a"].tolist() == [1234, 2500]


def test_an_ambiguous_date_names_its_column_and_the_option(read):
    content = "day,b\n01/02/2024,1\n03/02/2024,2\n"
    with pytest.raises(fifa.InputError, match=r"'day'.*dayfirst="):
        read(content)
    assert read(content, dayfirst=True)["day"].dt.month.tolist() == [2, 2]


def test_two_columns_with_one_name_are_both_kept(read):
    assert read("a,a,b\n1,2,3\n").to_dict("list") == {"a": [1], "a (2)": [2], "b": [3]}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "a,b\n", "no rows"),
        ("t.csv", "a,b\n1,2\n3,4\n5,6,7\n8,9\n", "Line 4 has more cells"),
        ("t.csv", bytes(range(256)), "cannot be read"),
        ("t.xlsx", "not a workbook", "cannot be read"),
        ("t.parquet", "not parquet", "cannot be read"),
        ("t.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:30], "cannot be read"),
    ],
    ids=range(7),
)
def test_an_unreadable_file_gets_a_clear_error(read, name, content, message):
    with pytest.raises(fifa.InputError, match=message):
        read(content, name)


def test_a_missing_file_or_a_folder_gets_a_clear_error(tmp_path):
    with pytest.raises(fifa.InputError, match=r"no file at .*absent\.csv"):
        fifa.read_table(tmp_path / "absent.csv")
    with pytest.raises(fifa.InputError, match="cannot be opened"):
        fifa.read_table(tmp_path)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("AirQualityUCI.csv", (9_357, 15)),
        ("winequality-white.csv", (4_898, 12)),
        ("synchronous_machine.csv", (557, 5)),
        ("steel_energy_head.csv", (2_000, 11)),
        ("Concrete_Data.xls", (1_030, 9)),
        ("deaths.xlsx", (10, 6)),
    ],
)
def test_awkward_public_files_have_their_documented_shape(shared_data, name, shape):
    assert fifa.read_table(shared_data / "awkward" / name).shape == shape


def test_awkward_public_files_have_their_documented_values(shared_data):
    air, steel, machine = (
        fifa.read_table(shared_data / "awkward" / f"{name}.csv")
        for name in ("AirQualityUCI", "steel_energy_head", "synchronous_machine")
    )
    assert air["CO(GT)"][0] == 2.6 and air["Date"][0] == pd.Timestamp("2004-03-10")
    assert set(steel["date"].dt.strftime("%Y-%m")) == {"2018-01"}
    assert all(dtype.kind in "if" for dtype in machine.dtypes)
