"""The thin client, blocking and async, against a real server."""

import asyncio
import inspect

import pytest

import tollmap
from tests.support.hosts import reply
from tests.support.offers import BASE, bazaar, fields, option
from tollmap.serve.exposure import Exposure
from tollmap.serve.tokens import Tokens
from tollmap_client import AsyncClient, Client, InputError, InvalidIntent, RateLimited, Refused, Unauthorized, queries

QUERIES = ("resolve", "capability", "verdicts", "changes")


@pytest.fixture
def url(world):
    url = world.stock("https://a.example/forecast", option("1"))
    return world.stock(url, extensions=bazaar(fields("city", city={"type": ["string", "null"]})))


def facts(reply):
    return reply.model_dump(by_alias=False)


@pytest.mark.slow
def test_it_answers_as_the_full_client_does(world, serve, url, monkeypatch):
    others = [world.stock(f"https://a.example/other/{number}", option("9000")) for number in range(2)]
    monkeypatch.setattr(queries, "_VERDICTS_A_PAGE", 2)
    server = str(serve().base_url)
    asked = {"input": {"city": None}, "max_cost": 5000, "networks": (BASE,), "include_external": True}
    with Client(server) as thin, tollmap.connect(server) as full:
        plan = thin.resolve("weather", **asked)
        assert (plan.selected.url, plan.rejected_counts) == (url, {"COST_EXCEEDED": 2})
        assert facts(plan) == facts(full.resolve("weather", **asked))
        assert (
            facts(thin.capability(plan.selected.tool_id)) == facts(thin.capability(url)) == facts(full.capability(url))
        )
        assert [verdict.url for verdict in thin.verdicts("a.example")] == [url, *others]
        feed = thin.changes()
        assert "price" in [event.kind for event in feed.changes]
        assert (facts(feed), thin.changes(feed.next_cursor).changes) == (facts(full.changes()), [])
        for unknown in ("no:such:tool", "https://b.example/forecast", "a/b", "..", ""):
            assert thin.capability(unknown) is None
        with pytest.raises(InvalidIntent, match="did you mean maxCost") as caught:
            thin.resolve("weather", max_costs=1, max_latency_ms="soon")
        faults = {fault.field: fault.suggestion for fault in caught.value.faults}
        assert faults == {"constraints.maxCosts": "maxCost", "constraints.maxLatencyMs": None}
        for not_atomic in (0.01, True, "$1"):
            with pytest.raises(InvalidIntent, match="maxCost"):
                thin.resolve("weather", max_cost=not_atomic)
        with pytest.raises(InputError, match="limit"):
            thin.changes(limit=0)
        with pytest.raises(InputError, match="JSON"):
            thin.resolve("weather", input={"city": object()})


@pytest.mark.slow
def test_every_client_reaches_a_server_that_has_a_path_and_a_token(serve, url):
    token = "t" * 16
    origin = serve(exposure=Exposure(base_path="/tollmap", tokens=Tokens([token]))).base_url

    async def ask(server):
        async with AsyncClient(server, token) as client:
            plan = await client.resolve("weather", include_external=True)
            dossier, verdicts, feed = await asyncio.gather(
                client.capability(url), client.verdicts(url), client.changes()
            )
        return {plan.selected.url, dossier.url, verdicts[0].url, feed.changes[0].url}

    for server in (f"{origin}/tollmap", f"{origin}/tollmap/"):
        assert asyncio.run(ask(server)) == {url}
        for connect in (Client, tollmap.connect):
            with connect(server, token=token) as client:
                assert client.capability(client.resolve("weather", include_external=True).selected.tool_id).url == url
    with Client(f"{origin}/tollmap/wrong", token) as client, pytest.raises(Refused, match="Not Found"):
        client.capability("no:such:tool")
    with Client(f"{origin}/tollmap", "wrong") as client, pytest.raises(Unauthorized):
        client.changes()


@pytest.mark.slow
def test_the_rate_limit_of_a_server_says_how_long_to_wait(serve):
    with Client(str(serve(exposure=Exposure(resolve_limit=1)).base_url)) as client:
        client._http.headers["x-forwarded-for"] = "203.0.113.9"  # as a proxy says it; this machine has no limit
        client.resolve("weather")
        with pytest.raises(RateLimited) as caught:
            client.resolve("weather")
    assert (caught.value.error, caught.value.retry_after_seconds > 0) == ("rate_limited", True)


def test_keys_and_codes_from_a_newer_server_are_kept(world, host, url):
    plan = world.resolve().model_dump(mode="json")
    plan |= {"mood": "sunny", "rejectedCounts": {"NEW_GATE": 1}}
    plan["selected"] |= {"origin": "PARTNER", "cautions": [{"code": "NEW_CAUTION", "message": "Look.", "since": 1}]}
    host.on("/v1/resolve", reply(200, {"plan": plan, "took": 3}))
    with Client(host.url()) as client:
        got = client.resolve("weather", newer_limit_ms=5)
    assert (got.selected.origin, got.selected.cautions[0].code) == ("PARTNER", "NEW_CAUTION")
    assert got.model_dump(mode="json", by_alias=True) == plan
    assert host.log[0].json["constraints"] == {"newerLimitMs": 5}


@pytest.mark.parametrize("name", QUERIES)
def test_each_query_takes_what_that_of_the_full_client_takes(name):
    def parameters(client):
        return [
            (one.name, one.kind, one.default) for one in inspect.signature(getattr(client, name)).parameters.values()
        ]

    assert parameters(Client) == parameters(AsyncClient) == parameters(tollmap.Client)
