"""The gates that rest on a paid delivery, a declared receipt, or a facilitator's own word."""

import pytest

from catalogue.base.clock import DAY, HOUR
from tests.support.hosts import paywall, reply
from tests.support.offers import BASE, SEPOLIA, option, policy

URL = "https://a.example/forecast"


def under(**rules):
    return {"profile": {"policy": policy(**rules)}}


@pytest.mark.slow
def test_delivered_within_needs_a_recent_paid_delivery(world, serve):
    for name in "abc":
        world.stock(f"https://{name}.example/forecast")
    world.pay(URL, 80)
    world.pay("https://b.example/forecast", None)
    world.now += DAY
    world.pay(URL, None)
    assert world.urls(deliveredWithinMs=DAY) == [URL]
    assert world.resolve(deliveredWithinMs=DAY - 1).rejected_counts == {"NO_RECENT_DELIVERY": 3}
    page = serve().get("/?delivered=7d").text
    assert ("1 of 2 paid calls delivered" in page, "b.example" in page) == (True, False)


def test_a_receipt_version_passes_a_merchant_that_declares_receipts(world):
    world.stock("https://b.example/forecast", option("1"))
    world.stock(URL, extensions={"offer-receipt": {}})
    assert world.urls(intent=under(requireReceiptVersion=1)) == [URL]


def test_a_facilitator_must_lately_have_supported_the_scheme_and_network(world, hosts):
    def supporting(*kinds):
        stated = [{"x402Version": version, "scheme": scheme, "network": net} for version, scheme, net in kinds]
        facilitator.on("/x402/supported", reply(200, {"kinds": stated}))

    def planned():
        selected = world.resolve(intent=under(requireOperationalFacilitator=True)).selected
        return selected and selected.route.scheme

    merchant, facilitator = hosts(), hosts()
    url = merchant.on("/x", paywall(option("1", scheme="upto"), option()))
    supporting((2, "exact", BASE), (2, "upto", SEPOLIA), (1, "upto", BASE))
    world.crawl(toml=f'[[resource]]\nurl = "{url}"\nfacilitator = "{facilitator.url("/x402/")}"')
    world.crawl()
    assert (planned(), facilitator.asked) == ("exact", ["GET /x402/supported"])
    world.now += 3 * HOUR
    assert planned() is None
    world.crawl()
    assert planned() == "exact"
    facilitator.on("/x402/supported", reply(503))
    world.now += HOUR
    world.crawl()
    assert planned() is None
