"""A merchant built on the official TypeScript packages is crawled and bought from."""

import json
import subprocess
import time
from pathlib import Path

import pytest

from tests.chain.anvil import HERE, NETWORK
from tests.chain.merchants import PRICE
from tests.chain.stalls import Stall
from tests.support.commands import program, tollmap, tollmap_json
from tests.support.hosts import free_port

# Each route as a seed names it, and an input for it.
CALLS = {
    "GET /weather": {"city": "São Paulo"},
    "GET /stock/ACME/history": {"ticker": "BRK.B"},
    "POST /translate": {"text": "Blåbær"},
    "POST /geocode": {"address": "2 Rua São João"},
    "POST /summarise": {"body": "Første linje\nAndre linje"},
    "GET /tides": {"harbour": "Tromsø"},
}


TIDES = 4_000
# The sample profile of the specification, but for its network and asset.
CAUTIOUS = {"id": "cautious", "agentId": "research-03", "schemes": ["exact"], "maxPerRequest": 5_000}
CAUTIOUS |= {"budgets": {"hourly": 500_000, "daily": 5_000_000}, "providers": {"block": ["untrusted.*"]}}
CAUTIOUS |= {"maxAuthorizationLifetimeSeconds": 300, "allowPermit2Approval": None}
DEFAULTS = {"receiptRequired": True, "requiredFreshnessMs": 600_000}


@pytest.fixture
def express(rig, request):
    """The merchant's URL. It pays the rig's payee, through the rig's facilitator."""
    port = str(free_port())
    arguments = [port, rig.facilitator, NETWORK, rig.anvil.token, rig.merchant.payee, *getattr(request, "param", ())]
    command = [program("node", "install Node.js, then run `make chain`"), HERE / "merchant.mjs", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def bought_cautiously(rig, need, given):
    environment = rig.environment()
    profile = rig.profile(**CAUTIOUS) | {"intentDefaults": DEFAULTS}
    Path(environment["TOLLMAP_PROFILE"]).write_text(json.dumps(profile))
    assert tollmap_json("resolve", need, env=environment)["plan"]["selected"]
    return tollmap_json("buy", need, "--input", json.dumps(given), "--enable-buying", env=environment)


def verified(rig, purchase, exits=0):
    (file := rig.world.folder / "purchase.json").write_text(json.dumps(purchase))
    done = tollmap("verify", file, "--db", rig.world.location, exits=exits)
    return done.stdout + done.stderr


def require_forgeries_to_fail(rig, purchase):
    receipt = purchase["receipt"]
    signature = receipt["document"]["signature"]
    forged = receipt["document"] | {"signature": signature[:-12] + signature[-12:][::-1]}
    for changed in (receipt | {"document": forged}, receipt | {"document": None}, None):
        assert "receipt" in verified(rig, purchase | {"receipt": changed}, exits=1)


@pytest.mark.parametrize("express", [(), ["did:jwk"], ["did:key"], ["did:web"]], indirect=True, ids=str)
def test_the_cautious_profile_buys_on_official_receipts_for_its_own_lifetime(rig, express):
    rig.world.crawl(f"{express}/tides")
    purchase = bought_cautiously(rig, "tide times for a harbour", {"harbour": "Oslo"})
    assert (purchase["receipt"]["state"], rig.earned) == ("valid", TIDES)
    assert purchase["authorization"]["deadline"] <= time.time() + 300
    assert purchase["receipt"]["signer"] in verified(rig, purchase)
    require_forgeries_to_fail(rig, purchase)


def test_the_cautious_profile_buys_from_a_first_party_api_on_an_execution_receipt(rig, host):
    stall = Stall(rig, host, amount="4000")
    rig.world.crawl(stall.url, toml=f'[[label]]\nurl = "{stall.url}"\nfirst_party = true')
    first, second = (bought_cautiously(rig, "weather forecast", {}) for _ in range(2))
    assert (first["receipt"]["format"], stall.earned) == ("execution", 8_000)
    assert f"receipt is signed by {first['evidence']['signer']}" in verified(rig, first)
    require_forgeries_to_fail(rig, first)
    assert "another purchase" in verified(rig, first | {"receipt": second["receipt"]}, exits=1)
    assert "The payment is paid" in verified(rig, first["receipt"]["document"])


def test_query_path_json_form_and_text_inputs_arrive_and_the_receipt_is_valid(rig, express):
    rig.world.crawl(*(route.replace(" ", f" {express}") for route in CALLS))
    admitted = {verdict.url.split("/")[3]: verdict.tool_id for verdict in rig.world.catalogue.export("admitted")}
    received = {}
    for route, given in CALLS.items():
        purchase = rig.buy(route, tool=admitted[route.split("/")[1]], **given)
        received[route] = json.loads(purchase.delivery.body)["got"]
    assert (received, rig.earned) == (CALLS, 5 * PRICE + TIDES)
    strict = rig.purchaser({"requireReceiptVersion": 1})
    purchase = rig.buy("tide times for a harbour", using=strict, harbour="Oslo")
    receipt = json.loads(purchase.evidence.body["fields"]["receipt"]["value"])
    assert (purchase.receipt.state, receipt["payload"]["payer"]) == ("valid", rig.account.address)
    assert rig.paid == 5 * PRICE + 2 * TIDES
