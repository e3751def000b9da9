"""Where an API stands for a need, and why gates stop one, in a person's words."""

import re
from dataclasses import replace
from random import Random

import pytest

from catalogue.base.clock import DAY
from catalogue.gates.gates import DELIVERS
from catalogue.intent.compose import compose
from catalogue.intent.intent import parse_intent
from catalogue.model.cautions import Deliveries
from tests.support import markets
from tests.support.commands import tollmap
from tests.support.offers import bazaar, fields, option

MINE, RIVAL = "https://mine.example/forecast", "https://rival.example/forecast"


def placed(world, url=MINE, need="weather forecast", intent=None, **constraints):
    document = {"need": need, "constraints": {"includeExternal": True} | constraints} | (intent or {})
    return world.catalogue.placing(parse_intent(document), world.verdict(url).tool_id)


def test_a_near_equal_rival_is_named_with_its_advantage(world):
    world.stock(MINE)
    assert (placed(world).outcome, placed(world).ahead) == ("selected", [])
    world.stock(RIVAL, option("10"))
    assert (placed(world).outcome, [one.url for one in placed(world).ahead]) == ("candidate", [RIVAL])
    assert "the first is cheaper." in placed(world).message

    world.fail(RIVAL)
    assert "the first fails less often." in placed(world, RIVAL).message
    assert [[caution.code for caution in one.cautions] for one in world.resolve().candidates] == [[], ["PROBE_FAILED"]]


def test_a_merchant_behind_a_rival_learns_by_how_much_and_what_would_change_it(world):
    need, mine = "hourly weather forecast for a city", "https://mine.example/v1/data"
    world.stock(RIVAL, description="Hourly weather forecast for a city", extensions=bazaar(fields(city="string")))
    world.stock(mine, option("100"), description="Climate figures and outlooks")
    before = placed(world, mine, need)
    leader = before.ahead[0]
    assert f"at {int(before.confidence * 100)}%, behind {RIVAL} at {int(leader.confidence * 100)}%" in before.message
    assert before.advice[0].startswith("Its description says less about this job")
    advice = " ".join(before.advice)
    assert 'does not have "hourly", "weather", "forecast" or "city"' in advice
    assert "declares no input schema" in advice
    assert "It costs $0.0001, and the other $0.005. Price counts only among APIs that are sure" in advice

    world.stock(mine, option("100"), description="Hourly weather forecast for a city")
    promised = int(re.search(r"would be at (\d+)%", before.advice[0])[1])
    after = placed(world, mine, need)
    assert (after.outcome, after.advice) == ("selected", [])
    assert after.confidence * 100 == pytest.approx(promised, abs=3)


def test_a_gate_or_the_input_that_stops_it_is_named(world):
    world.stock(MINE, extensions=bazaar(fields("city", city="string")))
    assert "It costs $0.005 and your limit is $0.001." in placed(world, maxCost="1000").message
    assert "input.city is required" in placed(world, intent={"input": {"town": "Oslo"}}).message


def test_another_job_a_copy_and_a_fixed_argument_are_told_apart(world):
    world.stock(MINE)
    assert placed(world, need="translate a contract into German").outcome == "left_out"
    fixed = world.stock("https://fixed.example/forecast?city=london", extensions=bazaar(fields(city="string")))
    assert "Its URL fixes 'london'" in placed(world, fixed).message
    copies = [
        world.stock(f"https://farm.example/tides/{n}", option(str(n + 1)), description="Tide tables") for n in range(9)
    ]
    assert "counts as a copy of" in placed(world, copies[-1], "tide tables").message


@pytest.mark.slow
def test_the_command(world):
    world.stock(MINE)
    world.stock(RIVAL, option("10"))
    asking = ("why", f"<{MINE}/>", "--db", world.location)
    assert RIVAL in tollmap(*asking, "--need", "weather forecast").stdout
    assert "your limit is $0.001" in tollmap(*asking, "--need", "weather forecast", "--max-cost", "$0.001").stdout
    assert "Add --need" in tollmap(*asking, "--max-cost", "$1").stderr


@pytest.mark.parametrize(
    ("constraints", "said"),
    [
        ({"maxCost": "1000"}, "It costs $0.005 and your limit is $0.001."),
        ({"networks": ["eip155:137", "eip155:1"]}, "It is paid on Base, and the limits allow Polygon or Ethereum."),
        ({"requireStableSchemaForMs": 7 * DAY}, "Its schema is known to be unchanged for 2 days, and you want 7 days."),
        ({"requiredFreshnessMs": 3_600_000}, "It was last verified 2 days ago, and your limit is 1 hour."),
        ({"maxLatencyMs": 10}, "It takes up to 50 ms (p95), and your limit is 10 ms."),
    ],
)
def test_a_reason_is_in_a_persons_units(world, constraints, said):
    world.stock(MINE, extensions=bazaar(fields(city="string")))
    world.now += 2 * DAY
    assert [reason.message for reason in world.resolve(**constraints).rejected[0].reasons] == [said]


def test_every_gate_has_a_sentence():
    random, codes = Random(18), set()
    for number in range(1_500):
        profile = {"profile": markets.profile(random)} if number % 2 else {}
        intent = parse_intent({"need": "x", "constraints": markets.constraints(random)} | profile)
        gates = compose(intent.constraints, intent.profile).gates + DELIVERS
        deliveries = Deliveries(1, 0, markets.NOW + 1) if number % 9 == 0 else Deliveries()
        capability = replace(markets.capability(random, number), deliveries=deliveries)
        for objection in gates.check(capability, markets.NOW).objections:
            assert objection.message.endswith(".") and not re.search(r"None|[{\[]|\.\.", objection.message), objection
            codes.add(objection.code)
    assert len(codes) > 20
