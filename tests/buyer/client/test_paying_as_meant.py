"""Nothing is signed at a price that was not meant, or for a call that ran, is pending or cannot work."""

import json

import pytest

from buyer.client.orders import Order, planned_order
from buyer.evm.chain import Networks
from catalogue.intent.constraints import Constraints
from tests.chain.anvil import NETWORK
from tests.chain.merchants import PRICE
from tests.chain.rig import stopped
from tests.chain.stalls import FORECAST, TICKET, Stall
from tests.support.commands import crashed_after, tollmap_json
from tests.support.hosts import reply
from tests.support.offers import SOLANA, SOLANA_USDC, bazaar, fields, option

SMS = {"route": "POST /sms", "description": "Send an SMS text message to a phone number"}
TO = {"to": "+4712345678"}


def by_need(need="weather forecast", **more):
    return Order(need, None, {"city": "Oslo"}, Constraints(), **more)


def sms_sellers(rig, hosts):
    first, rival = Stall(rig, hosts(), amount="1000", **SMS), Stall(rig, hosts(), amount="2000", **SMS)
    rig.world.crawl(f"POST {first.url}", f"POST {rival.url}")
    rival.host.log.clear()
    return first, rival


def test_a_requote_to_ten_times_the_price_is_held_for_the_owner(rig, host):
    stall = Stall(rig, host, amount="1000").listed()
    stall.options = [stall.options[0] | {"amount": "30000"}]
    held = stopped(rig.buy_over_mcp, need="weather forecast", requote=True)
    assert (held.code, "1000 " in held.message, "30000 " in held.message) == ("CHANGES_NOT_ACCEPTED", True, True)
    assert rig.paid == 0
    purchase = rig.purchaser().buy(by_need(requote=True, accept_changes=True))
    assert ([caution.code for caution in purchase.cautions], rig.paid) == (["PRICE_JUMPED"], 30_000)


def test_a_rival_at_ten_times_the_price_is_held_and_is_not_shown_the_input(rig, hosts):
    cheap, dear = Stall(rig, hosts(), amount="1000").listed(), Stall(rig, hosts(), amount="90000").listed()
    assert rig.purchaser().preview(by_need()).route.max_cost == "1000"
    cheap.host.on("/forecast", reply(429))
    dear.host.log.clear()
    assert (stopped(rig.buy).code, dear.host.log, rig.paid) == ("CHANGES_NOT_ACCEPTED", [], 0)
    asked = []
    rig.buy(using=rig.purchaser(approve=lambda request: not asked.append(request.summary)))
    assert ("The plan was to pay 1000 " in asked[-1], dear.earned) == (True, 90_000)


def test_a_dearer_route_of_the_same_seller_is_held_too(rig, host):
    stall = Stall(rig, host)
    stall.options.append(stall.options[0] | {"amount": "1000", "extra": {"assetTransferMethod": "permit2"}})
    stall.listed()
    rules = {"allowPermit2Approval": None}
    assert (stopped(rig.buy, tool=stall.tool, using=rig.purchaser(rules)).code, rig.paid) == ("CHANGES_NOT_ACCEPTED", 0)


@pytest.mark.parametrize(
    "answer", [reply(200, {"sent": 1}), TICKET, reply(303, location="/jobs/7")], ids=["200", "202", "303"]
)
def test_a_call_that_runs_for_free_is_handed_over_and_nobody_is_paid(rig, hosts, answer):
    first, rival = sms_sellers(rig, hosts)
    first.host.on("POST /sms", answer)
    first.host.on("/jobs/7", reply(200, {"sent": 1}))
    first.host.log.clear()
    for _ in range(2):
        assert json.loads(rig.buy("send an SMS", key="k", **TO).delivery.body) == {"sent": 1}
    assert (first.host.asked.count("POST /sms"), rival.host.log, rig.paid, rig.books) == (1, [], 0, (0, 0))


@pytest.mark.parametrize("step", [1, 2, 3])
def test_a_free_call_does_not_run_again_after_a_kill(rig, hosts, step):
    first, rival = sms_sellers(rig, hosts)
    first.host.on("POST /sms", reply(200, {"sent": 1}))
    first.host.log.clear()
    buy = ("buy", "send an SMS", "--input", json.dumps(TO), "--enable-buying")
    assert crashed_after(f"step:{step}", *buy, env=rig.environment())
    assert tollmap_json(*buy, env=rig.environment())["delivery"]["state"] == "delivered"
    assert (first.host.asked, rival.host.log, rig.paid) == (["POST /sms"], [], 0)


def test_no_rival_is_paid_for_an_action_that_may_have_run(rig, hosts):
    first, rival = sms_sellers(rig, hosts)
    first.host.on("POST /sms", lambda request: None)
    assert (stopped(rig.buy, "send an SMS", **TO).code, rival.host.log, rig.paid) == ("MAY_HAVE_RUN", [], 0)


def test_input_that_waits_on_a_job_is_not_paid_for_under_any_wording(rig, hosts):
    slow = Stall(rig, hosts(), reply(202, location="/jobs/7", retry_after=3), amount="1000").listed()
    rival = Stall(rig, hosts(), amount="2000").listed()
    rig.wait_for_answers(1)
    key = stopped(rig.buy).outcome.key
    for wording in ({"need": "Weather forecast"}, {"need": "will it rain tomorrow"}, {"tool": rival.tool}):
        refused = stopped(rig.buy, **wording, city="Oslo")
        assert (refused.code, key in refused.message, slow.tool in refused.message) == ("DELIVERY_PENDING", True, True)
    assert rig.buy(city="Rome").tool_id == rival.tool
    slow.host.on("/jobs/7", FORECAST)
    rig.wait_for_answers(10)
    assert (rig.buy(tool=slow.tool, key=key).is_repeat, slow.earned, rival.earned) == (True, 1_000, 2_000)


def test_a_job_with_no_input_holds_up_only_its_own_kind_of_need(rig, hosts):
    Stall(rig, hosts(), reply(202, location="/jobs/7", retry_after=600), amount="1000").listed()
    Stall(rig, hosts(), amount="2000").listed()
    Stall(rig, hosts(), amount="3000", route="/tides", description="High and low tide times for a harbour").listed()
    assert [stopped(rig.buy, need).code for need in ("a weather forecast", "Weather forecast")] == [
        "DELIVERY_PENDING"
    ] * 2
    rig.buy("tide times")
    assert rig.paid == 4_000


def test_a_seller_that_has_just_kept_the_money_is_not_paid_while_the_snapshot_lags(rig, host, monkeypatch):
    Stall(rig, host, reply(500)).listed()
    rig.world.resolve()
    monkeypatch.setattr(rig.world.catalogue, "refresh", lambda: None)
    assert rig.buy_over_mcp(need="weather forecast")["error"] == "EXECUTION_FAILED"
    assert (stopped(rig.buy_over_mcp, need="weather forecast").fields, rig.paid) == (["FAILED_TO_DELIVER"], PRICE)


def test_nor_while_its_charge_is_not_yet_deep_enough(rig, hosts):
    thief, rival = Stall(rig, hosts(), reply(500), amount="1000").listed(), Stall(rig, hosts(), amount="2000").listed()
    rig.anvil.ask("anvil_mine", 20)
    deep = Networks.of({NETWORK: rig.anvil.url}, confirmations=9)
    rig.use(deep)
    assert stopped(rig.buy).code == "SETTLEMENT_PENDING"
    rig.buy(city="Rome")
    assert (thief.earned, rival.earned) == (1_000, 2_000)


def test_input_with_none_of_the_declared_keys_is_stopped_with_the_names(rig, host):
    stall = Stall(rig, host, extensions=bazaar(fields(profileUrl="string"))).listed()
    error = stopped(rig.buy, "a weather forecast", domain="acme.example")
    assert (error.code, "profileUrl" in error.message, rig.paid) == ("INPUT_INVALID", True, 0)
    rig.buy("a weather forecast", domain="acme.example", profileUrl="x")
    assert stall.earned == PRICE


def with_flow(stated, flow):
    return stated | {"extra": stated["extra"] | {"paymentFlow": flow}}


def test_the_usual_flow_is_preferred_and_an_invented_one_is_never_signed(rig, host):
    stall = Stall(rig, host)
    (usual,) = stall.options
    stall.options = [with_flow(usual, "invented"), with_flow(usual, "upfront"), usual]
    stall.listed()
    assert (rig.buy().cautions, stall.payments[-1]["accepted"]) == ([], usual)
    stall.options.pop()
    stall.listed()
    assert [caution.code for caution in rig.buy().cautions] == ["PAID_UPFRONT"]
    stall.options.pop()
    assert (stopped(rig.buy, requote=True).code, rig.paid) == ("NOT_PAYABLE", 2 * PRICE)


def test_a_pooled_fee_payer_makes_no_event(world):
    for payer in "AABABBC":
        world.now += 3_600_000
        stated = option(network=SOLANA, asset=SOLANA_USDC, payTo=SOLANA_USDC, extra={"feePayer": payer * 32})
        world.stock("https://a.example/forecast", stated)
    assert world.events() == []


def test_a_pooled_facilitator_stops_no_planned_purchase_and_the_live_one_is_signed(rig, host):
    stall = Stall(rig, host).metered(rig.anvil.account().address).listed()
    stall.listed()
    order = planned_order(rig.purchaser().preview(by_need()).model_dump(mode="json"))
    stall.metered()
    rig.purchaser().buy(order)
    assert stall.earned == PRICE


@pytest.mark.parametrize(("refusal", "is_set_aside"), [(402, True), (400, False)])
def test_a_seller_that_takes_no_valid_payment_gives_way_after_two(rig, hosts, refusal, is_set_aside):
    picky = Stall(rig, hosts(), reply(refusal), amount="1000").listed()
    rival = Stall(rig, hosts(), amount="2000").listed()
    picky.on_payment = lambda payment: None
    for city in ("Oslo", "Rome"):
        assert stopped(rig.buy, city=city).outcome.tool_id == picky.tool
    rig.anvil.pass_time(70)
    rig.purchaser().watch()
    assert (rig.world.urls()[0] == rival.url, rig.paid, rig.books) == (is_set_aside, 0, (0, 0))


def test_a_receipt_that_cannot_be_checked_is_refused_before_signing(rig, host):
    offers = {"offer-receipt": {"info": {"offers": [{"format": "jws", "signature": "a.b.c"}]}}}
    Stall(rig, host, extensions=offers).listed()
    error = stopped(rig.buy, using=rig.purchaser({"requireReceiptVersion": 1}))
    assert (rig.paid, "cannot be had" in error.message) == (0, True)


def test_a_seller_that_twice_withheld_a_required_receipt_is_not_chosen_again(rig, host):
    Stall(rig, host, extensions={"offer-receipt": {"info": {}}}).listed()
    codes = [stopped(rig.buy, using=rig.purchaser({"requireReceiptVersion": 1})).code for _ in range(3)]
    assert (codes, rig.paid) == (["RECEIPT_INVALID", "RECEIPT_INVALID", "POLICY_REJECTED"], 2 * PRICE)
