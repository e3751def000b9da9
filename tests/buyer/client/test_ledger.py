from random import Random

import pytest

from buyer.client.ledger import Charge, Ledger
from buyer.errors import BuyError
from buyer.journal import Journal, Operation
from catalogue.base.clock import DAY, HOUR, MINUTE
from catalogue.intent.intent import parse_intent
from catalogue.intent.policy import Policy
from tests.support.offers import BASE, MEGA, USDC, option, policy

pytestmark = pytest.mark.storage


class Probe(Operation):
    KIND = "test"


def ledger_for(world, budgets, session="default", **rules):
    return Ledger(world.database, Policy.model_validate(policy(budgets=budgets, **rules)), world.clock, session)


def reserve(ledger, amount, name="a.example", network=BASE, asset=USDC):
    """The operation's id, or None if the budget refuses."""
    record = Probe(owner="x", key="")
    record.key = record.id
    try:
        with Journal(ledger.database, Probe, ledger.clock).step(record, "reserved") as connection:
            ledger.reserve(connection, record.id, Charge(name, name, name, name, name, network, asset.lower(), amount))
    except BuyError:
        return None
    return record.id


def settle(ledger, operation, charged):
    with ledger.database.write() as connection:
        ledger.settle(connection, operation, charged)


@pytest.mark.parametrize("scope", ["perMerchant", "perResource", "perProvider", "perTool", "perCategory"])
def test_a_scoped_budget_binds_each_by_itself(world, scope):
    ledger = ledger_for(world, {scope: {"daily": 10}})
    assert [bool(reserve(ledger, *spend)) for spend in ((10, "a"), (1, "a"), (10, "b"))] == [True, False, True]


def test_a_reservation_never_ages_out_and_a_charge_does(world):
    ledger = ledger_for(world, {"hourly": 2**255})
    held = reserve(ledger, 2**255)
    world.now += 9 * DAY
    assert reserve(ledger, 1) is None
    settle(ledger, held, 2**255 - 1)
    world.now += HOUR - 1
    assert reserve(ledger, 2) is None
    world.now += 1
    assert reserve(ledger, 2**255)


def test_sessions_agents_and_units_are_counted_apart(world):
    budgets = {"session": 10}
    settle(first := ledger_for(world, budgets), reserve(first, 10), 10)
    world.now += 9 * DAY
    mega = [{"network": MEGA["network"], "address": MEGA["asset"], "decimals": 18}]
    assert reserve(ledger_for(world, budgets), 1) is None
    assert reserve(ledger_for(world, budgets, session="next"), 10)
    assert reserve(ledger_for(world, budgets, agentId="other"), 10)
    assert reserve(ledger_for(world, budgets, assets=mega), 10, **MEGA)


def test_no_sequence_of_spends_passes_a_window(world):
    random, ledger, held, paid = Random(8), ledger_for(world, {"hourly": 100, "daily": 600}), {}, []
    for _ in range(300):
        world.now += random.choice([0, MINUTE, 20 * MINUTE])
        if operation := reserve(ledger, amount := random.randint(0, 60)):
            held[operation] = amount
        if held and random.random() < 0.6:
            operation = random.choice(list(held))
            paid.append((world.now, random.randint(0, held.pop(operation))))
            settle(ledger, operation, paid[-1][1])
        for span, limit in ((HOUR, 100), (DAY, 600)):
            assert sum(held.values()) + sum(amount for at, amount in paid if at > world.now - span) <= limit
    assert sum(amount for _, amount in paid) > 1_000


def test_a_plan_leaves_out_what_the_budget_cannot_cover(world):
    world.stock("https://a.example/forecast", option("10"))
    other = world.stock("https://b.example/forecast", option("20"))
    reserve(ledger := ledger_for(world, {"perProvider": {"daily": 20}}), 11)
    intent = parse_intent({"need": "weather forecast", "limit": 1, "constraints": {"includeExternal": True}})
    plan = world.catalogue.resolve(intent.with_budgets_left(ledger.remainders()))
    assert (plan.selected.url, plan.eligible, plan.rejected_counts) == (other, 1, {"BUDGET_EXCEEDED": 1})
