"""Purchases on a local chain, with the official SDK as merchant and facilitator."""

import asyncio
import base64
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx
import pytest
from x402.mechanisms.evm import constants

from buyer import evidence
from buyer.evm import chain
from buyer.evm.chain import Networks
from buyer.service.broker import AnswerLimits
from catalogue.query.catalogue import Catalogue
from crawler.net.guard import Guard
from tests.chain.anvil import NETWORK
from tests.chain.faulty_rpc import FaultyRpc
from tests.chain.merchants import PRICE
from tests.chain.rig import stopped
from tests.support.commands import wait_for
from tests.support.hosts import paywall, reply
from tests.support.offers import BASE, OTHER_TOKEN, USDC, bazaar, fields, option


def settle_directly(rig, header):
    payment = json.loads(base64.b64decode(header))
    body = {"paymentPayload": payment, "paymentRequirements": payment["accepted"]}
    return httpx.post(f"{rig.facilitator}/settle", json=body, timeout=30).json()["success"]


def by_hand(rig, host, paid, stated=None, route="/forecast"):
    """A merchant that answers a paid request as told. Returns the payments that it was sent."""
    payments = []

    def answer(request):
        if "payment-signature" not in request.headers:
            return paywall(stated or rig.option())
        payments.append(request.headers["payment-signature"])
        return paid(request) if callable(paid) else paid

    rig.world.crawl(host.on(route, answer))
    return payments


@pytest.mark.parametrize(
    ("need", "given", "charge"),
    [
        ("weather forecast", {"days": 3}, PRICE),
        ("translate text", {"q": "hi"}, PRICE),
        ("chat with a model", {"charge": 3_700}, 3_700),
    ],
    ids=["eip3009", "permit2", "upto"],
)
def test_each_payment_path(rig, need, given, charge):
    purchase = rig.crawl().buy(need, **given)
    assert (rig.earned, purchase.payment.charged, rig.books) == (charge, str(charge), (charge, 0))
    assert json.loads(purchase.delivery.body)["got"].keys() >= given.keys()
    assert (purchase.origin, purchase.external) == ("EXTERNAL_X402", {"merchant": "127.0.0.1"})
    assert bool(purchase.route.preconditions) == (need != "weather forecast")
    assert rig.world.dossier(purchase.url).health.paid.success_rate == 1

    trusted, proof = rig.world.catalogue.receipt_keys().trusted, purchase.evidence
    evidence.verify(proof, trusted)
    facts = proof.body["fields"]
    assert facts["amountTransferred"] == {"source": "ONCHAIN_VERIFIABLE", "value": str(charge)}
    assert (facts["paymentResponseHash"]["source"], facts["platformFee"]["value"]) == ("MERCHANT_STATED", "0")
    changes = [{"fields": facts | {name: facts[name] | {part: "x"}}} for name in facts for part in ("source", "value")]
    forged = [
        proof.model_copy(update={"body": proof.body | change}) for change in [*changes, {"issuedAt": 1}, {"version": 2}]
    ]
    forged += [proof.model_copy(update={name: value[:-4] + "001b"}) for name, value in proof if name != "body"]
    for forgery in [*forged, evidence.issue(rig.account, purchase.id, 1, {})]:
        with pytest.raises(evidence.BadEvidence):
            evidence.verify(forgery, trusted)


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"amount": "9999"}, "amount"),
        ({"payTo": OTHER_TOKEN}, "payTo"),
        ({"asset": OTHER_TOKEN}, "asset"),
        ({"network": "eip155:31337"}, "network"),
        ({"scheme": "upto"}, "scheme"),
        ({"maxTimeoutSeconds": 61}, "maxTimeoutSeconds"),
        ({"extra": {"name": "Test Dollar", "version": "2"}}, "extra.version"),
    ],
)
def test_any_change_of_terms_stops_before_signing_and_marks_the_target_due(rig, host, change, field):
    rig.world.crawl(url := host.on("/forecast", paywall(rig.option())))
    host.on("/forecast", paywall(rig.option() | change))
    error = stopped(rig.buy)
    assert (error.code, error.fields, rig.books) == ("PAYMENT_REQUIREMENTS_CHANGED", [field], (0, 0))
    assert rig.world.verdict(url).next_probe_at == rig.world.verdict(url).probed_at


def test_a_merchant_that_prices_by_input_is_requoted_under_the_same_limits(rig, host):
    def answer(request):
        return (
            reply(200) if "payment-signature" in request.headers else paywall(rig.option(request.query.get("n", "100")))
        )

    rig.world.crawl(host.on("/forecast", answer))
    careful = rig.purchaser({"maxPerRequest": 500})
    assert stopped(rig.buy, using=careful, n=500).code == "PAYMENT_REQUIREMENTS_CHANGED"
    assert stopped(rig.buy, using=careful, requote=True, n=501).code == "POLICY_REJECTED"
    assert rig.buy(using=careful, requote=True, n=500).route.max_cost == "500"


def test_what_stops_a_purchase_with_nothing_signed(rig, host, tmp_path):
    url = host.on("/forecast", paywall(rig.option(), extensions=bazaar(fields(city="string"))))
    rig.world.crawl(url)
    tool, degraded = rig.world.verdict(url).tool_id, Catalogue(rig.world.database, model_folder=tmp_path / "none")
    cases = {
        "EXTERNAL_EXECUTION_NOT_CONFIGURED": {"using": rig.purchaser(service=replace(rig.broker, enabled=False))},
        "RANKING_DEGRADED": {"using": rig.purchaser(service=replace(rig.broker, catalogue=degraded))},
        "POLICY_REJECTED": {"using": rig.purchaser({"allowedPayTo": [OTHER_TOKEN]}), "tool": tool},
        "NETWORK_INCOMPATIBLE": {"using": rig.purchaser(service=replace(rig.broker, networks=Networks()))},
        "NOT_APPROVED": {
            "using": rig.purchaser(service=replace(rig.broker, catalogue=degraded), approve=lambda _: "no"),
            "tool": tool,
        },
        "INSUFFICIENT_FUNDS": {"using": rig.purchaser(**rig.signing(rig.anvil.account()))},
        "INPUT_INVALID": {"tool": tool, "city": 7},
        "NO_MATCH": {"need": "order a pizza"},
        "MERCHANT_UNREACHABLE": {"using": rig.purchaser(service=replace(rig.broker, guard=Guard()))},
    }
    assert [stopped(rig.buy, **case).code for case in cases.values()] == list(cases)
    host.on("/forecast", reply(402, {"x402Version": 1}))
    assert stopped(rig.buy).code == "NOT_PAYABLE"
    assert (rig.books, [request for request in host.log if "payment-signature" in request.headers]) == ((0, 0), [])


def test_batch_settlement_is_left_out_of_a_plan_for_buying(rig, host):
    by_hand(rig, host, reply(200), rig.option(scheme="batch-settlement"))
    assert (
        stopped(rig.buy, using=rig.purchaser({"schemes": ["exact", "batch-settlement"]})).code == "SCHEME_INCOMPATIBLE"
    )


@pytest.mark.parametrize("enabled_by", ["nobody", "client", "service"])
def test_a_real_network_needs_both_roles_to_enable_it(rig, host, hosts, enabled_by):
    payments = by_hand(rig, host, reply(200), option())
    as_base = {"eth_chainId": hex(8453), "eth_call": "0x" + "7f" * 32}
    rpc = FaultyRpc(rig.anvil, hosts(), lambda call: reply(200, call | {"result": as_base[call["method"]]}))
    sides = {side: Networks.of({BASE: rpc.url}, [BASE] * (side == enabled_by)) for side in ("client", "service")}
    rules = {"networks": [BASE], "assets": [{"network": BASE, "address": USDC, "decimals": 6}]}
    purchaser = rig.purchaser(rules, replace(rig.broker, networks=sides["service"]), networks=sides["client"])
    for tool in (None, rig.world.verdict(host.url("/forecast")).tool_id):
        assert (stopped(rig.buy, using=purchaser, tool=tool).code, payments) == ("POLICY_REJECTED", [])


def test_permit2_is_approved_only_as_the_policy_says(rig):
    assert (
        stopped(rig.crawl().buy, "translate text", using=rig.purchaser({"allowPermit2Approval": None})).code
        == "ALLOWANCE_REQUIRED"
    )
    assert rig.books == (0, 0)
    rig.buy("chat with a model", charge=1)
    assert rig.anvil.read("allowance(address,address)", rig.account.address, constants.PERMIT2_ADDRESS) == PRICE - 1


@pytest.mark.parametrize("city", ["..", "a/b", "", None, {"a": 1}])
def test_input_cannot_change_the_route(rig, city):
    assert (
        stopped(rig.crawl().buy, tool=rig.world.verdict(f"{rig.url}/weather/:city").tool_id, city=city).code
        == "INPUT_INVALID"
    )


def test_input_fills_the_path_as_text(rig):
    assert json.loads(rig.crawl().buy(city="a b?x=1#", days=2).delivery.body)["got"] == {
        "city": "a b?x=1#",
        "days": "2",
    }


@pytest.mark.parametrize("given", [{"size": 0}, {"size": 5_001}, {"status": 300}])
def test_paid_but_not_delivered(rig, host, given):
    rig.broker = replace(rig.broker, answer_limits=AnswerLimits(body_bytes=5_000))
    error = stopped(rig.crawl().buy, to=host.url("/elsewhere"), **given)
    assert (error.code, error.outcome.payment.charged, rig.earned, host.log) == (
        "EXECUTION_FAILED",
        str(PRICE),
        PRICE,
        [],
    )
    assert error.outcome.evidence.body["fields"]["delivery"]["value"] == "failed"
    is_our_limit = given == {"size": 5_001}
    assert rig.world.dossier(error.outcome.url).health.paid.success_rate == (None if is_our_limit else 0)


def test_after_a_failure_the_merchant_can_still_settle_and_we_see_it(rig):
    error = stopped(rig.crawl().buy, status=500)
    assert (error.code, rig.books) == ("SETTLEMENT_PENDING", (0, PRICE))
    assert stopped(rig.buy, status=500).outcome.id == error.outcome.id
    assert settle_directly(rig, rig.merchant.payments[0])
    rig.broker.watch()
    late = stopped(rig.buy, key=error.outcome.key, status=500)
    assert (late.code, rig.books, len(rig.merchant.payments)) == ("EXECUTION_FAILED", (PRICE, 0), 1)
    assert late.outcome.evidence.body["fields"]["payment"]["value"] == "paid"


@pytest.mark.parametrize("case", ["zero charge", "charge above the maximum", "no code at the proxy"])
def test_an_unused_authorization_stays_held_until_the_chain_shows_it_expired(rig, case):
    rig.crawl()
    if case == "charge above the maximum":
        assert stopped(rig.buy, "chat with a model", charge=PRICE + 1).outcome.delivery.status == 402
    elif case == "zero charge":
        assert rig.buy("chat with a model", charge=0).payment.state == "pending"
    else:
        rig.anvil.ask("anvil_setCode", constants.X402_EXACT_PERMIT2_PROXY_ADDRESS, "0x")
        assert rig.buy("translate text").payment.state == "pending"
    purchaser = rig.purchaser()
    purchaser.watch()
    assert rig.books == (0, PRICE)
    rig.anvil.pass_time(400)
    purchaser.watch()
    assert (rig.books, rig.earned, purchaser.latest(1)[0].payment.state) == ((0, 0), 0, "expired")


@pytest.mark.parametrize("need", ["weather forecast", "translate text"])
def test_a_cancelled_authorization_is_void_not_paid(rig, need):
    signed = stopped(rig.crawl().buy, need, status=500).outcome.authorization
    nonce, payer = int(signed.nonce, 16), rig.account.address
    if signed.by_permit2:
        rig.anvil.send(
            payer,
            constants.PERMIT2_ADDRESS,
            "invalidateUnorderedNonces(uint256,uint256)",
            nonce >> 8,
            1 << (nonce & 255),
        )
    else:
        domain = {"name": "Test Dollar", "version": "1", "chainId": 1337, "verifyingContract": rig.anvil.token}
        types = {
            "CancelAuthorization": [{"name": "authorizer", "type": "address"}, {"name": "nonce", "type": "bytes32"}]
        }
        word = rig.account.sign_typed_data(domain, types, {"authorizer": payer, "nonce": nonce.to_bytes(32)})
        cancel = "cancelAuthorization(address,bytes32,uint8,bytes32,bytes32)"
        rig.anvil.send(
            payer, rig.anvil.token, cancel, payer, nonce.to_bytes(32), word.v, word.r.to_bytes(32), word.s.to_bytes(32)
        )
    assert rig.buy(need, key="another").payment.state == "paid"
    assert (rig.books, rig.purchaser().latest(2)[1].payment.state) == ((PRICE, 0), "void")


def test_a_dropped_connection_is_never_resent_silently_and_then_only_as_it_was(rig, host):
    payments = by_hand(rig, host, lambda _: None)
    assert (stopped(rig.buy, key="k").code, len(payments)) == ("SETTLEMENT_PENDING", 1)
    for _ in range(2):
        assert stopped(rig.buy, key="k").code == "SETTLEMENT_PENDING"
    assert (len(payments), len(set(payments))) == (2, 1)


def test_a_merchant_that_is_paid_after_we_hang_up_gets_no_resend(rig):
    rig.broker = replace(rig.broker, answer_limits=AnswerLimits(seconds=0.5))
    assert stopped(rig.crawl().buy, key="k", seconds=1).code == "SETTLEMENT_PENDING"
    wait_for(lambda: rig.earned)
    assert (stopped(rig.buy, key="k", seconds=1).code, len(rig.merchant.payments), rig.books) == (
        "EXECUTION_FAILED",
        1,
        (PRICE, 0),
    )


def test_a_payment_that_never_left_is_not_charged_and_can_be_sent_later(rig, host):
    payments = by_hand(rig, host, reply(200))

    class StopsAfterQuoting:
        def __getattr__(self, name):
            return getattr(rig.broker, name)

        def quote(self, request):
            quote = rig.broker.quote(request)
            host.stop()
            return quote

    error = stopped(rig.buy, key="k", using=rig.purchaser(service=StopsAfterQuoting()))
    assert (error.code, error.outcome.payment.charged, rig.books) == ("MERCHANT_UNREACHABLE", "0", (0, PRICE))
    host.start()
    assert (rig.buy(key="k").authorization, len(payments)) == (error.outcome.authorization, 1)


def test_nothing_counts_until_it_is_mined_and_deep_enough(rig, monkeypatch):
    monkeypatch.setattr(chain, "LOG_RANGE", 3)
    deep = rig.crawl().purchaser(networks=Networks.of({NETWORK: rig.anvil.url}, confirmations=9))
    rig.anvil.ask("anvil_mine", 20)
    rig.anvil.ask("evm_setAutomine", False)
    with ThreadPoolExecutor(1) as thread:
        buying = thread.submit(rig.buy, using=deep)
        wait_for(lambda: int(rig.anvil.ask("txpool_status")["pending"], 16))
        assert rig.books == (0, PRICE)
        rig.anvil.ask("evm_mine")
        assert buying.result().payment.state == "pending"
    rig.anvil.ask("anvil_mine", 8)
    deep.watch()
    assert rig.books == (PRICE, 0)


@pytest.mark.storage
def test_twenty_copies_of_one_request_are_one_forward_and_one_payment(rig):
    rig.crawl().world.resolve()
    start = threading.Barrier(20)
    with ThreadPoolExecutor(20) as threads:
        purchases = list(threads.map(lambda _: (start.wait(), rig.buy(key="once"))[1], range(20)))
    assert ({purchase.id for purchase in purchases}, len(rig.merchant.payments), rig.earned) == (
        {purchases[0].id},
        1,
        PRICE,
    )
    assert stopped(rig.buy, key="once", city="Rome").code == "IDEMPOTENCY_KEY_REUSED"
    assert (rig.buy(key="again").id != purchases[0].id, rig.earned) == (True, 2 * PRICE)


def test_buying_works_from_inside_an_event_loop(rig):
    async def agent():
        return rig.buy()

    rig.crawl()
    assert asyncio.run(agent()).payment.state == "paid"
