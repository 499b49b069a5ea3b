import csv
import errno
import io
import tempfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fifa_dash as fifa
from fifa_dash.io.table_writers import write_rows, write_sheets

PARTS = ["'", "=", "-", "+", "@", " ", "\t", '"', ",", ";", "200", " mesh", "A1", "(", "|", "é"]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=4).map(lambda parts: "".join(parts) + "x")


@given(TEXTS, st.lists(TEXTS, min_size=1, max_size=4))
def test_our_csv_is_read_back_as_it_was(tmp_path_factory, name, cells):
    file = tmp_path_factory.getbasetemp() / "back.csv"
    write_rows(pd.DataFrame({"n": 1.5, name: [*cells, "lump"]}), file, [])
    # The reader takes the spaces around any file's cells off.
    expected = [each.strip() for each in (name, *cells, "lump")]
    column = fifa.read_table(file).iloc[:, 1]
    assert [column.name, *column] == expected


def test_only_what_could_run_is_escaped(tmp_path):
    harmless = ["-200 mesh", "+200 mesh", "-5", "-1,5", "-5 °C", "-", "--", "'t Hooft", "a=b"]
    running = ["=1", "-A1", "-e5", "-2+3", "-2/A1", "+SUM(A1)", "@A1", "-2 a+cmd|'x'!A1", "\t=1"]
    write_rows(pd.DataFrame({"x": harmless + running}), tmp_path / "t.csv", [])
    _, *lines = csv.reader(io.StringIO((tmp_path / "t.csv").read_text("utf-8-sig")))
    assert [cell for (cell,) in lines] == harmless + [f"'{cell}" for cell in running]


def test_the_apostrophes_of_other_files_stay(tmp_path):
    (tmp_path / "t.csv").write_text("n,x\n1,'=1\n2,'-a\n", "utf-8-sig")
    assert fifa.read_table(tmp_path / "t.csv")["x"].tolist() == ["'=1", "'-a"]


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_durations_are_read_back(tmp_path, ending):
    table = pd.DataFrame({"a": pd.to_timedelta([1, 2], "D"), "b": pd.to_timedelta([-90, 5], "min")})
    write_rows(table, tmp_path / f"t.{ending}", [])
    assert fifa.read_table(tmp_path / f"t.{ending}").to_dict() == table.to_dict()


def test_a_time_that_its_zone_carries_into_the_year_10000_is_written_in_utc(tmp_path):
    times = pd.Series(np.array(["9999-12-31T23:30", "2025-01-01T12:00"], "datetime64[us]"))
    table = times.dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin").to_frame("until")
    write_rows(table, tmp_path / "t.xlsx", [])
    write_rows(table, tmp_path / "t.csv", [])
    _, far, near = (cell for (cell,) in openpyxl.load_workbook(tmp_path / "t.xlsx").active.values)
    assert (far, str(near)) == ("9999-12-31 23:30:00+00:00", "2025-01-01 13:00:00")
    assert far in (tmp_path / "t.csv").read_text("utf-8")


@pytest.mark.parametrize("rows", [1, 3_000])
def test_a_workbook_that_finds_no_room_leaves_nothing_behind(tmp_path, monkeypatch, rows):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2_000, before[1]))
    try:
        with pytest.raises(fifa.InputError, match=r"t\.xlsx cannot be written"):
            write_rows(pd.DataFrame({"x": range(rows)}), tmp_path / "t.xlsx", [])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_told_as_such(tmp_path, monkeypatch):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(OSError, match="No space"):
        write_sheets({"Rows": pd.DataFrame({"x": [1]})}, Full())
    assert not list(tmp_path.iterdir())
