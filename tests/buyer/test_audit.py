"""Test purchases find out who delivers, within a budget."""

import json
from dataclasses import replace

import pytest

from buyer.audit import Audit
from buyer.service.broker import AnswerLimits
from catalogue.base.clock import DAY
from catalogue.intent.constraints import Constraints
from tests.chain.merchants import PRICE
from tests.chain.rig import FUNDS
from tests.chain.stalls import FORECAST, JSON, Stall
from tests.support.commands import crashed_after, tollmap, tollmap_json
from tests.support.hosts import reply
from tests.support.offers import bazaar, fields

TAKES = fields("city", city="string")
DECLARED = bazaar(TAKES, fields("temperature", temperature="number"), example={"city": "Bergen"})
CHEATS = (
    reply(500),
    reply(503),
    reply(400, {"error": "no such city"}),
    reply(402),
    reply(200, b"<html>Hello</html>"),
    reply(200, {"error": "upstream failed"}),
    reply(200, b"lorem ipsum"),
    reply(200, b""),
    reply(202, {"job": 7}, location="/jobs/7", retry_after=600),
    lambda request: None,
)


def stall_on(rig, host, answer=FORECAST, **more):
    return Stall(rig, host, answer, **({"mime_type": JSON, "extensions": DECLARED} | more))


def audit(rig, rules=None, limit=100):
    return Audit(rig.purchaser(rules), rig.world.catalogue, Constraints(), limit=limit, every_ms=7 * DAY)


def test_after_one_audit_no_purchase_by_need_pays_a_merchant_that_does_not_deliver(rig, hosts):
    cheats = [stall_on(rig, hosts(), answer, amount="1000") for answer in CHEATS]
    honest = [stall_on(rig, hosts(), amount="2000") for _ in range(20)]
    rig.world.crawl(*(stall.url for stall in cheats + honest))
    rig.broker = replace(rig.broker, answer_limits=AnswerLimits(seconds=30))
    assert rig.world.urls()[0] in [cheat.url for cheat in cheats]
    report = audit(rig, {"agentId": "auditor", "budgets": {"daily": 50_000}}).run()
    assert (report.outcomes, report.spent, rig.paid) == ({"delivered": 20, "failed": 10}, "50000", 50_000)
    for number in range(50):
        rig.buy(key=str(number))
    assert [cheat.earned for cheat in cheats] == [1_000] * 10
    assert sum(stall.earned for stall in honest) == (20 + 50) * 2_000


@pytest.mark.storage
def test_it_takes_the_most_planned_and_then_the_longest_unaudited(rig, hosts):
    tides = stall_on(rig, hosts(), route="/tides", description="High and low tide times for a harbour")
    weather = stall_on(rig, hosts())
    rig.world.crawl(tides.url)
    rig.world.crawl(weather.url)
    assert rig.world.urls() == [weather.url]
    rig.world.catalogue.note_interest()
    bought = []
    for _ in range(3):
        bought += [[item.tool_id for item in audit(rig, limit=1).run().audited]]
        rig.world.now += 1_000
    assert bought == [[weather.tool], [tides.tool], []]
    assert [request.query for request in weather.host.log if "payment-signature" in request.headers] == [
        {"city": "Bergen"}
    ]
    rig.world.now += 7 * DAY
    assert [item.tool_id for item in audit(rig).preview().audited] == [weather.tool, tides.tool]
    assert rig.paid == 2 * PRICE


def test_it_leaves_alone_what_writes_has_changed_or_gives_no_example(rig, hosts):
    writes = Stall(rig, hosts(), route="POST /forecast")
    blank = stall_on(rig, hosts(), extensions=bazaar(TAKES))
    jumped, moved = stall_on(rig, hosts(), amount="100"), stall_on(rig, hosts())
    acts = stall_on(rig, hosts(), description="Buy a $5 prepaid card")
    rig.world.crawl(f"POST {writes.url}", blank.url, jumped.url, moved.url, acts.url)
    jumped.options = [jumped.options[0] | {"amount": "1000"}]
    rig.world.crawl(everything=True)
    moved.options = [moved.options[0] | {"amount": "10001"}]
    report = audit(rig).run()
    assert report.skipped == {"SIDE_EFFECTS_EXCEEDED": 2, "NO_EXAMPLE": 1, "CHANGES_NOT_ACCEPTED": 1}
    assert ([item.error for item in report.audited], rig.paid) == (["PAYMENT_REQUIREMENTS_CHANGED"], 0)
    assert audit(rig).run().audited == []


def test_the_command_keeps_to_its_budget_and_pays_once_however_it_is_killed(rig, hosts):
    stalls = [stall_on(rig, hosts()) for _ in range(3)]
    rig.world.crawl(*(stall.url for stall in stalls))
    tollmap("audit", "--enable-buying", env=rig.environment(budgets=None, maxPerRequest=PRICE), exits=2)
    environment = rig.environment(budgets={"daily": 25_000})
    tollmap("audit", env=environment, exits=1)
    dry = tollmap_json("audit", "--dry-run", env=environment)
    assert (dry["cost"], dry["skipped"], rig.paid) == ("20000", {"BUDGET_EXCEEDED": 1}, 0)
    assert crashed_after("step:6", "audit", "--enable-buying", env=environment)
    (line,) = tollmap("audit", "--enable-buying", "--json", env=environment).stdout.splitlines()
    assert (json.loads(line)["outcomes"], rig.paid) == ({"delivered": 2}, 2 * PRICE)
    assert sorted(len(stall.payments) for stall in stalls) == [0, 1, 1]
    assert "0 audited" in tollmap("audit", "--enable-buying", env=environment).stdout


def test_the_next_audit_collects_an_unfinished_job(rig, host):
    stall = stall_on(rig, host, reply(202, location="/jobs/7")).listed()
    host.on("/jobs/7", reply(202))
    rig.broker = replace(rig.broker, answer_limits=AnswerLimits(seconds=1))
    budget = {"budgets": {"daily": 10 * PRICE}}
    assert (audit(rig, budget).run().outcomes, rig.world.urls()) == ({"failed": 1}, [])
    host.on("/jobs/7", FORECAST)
    rig.broker = replace(rig.broker, answer_limits=AnswerLimits())
    assert (audit(rig, budget).run().outcomes, rig.world.urls(), rig.paid) == ({"delivered": 1}, [stall.url], PRICE)


def test_a_route_with_no_schema_and_no_example_is_not_bought(rig, host):
    Stall(rig, host, reply(400)).listed()
    assert (audit(rig).run().skipped, rig.paid) == ({"NO_EXAMPLE": 1}, 0)


def test_what_the_wallet_cannot_pay_for_is_skipped(rig, hosts):
    dear, cheap = stall_on(rig, hosts(), amount=str(2 * FUNDS)).listed(), stall_on(rig, hosts())
    rules = {"budgets": {"daily": 3 * FUNDS}}
    assert audit(rig, rules).run().stopped.startswith("INSUFFICIENT_FUNDS")
    cheap.listed()
    report = audit(rig, rules, limit=1).run()
    assert (dear.earned, cheap.earned, report.stopped, report.skipped) == (0, PRICE, None, {"INSUFFICIENT_FUNDS": 1})


def test_a_dry_run_needs_no_rpc_and_no_key(rig, host):
    stall_on(rig, host).listed()
    environment = {name: value for name, value in rig.environment().items() if not name.endswith(("RPC", "KEY"))}
    assert tollmap_json("audit", "--dry-run", env=environment)["cost"] == str(PRICE)
