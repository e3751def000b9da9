"""A seed's body, query and headers, and a source's query string, are shown to nobody but the operator."""

import json
import logging

import pytest

from buyer.service.forwards import Forward
from catalogue.model.target.reports import SourceReport
from catalogue.store.db.tables import sources
from tests.support.hosts import paywall, reply
from tests.support.offers import bazaar, option
from tollmap.settings import set_up_process

SAMPLE = 'query = {key = "hush-q"}\nbody = {word = "hush-b"}\nheaders = {api-version = "hush-h"}'


def echo(request):
    return reply(400, {"you": [request.query, request.body.decode(), request.headers.get("api-version")]})


def selling(host, amount="5000", **more):
    def answer(request):
        said = f"https://elsewhere.example{request.path}?key={request.query.get('key')}"
        return paywall(option(amount), url=said, **more) if request.json else echo(request)

    return answer


def everything_shown(world, client, host):
    paths = ["/", "/?q=weather+forecast", "/overview", "/changes", "/metrics", "/v1/stats", "/v1/changes"]
    paths += ["/v1/capabilities", "/discovery/resources", f"/v1/verdicts?host={host.address}"]
    paths += [f"/why?url={host.address}", f"/providers/{host.address}"]
    calls = [("tollmap_resolve", {"need": "weather forecast"}), ("tollmap_explain", {"url": host.address})]
    for verdict in world.catalogue.export():
        paths += [f"/v1/capabilities/{verdict.tool_id}", f"/capabilities/{verdict.tool_id}"]
        calls.append(("tollmap_inspect", {"toolId": verdict.tool_id}))
    replies = [client.get(path) for path in paths]
    for name, arguments in calls:
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        replies.append(client.post("/mcp", json=call, headers={"accept": "application/json, text/event-stream"}))
    replies.append(client.post("/v1/submissions", json={"url": host.url("/x")}))
    assert {answer.status_code for answer in replies} == {200, 202}
    return "\n".join(answer.text for answer in replies)


@pytest.mark.slow
@pytest.mark.parametrize("route", ["sells", "refuses", "ran", "redirects", "is a template"])
def test_a_seeds_sample_is_shown_nowhere(world, host, serve, route):
    answers = {
        "sells": selling(host),
        "refuses": echo,
        "ran": lambda request: reply(200) if request.json else echo(request),
        "redirects": lambda request: reply(308, location=f"/new?key={request.query.get('key')}"),
        "is a template": selling(host, extensions=bazaar(routeTemplate="/v1/:name")),
    }
    url, other = host.on("POST /v1/x", answers[route]), host.on("/other", paywall())
    host.on("POST /new", selling(host))
    sample = SAMPLE.rpartition("\n")[0] if route == "is a template" else SAMPLE
    world.crawl(other, toml=f'[[resource]]\nurl = "{url}"\n{sample}')
    host.on("POST /new", selling(host, "6000"))
    world.crawl(everything=True)
    assert "hush" in json.dumps([verdict.model_dump(mode="json") for verdict in world.catalogue.export()])
    client = serve()
    assert "hush" not in everything_shown(world, client, host)
    world.crawl(other, toml="")
    assert "hush" not in everything_shown(world, client, host)
    world.crawl(host.lists([{"resource": url, "method": "POST"}]))
    assert "hush" not in everything_shown(world, client, host)


def test_a_listings_own_example_is_still_shown(world, host, serve):
    url = host.on("GET /x", lambda request: paywall() if request.query else reply(400, b"say the units"))
    world.crawl(host.lists([{"resource": url, "extensions": bazaar(example={"units": "c"})}]))
    (verdict,) = serve().get("/v1/verdicts", params={"url": url}).json()["verdicts"]
    assert (verdict["quotedFor"], verdict["steps"][0]["excerpt"]) == ({"query": {"units": "c"}}, "say the units")


def test_a_moved_sources_key_is_shown_nowhere(world, host, serve):
    listing = host.on("/discovery/resources", reply(308, location="/v2/discovery/resources?api_key=hush"))
    (report,) = world.crawl(f"{listing}?api_key=hush").sources
    assert ("/v2/discovery/resources" in report.message, "hush" in report.message) == (True, False)
    stored = SourceReport(source=f"{listing}?api_key=hush", kind="listing", message="it has moved to '/v2?k=hush'; put")
    with world.database.write() as connection:
        connection.execute(sources.update().values(report=stored.model_dump_json()))
    client = serve()
    assert "hush" not in "".join(client.get(path).text for path in ("/v1/stats", "/overview", "/metrics"))


def test_no_log_line_holds_a_query(monkeypatch, capsys):
    monkeypatch.setattr(logging.root, "handlers", [])
    set_up_process()
    logging.getLogger("scrapy").error("Failed on %s", "https://a.example/x?key=hush", exc_info=OSError("/y?key=hush"))
    logged = capsys.readouterr().err
    assert ("https://a.example/x" in logged, "hush" in logged) == (True, False)


@pytest.mark.parametrize(("method", "shown"), [("POST", "?v=1"), ("GET", "?v=1&key=hush")])
def test_evidence_has_the_buyers_query_and_not_a_seeds(method, shown):
    url = "https://a.example/x"
    forward = Forward.model_construct(method=method, url=f"{url}?v=1&key=hush", listed_url=f"{url}?v=1")
    assert forward.shown_url == url + shown


def test_a_redirect_to_another_host_does_not_make_a_seeds_query_an_address(world, hosts):
    old, new = hosts(), hosts()
    moved = new.on("/new", paywall())
    url = old.on("/x", reply(308, location=f"{moved}?key=hush&v=2"))
    world.crawl(toml=f'[[resource]]\nurl = "{url}"\nquery = {{key = "hush"}}')
    assert [verdict.url for verdict in world.catalogue.export("admitted")] == [f"{moved}?v=2"]


def test_a_target_that_inherited_a_seeds_key_follows_its_changes(world, host):
    old = host.on("/x", reply(308, location="/new"))
    new = host.on("/new", lambda request: paywall() if "key" in request.query else reply(400))

    def keys_sent(toml):
        host.log.clear()
        world.crawl(toml=toml, everything=True)
        world.crawl(everything=True)
        return {request.query["key"] for request in host.log if "key" in request.query}

    seed = f'[[resource]]\nurl = "{old}"\nquery = {{key = "%s"}}'
    assert keys_sent(seed % "first") == {"first"}
    assert (keys_sent(seed % "second"), world.standing(new)[0]) == ({"second"}, "admitted")
    assert keys_sent(f'[[resource]]\nurl = "{host.url("/other")}"') == set()


def test_a_crawls_report_does_not_show_a_sources_key(world, host):
    report = world.crawl(host.lists([]) + "?key=hush")
    assert (len(report.sources), "hush" in report.model_dump_json()) == (1, False)
