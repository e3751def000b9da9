"""Evidence and assurance are waited for and checked, and what cannot be had is refused before signing."""

from dataclasses import replace

import pytest

from buyer.evm.chain import Networks
from tests.chain.anvil import NETWORK
from tests.chain.merchants import PRICE
from tests.chain.rig import stopped
from tests.chain.stalls import Stall


@pytest.mark.parametrize(("level", "blocks"), [("l2_confirmed", 2), ("parent_safe", 32), ("parent_finalized", 64)])
def test_a_purchase_is_final_only_at_the_required_level(rig, level, blocks):
    rig.crawl().use(Networks.of({NETWORK: rig.anvil.url}, confirmations=3))
    strict = rig.purchaser({"requiredAssurance": level})
    for mined in (blocks - 1, 1):
        error = stopped(rig.buy, using=strict)
        assert (error.code, error.outcome.delivery.state, rig.books) == ("SETTLEMENT_PENDING", "delivered", (0, PRICE))
        rig.anvil.ask("anvil_mine", hex(mined))
    purchase = rig.buy(using=strict)
    assert (purchase.is_repeat, purchase.payment.state, rig.books, rig.paid) == (True, "paid", (PRICE, 0), PRICE)


def test_inclusion_alone_needs_no_depth(rig):
    rig.crawl().use(Networks.of({NETWORK: rig.anvil.url}, confirmations=3))
    assert rig.buy(using=rig.purchaser({"requiredAssurance": "l2_included"})).payment.state == "paid"


def test_pinned_evidence_names_the_block_that_our_own_rpc_shows(rig):
    pinned = {"evidenceRequired": ["block_pinned", "route_evidence"]}
    purchase = rig.crawl().buy(using=rig.purchaser(defaults=pinned))
    block = rig.anvil.web3.eth.get_block(purchase.evidence.values["block"])
    assert purchase.evidence.values["blockHash"] == block["hash"].to_0x_hex()
    purchase.payment.block_hash = "0x" + "11" * 32
    assert purchase.error == "EVIDENCE_INVALID"


def test_evidence_that_does_not_hold_fails_the_purchase_and_keeps_the_answer(rig):
    class Tampering(type(rig.broker)):
        def execute(self, *arguments):
            forwarded = super().execute(*arguments)
            forwarded.evidence.body["fields"]["httpStatus"]["value"] = 201
            return forwarded

    broker = rig.crawl().broker
    lying = replace(Tampering(broker.catalogue, broker.networks, broker.guard), enabled=True)
    error = stopped(rig.buy, using=rig.purchaser(service=lying, defaults={"evidenceRequired": True}))
    assert (error.code, b"Oslo" in error.outcome.delivery.body) == ("EVIDENCE_INVALID", True)


def test_no_label_stands_in_for_a_receipt(rig, host):
    stall = Stall(rig, host)
    rig.world.crawl(stall.url, toml=f'[[label]]\nurl = "{stall.url}"\nevidence = ["receipt", "audited"]')
    error = stopped(rig.buy, using=rig.purchaser(defaults={"evidenceRequired": ["receipt"]}))
    assert (error.fields, stall.payments) == (["EVIDENCE_UNAVAILABLE"], [])
    assert rig.buy(using=rig.purchaser(defaults={"evidenceRequired": ["audited"]})).payment.state == "paid"


def test_a_server_that_does_not_buy_publishes_the_keys_of_its_catalogue(rig, serve):
    signer = rig.crawl().buy().evidence.signer
    assert serve().get("/.well-known/tollmap-receipt-keys").json() == {
        "keys": [{"address": signer, "status": "active"}]
    }
