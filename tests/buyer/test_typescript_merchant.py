"""A merchant built on the official TypeScript packages is crawled and bought from."""

import json
import subprocess

import pytest

from tests.chain.anvil import HERE, NETWORK
from tests.chain.merchants import PRICE
from tests.support.commands import program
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


@pytest.fixture
def express(rig):
    """The merchant's URL. It pays the rig's payee, through the rig's facilitator."""
    port = str(free_port())
    arguments = [port, rig.facilitator, NETWORK, rig.anvil.token, rig.merchant.payee]
    command = [program("node", "install Node.js, then run `make chain`"), HERE / "merchant.mjs", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def test_query_path_json_form_and_text_inputs_arrive_and_the_receipt_is_valid(rig, express):
    rig.world.crawl(*(route.replace(" ", f" {express}") for route in CALLS))
    admitted = {verdict.url.split("/")[3]: verdict.tool_id for verdict in rig.world.catalogue.export("admitted")}
    received = {}
    for route, given in CALLS.items():
        purchase = rig.buy(route, tool=admitted[route.split("/")[1]], **given)
        received[route] = json.loads(purchase.delivery.body)["got"]
    assert (received, rig.earned) == (CALLS, len(CALLS) * PRICE)
    strict = rig.purchaser({"requireReceiptVersion": 1})
    purchase = rig.buy("tide times for a harbour", using=strict, harbour="Oslo")
    receipt = json.loads(purchase.evidence.body["fields"]["receipt"]["value"])
    assert (purchase.receipt.state, receipt["payload"]["payer"]) == ("valid", rig.account.address)
    assert rig.paid == (len(CALLS) + 1) * PRICE
