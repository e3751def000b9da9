"""What we saw of a merchant changes what we pay it."""

import pytest

from catalogue.base.clock import DAY, HOUR, system_clock
from catalogue.model.cautions import Deliveries
from tests.chain.merchants import PRICE
from tests.chain.rig import stopped
from tests.chain.stalls import FORECAST, Stall
from tests.support.commands import tollmap, tollmap_json
from tests.support.hosts import reply
from tests.support.offers import OTHER_TOKEN, PAYEE, SOLANA, SOLANA_USDC, option

URL = "https://a.example/forecast"
ON_SOLANA = option(network=SOLANA, asset=SOLANA_USDC, payTo=SOLANA_USDC)


def codes(candidate):
    return [caution.code for caution in candidate.cautions]


def change_payee(stall, **more):
    stall.payee = stall.anvil.account().address
    stall.options = [stall.options[0] | {"payTo": stall.payee} | more]


@pytest.mark.storage
@pytest.mark.parametrize(
    ("later_offers", "cautions"),
    [
        ([[option("49999")]], []),
        ([[option("50000")]], ["PRICE_JUMPED"]),
        ([[option("20000")], [option("60000")]], ["PRICE_JUMPED"]),
        ([[option("5000000", scheme="upto")]], ["PRICE_JUMPED"]),
        ([[option(payTo=OTHER_TOKEN)]], ["PAYEE_CHANGED"]),
        ([[option(str(5_001 + n), payTo=OTHER_TOKEN)] for n in range(12)], ["PAYEE_CHANGED"]),
        ([[option(payTo=PAYEE.upper().replace("X", "x"))]], []),
        ([[option("6000"), ON_SOLANA]], []),
        ([[ON_SOLANA]], ["PAYEE_CHANGED"]),
    ],
)
def test_a_new_payee_or_a_tenfold_price_carries_a_caution_for_a_day(world, later_offers, cautions):
    world.stock(URL)
    for options in later_offers:
        world.now += HOUR
        world.stock(URL, *options)
    assert codes(world.resolve().selected) == cautions
    world.now += DAY
    assert codes(world.resolve().selected) == []


@pytest.mark.slow
def test_changed_terms_lose_to_an_equal_rival_and_show_on_every_surface(world, serve):
    world.now = system_clock()
    world.stock(URL, option("10"))
    rival = world.stock("https://b.example/forecast", option("20"))
    world.stock(URL, option("10", payTo=OTHER_TOKEN))
    assert world.urls() == [rival, URL]
    message, server = world.resolve().candidates[1].cautions[0].message, serve()
    call = {"name": "tollmap_resolve", "arguments": {"need": "weather forecast"}}
    surfaces = [
        tollmap("resolve", "weather forecast", "--db", world.location).stdout,
        server.post("/v1/resolve", json={"need": "weather forecast", "constraints": {"includeExternal": True}}).text,
        server.get("/", params={"q": "weather forecast"}).text,
        server.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}).text,
    ]
    assert [message in shown for shown in surfaces] == [True] * 4


def test_a_new_payee_and_price_are_held_until_the_owner_agrees(rig, host):
    stall = Stall(rig, host, amount="1000").listed()
    change_payee(stall, amount="50000")
    stall.listed()
    buy, environment = ("buy", "--tool", stall.tool, "--enable-buying"), rig.environment()
    held = tollmap_json(*buy, env=environment, exits=1)
    assert (held["error"], held["fields"]) == ("CHANGES_NOT_ACCEPTED", ["PAYEE_CHANGED", "PRICE_JUMPED"])
    assert stopped(rig.buy, using=rig.purchaser({"allowedPayTo": [stall.payee]})).fields == ["PRICE_JUMPED"]
    assert rig.paid == 0
    assert "Caution" in tollmap(*buy, "--confirm", env=environment, input="y\n").stderr
    tollmap(*buy, "--accept-changes", env=environment)
    assert stall.earned == 100_000


def test_a_payee_that_the_policy_lists_counts_as_agreed(rig, host):
    stall = Stall(rig, host).listed()
    change_payee(stall)
    stall.listed()
    rig.buy(using=rig.purchaser({"allowedPayTo": [stall.payee]}))
    assert stall.earned == PRICE


def test_a_requote_accepts_no_new_payee(rig, host):
    stall = Stall(rig, host).listed()
    change_payee(stall)
    error = stopped(rig.buy, requote=True)
    assert (error.code, error.fields, rig.paid) == ("PAYMENT_REQUIREMENTS_CHANGED", ["payTo"], 0)


def test_a_merchant_that_keeps_the_money_is_set_aside_and_its_rival_is_used(rig, hosts):
    thief = Stall(rig, hosts(), reply(500), amount="1000").listed()
    rival = Stall(rig, hosts(), amount="2000").listed()
    assert stopped(rig.buy).code == "EXECUTION_FAILED"
    for _ in range(3):
        rig.buy()
    assert (thief.earned, rival.earned) == (1_000, 6_000)
    assert [reason.code for miss in rig.world.resolve().rejected for reason in miss.reasons] == ["FAILED_TO_DELIVER"]
    rig.world.now += DAY
    assert [codes(candidate) for candidate in rig.world.resolve().candidates] == [[], ["FAILED_TO_DELIVER"]]
    stopped(rig.buy, tool=thief.tool)
    rig.world.now += DAY
    assert rig.world.urls() == [rival.url]
    thief.answer = FORECAST
    rig.buy(tool=thief.tool)
    rig.world.crawl(everything=True)  # two days on, its terms would be old
    assert (rig.world.urls()[0], codes(rig.world.resolve().selected)) == (thief.url, [])


def test_a_merchant_that_settles_after_its_error_is_set_aside_too(rig, host):
    stall = Stall(rig, host, reply(500)).listed()
    stall.on_payment = lambda payment: None
    stopped(rig.buy)
    stall.settle(stall.payments[0])
    assert (stopped(rig.buy, city="Rome").fields, len(stall.payments)) == (["FAILED_TO_DELIVER"], 1)


@pytest.mark.parametrize(
    ("statuses", "days"), [([500], 1), ([500, 200, None], 4), ([400], 0), ([422, 400], 1), ([400, 500, 400], 2)]
)
def test_the_time_set_aside_doubles_and_one_bad_request_is_forgiven(statuses, days):
    deliveries = Deliveries()
    for status in statuses:
        deliveries = deliveries.after_failure(status, 0)
    assert deliveries.set_aside_until == days * DAY


def test_the_owner_is_asked_before_the_merchant_sees_the_input(rig, host):
    stall = Stall(rig, host).listed()
    host.log.clear()
    buy = ("buy", "--tool", stall.tool, "--input", '{"city": "Secretville"}', "--enable-buying", "--confirm")
    prompt = tollmap(*buy, env=rig.environment(), input="n\n", exits=1).stderr
    assert ("Secretville" in prompt, "Weather forecast for a city" in prompt, host.log) == (True, True, [])


def test_the_owner_is_asked_again_only_if_the_live_terms_differ(rig, host):
    stall, asked = Stall(rig, host).listed(), []
    purchaser = rig.purchaser(approve=lambda request: not asked.append(request.details["route"]["maxCost"]))
    rig.buy(using=purchaser, requote=True)
    stall.options = [stall.options[0] | {"amount": "12000"}]
    rig.buy(using=purchaser, requote=True)
    assert (asked, rig.paid) == (["10000", "10000", "12000"], 22_000)


@pytest.mark.parametrize("permit2_price", ["10000", "9000"])
def test_the_option_that_this_wallet_can_pay_is_taken(rig, host, permit2_price):
    stall = Stall(rig, host)
    stall.options.insert(0, stall.options[0] | {"amount": permit2_price, "extra": {"assetTransferMethod": "permit2"}})
    stall.listed()
    rig.buy(using=rig.purchaser({"allowPermit2Approval": None}))
    assert stall.earned == PRICE
