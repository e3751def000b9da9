"""Whatever a source or a merchant sends costs at most its own record, and cannot grow without bound."""

from contextlib import contextmanager
from itertools import count

import pytest

from catalogue.base import limits
from catalogue.base.clock import DAY, HOUR, MINUTE
from catalogue.history import terms
from catalogue.history.terms import EVENTS_A_DAY
from catalogue.store.crawl import intake, outcomes
from catalogue.store.crawl.observations import roll_up
from catalogue.store.db.database import Database, StoreError
from tests.support.hosts import paywall, reply
from tests.support.offers import DOMAIN, bazaar, fields, option
from tests.support.schedule import run_for

pytestmark = pytest.mark.slow

LONGEST = "http://long.example/".ljust(limits.URL_CHARS, "x")


def test_a_plain_url_at_the_length_limit_costs_one_record(world, host):
    sound, moved = host.on("/x", paywall()), host.on("/moved", reply(301, location=LONGEST))
    ran = {"resource": host.on("POST /ran", reply(200)), "method": "POST"}
    report = world.crawl(host.lists([LONGEST, sound, moved, ran]))
    assert report.sources[0].skipped == {"invalid_url": 1}
    assert report.outcomes == {"valid_402": 1, "bad_redirect": 1, "ran_without_payment": 1}


@pytest.mark.storage
def test_a_record_that_cannot_be_stored_stands_alone_with_a_verdict(world, host, monkeypatch):
    def failing_on(word, real):
        return lambda *arguments: 1 / (word not in str(arguments)) and real(*arguments)

    monkeypatch.setattr(intake, "_new_row", failing_on("/unlistable", intake._new_row))
    monkeypatch.setattr(outcomes, "_observation", failing_on("/odd", outcomes._observation))
    urls = [host.on(path, paywall()) for path in ("/a", "/unlistable", "/b", "/odd", "/c")]
    ran = host.on("POST /odd-ran", reply(200))
    report = world.crawl(host.lists([*urls, {"resource": ran, "method": "POST"}]))
    assert (report.sources[0].new, report.sources[0].skipped) == (5, {"unstorable": 1})
    assert report.catalogue["admitted"] == {"valid_402": 3}
    assert (world.verdict(urls[3]).reason, world.verdict(ran).next_probe_at) == ("prober_fault", None)


def test_schemas_are_compared_while_others_can_still_write(world, host, monkeypatch):
    url = host.on("/x", paywall(extensions=bazaar(fields(a="string"))))
    world.crawl(url)
    compare, written = terms.schema_changes, []

    def compare_beside_a_writer(*schemas):
        with world.database.engine.connect() as other:
            other.exec_driver_sql("PRAGMA busy_timeout = 0")
            written.append(other.exec_driver_sql("UPDATE counters SET value = value").rowcount)
        return compare(*schemas)

    monkeypatch.setattr(terms, "schema_changes", compare_beside_a_writer)
    host.on("/x", paywall(extensions=bazaar(fields("a", a="string"))))
    world.crawl(everything=True)
    assert (len(written), [kind for kind, _ in world.events()]) == (1, ["schema"])


@pytest.mark.parametrize("fills", ["before the request", "after it"])
def test_with_a_full_disk_a_request_that_runs_is_sent_once(world, host, monkeypatch, fills):
    write, disk = Database.write, {"is_full": False}

    @contextmanager
    def write_unless_full(database):
        if disk["is_full"]:
            raise StoreError("the disk is full")
        with write(database) as connection:
            yield connection

    def fill(answer):
        disk["is_full"] = not host.asked[1:] and world.now < ends
        return answer

    monkeypatch.setattr(Database, "write", write_unless_full)
    url, ends = host.on("POST /run", reply(200)), world.now + HOUR
    if fills == "after it":
        host.on("POST /run", lambda _: fill(reply(200)))
    else:
        host.on("/robots.txt", lambda _: fill(reply(404)))
    world.seed(f"POST {url}")
    seen = []

    def free_in_time():
        seen.append(len(host.asked))
        disk["is_full"] &= world.now < ends

    run_for(world, 2 * HOUR, 10 * MINUTE, before_each=free_in_time)
    assert (seen[6], host.asked) == (int(fills == "after it"), ["POST /run"])
    assert world.verdict(url).reason == "ran_without_payment"


def test_a_delete_whose_server_hangs_up_is_sent_once(world, host):
    world.crawl("DELETE " + host.on("DELETE /thing", lambda _: None))
    assert host.asked == ["DELETE /thing"]


@pytest.mark.parametrize(("place", "most_targets"), [("/x?token={}", 1), ("/x/{}", 16)])
def test_redirects_with_a_fresh_token_do_not_breed(world, host, place, most_targets):
    tokens = count()
    host.on("/x*", lambda _: reply(302, location=place.format(next(tokens))))
    world.seed(url := host.url("/x"))
    run_for(world, 40 * DAY, 8 * DAY)
    assert (len(list(world.catalogue.export())) <= most_targets, world.verdict(url).reason) == (True, "bad_redirect")


def test_terms_that_change_in_every_answer_make_a_bounded_history(world):
    url = "https://a.example/x"

    def change(number):
        world.stock(url, *(option(str(5_000 + n), extra=DOMAIN | {"memo": f"{number}" * 900}) for n in range(22)))

    change(0)  # two answers that agree, so that the memo is not per-request
    for number in range(EVENTS_A_DAY + 20):
        world.now += 5 * MINUTE
        change(number)
    events = world.catalogue.changes().changes
    assert (len(events), sum(len(event.model_dump_json()) for event in events) < 30_000) == (EVENTS_A_DAY, True)
    assert (world.verdict(url).next_probe_at - world.verdict(url).probed_at).total_seconds() > 3_000
    for number in range(170):
        world.now += 12 * HOUR
        change(number)
        roll_up(world.database, world.now, lambda: False)
    assert 100 <= len(world.catalogue.changes().changes) <= 102


def test_robots_txt_is_followed_through_a_redirect(world, hosts):
    shop, files = hosts(), hosts()
    rules = files.on("/rules.txt", reply(200, b"User-agent: tollmap\nDisallow: /"))
    shop.on("/robots.txt", reply(301, location=rules))
    world.crawl(url := shop.on("/x", paywall()))
    assert (world.verdict(url).reason, shop.probes) == ("robots_disallowed", [])


@pytest.mark.parametrize("reason", ["blocked_by_operator", "robots_disallowed"])
def test_rules_apply_to_the_url_that_is_sent(world, host, reason):
    admin = host.on("/v1/admin", paywall())
    if reason == "robots_disallowed":
        host.on("/robots.txt", reply(200, b"User-agent: tollmap\nDisallow: /v1/admin"))
    listed = {"resource": host.url("/v1/:x"), "extensions": bazaar(slot="pathParams", example={"x": "admin"})}
    world.crawl(host.lists([listed]), toml=f'[[block]]\nurl = "{admin}"' if reason == "blocked_by_operator" else None)
    assert (world.verdict(host.url("/v1/:x")).reason, "GET /v1/admin" in host.asked) == (reason, False)
