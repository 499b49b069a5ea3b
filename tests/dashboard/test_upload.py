import io
import tempfile
import tracemalloc

import pytest

from fifa_dash.dashboard import create_app


@pytest.fixture
def client(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    client = create_app().server.test_client()
    client.get("/")
    client.environ_base["CONTENT_TYPE"] = "application/octet-stream"
    return client


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file() and path.name != "in-use"]


def test_an_upload_is_streamed_to_disk_and_goes_with_the_next(client, tmp_path):
    content = io.BytesIO(b"1,2\n" * 10_000_000)
    tracemalloc.start()
    assert client.post("/upload?name=big.csv&first=1", input_stream=content).status_code == 204
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000
    assert [file.stat().st_size for file in files_in(tmp_path)] == [40_000_000]
    client.post("/upload?name=small.csv&first=1", data=b"1")
    assert [file.name for file in files_in(tmp_path)] == ["small.csv"]


@pytest.mark.parametrize("name", ["../../../out.csv", "..\\out.csv", "..", "", "é" * 400 + ".csv"])
def test_a_files_name_cannot_choose_its_place(client, tmp_path, name):
    assert client.post("/upload", query_string={"name": name}, data=b"1").status_code == 204
    (file,) = files_in(tmp_path)
    assert file.parents[2] == tmp_path / "temporary"


def test_an_upload_past_the_limit_is_refused_unread(client, tmp_path):
    answer = client.post("/upload?name=big.csv", environ_overrides={"CONTENT_LENGTH": "2000000001"})
    assert "over the limit of 2,000 MB" in answer.text and not files_in(tmp_path)
