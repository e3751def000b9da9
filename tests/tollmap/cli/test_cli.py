import json
import re
import subprocess
import sys

import pytest
from typer.main import get_command

from tests.support.commands import LOCAL, served, tollmap, tollmap_json, wait_for
from tests.support.hosts import paywall, reply
from tests.support.offers import bazaar, fields, option, policy
from tests.support.world import LOOPBACK
from tollmap.cli import app

pytestmark = pytest.mark.slow


def test_from_a_listing_to_a_plan(world, host):
    cheap = host.on("/forecast", paywall(description="Weather forecast [bold red]:smile:\x1b[2J"))
    dear = host.on("/marine", paywall(option("50000"), description="Marine weather forecast"))
    old = host.on("/old", reply(402, {"x402Version": 1}))
    world.seed(host.lists([cheap, dear, old]))
    env = {"TOLLMAP_DB": world.location, "TOLLMAP_SEEDS": str(world.seeds)}

    report = tollmap_json("crawl", *LOCAL, env=env)
    assert (report["outcomes"], report["sources"][0]["total"]) == ({"valid_402": 2, "x402_v1": 1}, 3)
    shown = tollmap("resolve", "weather forecast", "--max-cost", "10000", env=env).stdout
    assert all(part in shown for part in ("0.005 USDC on Base", "[bold red]:smile:", dear, "COST_EXCEEDED"))
    assert "\x1b" not in shown
    assert "Upgrade to x402 v2" in tollmap("why", old, env=env).stdout
    rows = [json.loads(line) for line in tollmap("export", env=env).stdout.splitlines()]
    assert [(row["url"], row["state"]) for row in rows] == [(cheap, "admitted"), (dear, "admitted"), (old, "rejected")]


def test_an_intent_file_is_taken_as_written(world):
    world.stock("https://a.example/forecast")
    intent = world.folder / "intent.json"
    intent.write_text('\ufeff{"need": "weather forecast",\r\n"constraints": {"maxCost": "9000"}}', encoding="utf-8")
    call = ("resolve", "--intent", intent, "--db", world.location)
    assert tollmap_json(*call)["plan"]["hiddenExternal"] == 1
    assert tollmap_json(*call, "--include-external")["plan"]["eligible"] == 1
    assert "keep one" in tollmap(*call, "--max-cost", "99999", exits=2).stderr


def test_show_changes_and_a_profile(world):
    url = world.stock("https://a.example/forecast", extensions=bazaar(fields(city="string")))
    world.stock(url, option("9000", payTo="0x" + "c3" * 20), extensions=bazaar(fields("city", city="string")))
    db = ("--db", world.location)
    assert "input.city is now required" in tollmap("show", world.verdict(url).tool_id, *db).stdout
    assert "PAYEE CHANGED" in tollmap("changes", "--since", "2020-01-01", *db).stdout
    assert tollmap_json("changes", "--since", "24h", *db)["changes"] == []
    (profile := world.folder / "profile.json").write_text(json.dumps({"policy": policy(maxPerRequest=5000)}))
    plan = tollmap_json("resolve", "weather", "--max-cost", "1000000", "--profile", profile, *db)["plan"]
    assert (plan["constraints"]["maxCost"], plan["rejectedCounts"]) == ("5000", {"COST_EXCEEDED": 1})


def test_check_explains_and_stores_nothing(host, tmp_path):
    allow = ("--unsafe-allow-network", LOOPBACK)
    assert "admitted" in tollmap("check", host.on("/good", paywall()), *allow, cwd=tmp_path).stdout
    shown = tollmap("check", host.on("/bad", paywall(option(network="base"))), *allow, cwd=tmp_path, exits=1).stdout
    assert "accepts[0].network" in shown
    assert "eip155:8453" in shown
    assert list(tmp_path.iterdir()) == []


def test_exit_codes(world, host):
    assert "no catalogue" in tollmap("resolve", "x", "--db", world.folder / "none.db", exits=1).stderr
    assert "maxCost" in tollmap("resolve", "x", "--max-cost", "0.01", "--db", world.location, exits=2).stderr
    crawl = ("crawl", "--db", world.location, "--seeds", world.seeds, *LOCAL)
    world.seed("not a seed.example")
    assert "line 1" in tollmap(*crawl, exits=2).stderr
    world.seed(host.url("/discovery/resources"))
    assert "Every source failed" in tollmap(*crawl, exits=1).stderr


def test_recheck_repeats_a_request_that_ran(world, host):
    world.crawl(f"POST {(url := host.on('/x', reply(200)))}")
    host.on("/x", paywall())
    tollmap("crawl", "--recheck", url, "--db", world.location, "--seeds", world.seeds, *LOCAL)
    assert world.verdict(url).state == "admitted"


def test_run_crawls_serves_and_ends_on_sigterm(world, host):
    world.seed(url := host.on("/forecast", paywall()))
    intent = {"need": "weather forecast", "constraints": {"includeExternal": True}}
    with served("run", "--db", world.location, "--seeds", world.seeds, *LOCAL) as (process, client):
        assert wait_for(lambda: client.post("/v1/resolve", json=intent).json()["plan"]["selected"])["url"] == url
        process.terminate()
        assert process.wait(30) == 0


def test_the_demo_plans_from_official_sdk_merchants():
    plan = tollmap_json("demo", "--once")["plan"]
    assert plan["considered"] >= 20
    assert plan["selected"]["url"].endswith("/weather/forecast")
    assert plan["selected"]["inputSchema"]["required"] == ["city"]


def test_help_lists_every_command_once_under_who_uses_it():
    shown = tollmap("--help").stdout
    groups = {part.splitlines()[0]: re.findall(r"^  ([a-z][a-z-]+)  ", part, re.M) for part in shown.split("\n\n")[3:]}
    assert groups["For merchants: get listed:"] == ["check", "why"]
    assert sorted(name for names in groups.values() for name in names) == sorted(get_command(app).commands)


def test_help_loads_nothing_heavy():
    code = "import sys, tollmap.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"scrapy", "sqlalchemy", "pydantic", "numpy", "fastapi", "aiohttp"} & set(loaded)
