import re
import socket

import pytest

from fifa_dash import InputError
from fifa_dash.dashboard import create_app
from fifa_dash.dashboard.serving import create_server


@pytest.fixture
def client(analysis):
    return create_app(analysis).server.test_client()


def test_without_a_token_only_this_machine_is_served(client):
    assert client.get("/_dash-layout").status_code == 200
    assert client.get("/_dash-layout", headers={"Host": "plant.example"}).status_code == 403
    assert client.get("/_dash-layout", environ_base={"REMOTE_ADDR": "192.0.2.1"}).status_code == 403
    assert client.get("/_dash-layout", headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 403


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Content-Type": "application/octet-stream"}, 204),
        ({"Content-Type": "application/octet-stream", "Sec-Fetch-Site": "same-site"}, 403),
        ({"Content-Type": "text/plain"}, 403),
        ({"Content-Type": "application/x-www-form-urlencoded"}, 403),
        ({}, 403),
    ],
)
def test_a_write_that_another_site_could_send_is_refused(client, headers, status):
    client.get("/")
    assert client.post("/upload?name=a.csv", data=b"1", headers=headers).status_code == status
    asking = client.options("/upload", headers={"Origin": "http://plant.example"})
    assert "Access-Control-Allow-Origin" not in asking.headers


def test_a_token_is_asked_for_on_every_route_but_the_health_check(analysis):
    server = create_app(analysis, token="secret").server
    client = server.test_client()
    for rule in server.url_map.iter_rules():
        method, path = "POST" if "POST" in rule.methods else "GET", re.sub("<.*?>", "x", rule.rule)
        assert client.open(f"{path}?token=wrong", method=method, json={}).status_code == 403
    assert client.get("/health").text == "ok"
    assert client.get("/?token=secret").status_code == 302
    assert client.get("/_dash-layout").status_code == 200


@pytest.mark.parametrize(("host", "has_token"), [("127.0.0.1", False), ("0.0.0.0", True)])
def test_any_address_but_loopback_gets_a_token(analysis, host, has_token):
    server, address = create_server(analysis, host=host, port=0)
    server.close()
    assert ("?token=" in address) == has_token


def test_debugging_stays_off_whatever_the_environment(analysis, monkeypatch):
    for name in ("FLASK_DEBUG", "DASH_DEBUG", "DASH_UI", "DASH_HOT_RELOAD"):
        monkeypatch.setenv(name, "true")
    server = create_app(analysis).server
    assert not server.debug and '"ui":true' not in server.test_client().get("/").text


def test_the_browser_cannot_name_a_file_of_the_server(client, analysis, tmp_path):
    analysis.save(tmp_path / "secret.fifa")
    client.get("/")
    assert (
        client.get("/download", query_string={"file": tmp_path / "secret.fifa"}).status_code == 404
    )
    assert client.get("/assets/../pyproject.toml").status_code == 404
    asking = next(
        each for each in client.get("/_dash-dependencies").json if "view.data" in each["output"]
    )
    outputs = [
        dict(zip(("id", "property"), each.split("."), strict=True))
        for each in asking["output"].strip(".").split("...")
    ]
    inputs = [each | {"value": str(tmp_path / "secret.fifa")} for each in asking["inputs"]]
    body = {
        "output": asking["output"],
        "outputs": outputs,
        "inputs": inputs,
        "changedPropIds": ["source.value"],
    }
    assert (
        client.post("/_dash-update-component", json=body).json["response"]["source"]["value"]
        == "served"
    )


def test_a_port_in_use_is_named(analysis):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="in use"):
        create_server(analysis, port=taken.getsockname()[1])
