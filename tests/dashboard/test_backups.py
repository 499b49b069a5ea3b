import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import fifa_dash as fifa
from fifa_dash import InputError
from fifa_dash.analysis.corrections import default_layer
from fifa_dash.dashboard.backups import Backup, fingerprint
from fifa_dash.dashboard.files import temporary
from fifa_dash.features.correction.settings import LayerChoice
from fifa_dash.features.training_data.settings import SelectionSettings
from fifa_dash.storage.records import VERSION
from tests.storage.pickles_and_backups import named_groups


@pytest.fixture
def named(analysis):
    (own := analysis.copy()).my_groups.add("Hot", own.where(("a", ">", 1)), "Ask the lab")
    return own


def notes_in(parent):
    analyses = (Backup(parent / name).read() for name in Backup.titles_in(parent))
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
    code = f"import runpy; kept = runpy.run_path({temporary.__file__!r})['TempFolder']()"
    code += "; print(flush=True); input()"
    subprocess.run([sys.executable, "-c", code], input=b"\n", capture_output=True, check=True)
    assert not list(tmp_path.iterdir())
    with subprocess.Popen([sys.executable, "-c", code], stdin=-1, stdout=-1) as server:
        server.stdout.readline()
        temporary.sweep()
        assert len(list(tmp_path.iterdir())) == 1
        server.kill()
    temporary.sweep()
    assert not list(tmp_path.iterdir())


def backup_of(analysis, folder):
    (backup := Backup(folder)).set_baseline(analysis)
    return backup


@pytest.mark.parametrize("is_named_first", [False, True])
def test_switches_and_settings_outlive_a_restart(analysis, home, is_named_first):
    backup = backup_of(own := analysis.copy(), home / "one")
    if is_named_first:
        own.my_groups.add("Cold", own.where(("b", "<", -2)))
        backup.sync(own)
    own.correction().switch("Group 1", False)
    own.keep(own.drift(factor=3))
    own.store.configure(LayerChoice("paper"))
    assert backup.sync(own) and not backup.sync(own)
    again = Backup(home / "one").read()
    assert "Group 1" not in again.correction("local").on
    assert (default_layer(again), again.drift().settings.factor) == ("paper", 3)
    # The fitted correction is on the disk by now, with the switch off.
    own.correction("local").switch("Group 1", True)
    backup.sync(own)
    assert "Group 1" in Backup(home / "one").read().correction("local").on


def test_looking_backs_up_nothing_and_nor_does_a_change_that_is_undone(analysis, home):
    backup = backup_of(own := analysis.copy(), home / "one")
    own.store.configure(LayerChoice("local"))
    own.store.configure(SelectionSettings("grade", "night"))
    backup.sync(own)
    assert not Backup.titles_in(home)
    backup.sync(own.with_detail("fine"))
    assert Backup(home / "one").read().detail == "fine"
    backup.sync(own)
    assert not Backup.titles_in(home)


def test_a_served_file_whose_settings_have_changed_goes_before_the_backup(named, home):
    backup = backup_of(own := named.copy(), home / "one")
    own.keep(own.drift(factor=3))
    backup.sync(own)
    assert Backup(home / "one").read(named).drift().settings.factor == 3
    named.keep(named.drift(factor=4))
    assert Backup(home / "one").read(named).drift().settings.factor == 4


@pytest.mark.parametrize("version", range(3, VERSION + 1))
def test_a_backup_of_every_format_version_is_recovered_whole(version, home):
    stem = Path(__file__).parents[1] / "storage" / f"backup-v{version}"
    expected = json.loads(stem.with_suffix(".json").read_text())
    shutil.copytree(stem, home / "one")
    assert Backup.titles_in(home)["one"].startswith("Your table (recovered")
    analysis = (backup := Backup(home / "one")).read()
    assert named_groups(analysis) == expected
    # Its groups are then of the present version, and its .fifa file still of the earlier one.
    backup.write(analysis)
    assert named_groups(Backup(home / "one").read()) == expected
