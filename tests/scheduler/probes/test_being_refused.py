"""What the overview says when sellers turn our probes away."""

import pytest

from catalogue.base.clock import HOUR
from tests.support.hosts import paywall, reply

PAGE = b"<html>Checking your browser</html>"
REFUSALS = {
    "403": reply(403, PAGE),
    "429": reply(429, retry_after=7_200),
    "451": reply(451),
    "a challenge under 503": reply(503, PAGE, cf_mitigated="challenge"),
    "a challenge under 200": reply(200, PAGE, content_type="text/html"),
    "a captcha under 405": reply(405, PAGE),
}


def verdict_after(world, shops, answers):
    world.now += 2 * HOUR
    for shop, answer in zip(shops, answers, strict=True):
        shop.on("/route*", answer)
    world.crawl(*(shop.url(f"/route{number}") for shop in shops for number in range(2)), everything=True)
    return world.catalogue.stats().condition.verdict


@pytest.mark.slow
@pytest.mark.storage
@pytest.mark.parametrize("refusal", REFUSALS)
def test_the_overview_says_that_we_are_being_refused(world, hosts, serve, refusal):
    shops, refused = [hosts() for _ in range(3)], REFUSALS[refusal]
    assert verdict_after(world, shops, [paywall()] * 3) == "healthy"
    assert verdict_after(world, shops, [paywall(), paywall(), refused]) == "healthy"
    assert verdict_after(world, shops, [refused] * 3) == "refused"
    client = serve()
    assert "We are being refused" in client.get("/overview").text
    assert client.get("/v1/stats").json()["condition"]["cause"].startswith("3 of 3 sites refused")
    assert verdict_after(world, shops, [paywall()] * 3) == "healthy"


def test_so_does_a_first_crawl(world, hosts):
    assert verdict_after(world, [hosts(), hosts()], [reply(403)] * 2) == "refused"


def test_a_route_that_always_wanted_a_login_is_no_refusal(world, host):
    world.crawl(host.on("/x", paywall()))
    world.now += 1
    world.crawl(host.url("/x"), host.on("/admin", reply(401)))
    assert world.catalogue.stats().condition.verdict == "healthy"
