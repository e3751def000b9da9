"""A database that a release wrote opens whole. Each dump in tests/released is beside what that release showed of it."""

import json
import sqlite3
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import select

from buyer.client.purchases import Purchase
from buyer.journal import Journal
from buyer.service.forwards import Forward
from catalogue.base.clock import HOUR
from catalogue.store.crawl.intake import shard_of
from catalogue.store.db.search import texts_without_vectors
from catalogue.store.db.tables import targets
from tests.support.commands import tollmap, tollmap_json
from tests.support.manual import ROOT
from tests.support.world import World

pytestmark = pytest.mark.storage

RELEASED = ROOT / "tests/released"
every_format = pytest.mark.parametrize("stored_format", sorted(folder.name for folder in RELEASED.iterdir()))
# Each purchase's key says how it was left.
STATES = {
    "0001": {"paid": "collected", "open": "collected"},
    "0002": {"collected": "collected", "uncollected": "answered", "open-and-failed": "collected"},
    "0003": {
        "reserved": "reserved",
        "abandoned": "abandoned",
        "signed": "signed",
        "service-away": "signed",
        "job": "working",
        "uncollected": "answered",
        "collected": "collected",
        "open-and-failed": "collected",
        "upto": "collected",
    },
}


@pytest.fixture
def stored_format():
    """The oldest, for a test that names no other."""
    return "0001"


@pytest.fixture
def shown(location, stored_format):
    """Fills the database as a release left it, and gives what that release printed."""
    kind = "postgresql" if location.startswith("postgresql") else "sqlite"
    dump = (RELEASED / stored_format / f"{kind}.sql").read_text()
    if kind == "sqlite":
        with closing(sqlite3.connect(location)) as connection:
            connection.executescript(dump)
    else:
        with psycopg.connect(location) as connection:
            connection.execute(dump)
    return json.loads((RELEASED / stored_format / f"{kind}.json").read_text())


@pytest.fixture
def world_then(location, shown, tmp_path):
    """That database, opened an hour after it was written."""
    world = World(tmp_path, location)
    world.now = shown["now"] + HOUR
    yield world
    world.database.close()


@pytest.fixture
def environment(location, shown, tmp_path):
    (profile := tmp_path / "profile.json").write_text(json.dumps(shown["profile"]))
    return {"TOLLMAP_DB": location, "TOLLMAP_PROFILE": str(profile)}


def without_additions(now, then):
    """What is shown now, less the keys that the release did not have."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_additions(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [without_additions(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.slow
@every_format
def test_the_catalogue_ledger_and_mandates_read_as_they_did(shown, environment):
    exported = [json.loads(line) for line in tollmap("export", env=environment).stdout.splitlines()]
    for verdict in (*exported, *shown["export"]):  # advice is not stored, and may be reworded
        for advised in (verdict, *verdict["warnings"]):
            del advised["fix"]
    assert without_additions(exported, shown["export"]) == shown["export"]
    for command in (["operations"], ["spend"], ["mandates", "list"]):
        then, now = shown[command[0]], tollmap_json(*command, env=environment)
        for operation in now.get("operations", []):  # this key has moved, as the changelog says
            operation["requiredReceiptVersion"] = operation.get("required", {}).get("receiptVersion")
        now = without_additions(now, then)
        if command[0] == "mandates":  # these two follow today's date
            for mandate in (*now["mandates"], *then["mandates"]):
                mandate.pop("state"), mandate.pop("period", None)
        assert now == then


@every_format
def test_each_purchase_has_the_state_that_its_flags_meant(world_then, stored_format):
    purchases = Journal(world_then.database, Purchase, world_then.clock).find()
    assert {purchase.key: purchase.state for purchase in purchases} == STATES[stored_format]


@pytest.mark.parametrize("stored_format", ["0003"])
def test_a_pending_job_keeps_its_ticket(world_then):
    job = Journal(world_then.database, Purchase, world_then.clock).by_key("default", "job")
    forward = Journal(world_then.database, Forward, world_then.clock).find(id=job.quote_id)[0]
    assert (job.error, job.payment.state) == ("DELIVERY_PENDING", "paid")
    assert forward.job.url.endswith("/jobs/7")


@pytest.mark.slow
@pytest.mark.parametrize("stored_format", ["0003"])
def test_an_upto_purchase_verifies_as_it_was_saved_and_as_it_is_shown_now(shown, environment, tmp_path):
    again = json.loads(tollmap("operations", "upto", env=environment).stdout)
    for purchase in (shown["saved"], again):
        assert (purchase["route"]["maxCost"], purchase["payment"]["charged"]) == ("10000", "4000")
        (file := tmp_path / "purchase.json").write_text(json.dumps(purchase))
        assert tollmap_json("verify", file, env=environment)["valid"]


@every_format
def test_history_and_the_last_days_alerts_carry_over(world_then, shown):
    events = [event.model_dump(mode="json") for event in world_then.catalogue.changes().changes]
    assert without_additions(events, shown["changes"]) == shown["changes"]
    plans = [world_then.resolve(need) for need in ("currency exchange rates", "stock quotes")]
    assert [[caution.code for caution in plan.selected.cautions] for plan in plans] == [
        ["PAYEE_CHANGED"],
        ["PRICE_JUMPED"],
    ]


def test_a_platforms_tenant_becomes_a_provider_and_keeps_its_tool_id(location, shown, tmp_path):
    tenant = "shop.up.railway.app"
    connect = psycopg.connect if location.startswith("postgresql") else sqlite3.connect
    with closing(connect(location)) as connection:
        connection.execute(f"UPDATE targets SET host = '{tenant}', provider = 'railway.app'")
        connection.commit()
    world = World(tmp_path, location)
    exported = list(world.catalogue.export())
    assert [verdict.tool_id for verdict in exported] == [row["toolId"] for row in shown["export"]]
    with world.database.read() as connection:
        assert set(connection.execute(select(targets.c.provider, targets.c.shard))) == {(tenant, shard_of(tenant))}


def test_search_text_is_rebuilt_by_todays_rules(location, shown, tmp_path):
    world = World(tmp_path, location)
    with world.database.read() as connection:
        assert len(texts_without_vectors(connection, world.catalogue.embedder.fingerprint)) > 0
    world.catalogue.refresh()
    capabilities = world.catalogue.follower.snapshot.capabilities()
    assert capabilities
    for capability in capabilities:
        assert capability.description in capability.document.judged
    world.database.close()


def test_labels_carry_over_and_later_admissions_are_news(location, shown, tmp_path):
    connect = psycopg.connect if location.startswith("postgresql") else sqlite3.connect
    with closing(connect(location)) as connection:
        connection.execute("""UPDATE targets SET origin_category = 'shop', labels = '{"provider":"acme"}'""")
        connection.commit()
    world = World(tmp_path, location)
    assert {json.dumps(one.labels) for one in world.catalogue.export_with_labels()} == {
        '{"category": "shop", "provider": "acme"}'
    }
    assert [provider.provider for provider in world.catalogue.providers()] == ["acme"]
    world.stock("https://new.example/forecast")
    assert world.events()[-1][0] == "listed"
    world.database.close()
