import subprocess
import sys
import tempfile

import pytest

import fifa_dash as fifa
from fifa_dash import InputError
from fifa_dash.dashboard import scratch
from fifa_dash.dashboard.backups import Backup, fingerprint


@pytest.fixture
def named(analysis):
    (own := analysis.copy()).my_groups.add("Hot", own.where(("a", ">", 1)), "Ask the lab")
    return own


def notes_in(shelf):
    analyses = (Backup(shelf / name).read() for name in Backup.listed(shelf))
    return sorted(each.my_groups["Hot"].note for each in analyses)


def test_an_edit_rewrites_the_groups_alone_and_deleting_them_leaves_nothing(named, home):
    (backup := Backup(home / "user" / "one")).write(named)
    (base,) = backup.folder.glob("*.fifa")
    named.my_groups.annotate("Hot", "Line 1\nLine 2")
    backup.write(named)
    assert base.exists() and notes_in(home / "user") == ["Line 1\nLine 2"]
    assert (home / "user").stat().st_mode & 0o077 == 0
    named.my_groups.delete("Hot")
    backup.write(named)
    assert not list((home / "user").iterdir())


def test_two_servers_keep_each_their_own_edit(named, home):
    (first := Backup(home / "one")).write(named)
    other = (second := Backup(home / "one")).read()
    for backup, analysis, note in ((first, named, "first"), (second, other, "second")):
        analysis.my_groups.annotate("Hot", note)
        backup.write(analysis)
    assert notes_in(home) == ["first", "second"]


def test_a_backup_that_fails_says_so_and_leaves_the_last(named, home, monkeypatch):
    def fail(*arguments):
        raise OSError(28, "No space left on device")

    (backup := Backup(home / "one")).write(named)
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(InputError, match=r"press Save.*No space"):
        backup.write(named.with_detail("fine"))
    assert notes_in(home) == ["Ask the lab"]


def test_a_backup_is_taken_over_by_the_same_table_alone(analysis, table):
    assert fingerprint(fifa.analyze(table)) == fingerprint(analysis)
    assert fingerprint(fifa.analyze(table.assign(c=-table["c"]))) != fingerprint(analysis)


def test_temporary_files_go_at_the_end_or_after_a_kill_at_the_next_start(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    code = f"import runpy; kept = runpy.run_path({scratch.__file__!r})['Folder']()"
    code += "; print(flush=True); input()"
    subprocess.run([sys.executable, "-c", code], input=b"\n", capture_output=True, check=True)
    assert not list(tmp_path.iterdir())
    with subprocess.Popen([sys.executable, "-c", code], stdin=-1, stdout=-1) as server:
        server.stdout.readline()
        scratch.sweep()
        assert len(list(tmp_path.iterdir())) == 1
        server.kill()
    scratch.sweep()
    assert not list(tmp_path.iterdir())
