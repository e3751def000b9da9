"""Prices and networks as people type them, and a profile that holds only defaults."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalogue.base.errors import InputError
from catalogue.intent.intent import InvalidIntent, parse_intent
from catalogue.intent.profile import Profile, for_spending
from catalogue.intent.typed import strict_constraints
from catalogue.model.payment.money import decimal_text
from tests.catalogue.query.test_storefront import mcp_says
from tests.support.commands import tollmap, tollmap_json
from tests.support.offers import BASE, MEGA, OTHER_TOKEN, SEPOLIA, SOLANA, USDC, option, policy


def in_asset(network, address, decimals):
    assets = [{"network": network, "address": address, "decimals": decimals}]
    return Profile.model_validate({"policy": policy(networks=[network], assets=assets)})


@given(st.integers(0, 10**15))
def test_dollars_become_the_same_value_in_whatever_unit_is_in_force(millionths):
    typed = {"maxCost": f"${decimal_text(millionths, 6)}"}
    assert strict_constraints(typed, None) == {"maxCost": str(millionths)}
    assert strict_constraints(typed, in_asset(BASE, USDC, 6)) == {"maxCost": str(millionths)}
    assert strict_constraints(typed, in_asset(*MEGA.values(), 18)) == {"maxCost": str(millionths * 10**12)}
    assert strict_constraints(typed, None, MEGA["asset"]) == {"maxCost": str(millionths * 10**12)}


def test_networks_go_by_their_names():
    typed = {"networks": ["Base", "base-sepolia", "solana_mainnet", "eip155:1"]}
    assert strict_constraints(typed, None) == {"networks": [BASE, SEPOLIA, SOLANA, "eip155:1"]}


@pytest.mark.parametrize(
    ("typed", "profile", "said"),
    [
        ({"maxCost": "0.01"}, None, r"'\$0.01' for dollars, or 10000 for the same"),
        ({"maxCost": 0.5}, None, r"'\$0.5' for dollars, or 500000"),
        ({"maxCost": "/bin/bash.01"}, None, "single quotes"),
        ({"maxCost": ""}, None, "single quotes"),
        ({"maxCost": "$0.0000001"}, None, "for dollars"),
        ({"maxCost": "$1", "asset": OTHER_TOKEN}, None, "not a known dollar stablecoin"),
        ({"maxCost": "$1"}, in_asset(BASE, OTHER_TOKEN, 6), "not a known dollar stablecoin"),
        ({"networks": ["bsae"]}, None, "did you mean base"),
    ],
)
def test_what_is_ambiguous_is_refused_with_both_forms(typed, profile, said):
    with pytest.raises(InputError, match=said):
        strict_constraints(typed, profile)


@pytest.mark.parametrize("constraints", [{"maxCost": "$0.01"}, {"networks": ["base"]}])
def test_a_json_intent_stays_strict(constraints):
    with pytest.raises(InvalidIntent):
        parse_intent({"need": "x", "constraints": constraints})


@pytest.mark.slow
def test_the_command_line_and_mcp_take_them(world, serve):
    world.stock("https://a.example/forecast")
    asking = ("resolve", "weather forecast", "--db", world.location)
    plan = tollmap_json(*asking, "--max-cost", "$0.01", "--networks", "base,solana")["plan"]
    assert (plan["constraints"]["maxCost"], plan["constraints"]["networks"]) == ("10000", [BASE, SOLANA])
    assert "'$0.01' for dollars, or 10000" in tollmap(*asking, "--max-cost", "0.01", exits=2).stderr
    server = serve()
    for cost, said in (("$0.01", '"selected":"a.example'), ("$0.001", '"selected":null'), ("0.01", "for dollars")):
        typed = {"maxCost": cost, "networks": ["base"]}
        assert said in mcp_says(server, "tollmap_resolve", need="weather forecast", constraints=typed)


def test_a_profile_of_defaults_alone_binds_in_its_own_unit_and_cannot_buy(world):
    cheap = world.stock("https://a.example/forecast", option(str(10**15), **MEGA))
    world.stock("https://b.example/weather", option(str(10**17), **MEGA))
    profile = {"intentDefaults": {"maxCost": 5000}}
    assert world.urls(intent={"profile": profile}) == [cheap]
    assert world.urls(intent={"profile": profile}, asset=MEGA["asset"], maxCost=str(10**18)) == [cheap]
    assert world.urls(intent={"profile": profile}, maxCost="999") == []
    assert world.urls(intent={"profile": {"intentDefaults": {"asset": USDC}}}, asset=MEGA["asset"]) == []
    with pytest.raises(InputError, match="needs a profile with a policy"):
        for_spending(Profile.model_validate(profile))
    with pytest.raises(InvalidIntent, match="needs a policy, or intentDefaults"):
        parse_intent({"need": "x", "profile": {}})
