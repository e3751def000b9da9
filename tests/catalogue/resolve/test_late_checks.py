import json
import threading
from dataclasses import replace

import pytest

from catalogue.intent.intent import parse_intent
from catalogue.resolve import late_checks
from catalogue.resolve.resolver import Resolver
from tests.support.offers import bazaar, fields

INTENT = parse_intent({"need": "weather forecast", "input": {"city": "Oslo"}, "constraints": {"includeExternal": True}})


@pytest.fixture
def plan_behind_misfits(world):
    """Plans where the one match that takes a city is the dearest of 3,000 with the same provider and words."""

    def plan():
        world.stock("https://a.example/forecast", extensions=bazaar(fields("city", city="string")))
        world.catalogue.refresh()
        snapshot = world.catalogue.follower.snapshot
        (fitting,) = snapshot.capabilities()
        misfits = [
            replace(
                fitting,
                target_id=1_000 + number,
                tool_id=f"misfit-{number}",
                options=(fitting.options[0]._replace(amount=1 + number),),
                input_schema_json=json.dumps(fields(f"point{number}")),
            )
            for number in range(2_999)
        ]
        snapshot.apply([(misfit.target_id, misfit) for misfit in misfits], world.now)
        resolver = Resolver(INTENT, world.catalogue.embedder, world.catalogue.judge, world.now)
        return fitting, resolver.plan(snapshot, threading.Lock())

    return plan


def test_an_input_that_fits_only_the_3000th_best_match_finds_it(plan_behind_misfits, monkeypatch):
    monkeypatch.setattr(late_checks, "_INPUT_SECONDS", 60)  # so that the machine's speed does not decide it
    fitting, plan = plan_behind_misfits()
    assert [(one.tool_id, one.input_checked) for one in plan.candidates] == [(fitting.tool_id, True)]
    assert (plan.eligible, plan.rejected_counts, plan.notices) == (1, {"INPUT_INVALID": 2_999}, [])


def test_a_match_that_there_was_no_time_to_check_says_so(plan_behind_misfits, monkeypatch):
    monkeypatch.setattr(late_checks, "_INPUT_SECONDS", 0)
    _, plan = plan_behind_misfits()
    assert {one.input_checked for one in plan.candidates} == {False}
    assert "limit on work" in plan.notices[-1]
