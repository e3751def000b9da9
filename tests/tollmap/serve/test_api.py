import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from catalogue.base.clock import HOUR, MINUTE
from catalogue.intent.profile import Profile
from catalogue.model.target.reasons import ProbeReason
from tests.support.commands import program, wait_for
from tests.support.hosts import paywall, reply
from tests.support.offers import SEPOLIA, SEPOLIA_USDC, bazaar, fields, option, policy

INTENT = {"need": "weather forecast", "constraints": {"includeExternal": True, "maxCost": "5000"}}


@pytest.fixture
def client(world, serve):
    for number in range(7):
        world.stock(
            f"https://h{number}.example/forecast", option(str(5_000 + number)), extensions=bazaar(fields(a="string"))
        )
    return serve()


def test_a_plan_has_the_documented_shape(client):
    plan = client.post("/v1/resolve", json=INTENT).json()["plan"]
    assert plan["selected"] == plan["candidates"][0]
    assert (plan["constraints"], plan["considered"], plan["eligible"]) == (INTENT["constraints"], 7, 1)
    assert {"toolId", "origin", "provider", "score", "inputSchema", "inputChecked", "observedAt"} < set(
        plan["selected"]
    )
    assert client.get(f"/v1/capabilities/{plan['selected']['toolId']}").json()["health"]["probe"]["samples"] == 1


def test_a_misspelt_constraint_gets_400_and_a_huge_body_413(client):
    response = client.post("/v1/resolve", json={"need": "x", "constraints": {"maxPrice": "1"}})
    assert (response.status_code, response.json()["error"]) == (400, "invalid_intent")
    assert response.json()["fields"][0]["field"] == "constraints.maxPrice"
    assert client.post("/v1/resolve", content=b" " * 300_000).status_code == 413


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("/v1/capabilities?maxcost=1", "did you mean maxCost?"),
        ("/v1/capabilities?maxCost=1&maxCost=9", "given twice"),
        ("/v1/capabilities?network=base", "eip155:8453"),
        ("/v1/capabilities?limit=5000", "limit"),
        ("/v1/capabilities?cursor=junk", "cursor"),
        ("/v1/verdicts", "either url or host"),
        ("/v1/stats?x=1", "unknown parameter"),
    ],
)
def test_wrong_parameters_get_400(client, path, said):
    response = client.get(path)
    assert (response.status_code, said in response.json()["message"]) == (400, True)


@pytest.mark.parametrize("search", [{}, {"q": "weather forecast"}])
def test_paging_neither_repeats_nor_skips_while_the_catalogue_changes(world, client, search):
    first = client.get("/v1/capabilities", params=search | {"limit": 3}).json()
    world.fail(first["capabilities"][0]["url"], ProbeReason.GONE)
    wait_for(lambda: client.get("/ready").json()["capabilities"] == 6)
    rest = client.get("/v1/capabilities", params=search | {"cursor": first["nextCursor"]}).json()
    urls = [item["url"] for item in first["capabilities"] + rest["capabilities"]]
    assert (urls, rest["nextCursor"]) == ([f"https://h{number}.example/forecast" for number in range(7)], None)


@pytest.mark.storage
def test_filters_providers_and_verdicts(world, serve):
    world.stock("https://a.example/1")
    test = world.stock("https://api.a.example/2", option(network=SEPOLIA, asset=SEPOLIA_USDC))
    world.fail("https://b.example/3", ProbeReason.V1)
    client = serve()
    assert [
        item["url"] for item in client.get("/v1/capabilities", params={"network": SEPOLIA}).json()["capabilities"]
    ] == [test]
    page = client.get("/v1/providers?limit=1").json()
    assert [(one["provider"], one["targets"], one["admitted"]) for one in page["providers"]] == [("a.example", 2, 2)]
    assert client.get("/v1/providers", params={"cursor": page["nextCursor"]}).json()["providers"][0]["admitted"] == 0
    page = client.get("/v1/verdicts?host=a.example&limit=1").json()
    assert (
        client.get("/v1/verdicts", params={"host": "a.example", "cursor": page["nextCursor"]}).json()["verdicts"][0][
            "url"
        ]
        == test
    )
    assert client.get("/v1/verdicts?url=http://b.example/3").json()["verdicts"][0]["reason"] == "x402_v1"


@pytest.mark.storage
def test_the_change_feed_misses_and_repeats_nothing(world, client):
    seen, params = [], {"limit": 2}
    for price in range(1, 8):
        world.stock("https://new.example/x", option(str(price)))
        world.now -= HOUR * (price % 2)
        if price % 3 == 1:
            while (page := client.get("/v1/changes", params=params).json())["changes"]:
                seen += [event["after"]["amount"] for event in page["changes"]]
                params["cursor"] = page["nextCursor"]
    assert seen == list("234567")


@pytest.mark.storage
def test_metrics_and_stats_keep_the_operators_keys_and_paths(world, host, serve):
    world.crawl(host.lists([host.on("/x", paywall()), host.url("/gone")]) + "?key=secret", host.on("/y", paywall()))
    client = serve()
    client.post("/v1/resolve", json=INTENT)
    families = text_string_to_metric_families(client.get("/metrics").text)
    values = {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}
    assert (
        values["tollmap_probe_outcomes_total", "valid_402"]
        == values["tollmap_source_yield", host.url("/discovery/resources")]
        == 2
    )
    assert (values["tollmap_backlog_age_seconds",], values["tollmap_resolve_seconds_count",] > 0) == (0, True)
    for path in ("/v1/stats", f"/v1/verdicts?host={host.address}", "/overview"):
        shown = client.get(path).text
        assert host.address in shown
        assert "secret" not in shown
        assert str(world.folder) not in shown


def test_a_servers_profile_binds_every_plan(world, serve):
    world.stock("https://a.example/forecast")
    client = serve(profile=Profile.model_validate({"policy": policy(maxPerRequest=10)}))
    assert client.post("/v1/resolve", json=INTENT).json()["plan"]["selected"] is None
    assert client.post("/v1/resolve", json=INTENT | {"profile": {"policy": policy()}}).status_code == 400


@pytest.mark.storage
def test_a_merchant_submits_polls_mends_and_asks_again(world, host, serve):
    client, url = serve(), host.on("/check", reply(402, {"x402Version": 1}))
    world.seed(host.url("/other"))

    def poll():
        return client.get("/v1/verdicts", params={"url": url}).json()["verdicts"][0]

    assert client.post("/v1/submissions", json={"url": url}).status_code == 202
    assert (poll()["state"], poll()["probedAt"], host.connections) == ("pending", None, 0)
    world.crawl()
    assert (poll()["reason"], poll()["nextProbeAt"] > poll()["probedAt"]) == ("x402_v1", True)
    host.on("/check", paywall())
    client.post("/v1/submissions", json={"url": url})
    assert world.crawl().probed == 0
    world.now += MINUTE
    world.crawl()
    assert poll()["state"] == "admitted"


def test_a_submission_sets_no_label_and_repeats_no_request_that_ran(world, host, serve):
    world.crawl(f"POST {(ran := host.on('/order', reply(200)))}")
    client = serve()
    for body in ({"url": ran, "first_party": True}, {"url": ran, "method": "DELETE"}, {"url": "file:///x"}):
        assert client.post("/v1/submissions", json=body).status_code == 400
    world.now += HOUR
    assert client.post("/v1/submissions", json={"url": ran}).json()["error"] == "operator_needed"
    assert world.verdict(ran).next_probe_at is None


def test_submissions_are_limited_by_client_and_by_provider(world, serve, monkeypatch):
    client = serve(public_submissions=True)

    def submit(url, source):
        return client.post("/v1/submissions", json={"url": url}, headers={"x-forwarded-for": source})

    assert [submit(f"https://p{n}.example/x", "192.0.2.1").status_code for n in range(11)] == [202] * 10 + [429]
    assert [submit(f"https://s{n}.one.example/x", f"192.0.2.{n + 2}").status_code for n in range(11)] == [202] * 10 + [
        429
    ]
    wait, real_time = int(submit("https://q.example/x", "192.0.2.1").headers["retry-after"]), time.time
    assert wait <= 60
    monkeypatch.setattr(time, "time", lambda: real_time() + wait)
    assert [submit("https://q.example/x", "192.0.2.1").status_code for _ in range(2)] == [202, 429]


@pytest.mark.parametrize(
    "headers", [{"x-forwarded-for": "192.0.2.1"}, {"host": "a.example"}, {"origin": "https://a.example"}]
)
def test_strangers_cannot_submit_by_default(client, headers):
    assert client.post("/v1/submissions", json={"url": "https://a.example/x"}, headers=headers).status_code == 403


@pytest.mark.slow
def test_schemathesis_finds_no_5xx_and_no_reply_that_breaks_the_document(client, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    call = [
        program("schemathesis", "`make test` installs it", Path(sys.prefix, "schemathesis/bin")),
        "run",
        f"{client.base_url}/openapi.json",
        "--checks",
        checks,
    ]
    options = ["--max-examples", "15", "--seed", "1", "--phases", "examples,fuzzing", "--suppress-health-check", "all"]
    done = subprocess.run([*call, *options], capture_output=True, text=True, cwd=tmp_path, timeout=300)
    assert done.returncode == 0, done.stdout[-4_000:]


def test_the_guide_for_models_links_only_to_what_is_served(client):
    links = re.findall(r"\]\((/[^)]+)\)", client.get("/llms.txt").text)
    assert [client.get(link).status_code for link in links if link != "/mcp"] == [200] * 4
