"""Who a server answers. Other computers are stand-in requests; real ones go to 127.0.0.1 only."""

import asyncio
import re
import sys
from types import SimpleNamespace

import panel as pn
import pytest
import requests
from bokeh.application import Application
from panel.io.server import authorize_app_request
from panel.io.session import generate_session
from panel.io.state import set_curdoc
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.httputil import HTTPHeaders, HTTPServerRequest, RequestStartLine
from tornado.websocket import websocket_connect

from tests.browser import driver
from viz_gcnn.views import access, app

ELSEWHERE = "192.0.2.7"  # reserved for documentation


def request_from(peer, host="localhost:5006", path="/explorer", **headers):
    """A request as Tornado makes it under --use-xheaders, where a header sets ``remote_ip``."""
    headers = HTTPHeaders({"Host": host} | {k.replace("_", "-"): v for k, v in headers.items()})
    context = SimpleNamespace(address=(peer, 40_000), remote_ip=headers.get("X-Real-Ip", peer))
    return HTTPServerRequest(
        start_line=RequestStartLine("GET", path, "HTTP/1.1"),
        headers=headers,
        connection=SimpleNamespace(context=context),
    )


def visit(request):
    return set_curdoc(generate_session(Application(), request, initialize=False).document)


@pytest.fixture(autouse=True)
def fresh_server(monkeypatch):
    monkeypatch.delenv("BOKEH_ALLOW_WS_ORIGIN", raising=False)
    yield
    pn.config.authorize_callback = None


@pytest.mark.parametrize(
    ("peer", "host", "headers", "local"),
    [
        ("127.0.0.1", "localhost:5006", {}, True),
        ("127.0.0.1", "127.0.0.1", {}, True),
        ("::1", "[::1]:5006", {}, True),
        ("::ffff:127.0.0.1", "LOCALHOST:5006", {}, True),
        (ELSEWHERE, "localhost:5006", {}, False),
        (f"::ffff:{ELSEWHERE}", "localhost:5006", {}, False),
        (ELSEWHERE, "localhost:5006", {"X_Real_Ip": "127.0.0.1"}, False),
        ("127.0.0.1", "localhost:5006", {"X_Forwarded_For": ELSEWHERE}, False),
        ("127.0.0.1", "rebound.example:5006", {}, False),
        ("127.0.0.1", "localhost.example:5006", {}, False),
    ],
)
def test_only_this_computer_under_a_local_name_is_local(peer, host, headers, local):
    assert access.is_local(request_from(peer, host, **headers)) is local


def test_the_socket_decides_even_if_the_server_hides_the_headers():
    request = request_from(ELSEWHERE, X_Real_Ip="127.0.0.1")
    del request.headers["X-Real-Ip"]
    assert (request.remote_ip, access.is_local(request)) == ("127.0.0.1", False)


@pytest.mark.parametrize(
    ("flags", "shared"),
    [
        ("", False),
        ("--allow-websocket-origin localhost:5006 --allow-websocket-origin=127.0.0.1:80", False),
        ("--args --allow-websocket-origin lab.example", False),
        ("--allow-websocket-origin localhost:5006 --allow-websocket-origin lab.example", True),
        ("--address 0.0.0.0 --allow-websocket-origin=* --args ring", True),
    ],
)
def test_naming_another_host_shares(monkeypatch, flags, shared):
    monkeypatch.setattr(sys, "orig_argv", f"python -m panel serve explorer.py {flags}".split())
    with visit(request_from(ELSEWHERE)):
        assert access.restrict(access.origins_on_command_line()) is shared


def test_bokehs_variable_shares_too(monkeypatch):
    monkeypatch.setenv("BOKEH_ALLOW_WS_ORIGIN", "lab.example:5006")
    with visit(request_from(ELSEWHERE)):
        assert access.restrict([])


def test_the_first_visitor_from_elsewhere_gets_no_graph_and_later_ones_no_answer(monkeypatch):
    monkeypatch.setattr(app, "Workspace", None)  # so that opening a graph would fail
    with visit(request_from(ELSEWHERE)):
        assert "--allow-websocket-origin" in app.explorer_page("private.csv").object
    for route in ("", "/ws", "/autoload.js"):
        for peer in (ELSEWHERE, "127.0.0.1"):
            request = request_from(peer, path=f"/explorer{route}")
            answer = authorize_app_request(Application(), request, {}, route)
            assert answer.authorized is (peer == "127.0.0.1")


def socket_status(url, token, host):
    async def connect():
        address = f"{url.replace('http', 'ws')}/explorer/ws"
        request = HTTPRequest(address, headers={"Host": host, "Origin": url})
        try:
            (await websocket_connect(request, subprotocols=["bokeh", token])).close()
        except HTTPClientError as refusal:
            return refusal.code
        return 101

    return asyncio.run(connect())


@pytest.mark.slow
@pytest.mark.parametrize("serve", [driver.panel_served, driver.served])
def test_a_real_server_refuses_a_foreign_name_on_every_route(serve):
    with serve() as url, requests.Session() as client:
        client.trust_env = False  # no proxy
        foreign = {"Host": "rebound.example"}
        assert client.get(f"{url}/explorer", headers=foreign).status_code == 403
        page = client.get(f"{url}/explorer")
        assert page.status_code == 200
        script = f"{url}/explorer/autoload.js?bokeh-autoload-element=1"
        assert client.get(script, headers=foreign).status_code == 403
        token = re.search(r'"token":\s*"([^"]+)"', page.text)[1]
        assert socket_status(url, token, foreign["Host"]) == 403
        assert socket_status(url, token, url.removeprefix("http://")) == 101
