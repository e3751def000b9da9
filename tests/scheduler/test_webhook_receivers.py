"""Receivers that are slow, gone, busy or choosy. Each delivery is by a new `Webhook`, as under cron."""

import asyncio

import pytest

from catalogue.base.clock import DAY, HOUR, MINUTE
from scheduler.webhooks import configure
from tests.support.commands import LOCAL, tollmap
from tests.support.hosts import paywall, reply
from tests.support.offers import option

pytestmark = [pytest.mark.storage, pytest.mark.slow]

URL = "https://a.example/forecast"
SECRET = "s" * 16


@pytest.fixture
def deliver(world, host):
    """Three changes of price are waiting."""

    def deliver(after=0, should_stop=lambda: False):
        world.now += after
        (webhook,) = configure([host.url("/hook")], SECRET)
        asyncio.run(world.context.write(webhook.register))
        asyncio.run(webhook.deliver(world.context, should_stop))

    world.stock(URL, option("1"))
    deliver()
    for price in "234":
        world.stock(URL, option(price))
    return deliver


def heard(host):
    return "".join(request.json["after"]["amount"] for request in host.log)


def test_a_receiver_may_take_more_than_five_seconds(host, deliver):
    async def slow_at_first(request):
        await asyncio.sleep(6 if len(host.log) == 1 else 0)
        return reply(200)

    host.on("/hook", slow_at_first)
    deliver()
    assert heard(host) == "234"


def test_a_stop_does_not_wait_for_a_silent_receiver_and_loses_nothing(host, deliver):
    host.on("/hook", lambda _: asyncio.Event().wait())
    deliver(should_stop=lambda: bool(host.log))
    host.on("/hook", reply(200))
    deliver()
    assert heard(host) == "2234"


def test_410_stops_the_endpoint(host, deliver, caplog):
    host.on("/hook", reply(410))
    deliver()
    deliver(2 * DAY)
    assert (heard(host), "answered 410" in caplog.text) == ("2", True)


def test_retry_after_is_obeyed(host, deliver):
    host.on("/hook", reply(429, retry_after=3_600))
    deliver()
    host.on("/hook", reply(200))
    deliver(59 * MINUTE)
    assert heard(host) == "2"
    deliver(MINUTE)
    assert heard(host) == "2234"


def test_a_receiver_that_is_down_is_asked_ever_less_often_and_then_hears_all(host, deliver):
    host.on("/hook", reply(503))
    for _ in range(60):
        deliver(1_000)
    assert 4 <= len(host.log) <= 6
    for _ in range(40):
        deliver(HOUR)
    host.log.clear()
    host.on("/hook", reply(200))
    deliver(DAY)
    assert heard(host) == "234"


@pytest.mark.parametrize("status", [400, 403, 500, 503])
def test_a_refused_event_lets_the_rest_pass_and_is_sent_again(host, deliver, status):
    host.on("/hook", lambda request: reply(status if request.json["after"]["amount"] == "2" else 200))
    for _ in range(12):
        deliver(10 * MINUTE)
    assert heard(host).replace("2", "") == "34"
    host.log.clear()
    host.on("/hook", reply(200))
    deliver(DAY)
    deliver(DAY)
    assert heard(host) == "2"


def test_an_event_that_is_never_taken_is_named_in_the_log(world, host, deliver, caplog):
    host.on("/hook", reply(400))
    for _ in range(40):
        deliver(DAY)
    events = world.catalogue.changes().changes
    assert events
    assert all(f"never took event {event.id}" in caplog.text for event in events)


def test_a_wait_that_a_wrong_clock_left_is_not_kept(host, deliver):
    host.on("/hook", reply(503))
    deliver(365 * DAY)
    host.on("/hook", reply(200))
    deliver(-365 * DAY)
    assert heard(host) == "2234"


@pytest.mark.parametrize(
    ("kinds", "expected"), [(["alert"], [True]), (["price", "text"], [False, True]), (["text"], [])]
)
def test_an_operator_can_ask_for_some_kinds_alone(world, hosts, kinds, expected):
    shop, receiver = hosts(), hosts()
    world.crawl(url := shop.on("/x", paywall(option("1"))))
    (webhook,) = configure([receiver.on("/hook", reply(200))], SECRET)
    asyncio.run(world.context.write(webhook.register))
    world.stock(url, option("2"))
    shop.on("/x", paywall(option("500")))
    call = ("crawl", "--all", "--db", world.location, "--seeds", world.seeds, "--webhook", webhook.url, *LOCAL)
    tollmap(*call, env={"TOLLMAP_WEBHOOK_SECRET": SECRET, "TOLLMAP_WEBHOOK_KIND": " ".join(kinds)})
    assert [request.json["alert"] for request in receiver.log] == expected


def test_an_unknown_kind_is_refused(world, host):
    world.seed(host.url("/x"))
    assert (
        "alert, listed"
        in tollmap("crawl", "--db", world.location, "--seeds", world.seeds, "--webhook-kind", "x", exits=2).stderr
    )
