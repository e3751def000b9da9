"""The async Python API. That the loop is free is shown by order: the call can end only after another task has run."""

import asyncio
import inspect
import json
import subprocess
import sys
import threading

import pytest

import tollmap
from buyer.errors import BuyErrorCode
from buyer.mandates.spender import Spender
from buyer.service.broker import Broker
from catalogue.query.catalogue import Catalogue
from tests.chain.anvil import NETWORK
from tests.chain.merchants import PRICE
from tests.chain.subscription import FEE, UNIT
from tests.support.world import LOOPBACK
from tollmap.threads import ThreadedCall

OSLO = {"need": "weather forecast", "input": {"city": "Oslo"}}
# Only a test that has already failed waits this long.
PATIENCE_SECONDS = 60


class Turnstile:
    """Holds up a thread until a task has seen it arrive and lets it through."""

    def __init__(self):
        self._arrived, self._opened = threading.Event(), threading.Event()

    def wait(self):
        self._arrived.set()
        assert self._opened.wait(PATIENCE_SECONDS)

    def before(self, function):
        def held(*arguments, **more):
            self.wait()
            return function(*arguments, **more)

        return held

    async def arrival(self):
        assert await asyncio.to_thread(self._arrived.wait, PATIENCE_SECONDS)

    def open(self):
        self._opened.set()


async def cancelled(task):
    task.cancel()
    await asyncio.wait([task])
    return task.cancelled()


@pytest.fixture
def connect(rig, monkeypatch):
    def connect(approve=None, where=rig.world.location, environment=None, **more):
        environment = environment or rig.environment()
        monkeypatch.setenv("TOLLMAP_PRIVATE_KEY", environment["TOLLMAP_PRIVATE_KEY"])
        wallet = tollmap.Wallet(
            {NETWORK: rig.anvil.url}, enable_buying=True, unsafe_allow_networks=[LOOPBACK], approve=approve
        )
        return tollmap.connect_async(where, profile=environment["TOLLMAP_PROFILE"], wallet=wallet, **more)

    rig.crawl()
    return connect


@pytest.fixture
def slow_merchant(rig, monkeypatch):
    """The merchant has the payment, and answers only once this turnstile opens."""
    turnstile, answer = Turnstile(), rig.merchant._app

    async def held(scope, receive, send):
        if b"payment-signature" in dict(scope["headers"]):
            await asyncio.to_thread(turnstile.wait)
        await answer(scope, receive, send)

    monkeypatch.setattr(rig.merchant, "_app", held)
    return turnstile


def test_it_has_the_methods_of_the_blocking_client():
    def parameters(function):
        return [(one.name, one.kind, one.default) for one in inspect.signature(function).parameters.values()]

    def methods(client, closer):
        return {name: parameters(method) for name, method in vars(client).items() if name[0] != "_" and name != closer}

    assert methods(tollmap.AsyncClient, "aclose") == methods(tollmap.Client, "close")
    assert parameters(tollmap.connect_async) == parameters(tollmap.connect)


def test_the_loop_is_free_while_a_plan_is_made(world, monkeypatch):
    url = world.stock("https://a.example/forecast")
    turnstile = Turnstile()
    monkeypatch.setattr(Catalogue, "resolve", turnstile.before(Catalogue.resolve))

    async def main():
        client = await asyncio.create_task(tollmap.connect_async(world.location))
        planning = asyncio.create_task(client.resolve("weather forecast", include_external=True))
        await turnstile.arrival()
        assert (await client.capability(url)).url == (await client.verdicts(url))[0].url == url
        turnstile.open()
        assert (await planning).selected.url == url
        with pytest.raises(tollmap.InvalidIntent):
            await client.resolve("weather", max_price=1)
        await client.aclose()
        with pytest.raises(tollmap.TollmapError, match="closed"):
            await client.changes()
        with pytest.raises(tollmap.TollmapError, match=r"missing\.db"):
            await tollmap.connect_async(world.folder / "missing.db")

    asyncio.run(main())


WATCH_IMPORTS = """
import asyncio, json, sys, threading

on_the_loop = set()

def note(event, arguments):
    if event == "import" and threading.current_thread() is threading.main_thread():
        on_the_loop.add(arguments[0].partition(".")[0])

async def main():
    import tollmap
    async with tollmap.connect_async(sys.argv[1]) as client:
        plan = await client.resolve("weather forecast", include_external=True)
    print(json.dumps([plan.selected.url, sorted(on_the_loop.intersection(sys.modules) - sys.stdlib_module_names)]))

sys.addaudithook(note)
asyncio.run(main())
"""


@pytest.mark.slow
def test_no_library_is_imported_on_the_loop(world):
    url = world.stock("https://a.example/forecast")
    done = subprocess.run([sys.executable, "-c", WATCH_IMPORTS, world.location], stdout=subprocess.PIPE, check=True)
    assert json.loads(done.stdout) == [url, ["catalogue", "tollmap"]]


def test_an_outcome_that_a_cancellation_overtakes_was_not_received():
    async def main():
        errand, loop = ThreadedCall(), asyncio.get_running_loop()
        task = asyncio.create_task(errand.outcome())
        errand._outcome.add_done_callback(lambda _: task.cancel())  # runs before the task is woken
        was_received = await loop.run_in_executor(None, errand.receive, "outcome")
        assert (was_received, errand._outcome.result(), task.cancelled()) == (False, "outcome", True)

    asyncio.run(main())


@pytest.mark.parametrize("through_a_server", [False, True])
def test_the_loop_is_free_during_a_purchase(rig, serve, connect, slow_merchant, monkeypatch, through_a_server):
    monkeypatch.setenv("TOLLMAP_BUYER_TOKENS", "a-token-for-this-agent")
    remote = {}
    if through_a_server:
        server = str(serve(broker=rig.broker).base_url)
        remote = {"where": server, "token": "a-token-for-this-agent", "ledger": rig.world.location}

    async def main():
        async with connect(**remote) as client:
            buying = asyncio.create_task(client.do(**OSLO))
            await slow_merchant.arrival()
            preview = await client.dry_run("weather forecast", input={"city": "Bergen"})
            slow_merchant.open()
            return await buying, await client.do(**OSLO), await client.do(plan=preview)

    purchases = asyncio.run(main())
    assert [json.loads(one.delivery.body)["got"]["city"] for one in purchases] == ["Oslo", "Oslo", "Bergen"]
    assert ([one.is_repeat for one in purchases], rig.paid, rig.books) == ([False] * 3, 3 * PRICE, (3 * PRICE, 0))


def test_a_purchase_that_is_not_delivered_raises_with_its_outcome(rig, connect):
    async def main():
        async with connect() as client:
            await client.do("weather forecast", input={"city": "Oslo", "status": 500})

    with pytest.raises(tollmap.BuyError) as caught:
        asyncio.run(main())
    assert (caught.value.code, caught.value.outcome.delivery.status, rig.paid) == (
        BuyErrorCode.SETTLEMENT_PENDING,
        500,
        0,
    )


@pytest.mark.parametrize(
    ("step", "need"),
    [("describe", "weather forecast"), ("quote", "weather forecast"), ("quote", "translate text")],
    ids=["while choosing", "while quoting", "before a Permit2 approval"],
)
def test_nothing_is_signed_after_a_cancellation(rig, connect, monkeypatch, step, need):
    turnstile = Turnstile()
    monkeypatch.setattr(Broker, step, turnstile.before(getattr(Broker, step)))

    async def main():
        async with connect() as client:
            buying = asyncio.create_task(client.do(need, input={"city": "Oslo"}))
            await turnstile.arrival()
            assert await cancelled(buying)
            turnstile.open()
        assert (rig.merchant.payments, rig.paid, rig.books) == ([], 0, (0, 0))
        assert rig.anvil.web3.eth.get_transaction_count(rig.account.address) == 0
        async with connect() as client:
            return await client.do(need, input={"city": "Oslo"})

    assert (asyncio.run(main()).is_repeat, rig.paid) == (False, PRICE)


@pytest.mark.parametrize("key", [None, "first"])
def test_an_answer_paid_for_before_a_cancellation_goes_to_the_repeat(rig, connect, slow_merchant, key):
    async def main():
        async with connect() as client:
            buying = asyncio.create_task(client.do(**OSLO, key=key))
            await slow_merchant.arrival()
            assert await cancelled(buying)
            slow_merchant.open()
        assert rig.books == (PRICE, 0)
        async with connect() as client:
            return await client.do(**OSLO, key=key)

    repeat = asyncio.run(main())
    assert (repeat.is_repeat, json.loads(repeat.delivery.body)) == (True, {"got": {"city": "Oslo"}})
    assert (rig.paid, len(rig.merchant.payments)) == (PRICE, 1)


def test_an_async_hook_runs_on_the_loop_and_is_cancelled_with_the_purchase(rig, connect):
    async def main():
        questions = asyncio.Queue()

        async def approve(request):
            answer = asyncio.get_running_loop().create_future()
            questions.put_nowait((request, answer))
            return await answer

        async def asked():
            buying = asyncio.create_task(client.do(**OSLO))
            request, answer = await questions.get()
            assert request.details["input"] == OSLO["input"]
            return buying, answer

        async with connect(approve) as client:
            buying, answer = await asked()
            answer.set_result(False)
            with pytest.raises(tollmap.BuyError, match="NOT_APPROVED"):
                await buying
            buying, answer = await asked()
            assert await cancelled(buying)
            await asyncio.wait([answer], timeout=PATIENCE_SECONDS)
            assert (answer.cancelled(), rig.merchant.payments) == (True, [])
            buying, answer = await asked()
            answer.set_result(True)
            await buying

    asyncio.run(main())
    assert rig.paid == PRICE


def test_a_plain_hook_may_block_and_its_yes_comes_too_late_after_a_cancellation(rig, connect):
    turnstile = Turnstile()

    async def main():
        async with connect(turnstile.before(lambda _: True)) as client:
            buying = asyncio.create_task(client.do(**OSLO))
            await turnstile.arrival()
            assert await cancelled(buying)
            turnstile.open()

    asyncio.run(main())
    assert (rig.merchant.payments, rig.purchaser().latest(1)) == ([], [])


def test_the_blocking_client_refuses_an_async_hook(world):
    async def approve(_):
        return True

    with pytest.raises(tollmap.InputError, match="connect_async"):
        tollmap.connect(world.location, wallet=tollmap.Wallet({}, approve=approve))


def test_no_run_of_a_mandate_begins_after_a_cancellation(news, connect, monkeypatch):
    environment, url = news.environment(), news.offer(news.intent())
    turnstile = Turnstile()
    monkeypatch.setattr(Spender, "attempt", turnstile.before(Spender.attempt))

    async def approve(_):
        return True

    async def main():
        async with connect(approve, environment=environment) as client:
            accepting = asyncio.create_task(client.accept(url, services=environment["TOLLMAP_SERVICES"]))
            await turnstile.arrival()
            assert await cancelled(accepting)
            turnstile.open()
        assert news.transactions == 0
        async with connect(approve, environment=environment) as client:
            return await client.accept(url, services=environment["TOLLMAP_SERVICES"])

    assert (asyncio.run(main()).run.charged, news.earned) == (FEE * UNIT, FEE)
