"""How targets enter and leave the catalogue."""

import pytest
from sqlalchemy import select

from catalogue.base.clock import DAY, HOUR
from catalogue.store.db.tables import observations
from tests.support.hosts import paywall, reply
from tests.support.offers import option

pytestmark = pytest.mark.storage


@pytest.mark.parametrize(
    ("answer", "standing"),
    [
        (reply(200), ("rejected", "answered_without_payment")),
        (reply(404), ("rejected", "not_found")),
        (reply(410), ("retired", "gone")),
        (paywall(option("0.01")), ("rejected", "no_valid_option")),
    ],
)
def test_a_target_that_stops_selling_leaves_at_once_and_can_return(world, host, answer, standing):
    url = host.on("/x", paywall())
    world.crawl(url)
    host.on("/x", answer)
    world.crawl(everything=True)
    assert (world.standing(url), world.urls()) == (standing, [])
    host.on("/x", paywall())
    world.crawl(everything=True)
    assert world.urls() == [url]


def test_three_failures_in_a_row_make_it_unreachable(world, host):
    url, states = host.url("/x"), []
    for answer in (paywall(), reply(500), reply(503), paywall(), reply(500), reply(500), reply(500)):
        host.on("/x", answer)
        world.crawl(url, everything=True)
        states.append(world.verdict(url).state)
    assert states == ["admitted"] * 6 + ["unreachable"]
    with world.database.read() as connection:
        assert connection.scalars(select(observations.c.status).order_by("id")).all() == [
            402,
            500,
            503,
            402,
            500,
            500,
            500,
        ]


def test_being_refused_is_not_downtime_but_old_terms_are_not_sold_for_ever(world, host):
    url = host.on("/x", paywall())
    world.crawl(url)
    host.on("/x", reply(403))
    for _ in range(4):
        world.now += HOUR
        world.crawl(everything=True)
    assert world.standing(url) == ("admitted", "refused_to_crawler")
    world.now += DAY
    world.crawl(everything=True)
    assert world.verdict(url).state == "untested"


def test_vanishing_from_a_listing_changes_nothing(world, host):
    items = [url := host.on("/x", paywall())]
    world.crawl(host.lists(items))
    items.clear()
    world.crawl(everything=True)
    assert world.urls() == [url]


def test_our_own_outage_is_held_against_nobody(world, hosts):
    world.crawl(*(hosts().on("/x", paywall()) for _ in range(5)))
    for host in hosts.all:
        host.stop()
    for _ in range(4):
        report = world.crawl(everything=True)
    assert report.catalogue == {"admitted": {"valid_402": 5}}
    assert "held against nobody" in report.notices[0]


@pytest.mark.slow
def test_hosts_that_fail_last_in_a_pass_are_not_taken_for_an_outage(world, hosts):
    world.crawl(*(hosts().on("/x", paywall()) for _ in range(6)))
    for host in hosts.all[1:]:
        host.delay = 5
    for _ in range(3):
        report = world.crawl(everything=True, timeout_seconds=0.3)
    assert report.catalogue == {"admitted": {"valid_402": 1}, "unreachable": {"timeout": 5}}


def test_labels_follow_the_seed_file(world, host):
    url = host.on("/x", paywall())
    world.crawl(toml=f'[[resource]]\nurl = "{url}"\nfirst_party = true\nid = "own.weather"')
    assert world.resolve(includeExternal=False).selected.tool_id == "own.weather"
    world.crawl(host.on("/other", reply(404)), toml="")
    assert world.resolve(includeExternal=False).selected is None
    assert world.resolve().selected.tool_id.startswith(host.address)
