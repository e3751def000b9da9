"""From a fresh crawl to a labelled catalogue that a cautious profile can use."""

import csv
import json
from random import Random

import pytest

from catalogue.gates.remedies import named
from catalogue.intent.compose import compose
from catalogue.intent.intent import StandingProfile, parse_intent
from catalogue.intent.profile import Profile
from catalogue.query.storefront import Storefront
from tests.support import markets
from tests.support.commands import tollmap
from tests.support.hosts import paywall
from tests.support.offers import MEGA, option, policy

CAUTIOUS = {"policy": policy(categories={"allow": ["weather"]}), "intentDefaults": {"maxSideEffects": "read"}}


@pytest.mark.slow
def test_the_sheet_loads_back_and_what_is_adopted_stays_fixed(world, host, tmp_path):
    forecast = host.on("/forecast", paywall()) + "?units=metric"
    card = host.on("/card", paywall(description="=1+1 Buy a prepaid card"))
    world.crawl(forecast, card)
    (profile := tmp_path / "profile.json").write_text(json.dumps(CAUTIOUS))
    checking = "check-profile", profile, "--db", world.location
    assert "tollmap suggest-labels" in tollmap(*checking, exits=1).stdout

    sheet = tmp_path / "labels.csv"
    suggesting = "suggest-labels", sheet, "--db", world.location
    advice = tollmap(*suggesting).stdout
    rows = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines()))
    assert [(row["url"], row["side_effects"]) for row in rows] == [(card, "write"), (forecast, "")]
    assert (rows[0]["about"][:2], rows[1]["category"]) == ("'=", "weather")
    assert "may hold your review" in tollmap(*suggesting, exits=2).stderr

    world.crawl(toml=advice[advice.index("[[label]]") :])
    assert json.loads(tollmap(*checking, "--json").stdout)["eligible"] == 1

    host.on("/card", paywall(description="Weather forecast for a city"))
    world.now += 1_000
    world.crawl(everything=True)
    assert json.loads(tollmap(*checking, "--json").stdout)["eligible"] == 1


def test_each_rule_is_counted_by_itself(world):
    world.stock("https://a.example/forecast", labels={"category": "weather"})
    world.stock("https://b.example/forecast", option("90000"), labels={"category": "news"})
    world.stock("https://c.example/forecast", option(str(10**15), **MEGA), method="POST")
    profile = Profile.model_validate(CAUTIOUS | {"intentDefaults": {"maxSideEffects": "read", "maxCost": "10000"}})
    counts = Storefront(world.catalogue, StandingProfile(profile)).rule_counts()
    assert (counts.eligible, counts.capabilities, counts.why_none) == (1, 3, None)
    assert {one.rule: (one.stops, one.lacking_data) for one in counts.rules if one.stops} == {
        "categories": (2, 1),
        "maxSideEffects": (1, 0),
        "networks": (1, 0),
        "assets": (1, 0),
        "maxCost or maxPerRequest": (1, 0),
    }


def test_a_plan_names_the_rule_only_when_the_profile_admits_nothing(world):
    world.stock("https://a.example/forecast")
    said = world.resolve("translate a letter", {"profile": CAUTIOUS}).why_none
    assert said.startswith("The profile admits none of the catalogue's 1 API. The rule categories stops them all")
    assert "profile" not in world.resolve(intent={"profile": {"policy": policy()}}, maxCost="1").why_none


def test_every_gate_that_a_profile_can_set_has_a_name():
    random, names = Random(25), set()
    for _ in range(300):
        intent = parse_intent(
            {"need": "x", "constraints": markets.constraints(random), "profile": markets.profile(random)}
        )
        gates = compose(intent.constraints, intent.profile).gates
        names |= {named(gate).name for gate in gates.capability + gates.option}
    assert len(names) > 20
