import pytest

import fifa_dash as fifa
from tests import tables


@pytest.fixture
def file(analysis, tmp_path):
    first = analysis.copy()
    first.my_groups.add("Hot", first.groups[0], "Ask the lab")
    first.my_groups.add("Lasso", first.select(first.groups[0].rows[::2]))
    first.save(file := tmp_path / "run.fifa")
    return file


def test_other_named_groups_are_kept_beside_the_file(analysis, file):
    earlier = analysis.save(file)
    assert earlier.name == "run (earlier).fifa" and list(fifa.load(earlier).my_groups) == [
        "Hot",
        "Lasso",
    ]
    assert not fifa.load(file).my_groups


@pytest.mark.parametrize(
    "change",
    [
        lambda each: each.my_groups.annotate("Hot", "The lab says no"),
        lambda each: each.my_groups.subtract("Lasso", each.select(each.groups[0].rows[:1])),
    ],
)
def test_a_colleagues_newer_work_is_kept_beside_the_file(file, change):
    mine, theirs = fifa.load(file), fifa.load(file)
    change(theirs)
    assert theirs.save(file) is None
    assert fifa.load(mine.save(file)).my_groups.summary().equals(theirs.my_groups.summary())


def test_ones_own_deletion_and_a_later_week_leave_no_copy(file):
    fifa.analyze(tables.faulty(seed=1)[0], like=file).save(file)
    analysis = fifa.load(file)
    analysis.my_groups.delete("Hot")
    analysis.save(file)
    assert list(file.parent.iterdir()) == [file]


def test_a_file_that_cannot_be_read_is_kept(analysis, file):
    file.write_bytes(b"from a newer release")
    assert analysis.save(file).read_bytes() == b"from a newer release"
