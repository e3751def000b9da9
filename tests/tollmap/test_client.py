import pytest

import tollmap
from catalogue.intent.constraints import Constraints
from tests.support.hosts import reply
from tests.support.offers import BASE, bazaar, fields, option
from tollmap.client import ConstraintArguments


@pytest.mark.parametrize("remote", [False, True])
def test_local_and_remote_answer_alike(world, serve, remote):
    url = world.stock("https://a.example/forecast", option("1"))
    world.stock(url, extensions=bazaar(fields("city", city={"type": ["string", "null"]})))
    with tollmap.connect(str(serve().base_url) if remote else world.location) as client:
        plan = client.resolve("weather", input={"city": None}, max_cost=5000, networks=(BASE,), include_external=True)
        assert (plan.selected.url, plan.selected.input_checked) == (url, True)
        assert client.capability(plan.selected.tool_id).url == client.capability(url).url == url
        assert client.capability("no:such:tool") is None
        assert [verdict.url for verdict in client.verdicts("a.example")] == [url]
        feed = client.changes()
        assert ([event.kind for event in feed.changes], client.changes(feed.next_cursor).changes) == (["price"], [])
        for wrong in ({"max_cost": 0.5}, {"max_price": 1}):
            with pytest.raises(tollmap.InvalidIntent):
                client.resolve("weather", **wrong)


def test_every_constraint_is_typed():
    assert ConstraintArguments.__annotations__.keys() == Constraints.model_fields.keys()


NO_CHANGES = reply(200, {"changes": [], "nextCursor": "0"})


@pytest.mark.parametrize("path", ["/tollmap", "/tollmap/"])
@pytest.mark.parametrize(("token", "sent"), [(None, "Bearer variable"), ("given\n", "Bearer given"), ("", None)])
def test_a_server_under_a_path_is_sent_the_token_and_no_proxy_is(hosts, monkeypatch, path, token, sent):
    server, proxy = hosts(), hosts()
    server.on("/tollmap/v1/changes", NO_CHANGES)
    monkeypatch.setenv("TOLLMAP_TOKEN", "variable")
    monkeypatch.setenv("http_proxy", proxy.url())
    monkeypatch.setenv("no_proxy", "")
    with tollmap.connect(server.url(path), token=token) as client:
        assert client.changes().changes == []
    assert ([request.headers.get("authorization") for request in server.log], proxy.log) == ([sent], [])


def test_no_token_goes_over_plain_http_to_another_machine(host, monkeypatch):
    """The other machine is played by a proxy on loopback."""
    host.on("/v1/changes", reply(401, {"error": "unauthorized", "message": "Send a token."}))
    monkeypatch.setenv("TOLLMAP_TOKEN", "secret")
    monkeypatch.setenv("http_proxy", host.url())
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(tollmap.InputError, match="only over https"):
        tollmap.connect("http://tolls.example", token="secret")
    with (
        tollmap.connect("http://tolls.example") as client,
        pytest.raises(tollmap.TollmapError, match="only over https"),
    ):
        client.changes()
    assert [request.headers.get("authorization") for request in host.log] == [None]


def test_a_token_that_cannot_be_a_header_is_refused_without_being_shown(host):
    with pytest.raises(tollmap.InputError) as caught:
        tollmap.connect(host.url(), token="sec\nret")
    assert "sec" not in str(caught.value)
