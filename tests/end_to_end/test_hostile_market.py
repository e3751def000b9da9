import json
import resource
import ssl
import subprocess
import sys

import pytest
import trustme

from catalogue.base.clock import system_clock
from tests.support import hostile
from tests.support.commands import LOCAL
from tests.support.hosts import paywall

GIGABYTE = 1 << 30
AWKWARD_INPUT = {"city": "a" * 5_000 + "!", "nested": {"a": {"a": {"a": {"a": {"a": {"a": {}}}}}}}}


def crawl_hostile_market(world, hosts):
    """Returns the report, and what each URL must end as."""
    good, bad, odd, referred = hosts(), hosts(), hosts(), hosts()
    self_signed = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(self_signed)
    reasons = {good.on(f"/{number}", paywall()): "valid_402" for number in range(20)}
    reasons |= {bad.on(f"/{name}", answer): reason for name, (answer, reason) in hostile.refused().items()}
    reasons[hosts(tls=self_signed).on("/x", paywall())] = "tls_failure"
    warned = hostile.admitted_with_warning(referred.url("/schema.json"))
    warnings = {odd.on(f"/{name}", answer): warning for name, (answer, warning) in warned.items()}
    reasons |= dict.fromkeys(warnings, "valid_402")
    hops = hostile.endless_redirects(hosts())
    world.seed(hosts().lists([*reasons, hops]), hostile.endless_listing(hosts()))
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "tollmap",
            "crawl",
            "--json",
            "--timeout",
            "2",
            "--db",
            world.location,
            "--seeds",
            world.seeds,
            *LOCAL,
        ],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (GIGABYTE, GIGABYTE)),
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    )
    assert (done.stderr, referred.connections) == ("", 0)
    return json.loads(done.stdout), reasons | {hops + "x" * 5: "bad_redirect"}, warnings


@pytest.mark.slow
def test_the_worst_merchants_each_cost_only_themselves(world, hosts):
    report, reasons, warnings = crawl_hostile_market(world, hosts)
    assert {url: world.verdict(url).reason for url in reasons} == reasons
    for url, warning in warnings.items():
        assert warning is None or warning in [found.code for found in world.verdict(url).warnings], url
    assert (report["sources"][1]["reason"], report["leftForLater"]) == ("listing_too_long", 0)
    world.now = system_clock()  # the crawl ran on the real clock
    assert world.resolve(intent={"input": AWKWARD_INPUT, "limit": 50}).selected
    assert hosts.all[3].connections == 0
