import os
from pathlib import Path

import pytest
from hypothesis import settings

import fifa_dash as fifa
from tests import tables

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _no_backups_in_the_real_home(tmp_path_factory):
    os.environ["FIFA_DASH_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("FIFA_DASH_HOME", str(folder := tmp_path_factory.mktemp("home")))
    return folder


@pytest.fixture(scope="session")
def table():
    return tables.faulty()[0]


@pytest.fixture(scope="session")
def analysis(table):
    return fifa.analyze(table)


@pytest.fixture
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the benchmark data is not beside this checkout")
    return folder
