import asyncio
from dataclasses import replace

import pytest

from catalogue.base.clock import DAY, HOUR, MINUTE, moment
from catalogue.model.target.pace import Activity
from catalogue.store.crawl.outcomes import load_targets
from catalogue.store.crawl.queue import Load
from scheduler.cadence import Cadence
from scheduler.probes.due import bring_planned_forward
from tests.support.commands import LOCAL, started, tollmap, wait_for
from tests.support.hosts import paywall
from tests.support.offers import option
from tests.support.schedule import run_for

pytestmark = [pytest.mark.storage, pytest.mark.slow]

URL = "https://a.example/forecast"


def minutes_to_next(world, url=URL):
    return round((world.verdict(url).next_probe_at - moment(world.now)).total_seconds() / 60)


def settled(world, url):
    """With the samples that health needs."""
    for _ in range(5):
        world.now += HOUR
        world.stock(url)
    return url


def probes_in_a_day(world, url, *options):
    ends, count = world.now + DAY, 0
    while (due := world.now + minutes_to_next(world, url) * MINUTE) < ends:
        world.now, count = due + MINUTE, count + 1
        world.stock(url, *options)
    return count


def test_first_party_is_every_five_minutes_and_a_new_route_is_hourly_until_its_health_is_known(world):
    assert minutes_to_next(world, world.stock("https://own.example/x", labels={"first_party": True})) == 5
    assert minutes_to_next(world, world.stock(URL)) == 59
    assert probes_in_a_day(world, URL) in (5, 6)
    assert probes_in_a_day(world, URL) in (1, 2)


def test_a_route_that_changes_is_probed_more_often(world):
    settled(world, URL)
    for price in "12345":
        world.stock(URL, option(price))
    assert probes_in_a_day(world, URL, option("5")) in (4, 5)


def test_plans_bring_forward_what_they_returned_and_not_what_they_refused(world):
    wanted, dear = settled(world, URL), "https://b.example/forecast"
    for _ in range(5):
        world.stock(dear, option("9000"))
    before = minutes_to_next(world, dear)
    for _ in range(300):
        assert world.urls(maxCost="5000") == [wanted]
    world.catalogue.note_interest()
    asyncio.run(bring_planned_forward(world.context))
    assert (minutes_to_next(world, wanted) <= 150, minutes_to_next(world, dear)) == (True, before)
    assert probes_in_a_day(world, wanted) in (9, 10)


def test_a_failing_target_backs_off_with_jitter_until_it_retires(world):
    world.stock(URL)
    began, waits = world.now, []
    while world.verdict(URL).state != "retired":
        world.fail(URL)
        waits.append(minutes_to_next(world))
        world.now += waits[-1] * MINUTE
    for number, wait in enumerate(waits[:-1]):
        assert wait == pytest.approx(min(5 * 2**number, 24 * 60), rel=0.21)
    assert len(set(waits[10:-1])) > 1
    assert world.now - began > 14 * DAY
    assert world.verdict(world.stock(URL)).state == "admitted"


@pytest.mark.parametrize("load", [Load(62_000, 0), Load(62_000, 3), Load(300, 200), Load(10, 10)])
def test_the_cadence_fits_a_providers_budget(world, load):
    settled(world, URL)
    with world.database.read() as connection:
        (plain,) = load_targets(connection, [1]).values()
    active = replace(plain, activity=Activity(plans=1e9, at=world.now))
    cadence = Cadence(10_000, loads={plain.domain: load})
    slow, quick = (cadence.healthy_gap(target, world.now) for target in (plain, active))
    assert load.plain * DAY / slow + load.active * DAY / quick <= 10_001
    assert quick < slow


def test_probe_every_keeps_hourly_probes(world, host):
    world.seed(*(host.on(f"/{number}", paywall()) for number in range(6)))
    run_for(world, 8 * HOUR, step=HOUR)
    host.log.clear()
    run_for(world, 4 * HOUR, step=HOUR)
    assert len(host.probes) <= 8
    run_for(world, DAY, step=4 * HOUR, longest_gap_ms=HOUR)
    host.log.clear()
    run_for(world, 4 * HOUR, step=HOUR, longest_gap_ms=HOUR)
    assert len(host.probes) == 24


def test_an_hourly_cron_job_probes_every_hour(world, host):
    world.crawl(host.on("/x", paywall()))
    world.now += 30 * MINUTE
    assert world.crawl().probed == 0
    world.now += 30 * MINUTE - 5_000
    assert world.crawl().probed == 1


def test_overlapping_crawls_probe_nothing_twice_and_sigterm_keeps_what_was_learnt(world, hosts):
    quick, slow = hosts(), hosts()

    async def hang(_):
        await asyncio.sleep(100)

    world.seed(done := quick.on("/x", paywall()), waiting := slow.on("/x", hang))
    crawl = ("crawl", "--db", world.location, "--seeds", world.seeds, "--timeout", "90", *LOCAL)
    with started(*crawl) as first:
        wait_for(lambda: quick.probes and slow.probes)
        assert "already running" in tollmap(*crawl, "--all").stdout
        first.terminate()
        assert first.wait(30) == 0
    assert (len(quick.probes), len(slow.probes)) == (1, 1)
    assert (world.verdict(done).state, world.verdict(waiting).state) == ("admitted", "pending")
