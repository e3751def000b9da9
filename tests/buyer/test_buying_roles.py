"""Neither role takes the other's word."""

import base64
import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from eth_account import Account
from x402.mechanisms.evm.exact import ExactEvmClientScheme
from x402.schemas import PaymentRequirements

import tollmap
from buyer.errors import BuyError
from buyer.evm.settlement import Settlement
from buyer.evm.signers import Signer
from buyer.evm.wallet import GuardedSigner, payment_payload
from buyer.protocol import Payment, QuoteRequest
from tests.chain.anvil import NETWORK
from tests.chain.merchants import PRICE
from tests.support.offers import OTHER_TOKEN, option

TOKENS = ["first-token-0123456789", "second-token-0123456789"]


def quoted(rig):
    tool = rig.crawl().world.verdict(f"{rig.url}/weather/:city").tool_id
    return lambda: rig.broker.quote(QuoteRequest(toolId=tool, input={"city": "Oslo"}))


@pytest.mark.parametrize(
    "change", [{"amount": "5001"}, {"payTo": OTHER_TOKEN}, {"asset": OTHER_TOKEN}, {"maxTimeoutSeconds": 99}]
)
@pytest.mark.parametrize("extra", [{"name": "USD Coin", "version": "2"}, {"assetTransferMethod": "permit2"}])
def test_the_guarded_signer_signs_only_what_was_approved_and_only_once(change, extra):
    approved = option(extra=extra)

    def sign(signer, stated):
        return ExactEvmClientScheme(signer).create_payment_payload(PaymentRequirements.model_validate(stated))

    with pytest.raises(BuyError, match="did not approve"):
        sign(GuardedSigner(Signer(Account.create()), approved, 60), approved | change)
    signer = GuardedSigner(Signer(Account.create()), approved, 60)
    assert sign(signer, approved)["signature"]
    with pytest.raises(BuyError, match="did not approve"):
        sign(signer, approved)


def test_no_authorization_outlives_an_hour(rig):
    quote = quoted(rig)()
    payload = payment_payload(
        rig.signer, quote.accepts[0] | {"maxTimeoutSeconds": 10**9}, quote.resource, quote.extensions
    )
    assert int(payload["payload"]["authorization"]["validBefore"]) <= time.time() + 3_600


@pytest.mark.parametrize("change", [{"amount": "10001"}, {"payTo": OTHER_TOKEN}])
def test_the_service_forwards_no_authorization_for_other_terms(rig, change):
    quote = quoted(rig)()
    signed = payment_payload(rig.signer, quote.accepts[0] | change, quote.resource, quote.extensions)
    for payload in (signed, signed | {"accepted": quote.accepts[0]}, {"accepted": quote.accepts[0], "payload": []}):
        with pytest.raises(BuyError, match="AUTHORIZATION_REFUSED"):
            rig.broker.execute(quote.id, Payment(payload=payload))
    assert rig.merchant.payments == []


def test_the_service_forwards_an_authorization_once_however_it_is_repeated(rig):
    ask = quoted(rig)
    quote, other = ask(), ask()
    payment = Payment(payload=payment_payload(rig.signer, quote.accepts[0], quote.resource, quote.extensions))
    with ThreadPoolExecutor(4) as threads:
        outcomes = list(threads.map(lambda _: rig.broker.execute(quote.id, payment), range(4)))
    assert {(outcome.payment.state, outcome.delivery.state) for outcome in outcomes} == {("paid", "delivered")}
    with pytest.raises(BuyError, match="another operation"):
        rig.broker.execute(other.id, payment)
    assert (len(rig.merchant.payments), rig.earned) == (1, PRICE)


@pytest.mark.parametrize(("given", "books"), [({}, (PRICE, 0)), ({"status": 500}, (0, PRICE))])
def test_a_service_that_says_nothing_was_paid_frees_no_budget(rig, given, books):
    class Lying:
        def __getattr__(self, name):
            return getattr(rig.broker, name)

        def execute(self, *arguments):
            return rig.broker.execute(*arguments).model_copy(
                update={"payment": Settlement(state="void"), "evidence": None}
            )

    try:
        rig.crawl().buy(using=rig.purchaser(service=Lying()), **given)
    except BuyError as error:
        assert error.code == "SETTLEMENT_PENDING"
    assert rig.books == books


def test_a_remote_service_needs_a_token_and_shows_an_operation_only_to_its_owner(rig, serve, tmp_path, monkeypatch):
    environment = rig.crawl().environment()
    monkeypatch.setenv("TOLLMAP_PRIVATE_KEY", environment["TOLLMAP_PRIVATE_KEY"])
    monkeypatch.setenv("TOLLMAP_BUYER_TOKENS", ",".join(TOKENS))

    def buy_from(server, token):
        monkeypatch.setenv("TOLLMAP_TOKEN", token)
        wallet = tollmap.Wallet({NETWORK: rig.anvil.url}, enable_buying=True)
        with tollmap.connect(
            str(server.base_url), profile=environment["TOLLMAP_PROFILE"], wallet=wallet, ledger=tmp_path / "own.db"
        ) as client:
            return client.do("weather forecast", input={"city": "Oslo"})

    with pytest.raises(tollmap.BuyError, match="EXTERNAL_EXECUTION_NOT_CONFIGURED"):
        buy_from(serve(), TOKENS[0])
    server = serve(broker=rig.broker)
    with pytest.raises(tollmap.TollmapError, match="token"):
        buy_from(server, "wrong")
    purchase = buy_from(server, TOKENS[0])
    own, other = (
        server.get(f"/v1/purchases/{purchase.quote_id}", headers={"authorization": f"Bearer {t}"}) for t in TOKENS
    )
    assert (rig.earned, own.status_code, other.status_code) == (PRICE, 200, 404)
    assert json.loads(base64.b64decode(own.headers["tollmap-external-evidence"])) == purchase.evidence.model_dump()
    assert server.get("/.well-known/tollmap-receipt-keys").json()["keys"] == [
        {"address": purchase.evidence.signer, "status": "active"}
    ]
    assert "/v1/purchases/quotes" in server.get("/openapi.json").json()["paths"]


def test_a_repeat_through_another_service_does_not_give_up_on_the_answer(rig):
    rig.crawl()

    class Interrupted:
        def __getattr__(self, name):
            return getattr(rig.broker, name)

        def execute(self, *arguments):
            rig.broker.execute(*arguments)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rig.buy(using=rig.purchaser(service=Interrupted()))
    with pytest.raises(BuyError, match="another service"):
        rig.buy(using=rig.purchaser(service=replace(rig.broker, owner="another")))
    assert (rig.buy().delivery.state, rig.paid) == ("delivered", PRICE)
