"""Which names the server answers to, and how long it waits for a client."""

import socket
from contextlib import ExitStack, suppress

import httpx
import pytest

from catalogue.base import limits
from tests.support.commands import wait_for
from tollmap.serve.daemon import Serving
from tollmap.serve.exposure import Exposure

LIST_TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


def statuses(client, **headers):
    headers["accept"] = "application/json, text/event-stream"
    replies = [client.get(path, headers=headers) for path in ("/", "/ready", "/v1/stats", "/openapi.json")]
    return {answer.status_code for answer in (*replies, client.post("/mcp", json=LIST_TOOLS, headers=headers))}


def test_a_loopback_server_answers_only_to_loopback_names(serve):
    client = serve()
    for host in ("rebound.example", "localhost.example:80", "192.0.2.1", "[", "a@localhost"):
        assert statuses(client, host=host) == {403}
    for host in ("localhost", "LocalHost:1", "[::1]:8000", "127.0.0.1"):
        assert statuses(client, host=host) == {200}
    assert statuses(client, origin="https://rebound.example") == {403}


def test_an_allowed_name_reaches_every_route(serve):
    client = serve(exposure=Exposure(["Tolls.example"]))
    assert statuses(client, host="tolls.example", origin="https://tolls.example") == statuses(client) == {200}
    assert statuses(client, host="other.example") == {403}


def test_a_public_server_answers_to_addresses_and_to_no_unknown_name(world, hosts):
    with httpx.Client(base_url=hosts.serve(Serving(world.catalogue, "0.0.0.0").app())) as client:
        assert (statuses(client, host="192.0.2.1:8000"), statuses(client, host="rebound.example")) == ({200}, {403})


def connect(client):
    return socket.create_connection((client.base_url.host, client.base_url.port), timeout=5)


def is_dropped(connection):
    with suppress(ConnectionError):
        while connection.recv(65_536):
            pass
    return True


@pytest.mark.slow
@pytest.mark.parametrize("path", [None, "", "/v1/resolve", "/mcp"])
def test_a_client_that_never_finishes_its_request_is_dropped_quietly(serve, monkeypatch, caplog, path):
    monkeypatch.setattr(limits, "CLIENT_SECONDS", 0.3, raising=False)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 9\r\n\r\n{{"
    client = serve()
    with connect(client) as connection:
        connection.sendall({None: "", "": "GET / HT"}.get(path, head).encode())
        assert is_dropped(connection)
    assert client.get("/ready").status_code == 200
    assert [record.message for record in caplog.records if record.levelname in ("WARNING", "ERROR")] == []


def test_a_client_that_never_reads_is_dropped(hosts, monkeypatch):
    monkeypatch.setattr(limits, "CLIENT_SECONDS", 0.3, raising=False)
    sent = []

    async def flood(scope, _receive, send):
        if scope["type"] == "http":
            await send({"type": "http.response.start", "status": 200})
            for more_body in (True, True, False):
                await send({"type": "http.response.body", "body": bytes(16 * limits.MIB), "more_body": more_body})
            sent.append(True)

    with httpx.Client(base_url=hosts.serve(flood)) as client, connect(client) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        wait_for(lambda: sent, seconds=5)


def test_idle_connections_make_room_for_a_request(serve, monkeypatch):
    monkeypatch.setattr(limits, "CONNECTIONS", 20, raising=False)
    client = serve()
    with ExitStack() as held:
        idle = [held.enter_context(connect(client)) for _ in range(60)]
        assert client.get("/ready").status_code == 200
        assert all(map(is_dropped, idle[:40]))
