import re
import threading
from pathlib import Path
from urllib.parse import urlencode

import pytest

from buyer.client.reports import Reports
from catalogue.base.clock import DAY
from catalogue.store.crawl.observations import roll_up
from catalogue.store.db.tables import counters
from tests.support.commands import tollmap, tollmap_json
from tests.support.hosts import paywall, reply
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


@pytest.mark.storage
def test_a_copy_of_the_catalogue_alone_keeps_history_and_no_money_or_secret(world, host, tmp_path):
    def echo(request):
        return paywall(url=f"https://behind-a-proxy.example{request.path}?{urlencode(request.query)}")

    host.on("/keyed/*", echo)
    host.on("/failing/*", lambda request: reply(500, request.path.encode()))
    samples = 'query = { api_key = "SECRET-KEY" }\npath = { id = "SECRET-ACCOUNT" }'
    seeds = [f'[[resource]]\nurl = "{host.url(path)}"\n{samples}' for path in ("/keyed/:id", "/failing/:id")]
    world.crawl(toml="\n".join(seeds))
    world.stock("https://inside.example/SECRET-PATH", labels={"internal": True, "first_party": True})
    for price in "12":
        world.now += DAY
        world.stock(URLS[0], option(price), labels={"description": "Weather forecast", "tags": ["SECRET-TAG"]})
    with world.database.write() as connection:
        connection.execute(counters.insert().values(name="SECRET-COUNTER", value=1))
    Reports(world.database, "SECRET-AGENT", world.clock).add("p", world.dossier(URLS[0]).tool_id, "SECRET-NOTE")

    tollmap("backup", whole := tmp_path / "whole.db", "--db", world.location)
    tollmap("backup", public := tmp_path / "public.db", "--catalogue-only", "--db", world.location)
    assert set(re.findall(rb"SECRET-[A-Z]{3}", whole.read_bytes())) >= {b"SECRET-KEY", b"SECRET-PAT", b"SECRET-AGE"}
    assert b"SECRET" not in public.read_bytes()
    copy = World(tmp_path / "second", str(public))
    copy.now = world.now
    assert copy.dossier(URLS[0]).health == world.dossier(URLS[0]).health
    assert copy.dossier(URLS[0]).events == world.dossier(URLS[0]).events != []
    assert URLS[0] in copy.urls()
