import gzip
import subprocess
import sys
import zipfile
from dataclasses import replace

import kmapper
import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter
from PIL import Image

import fifa_dash as fifa
from fifa_dash import InputError
from fifa_dash._utils import limits
from fifa_dash.cli import main
from tests import tables

CAPPED = """
import resource, sys
import fifa_dash.api
from fifa_dash.cli import main
held = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (held + 600_000_000,) * 2)
for arguments in sys.argv[1:]:
    print(main(["find", *arguments.split()]))
"""


def claiming(path, name, size):
    """A zip whose directory tells of that much, which is all that a refusal may read."""
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(name, "")
        archive.getinfo(name).file_size = size


@pytest.mark.skipif(sys.platform != "linux", reason="it caps the memory as Linux does")
def test_what_is_past_a_limit_is_refused_without_being_held(tmp_path, table):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(2_100_000_000)
    (tmp_path / "packed.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 2_500_000) * 210)
    (tmp_path / "long.csv").write_bytes(b"1\n" * 20_000_001)
    (tmp_path / "wide.csv").write_text(("1," * 20_000 + "1\n") * 3)
    claiming(tmp_path / "packed.xlsx", "xl/worksheets/sheet1.xml", 3 * 10**9)
    claiming(tmp_path / "packed.fifa", "truth.npy", 17 * 10**9)
    claiming(tmp_path / "packed.npz", "values.npy", 17 * 10**9)
    pa.parquet.write_table(pa.table({"a": pa.nulls(20_000_001)}), tmp_path / "long.parquet")
    with xlsxwriter.Workbook(tmp_path / "stray.xlsx") as book:
        (sheet := book.add_worksheet()).write("A1", "a")
        sheet.write("XFD1048576", "b")
    Image.new("1", (10_000, 9_000)).save(tmp_path / "large.png")
    table[:40].assign(image="large.png").to_csv(tmp_path / "run.csv", index=False)
    told = {
        "large.csv": "large.csv is over the limit of 2,000 MB",
        "packed.csv.gz": "Unpacked, packed.csv.gz is over the limit of 2,000 MB",
        "long.csv": "20,000,000 rows",
        "wide.csv": "20,000 columns",
        "packed.xlsx": "Unpacked, packed.xlsx is over",
        "packed.fifa": "Unpacked, packed.fifa is over the limit of 16,000 MB",
        "run.csv --embeddings packed.npz": "Unpacked, packed.npz is over",
        "long.parquet": "20,000,000 rows",
        "stray.xlsx": "Delete any stray cell",
        "run.csv --images image": "'large.png' is over the limit of 80,000,000 pixels",
    }
    command = [sys.executable, "-c", CAPPED, *told]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    messages = [line for line in run.stderr.splitlines() if line.startswith("fifa-dash:")]
    assert run.stdout.split() == ["2"] * len(told), run.stderr
    assert all(part in message for part, message in zip(told.values(), messages, strict=True)), (
        messages
    )


def test_a_saved_table_is_measured_unpacked_and_the_limit_can_be_raised(
    table, tmp_path, monkeypatch
):
    fifa.analyze(table.assign(remark="x" * 1_000)).save(tmp_path / "run.fifa")
    monkeypatch.setattr(limits, "ARRAYS", replace(limits.ARRAYS, usual=2_000_000))
    with pytest.raises(InputError, match=r"over the limit of 2 MB.*FIFA_DASH_LIMIT_FACTOR=2"):
        fifa.load(tmp_path / "run.fifa")
    monkeypatch.setenv("FIFA_DASH_LIMIT_FACTOR", "2")
    assert fifa.load(tmp_path / "run.fifa").groups


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lenses": [*"abc"], "cover": fifa.Cover(1_000, 0.5)}, "20,000 nodes"),
        ({"lenses": [*"abc"], "cover": kmapper.Cover(100)}, "100,000 cells"),
        ({"lenses": ["a"], "cover": fifa.Cover(1), "clusterer": "dbscan"}, "10,000 rows"),
    ],
)
def test_graph_settings_past_a_limit_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        fifa.analyze(tables.faulty(16_000)[0], recipe="paper", **settings)


def test_running_out_of_memory_is_told_in_one_message(monkeypatch, capsys):
    monkeypatch.setattr("fifa_dash.io.files._read", lambda *_: np.empty(2**58))
    assert main(["find", "any.csv"]) == 2
    assert "too little memory" in capsys.readouterr().err
