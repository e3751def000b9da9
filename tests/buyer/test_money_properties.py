"""Under any mix of dishonest merchants, kills and RPC faults, the budget holds and the books cover what was taken.

Whatever was paid for can be had afterwards, and no action runs twice.
"""

from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import replace
from random import Random

import pytest

from buyer.client.orders import Order
from buyer.errors import BuyError
from buyer.journal import Journal
from catalogue.intent.constraints import Constraints
from catalogue.store.crawl.outcomes import record_delivery
from tests.chain.faulty_rpc import HTML, NULL, FaultyRpc, refusal
from tests.chain.stalls import FORECAST, Stall
from tests.support.hosts import reply

BUDGET = 150_000
ANSWERS = [FORECAST, FORECAST, reply(500), reply(400), reply(402), reply(200, b""), lambda request: None]
RPC_FAULTS = [HTML, NULL, reply(503), refusal(-32000, "busy"), refusal(-32601, "unknown method")]
BAD_POLLS = [reply(202), reply(404), reply(403), reply(522), reply(200, {"status": "running"}), None]
WORDINGS = ["send an SMS", "Send an SMS", "send a text message to a phone number"]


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


@pytest.fixture
def steps_left(monkeypatch):
    """The process is killed after that many steps of the journal. With 0 it is never killed."""
    step, steps_left = Journal.step, [0]

    @contextmanager
    def step_then_perhaps_die(journal, record, name):
        with step(journal, record, name) as connection:
            yield connection
        steps_left[0] -= 1
        if steps_left[0] == 0 and name != "collected":
            raise Killed

    monkeypatch.setattr(Journal, "step", step_then_perhaps_die)
    return steps_left


@pytest.mark.parametrize("seed", range(4))
def test_the_budget_holds_and_the_books_cover_the_chain(rig, hosts, steps_left, seed):
    random, faults = Random(seed), Random(seed)
    market, rpc = Market(rig, hosts, random), FaultyRpc(rig.anvil, hosts())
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


class Sender(Stall):
    """It sells an action. `sent` has, for each errand, the result of each time that anyone carried it out."""

    def __init__(self, rig, host, amount, random, sent):
        description = "Send an SMS text message to a phone number"
        super().__init__(rig, host, self.answer_payment, amount, "POST /sms", description=description)
        self.random, self.sent, self.manner, self.unfinished, self.was_paid = random, sent, "at once", set(), False
        self.on_payment = self.take
        host.on("POST /sms", self.serve)
        host.on("/jobs/*", self.poll)

    def serve(self, request):
        is_quote = "payment-signature" not in request.headers
        if is_quote and self.manner == "busy":
            return reply(429)
        if is_quote and self.manner == "free":
            return reply(200, self.act(request))
        return self._serve(request)

    def take(self, payment):
        self.was_paid = False
        with suppress(Exception):  # a payment that was sent twice is settled once
            self.settle(payment)
            self.was_paid = True

    def answer_payment(self, request):
        if not self.was_paid or self.manner == "broken":
            return reply(500 if self.was_paid else 402)
        result, number = self.act(request), request.json["number"]
        if self.manner == "slow job":
            self.unfinished.add(number)
        status = {"at once": 200, "redirect": 302}.get(self.manner, 202)
        return reply(200, result) if status == 200 else reply(status, {"job": number}, location=f"/jobs/{number}")

    def act(self, request):
        results = self.sent[request.json["number"]]
        results.append(b"sent " + self.random.randbytes(8).hex().encode())
        return results[-1]

    def poll(self, request):
        number = int(request.path.rpartition("/")[2])
        if number in self.unfinished or self.random.random() < 0.2:
            return self.random.choice(BAD_POLLS)
        return reply(200, self.sent[number][0])


@pytest.mark.parametrize("seed", range(3))
def test_no_action_runs_twice_and_every_result_can_be_had(rig, hosts, steps_left, seed):
    random, faults, sent = Random(seed), Random(seed), defaultdict(list)
    senders = [Sender(rig, hosts(), amount, Random(seed), sent) for amount in ("1000", "2000", "30000")]
    rig.world.crawl(*(f"POST {sender.url}" for sender in senders))
    rpc = FaultyRpc(rig.anvil, hosts())
    rig.use(rpc.networks)
    rig.wait_for_answers(0.5)
    had = {}

    def try_to_send(number, need):
        planned, earned = rig.world.urls(need)[:1], senders[2].earned
        with suppress(Killed, BuyError):
            had[number] = rig.buy(need, number=number).delivery.body
        is_resumed = any(purchase.is_repeat for purchase in rig.purchaser().latest(1))
        assert senders[2].earned == earned or planned == [senders[2].url] or is_resumed

    for number in range(14):
        for sender in senders:
            target_id = rig.world.catalogue.capability(sender.tool).target_id
            with rig.world.database.write() as connection:
                record_delivery(connection, target_id)  # or soon all would be set aside
            sender.manner = random.choice(["at once", "job", "slow job", "redirect", "free", "busy", "broken"])
        rate = random.choice([0, 0.05])
        rpc.fault = lambda call, rate=rate: faults.random() < rate and faults.choice(RPC_FAULTS[:4])
        for kill_at in (random.randint(1, 16), random.randint(1, 16), 0):
            steps_left[0] = kill_at
            if number not in had:
                try_to_send(number, random.choice(WORDINGS))
        assert rig.paid <= sum(rig.books)
        assert len(sent[number]) <= 1

    rpc.fault, steps_left[0] = lambda call: None, 0
    rig.wait_for_answers(60)
    for sender in senders:
        sender.unfinished.clear()
    for purchase in rig.purchaser().latest(100):
        for number in sent.keys() - had.keys():
            with suppress(BuyError):
                if purchase.has_input_of(Order(None, None, {"number": number}, Constraints())):
                    had[number] = rig.buy("", purchase.key, tool=purchase.tool_id, number=number).delivery.body
    assert {number: [body] for number, body in had.items()} == {number: one for number, one in sent.items() if one}
    assert len(had) > 6
