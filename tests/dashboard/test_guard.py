import socket

import pytest

from fifa_dash import InputError
from fifa_dash.dashboard import create_app
from fifa_dash.dashboard.serving import create_server


def test_without_a_token_only_this_machine_is_served(analysis):
    client = create_app(analysis).server.test_client()
    assert client.get("/_dash-layout").status_code == 200
    assert client.get("/_dash-layout", headers={"Host": "plant.example"}).status_code == 403
    assert client.get("/_dash-layout", environ_base={"REMOTE_ADDR": "192.0.2.1"}).status_code == 403
    other_site = {"Sec-Fetch-Site": "cross-site"}
    assert client.post("/_dash-update-component", headers=other_site).status_code == 403


def test_a_token_is_asked_for_on_every_route_but_the_health_check(analysis):
    client = create_app(analysis, token="secret").server.test_client()
    for path in ("/", "/_dash-layout", "/assets/style.css", "/?token=wrong"):
        assert client.get(path).status_code == 403
    assert client.get("/health").text == "ok"
    assert client.get("/?token=secret").status_code == 302
    assert client.get("/_dash-layout").status_code == 200


def test_a_port_in_use_is_named(analysis):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="in use"):
        create_server(analysis, port=taken.getsockname()[1])
