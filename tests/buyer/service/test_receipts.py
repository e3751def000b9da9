"""A merchant's signed receipt is checked after payment, and kept with the evidence."""

import base64
import json
import socketserver
import threading
import time
from dataclasses import replace
from ipaddress import ip_network

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from eth_account import Account
from hypothesis import given
from hypothesis import strategies as st
from jwt.algorithms import ECAlgorithm
from yarl import URL

from buyer import jws
from crawler.net.guard import Guard
from tests.chain.anvil import NETWORK
from tests.chain.merchants import PRICE
from tests.chain.rig import stopped
from tests.chain.stalls import JSON, Stall
from tests.support.commands import tollmap, tollmap_json
from tests.support.hosts import reply
from tests.support.offers import PAYEE, encoded


def signed(key, kind, **payload):
    members = [{"name": name, "type": "uint256" if type(value) is int else "string"} for name, value in payload.items()]
    domain = {"name": f"x402 {kind.lower()}", "version": "1", "chainId": 1}
    signature = key.sign_typed_data(domain, {kind: members}, payload).signature.to_0x_hex()
    return {"format": "eip712", "payload": payload, "signature": signature}


class Issuer(Stall):
    """It has a key for its payee, and another that signs its offers."""

    def __init__(self, rig, host):
        super().__init__(rig, host)
        self.payee_key, self.offer_key = Account.create(), Account.create()
        self.payee = self.payee_key.address
        self.options = [rig.option(payTo=self.payee)]
        terms = {name: self.options[0][name] for name in ("scheme", "network", "asset", "payTo", "amount")}
        offer = signed(self.offer_key, "Offer", version=1, resourceUrl=self.url, **terms, validUntil=0)
        self.declared = {"url": self.url, "extensions": {"offer-receipt": {"info": {"offers": [offer]}}}}

    def receipt(self, key=None, **changes):
        stated = {"version": 1, "network": NETWORK, "resourceUrl": self.url, "payer": self.rig.account.address}
        stated |= {"issuedAt": int(time.time()), "transaction": ""}
        return signed(key or self.payee_key, "Receipt", **stated | changes)

    def gives(self, receipt):
        response = encoded({"success": True, "extensions": {"offer-receipt": {"info": {"receipt": receipt}}}})
        self.answer = reply(200, {"temperature": 4}, content_type=JSON, payment_response=response)


def test_only_the_payee_or_the_signer_of_the_offer_may_sign_and_only_for_this_purchase(rig, host):
    stall = Issuer(rig, host).listed()
    cases = [
        (stall.receipt(), "valid"),
        (stall.receipt(stall.offer_key), "valid"),
        (stall.receipt(Account.create()), "invalid"),
        (stall.receipt(payer=PAYEE), "invalid"),
        (stall.receipt(network="eip155:1"), "invalid"),
        (stall.receipt(resourceUrl=host.url("/other")), "invalid"),
        (stall.receipt(issuedAt=int(time.time()) - 3_600), "invalid"),
        (stall.receipt(transaction="0x" + "11" * 32), "invalid"),
        (stall.receipt() | {"signature": "0x00"}, "invalid"),
        (stall.receipt() | {"payload": {"version": []}}, "invalid"),
        ({"format": "jws", "signature": "a.b.c"}, "invalid"),
        (None, "absent"),
    ]
    purchaser, states = rig.purchaser({"budgets": {"daily": 1_000_000}}), []
    for receipt, _ in cases:
        stall.gives(receipt)
        states.append(rig.buy(using=purchaser).receipt.state)
    assert (states, rig.paid) == ([state for _, state in cases], len(cases) * PRICE)


def test_the_receipt_is_kept_with_the_evidence(rig, host, tmp_path):
    stall = Issuer(rig, host).listed()
    issued = []

    def settle_and_sign(payment):
        stall.settle(payment)
        (transaction,) = rig.anvil.web3.eth.get_block("latest")["transactions"]
        issued.append(stall.receipt(transaction=transaction.to_0x_hex()))
        stall.gives(issued[0])

    stall.on_payment = settle_and_sign
    saved = tollmap_json("buy", "--tool", stall.tool, "--enable-buying", env=rig.environment())
    kept = json.loads(saved["evidence"]["body"]["fields"]["receipt"]["value"])
    assert ([kept], saved["receipt"]["state"]) == (issued, "valid")
    (file := tmp_path / "purchase.json").write_text(
        json.dumps(saved | {"receipt": saved["receipt"] | {"signer": PAYEE}})
    )
    assert "receipt" in tollmap("verify", file, env=rig.environment(), exits=1).stderr


@pytest.mark.parametrize("version", [1, "1"])
def test_a_policy_that_requires_a_receipt_is_told_plainly_when_there_is_none(rig, host, version):
    stall = Issuer(rig, host).listed()
    strict = rig.purchaser({"requireReceiptVersion": version})
    error = stopped(rig.buy, using=strict)
    assert (error.code, "no receipt" in error.message, error.outcome.delivery.state) == (
        "RECEIPT_INVALID",
        True,
        "delivered",
    )
    stall.gives(stall.receipt())
    assert rig.buy(using=strict).receipt.signer == stall.payee
    stall.declared = {}
    assert (stopped(rig.buy, using=strict).fields, rig.paid) == (["extensions"], 2 * PRICE)


def jws_of(key, kid, **payload):
    return {"format": "jws", "signature": jwt.encode(payload, key, "ES256", {"kid": kid})}


def did_jwk(key):
    return "did:jwk:" + base64.urlsafe_b64encode(ECAlgorithm.to_jwk(key.public_key()).encode()).decode().rstrip("=")


def test_a_jws_counts_only_from_a_key_that_signed_the_offer(rig, host):
    stall, (own, other) = Issuer(rig, host), (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    offers = stall.declared["extensions"]["offer-receipt"]["info"]["offers"]
    offers[0] = jws_of(own, did_jwk(own), **offers[0]["payload"])
    stall.listed()
    stated, states = stall.receipt()["payload"], []
    unsigned = {"format": "jws", "signature": jwt.encode(stated, None, "none", {"kid": did_jwk(own)})}
    forged = [jws_of(other, did_jwk(own), **stated), jws_of(other, did_jwk(other), **stated), unsigned]
    for receipt in (
        jws_of(own, did_jwk(own), **stated),
        jws_of(own, did_jwk(own), **stated | {"payer": PAYEE}),
        *forged,
    ):
        stall.gives(receipt)
        states.append(rig.buy().receipt.state)
    assert states == ["valid"] + ["invalid"] * 4


@pytest.mark.parametrize("is_allowed", [True, False])
def test_a_key_is_fetched_only_through_the_guard_and_one_that_cannot_be_had_stops_the_purchase(rig, host, is_allowed):
    stall, key, elsewhere, calls = Issuer(rig, host), ec.generate_private_key(ec.SECP256R1()), "127.0.26.1", []
    offers = stall.declared["extensions"]["offer-receipt"]["info"]["offers"]
    with socketserver.TCPServer((elsewhere, 0), lambda *_: calls.append(1)) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.01]).start()
        offers[0] = jws_of(key, f"did:web:{elsewhere}%3A{listener.server_address[1]}", **offers[0]["payload"])
        allowed = [URL(stall.listed().url).host, *[elsewhere] * is_allowed]
        rig.broker = replace(rig.broker, guard=Guard(list(map(ip_network, allowed))))
        try:
            error = stopped(rig.buy, using=rig.purchaser(defaults={"receiptRequired": True}))
        finally:
            listener.shutdown()
    assert ("cannot be had" in error.message, stall.payments, bool(calls)) == (True, [], is_allowed)


def test_a_receipt_in_an_unknown_format_is_no_promise(rig, host):
    stall = Issuer(rig, host)
    stall.declared["extensions"]["offer-receipt"]["info"]["offers"] = [{"format": "cose"}]
    stall.listed()
    assert rig.world.resolve(receiptRequired=True).rejected[0].reasons[0].code == "RECEIPT_UNAVAILABLE"


@given(
    st.recursive(st.text() | st.integers(), lambda inner: st.dictionaries(st.text(), inner), max_leaves=4), st.text()
)
def test_no_kid_or_document_raises(document, text):
    for method in ("key:z", "jwk:", "web:", ""):
        assert jws.key_of(f"did:{method}{text}", lambda *_: {"verificationMethod": [document]}) is None
    assert (jws.kid_of(document), jws.payload_of(text, {})) == (None, None)
