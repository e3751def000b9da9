"""Dry runs, earlier plans, and terms that differ from one answer to the next."""

import json
import secrets

import pytest
from eth_account import Account

from tests.chain.anvil import NETWORK
from tests.chain.merchants import PRICE
from tests.chain.rig import stopped
from tests.chain.stalls import Stall
from tests.support.commands import tollmap, tollmap_json
from tests.support.world import LOOPBACK
from tollmap import Wallet, connect

ASKED = ("weather forecast", "--input", '{"city": "Oslo"}')


def rotate(stall, field):
    def renew(request):
        (option,) = stall.options
        if field == "payTo":
            stall.payee = Account.create().address
        memo = {"memo": secrets.token_hex(4)} if field == "extra.memo" else {}
        stall.options = [option | {"payTo": stall.payee, "extra": option["extra"] | memo}]

    stall.on_quote = renew
    return stall


def test_a_dry_run_touches_nothing_and_can_then_be_bought(rig, host, tmp_path):
    stall, environment = Stall(rig, host).listed(), rig.environment()
    host.log.clear()
    dry = tollmap_json("buy", *ASKED, "--dry-run", env=environment)
    assert (dry["request"]["url"], dry["route"]["maxCost"]) == (f"{stall.url}?city=Oslo", str(PRICE))
    assert stall.payee in tollmap("buy", *ASKED, "--dry-run", env=environment).stdout
    assert (host.log, rig.books, rig.purchaser().latest(1), rig.paid) == ([], (0, 0), [], 0)
    (file := tmp_path / "dry.json").write_text(json.dumps(dry))
    tollmap("buy", "--plan", file, "--enable-buying", env=environment)
    assert (host.log[-1].query, stall.earned) == ({"city": "Oslo"}, PRICE)


def test_a_plan_buys_its_own_route_and_request_or_nothing(rig, hosts, tmp_path):
    stall = Stall(rig, hosts()).listed()
    saved = tollmap_json("resolve", *ASKED, env=rig.environment())
    Stall(rig, hosts(), amount="1").listed()
    (file := tmp_path / "plan.json").write_text(json.dumps(saved))
    buy = ("buy", "--plan", file, "--enable-buying")
    assert tollmap_json(*buy, env=rig.environment(maxPerRequest=9_999), exits=1)["error"] == "POLICY_REJECTED"
    tollmap(*buy, "--requote", env=rig.environment(), exits=2)
    tollmap(*buy, env=rig.environment())
    saved["plan"]["selected"]["request"]["url"] += "&days=9"
    (edited := tmp_path / "edited.json").write_text(json.dumps(saved))
    refused = tollmap_json("buy", "--plan", edited, "--enable-buying", env=rig.environment(), exits=1)
    assert (refused["error"], refused["fields"]) == ("PLAN_OUTDATED", ["request"])
    stall.options = [stall.options[0] | {"amount": "10001"}]
    stall.listed()
    assert tollmap_json(*buy, env=rig.environment(), exits=1)["fields"] == ["route"]
    assert (stall.earned, rig.paid) == (PRICE, PRICE)


def test_python_buys_a_plan_or_a_dry_run(rig, host, monkeypatch):
    stall, environment = Stall(rig, host).listed(), rig.environment()
    monkeypatch.setenv("TOLLMAP_PRIVATE_KEY", environment["TOLLMAP_PRIVATE_KEY"])
    wallet = Wallet({NETWORK: rig.anvil.url}, enable_buying=True, unsafe_allow_networks=[LOOPBACK])
    with connect(rig.world.location, profile=environment["TOLLMAP_PROFILE"], wallet=wallet) as client:
        client.do(plan=client.dry_run("weather forecast", input={"city": "Oslo"}))
        client.do(plan=client.resolve("weather forecast", input={"city": "Rome"}, include_external=True))
    assert (host.log[-1].query, stall.earned) == ({"city": "Rome"}, 2 * PRICE)


def test_a_model_can_buy_at_a_price_that_depends_on_the_input(rig, host):
    stall = Stall(rig, host).listed()
    stall.on_quote = lambda request: stall.options[0].update(amount=request.query["days"] + "000")
    rig.buy_over_mcp(need="weather forecast", input={"days": 14}, requote=True)
    assert stopped(rig.buy_over_mcp, toolId=stall.tool, input={"days": 900}, requote=True).code == "POLICY_REJECTED"
    assert rig.paid == 14_000


@pytest.mark.parametrize("field", ["payTo", "extra.memo"])
def test_a_field_that_differs_in_every_answer_is_taken_live(rig, host, field):
    stall = rotate(Stall(rig, host), field).listed()
    for is_known in (False, True):
        assert (field in rig.world.catalogue.capability(stall.tool).per_request) == is_known
        for requote in (False, True):
            before = stall.earned if field != "payTo" else 0
            rig.buy(requote=requote)
            assert (stall.payments[-1]["accepted"], stall.earned) == (stall.options[0], before + PRICE)
        stall.listed().listed()
    stall.options[0]["amount"] = "10001"
    assert (stopped(rig.buy).fields, rig.paid) == (["amount"], 4 * PRICE)


def test_allowed_payees_bind_a_per_request_payee(rig, host):
    stall = rotate(Stall(rig, host), "payTo").listed()
    error = stopped(rig.buy, using=rig.purchaser({"allowedPayTo": [stall.payee]}))
    assert (error.fields, rig.paid) == (["PAYEE_NOT_ALLOWED"], 0)


@pytest.mark.parametrize("requote", [False, True])
def test_a_steady_payee_that_starts_to_rotate_is_not_paid(rig, host, requote):
    rotate(Stall(rig, host).listed().listed(), "payTo")
    assert (stopped(rig.buy, requote=requote).fields, rig.paid) == (["payTo"], 0)


def test_a_gateway_option_is_never_signed(rig, hosts):
    both, alone = Stall(rig, hosts()), Stall(rig, hosts())
    gateway = {"amount": "100", "extra": {"name": "GatewayWalletBatched", "version": "1"}}
    gateway["extra"]["verifyingContract"] = rig.anvil.token
    both.options.insert(0, both.options[0] | gateway)
    alone.options = [alone.options[0] | gateway]
    rig.buy(tool=both.listed().tool, requote=True)
    assert stopped(rig.buy, tool=alone.listed().tool).code == "SCHEME_INCOMPATIBLE"
    assert (alone.payments, rig.paid) == ([], PRICE)


def test_a_payee_that_was_steady_for_a_buyer_cannot_start_to_rotate(rig, host):
    stall = Stall(rig, host).listed()
    rig.buy()
    rotate(stall, "payTo")
    assert (stopped(rig.buy).fields, rig.paid) == (["payTo"], PRICE)


def test_a_purchase_shows_the_cautions_that_it_was_made_under(rig, host):
    rotate(Stall(rig, host), "payTo").listed()
    rig.buy()
    assert [caution.code for caution in rig.buy().cautions] == ["PAYEE_VARIES"]
    assert "new payee" in tollmap("buy", "weather forecast", "--enable-buying", env=rig.environment()).stderr
    assert rig.buy_over_mcp(need="weather forecast")["cautions"][0]["code"] == "PAYEE_VARIES"
