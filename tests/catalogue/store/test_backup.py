import threading
from pathlib import Path

import pytest

from catalogue.base.clock import DAY
from catalogue.store.crawl.observations import roll_up
from tests.support.commands import tollmap, tollmap_json
from tests.support.offers import DOMAIN, bazaar, fields, option
from tests.support.postgres import PASSWORD
from tests.support.world import World

URLS = [f"https://h{number}.example/forecast" for number in range(6)]


def everything_in(world):
    plans = [
        world.resolve(),
        world.resolve("rain", maxCost="3", minSuccessRate=0.5),
        world.resolve(maxBreakingChanges30d=0),
    ]
    return plans, [world.dossier(url) for url in URLS], world.catalogue.changes(), world.catalogue.stats()


def test_history_and_plans_survive_the_trip_to_postgresql_and_back(world, postgres, tmp_path):
    for day in range(6):
        world.now += DAY
        for number, url in enumerate(URLS):
            schema = fields(*"ab"[: (day + number) % 3], a="string")
            world.stock(url, option(str(day % 4 + number), extra=DOMAIN | {"odd": "\x00"}), extensions=bazaar(schema))
    roll_up(world.database, world.now, lambda: False)
    expected, there, back = everything_in(world), postgres.new_database(), tmp_path / "backup.db"

    assert tollmap_json("copy-to", there, "--db", world.location)["rows"]["rollups"] == 24
    refused = tollmap("copy-to", there, "--db", world.location, exits=2).stderr
    assert ("already holds data" in refused, PASSWORD in refused) == (True, False)
    tollmap("backup", back, "--db", there)
    for number, location in enumerate((there, str(back))):
        copy = World(tmp_path / str(number), location)
        copy.now = world.now
        assert everything_in(copy) == expected
        assert copy.verdict(copy.stock("https://new.example/x")).state == "admitted"
        copy.stock(URLS[0], option("999"))
        assert copy.catalogue.changes(cursor=expected[2].next_cursor).changes


@pytest.mark.slow
def test_a_backup_is_consistent_while_writing_and_overwrites_nothing(world, tmp_path):
    done, file = threading.Event(), tmp_path / "backup.db"

    def keep_writing():
        while not done.wait(0.005):
            world.now += 1
            world.stock(f"https://a.example/{world.now}")

    (writer := threading.Thread(target=keep_writing)).start()
    try:
        rows = tollmap_json("backup", file, "--db", world.location)["rows"]
    finally:
        done.set()
        writer.join()
    assert rows["targets"] == rows["terms"] == rows["observations"] > 0
    assert file.stat().st_mode & 0o077 == Path(world.location).stat().st_mode & 0o077 == 0
    before = file.read_bytes()
    assert "already exists" in tollmap("backup", file, "--db", world.location, exits=2).stderr
    assert file.read_bytes() == before
