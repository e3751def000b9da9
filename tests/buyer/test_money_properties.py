"""Under any mix of dishonest merchants, kills and RPC faults, the budget holds and the books cover what was taken."""

from contextlib import contextmanager, suppress
from dataclasses import replace
from random import Random

import pytest

from buyer.errors import BuyError
from buyer.journal import Journal
from tests.chain.faulty_rpc import HTML, NULL, FaultyRpc, refusal
from tests.chain.stalls import FORECAST, Stall
from tests.support.hosts import reply

BUDGET = 150_000
ANSWERS = [FORECAST, FORECAST, reply(500), reply(400), reply(402), reply(200, b""), lambda request: None]
RPC_FAULTS = [HTML, NULL, reply(503), refusal(-32000, "busy"), refusal(-32601, "unknown method")]


class Killed(BaseException):
    """Nothing in the product catches it, so that no later step runs, as after a SIGKILL."""


class Market:
    def __init__(self, rig, hosts, random):
        self.random, self.delayed = random, []
        self.disguise = rig.anvil.deploy("Disguise")
        self.stalls = [Stall(rig, hosts()), Stall(rig, hosts()).metered(), Stall(rig, hosts()).metered(self.disguise)]
        rig.world.crawl(*(stall.url for stall in self.stalls))

    def any_stall(self):
        stall = self.random.choice(self.stalls)
        stall.answer = self.random.choice(ANSWERS)
        conduct = self.random.choice([self.take, self.take, self.delay, self.refuse])
        stall.on_payment = lambda payment: conduct(stall, payment)
        return stall

    def take(self, stall, payment):
        charge = self.random.choice([1, 4_000, 10_000])
        with suppress(Exception):  # a payment that was sent twice is settled once
            if stall is self.stalls[2]:
                stall.settle_in_disguise(self.disguise, payment, charge)
            else:
                stall.settle(payment, charge)
        if stall is not self.stalls[0]:
            stall.send_decoy(payment)

    def delay(self, stall, payment):
        self.delayed.append((stall, payment))

    def refuse(self, stall, payment):
        pass

    def take_some_late(self):
        while self.delayed and self.random.random() < 0.5:
            self.take(*self.delayed.pop(0))


@pytest.mark.parametrize("seed", range(4))
def test_the_budget_holds_and_the_books_cover_the_chain(rig, hosts, monkeypatch, seed):
    random, faults = Random(seed), Random(seed)
    market, rpc = Market(rig, hosts, random), FaultyRpc(rig.anvil, hosts())
    step, steps_left = Journal.step, [0]

    @contextmanager
    def step_then_perhaps_die(journal, record, name):
        with step(journal, record, name) as connection:
            yield connection
        steps_left[0] -= 1
        if steps_left[0] == 0 and name != "collected":
            raise Killed

    monkeypatch.setattr(Journal, "step", step_then_perhaps_die)
    rules = {"budgets": {"daily": BUDGET}}
    service = replace(rig.broker, networks=rpc.networks, settle_seconds=0)
    purchaser = rig.purchaser(rules, service, networks=rpc.networks)
    for number in range(30):
        stall, key, rate = market.any_stall(), random.choice([None, f"key{number}"]), random.choice([0, 0, 0.1])
        rpc.fault = lambda call, rate=rate: faults.random() < rate and faults.choice(RPC_FAULTS)
        steps_left[0] = random.randint(1, 20)
        for _attempt in range(2):
            with suppress(Killed):
                with suppress(BuyError):
                    rig.buy(tool=stall.tool, key=key, using=purchaser, number=number)
                break
        market.take_some_late()
        assert rig.paid <= sum(rig.books) <= BUDGET
    steps_left[0] = 0
    rig.anvil.pass_time(400)
    rig.purchaser(rules).watch()
    spent, held = rig.books
    assert (0 < rig.paid <= spent <= BUDGET, held) == (True, 0)
    signatures = {}
    for stall in market.stalls:
        for request in stall.host.log:
            if "payment-signature" in request.headers:
                signatures.setdefault(request.query["number"], set()).add(request.headers["payment-signature"])
    assert len(signatures) > 8
    assert [number for number, signed in signatures.items() if len(signed) > 1] == []
