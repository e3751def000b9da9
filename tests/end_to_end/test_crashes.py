"""Killed crawls and workers, and a database that goes away."""

import os
import time
from contextlib import ExitStack
from random import Random

import pytest
from sqlalchemy import func, select

from catalogue.base.clock import DAY, HOUR, system_clock
from catalogue.store.db.database import Database
from catalogue.store.db.tables import observations, schema_versions, targets, terms
from tests.support.commands import LOCAL, served, started, tollmap, wait_for
from tests.support.hosts import paywall, reply
from tests.support.offers import bazaar, fields
from tests.support.postgres import PASSWORD
from tests.support.world import World

KILLS = int(os.environ.get("KILLS", "4"))
INTENT = {"need": "weather forecast", "constraints": {"includeExternal": True}}


def market(hosts, routes, delay):
    items = []
    for host in [hosts() for _ in range(12)]:
        host.delay = delay
        picky = host.on("POST /picky", lambda request: paywall() if request.json else reply(400))
        items += [{"resource": picky, "method": "POST", "extensions": bazaar(slot="body", example={"a": 1})}]
        items += [host.on("/old", reply(308, location=host.on("/new", paywall()))), host.url("/gone")]
        items += [host.on(f"/{number}", paywall(extensions=bazaar(fields(a="string")))) for number in range(routes)]
    return hosts().lists(items)


def catalogue_of(world):
    return sorted((v.url, v.method, v.state, v.reason, v.accepts, v.input_schema) for v in world.catalogue.export())


def count(world, query):
    with world.database.read() as connection:
        return connection.scalar(select(func.count()).select_from(query.subquery()))


@pytest.mark.slow
@pytest.mark.storage
def test_a_killed_crawl_loses_nothing(world, hosts, tmp_path):
    random, calm = Random(7), World(tmp_path / "calm")
    world.seed(listing := market(hosts, routes=20 + 12 * KILLS, delay=0.1))
    crawl = ("crawl", "--db", world.location, "--seeds", world.seeds, *LOCAL)
    admitted = select(targets.c.id).where(targets.c.state == "admitted")
    for kill in range(KILLS):
        # Kills fall in turn after the listing is asked for, after the first probe, and after the first admission.
        (watched := hosts.all[0 if kill % 3 else -1]).log.clear()
        before = count(world, admitted)
        with started(*crawl, "--all") as process:
            wait_for(watched.log.copy)
            if kill % 3 == 2:
                wait_for(lambda before=before: count(world, admitted) > before)
            time.sleep(random.uniform(0, 1))
            assert process.poll() is None
        Database(world.location).close()
        for table in (terms, observations):
            assert count(world, admitted.where(targets.c.id.not_in(select(table.c.target_id)))) == 0
        declared = select(terms.c.target_id).where(terms.c.input_schema.is_not(None))
        assert count(world, declared) == count(world, select(schema_versions))
    assert 0 < count(world, admitted) < count(world, select(targets))
    tollmap(*crawl)
    for host in hosts.all:
        host.delay = 0
    world.now = system_clock() + DAY + HOUR  # a POST that was cut off may have run, so it waits a day
    world.crawl()
    calm.crawl(listing)
    assert catalogue_of(world) == catalogue_of(calm)


def test_workers_finish_despite_a_kill_and_a_restart_while_the_api_keeps_answering(postgres, hosts, tmp_path):
    world, calm = World(tmp_path / "shared", postgres.new_database()), World(tmp_path / "calm")
    world.seed(listing := market(hosts, routes=60, delay=0.15))
    scheduler = ("run", "--use-workers", "--db", world.location, "--seeds", world.seeds, *LOCAL)
    with ExitStack() as running:
        (leader, api), (_, other_api) = (running.enter_context(served(*scheduler)) for _ in range(2))
        workers = [running.enter_context(started("worker", "--db", world.location, *LOCAL)) for _ in range(3)]
        wait_for(lambda: api.get("/ready").json()["capabilities"] > 50)
        workers[0].kill()
        postgres.stop()
        try:
            wait_for(lambda: api.get("/ready").json()["database"] == "unreachable")
            assert api.post("/v1/resolve", json=INTENT).json()["plan"]["selected"]
            assert api.get("/v1/stats").json()["error"] == "store_unavailable"
        finally:
            postgres.start()
        # A POST that the killed worker had out is not sent again for a day, which this test cannot wait for.
        is_pending = targets.c.state == "pending"
        with world.database.write() as connection:
            connection.execute(targets.update().where(is_pending).values(due_at=targets.c.first_seen))
        wait_for(lambda: other_api.get("/ready").json()["capabilities"] == 12 * 62, seconds=120)
        wait_for(lambda: not count(world, select(targets).where(is_pending)))
        for process in (leader, *workers[1:]):
            process.terminate()
            logged = process.communicate(timeout=60)[1]
            assert (process.returncode, PASSWORD in logged, "Traceback" in logged) == (0, False, False), logged
    assert max(host.peak for host in hosts.all) == 2
    seen = select(targets.c.url, observations.c.reason).join_from(observations, targets)
    with world.database.read() as connection:
        assert connection.execute(seen.group_by(*seen.selected_columns).having(func.count() > 1)).all() == []
    for host in hosts.all:
        host.delay = 0
    calm.crawl(listing)
    assert catalogue_of(world) == catalogue_of(calm)
