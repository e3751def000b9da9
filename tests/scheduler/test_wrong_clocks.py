"""A clock that is briefly behind or ahead changes no evidence, opens no gate and ends no caution."""

import asyncio

import pytest
from sqlalchemy import select

from catalogue.base.clock import DAY, HOUR, MINUTE
from catalogue.model.health import LATEST
from catalogue.store.crawl.observations import roll_up
from catalogue.store.crawl.outcomes import record_failed_delivery
from catalogue.store.db.tables import budgets, events, observations, rollups, schema_versions, targets, terms
from scheduler.status import beat
from tests.support.offers import bazaar, fields, option

pytestmark = [pytest.mark.storage, pytest.mark.slow]

URL = "https://a.example/forecast"
YEAR = 365 * DAY
BEHIND = [-3 * HOUR, -10 * DAY, -YEAR]


def offer(world, payee="a1", price="5000", required=()):
    takes = bazaar(fields(*required, a="string", b="string"))
    world.stock(URL, option(price, payTo="0x" + payee * 20), extensions=takes)


def keep_house(world):
    asyncio.run(beat(world.context))
    roll_up(world.database, world.now, lambda: False)


def live(world, days):
    for _ in range(days):
        world.now += DAY
        offer(world)
        keep_house(world)


def evidence(world):
    of_targets = select(*targets.c["first_seen", "probed_at", "observed_at", "recent_probe", "deliveries"])
    queries = [of_targets, *map(select, (observations, rollups, events, schema_versions, terms, budgets))]
    with world.database.read() as connection:
        return [connection.execute(query).all() for query in queries]


def cautions(world):
    return {caution.code for caution in world.resolve().selected.cautions} & {"PAYEE_CHANGED", "PRICE_JUMPED"}


def fail_to_deliver(world):
    with world.database.write() as connection:
        record_failed_delivery(connection, 1, lambda earlier: earlier.after_failure(500, world.now))


@pytest.mark.parametrize("error", [*BEHIND, 3 * DAY, YEAR])
def test_a_heartbeat_under_a_wrong_clock_changes_no_evidence(world, error):
    live(world, 35)
    offer(world, "c3", required=["a"])
    world.now += HOUR
    before = evidence(world)
    for jump in (error, -error):
        world.now += jump
        keep_house(world)
        assert evidence(world) == before
    assert cautions(world) == {"PAYEE_CHANGED"}
    assert world.urls(requireStableSchemaForMs=7 * DAY) == []


@pytest.mark.parametrize("error", BEHIND)
def test_holds_stay_while_the_clock_is_behind(world, error):
    live(world, 12)
    offer(world, "c3", required=["a"])
    world.now += error
    offer(world, "c3", required=["a"])
    assert cautions(world) == {"PAYEE_CHANGED"}
    assert world.urls(requireStableSchemaForMs=1) == world.urls(maxBreakingChanges30d=0) == []


def test_a_failed_paid_call_counts_while_the_clock_is_behind(world):
    offer(world)
    world.pay(URL, None)
    world.now -= 10 * DAY
    for _ in range(5):
        offer(world)
    assert world.resolve(minSuccessRate=0.9).rejected_counts == {"SUCCESS_RATE_TOO_LOW": 1}
    world.now += 10 * DAY
    fail_to_deliver(world)
    world.now -= 10 * DAY
    assert world.resolve().rejected_counts == {"FAILED_TO_DELIVER": 1}


@pytest.mark.parametrize("error", BEHIND)
def test_a_change_that_is_dated_by_a_clock_that_is_behind_does_not_pass_for_old(world, error):
    live(world, 12)
    world.now += error
    keep_house(world)
    offer(world, "c3", required=["a"])
    assert cautions(world) == {"PAYEE_CHANGED"}
    world.now += MINUTE - error
    keep_house(world)
    offer(world, "c3", required=["a"])
    world.now += 23 * HOUR
    assert cautions(world) == {"PAYEE_CHANGED"}
    assert world.urls(requireStableSchemaForMs=DAY) == world.urls(maxBreakingChanges30d=0) == []
    world.now += HOUR
    assert (cautions(world), world.urls(requireStableSchemaForMs=DAY)) == (set(), [URL])


def test_a_failed_delivery_that_is_dated_by_a_clock_that_is_behind_sets_it_aside_for_a_day(world):
    live(world, 1)
    world.now -= 10 * DAY
    keep_house(world)
    fail_to_deliver(world)
    world.now += 10 * DAY
    keep_house(world)
    assert world.resolve().rejected_counts == {"FAILED_TO_DELIVER": 1}
    world.now += DAY
    assert world.urls() == [URL]


def test_a_change_under_a_clock_that_is_ahead_forgets_no_earlier_one(world):
    offer(world, price="1000")
    offer(world, price="9000", required=["a"])
    world.now += YEAR
    offer(world, price="20000", required=["a", "b"])
    world.now -= YEAR
    offer(world, price="20000", required=["a", "b"])
    assert (cautions(world), world.dossier(URL).breaking_changes_30d) == ({"PRICE_JUMPED"}, 2)


def test_probes_under_a_clock_that_is_behind_push_out_no_later_sample(world):
    for _ in range(LATEST - 1):
        offer(world)
    world.now += MINUTE
    world.fail(URL)
    world.now -= YEAR
    offer(world)
    world.now += YEAR
    health = world.dossier(URL).health.probe
    assert (health.samples, health.passed) == (LATEST, LATEST - 1)


def test_a_catalogue_that_is_crawled_weekly_still_stops_growing(world):
    for _ in range(40):
        world.now += 7 * DAY
        offer(world)
        keep_house(world)
    with world.database.read() as connection:
        assert len(connection.execute(select(observations)).all()) <= 30


def test_changes_under_a_clock_that_is_behind_take_the_place_of_old_ones_and_not_of_each_other(world):
    for price in range(5_001, 5_011):
        world.now += DAY
        offer(world, price=str(price))
    world.now -= YEAR
    for payee, price in (("c3", "5000"), ("d4", "5000"), ("d4", "5001")):
        offer(world, payee, price)
    kept = world.catalogue.capability(world.verdict(URL).tool_id).earlier_offers
    assert [earlier.options[0].pay_to[2:4] for earlier in kept[-3:]] == ["a1", "c3", "d4"]


def test_a_hold_from_a_clock_that_was_ahead_ends_a_day_after_the_clock_is_put_right(world):
    live(world, 1)
    world.now += YEAR
    offer(world, "c3")
    keep_house(world)
    fail_to_deliver(world)
    world.now -= YEAR
    selected = []
    for _ in range(3):
        offer(world, "c3")
        keep_house(world)
        selected.append(world.resolve().selected is not None)
        world.now += 13 * HOUR
    assert (selected, cautions(world)) == ([False, False, True], set())
