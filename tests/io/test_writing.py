import subprocess
import sys

import pytest

from fifa_dash import InputError
from fifa_dash._utils.writing import atomic_write
from fifa_dash.dashboard import backups

WRITER = """
import pathlib, sys
from fifa_dash._utils.writing import temporary_path, atomic_write
folder = pathlib.Path(sys.argv[1])
with atomic_write(folder / "slow.csv") as stream, temporary_path(folder) as rows:
    rows.mkdir()
    (rows / "rows-0.parquet").write_text("rows")
    stream.write(b"whole")
    print(flush=True)
    input()
"""


def write(path):
    with atomic_write(path) as stream:
        stream.write(b"new")


def names_in(folder):
    return sorted(each.name for each in folder.iterdir())


def writer(folder):
    process = subprocess.Popen([sys.executable, "-c", WRITER, folder], stdin=-1, stdout=-1)
    process.stdout.readline()
    return process


def test_the_next_write_removes_the_drafts_of_a_killed_process_and_of_no_live_one(tmp_path):
    (tmp_path / ".download.part").touch()
    with writer(tmp_path) as live:
        with writer(tmp_path) as killed:
            killed.kill()
        assert len(list(tmp_path.glob(".fifa*.part"))) == 4
        write(tmp_path / "next.csv")
        assert len(list(tmp_path.glob(".fifa*.part"))) == 2
        live.communicate(b"\n")
    assert names_in(tmp_path) == [".download.part", "next.csv", "slow.csv"]
    assert (tmp_path / "slow.csv").read_bytes() == b"whole"


def test_a_first_backup_that_was_cut_short_goes_at_the_next_start(home):
    (folder := home / "user" / "one").mkdir(parents=True)
    (folder / "table.fifa").touch()
    with writer(folder) as server:
        backups.sweep()
        assert (folder / "table.fifa").exists()
        server.kill()
    backups.sweep()
    assert not folder.exists()


def test_no_folder_is_made_for_a_file(tmp_path):
    with pytest.raises(InputError, match="cannot be written"):
        write(tmp_path / "absent" / "rows.csv")
    assert not names_in(tmp_path)
