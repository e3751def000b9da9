"""What each request costs a client, and a server with more work than it can do."""

import socket
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import islice

import pytest

import tollmap
import tollmap_client
from tests.chain.merchants import PRICE
from tests.support.commands import wait_for
from tollmap.buying import RemoteService
from tollmap.serve.exposure import Exposure

pytestmark = pytest.mark.slow

URL = "https://a.example/forecast"
INTENT = {"need": "weather forecast", "constraints": {"includeExternal": True}}
STRANGER = {"x-forwarded-for": "203.0.113.9", "accept": "application/json, text/event-stream"}
# Four at work and forty waiting.
TAKEN_IN = 44


def tool_call(name, **arguments):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}


@pytest.mark.parametrize(
    ("path", "body", "allowed"),
    [
        ("/v1/resolve", INTENT, 16),
        ("/v1/resolve", INTENT | {"limit": 100}, 2),
        ("/mcp", tool_call("tollmap_resolve", need="weather"), 16),
        ("/mcp", tool_call("tollmap_resolve", need="weather", limit=100), 2),
        ("/mcp", tool_call("tollmap_explain", url=URL), 80),
        ("/discovery/resources?limit=1000", None, 2),
        ("/discovery/resources?limit=%2B1000", None, 2),
        ("/discovery/resources?limit=999999", None, 2),
        ("/v1/changes?limit=500", None, 4),
        ("/discovery/resources", None, 80),
        ("/?q=weather", None, 2),
        ("/providers", None, 80),
    ],
)
def test_a_client_gets_as_many_of_a_request_as_its_cost_allows(world, serve, path, body, allowed):
    world.stock(URL)
    client = serve(exposure=Exposure(resolve_limit=16))
    method = "POST" if body else "GET"
    statuses = [client.request(method, path, json=body, headers=STRANGER).status_code for _ in range(allowed + 1)]
    assert statuses == [200] * allowed + [429]
    assert client.get("/ready", headers=STRANGER).status_code == 200


def test_a_request_that_costs_more_than_the_whole_limit_is_answered_once(serve):
    client = serve(exposure=Exposure(resolve_limit=1))
    assert [client.get("/?q=weather", headers=STRANGER).status_code for _ in range(2)] == [200, 429]


def flood(threads, client, extra):
    """Asks for more plans than are taken in, and gives the calls once the rest have been turned away."""
    calls = [threads.submit(client.post, "/v1/resolve", json=INTENT, timeout=60) for _ in range(TAKEN_IN + extra)]
    return calls, [call.result() for call in islice(as_completed(calls, timeout=30), extra)]


@pytest.fixture
def patient(monkeypatch):
    monkeypatch.setattr("catalogue.base.limits.QUEUE_SECONDS", 60, raising=False)


def test_a_full_queue_turns_plans_away_while_all_else_is_answered(world, serve, patient):
    world.stock(URL)
    client = serve()
    with ThreadPoolExecutor(64) as threads:
        with world.catalogue.follower.lock:  # no plan can end meanwhile
            calls, refused = flood(threads, client, extra=20)
            assert {(one.status_code, one.json()["error"], one.headers["retry-after"]) for one in refused} == {
                (503, "server_busy", "2")
            }
            assert {client.get(path).status_code for path in ("/ready", "/metrics", "/v1/stats")} == {200}
            assert client.post("/mcp", json=tool_call("tollmap_resolve", need="x")).status_code == 503
            assert "too busy" in client.get("/?q=x", headers={"accept": "text/html"}).text
            with tollmap.connect(str(client.base_url)) as full, pytest.raises(tollmap.TollmapError, match="too busy"):
                full.resolve("weather")
            with tollmap_client.Client(str(client.base_url)) as light, pytest.raises(tollmap_client.RateLimited) as no:
                light.resolve("weather")
            assert (no.value.status, no.value.retry_after_seconds) == (503, 2)
        assert [call.result().status_code for call in calls].count(200) == TAKEN_IN
    assert client.post("/v1/resolve", json=INTENT).status_code == 200


def test_a_request_does_not_wait_for_ever(world, serve, monkeypatch):
    monkeypatch.setattr("catalogue.base.limits.QUEUE_SECONDS", 0.2, raising=False)
    client = serve()
    with ThreadPoolExecutor(5) as threads:
        with world.catalogue.follower.lock:
            calls = [threads.submit(client.post, "/v1/resolve", json=INTENT, timeout=60) for _ in range(5)]
            wait_for(lambda: any(call.done() for call in calls))
        assert sorted(call.result().status_code for call in calls) == [200] * 4 + [503]


def test_clients_that_never_finish_their_bodies_hold_no_place(serve):
    client = serve()
    stalled = [socket.create_connection((client.base_url.host, client.base_url.port)) for _ in range(TAKEN_IN + 1)]
    for connection in stalled:
        connection.sendall(b"POST /v1/resolve HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
    assert client.post("/v1/resolve", json=INTENT).status_code == 200
    for connection in stalled:
        connection.close()


def test_a_purchase_goes_through_a_server_that_is_turning_plans_away(rig, serve, patient, monkeypatch):
    token = "b" * 16
    monkeypatch.setenv("TOLLMAP_BUYER_TOKENS", token)
    tool = rig.crawl().world.verdict(f"{rig.url}/translate").tool_id
    client = serve(broker=rig.broker)
    purchaser = rig.purchaser(service=RemoteService(str(client.base_url), token, 30))
    with ThreadPoolExecutor(64) as threads, rig.world.catalogue.follower.lock:
        flood(threads, client, extra=1)
        assert rig.buy("", tool=tool, using=purchaser).payment.state == "paid"
    assert rig.earned == PRICE
