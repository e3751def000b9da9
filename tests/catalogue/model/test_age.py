"""Old terms, and times that a wrong clock wrote."""

import pytest

from catalogue.base.clock import DAY, HOUR, MINUTE
from catalogue.model.health import LATEST, HealthSample, pack, summarise, with_sample

URL = "https://a.example/forecast"
YEAR = 365 * DAY


def cautions(world, **constraints):
    return [caution.code for caution in world.resolve(**constraints).selected.cautions]


def test_old_terms_carry_a_caution_and_then_go_stale(world, serve):
    world.stock(URL)
    client = serve()
    world.now += DAY
    assert cautions(world) == []
    world.now += 13 * DAY
    assert cautions(world) == ["OLD_TERMS"]
    assert len(client.get("/discovery/resources").json()["items"]) == 1
    world.now += 1
    assert world.resolve().rejected_counts == {"STALE": 1}
    assert cautions(world, requiredFreshnessMs=30 * DAY) == ["OLD_TERMS"]
    assert client.get("/discovery/resources").json()["items"] == []
    assert client.get("/discovery/search?query=weather+forecast").json()["resources"] == []


@pytest.mark.parametrize("was_loaded", [False, True])
def test_a_time_in_the_future_is_not_fresh_and_is_no_health(world, was_loaded):
    world.now += YEAR
    for _ in range(5):
        world.stock(URL)
    if was_loaded:
        assert world.urls(minSuccessRate=0.9) == [URL]
    world.now -= YEAR
    assert world.resolve(requiredFreshnessMs=2 * YEAR).rejected_counts == {"STALE": 1}
    health = world.dossier(URL).health.probe
    assert (health.samples, health.last_success_at) == (0, None)
    world.stock(URL)
    assert world.resolve().selected.health.probe.samples == 1
    assert world.resolve(minSuccessRate=0.9).rejected_counts == {"SUCCESS_RATE_TOO_LOW": 1}


def test_machines_may_disagree_by_a_minute(world):
    world.stock(URL)
    world.now -= MINUTE
    assert world.urls(requiredFreshnessMs=HOUR) == [URL]


def test_future_samples_do_not_crowd_out_real_ones():
    recent = pack(HealthSample(YEAR + number, 5) for number in range(LATEST))
    assert summarise(with_sample(recent, HealthSample(DAY, None)), DAY)[:2] == (1, 0)
