import asyncio

import pytest

from catalogue.base.clock import DAY, HOUR, MINUTE, moment
from catalogue.model.address import parse_address
from catalogue.model.target.lifecycle import Standing
from catalogue.model.target.reasons import ProbeReason, State
from catalogue.model.target.targets import Outcome, Probe, ProbeJob
from catalogue.store.crawl.queue import Load
from scheduler.cadence import Cadence
from scheduler.probes.due import bring_watched_forward
from tests.support.commands import LOCAL, started, tollmap, wait_for
from tests.support.hosts import paywall
from tests.support.offers import option

pytestmark = [pytest.mark.storage, pytest.mark.slow]

URL = "https://a.example/forecast"


def minutes_to_next(world, url=URL):
    return round((world.verdict(url).next_probe_at - moment(world.now)).total_seconds() / 60)


def test_healthy_is_hourly_and_first_party_or_just_changed_is_every_five_minutes(world):
    assert minutes_to_next(world, world.stock("https://own.example/x", labels={"first_party": True})) == 5
    assert minutes_to_next(world, world.stock(URL)) == 59
    assert minutes_to_next(world, world.stock(URL, option("1"))) == 5
    world.now += HOUR
    assert minutes_to_next(world, world.stock(URL, option("1"))) == 59


def test_a_plan_brings_forward_what_it_returned_or_rejected_only_as_stale(world):
    stale, dear = world.stock(URL), world.stock("https://b.example/forecast", option("9000"))
    world.now += MINUTE
    fresh = world.stock("https://c.example/forecast")
    assert world.urls(requiredFreshnessMs=10, maxCost="5000") == [fresh]
    world.catalogue.note_interest()
    asyncio.run(bring_watched_forward(world.context))
    assert [minutes_to_next(world, url) for url in (fresh, stale, dear)] == [5, 4, 58]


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
def test_the_cadence_fits_a_providers_budget(load):
    cadence, standing = Cadence(10_000, {"p": load}), Standing(State.ADMITTED)
    probe = Probe(ProbeJob(parse_address(URL)), 0, Outcome(ProbeReason.VALID))
    plain, watched = (cadence.next_due(probe, standing, "p", watched=flag) for flag in (False, True))
    assert load.plain * DAY / plain + load.watched * DAY / watched <= 10_000 / 0.97
    assert watched < plain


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
