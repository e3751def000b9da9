import json
from random import Random

import pytest

from catalogue.intent.compose import compose
from catalogue.intent.intent import InvalidIntent, parse_intent
from tests.support import markets, plain
from tests.support.offers import BASE, MEGA, OTHER_TOKEN, USDC, USDG, option, policy

URL = "https://api.a.example/forecast"
CAUTIOUS = {
    "policy": {
        "id": "cautious",
        "agentId": "research-03",
        "networks": [USDG["network"]],
        "assets": [{"network": USDG["network"], "address": USDG["asset"], "decimals": 6}],
        "schemes": ["exact"],
        "maxPerRequest": "5000",
        "budgets": {"hourly": "500000", "daily": "5000000"},
        "providers": {"block": ["untrusted.*"]},
        "maxAuthorizationLifetimeSeconds": 300,
    },
    "intentDefaults": {"receiptRequired": True, "requiredFreshnessMs": 600_000},
}


def limits(request, profile=None):
    intent = parse_intent({"need": "x", "constraints": request} | ({"profile": profile} if profile else {}))
    return compose(intent.constraints, intent.profile)


def test_asking_for_more_than_the_profile_allows_does_not_widen_it(world):
    own = {"first_party": True, "evidence": ["receipt"]}
    fits = world.stock(URL, option("5000", **USDG), labels=own)
    world.stock("https://b.example/forecast", option("5001", **USDG), labels=own)
    world.stock("https://untrusted.example/forecast", option("1", **USDG), labels=own)
    plan = world.resolve(intent={"profile": CAUTIOUS}, maxCost="1000000", receiptRequired=False)
    assert (plan.constraints["maxCost"], [candidate.url for candidate in plan.candidates]) == ("5000", [fits])


@pytest.mark.parametrize(
    ("key", "standing", "asked", "effective"),
    [
        ("allowedTools", ["a.*", "b"], ["a.b*", "a.c", "*"], ["a.*", "b", "a.b*", "a.c"]),
        ("allowedTools", ["a*"], ["b*"], []),
        ("allowedProviders", ["a.example"], ["api.a.example", "b.example"], ["api.a.example"]),
        ("blockedTools", ["a"], ["b"], ["a", "b"]),
        ("minSuccessRate", 0.9, 0.5, 0.9),
        ("maxSideEffects", "read", "write", "read"),
        ("evidenceRequired", ["a"], True, ["a"]),
        ("includeExternal", False, True, False),
    ],
)
def test_effective_constraints(key, standing, asked, effective):
    assert limits({key: asked}, {"policy": policy(), "intentDefaults": {key: standing}}).shown[key] == effective


@pytest.mark.parametrize(
    ("rules", "stated", "code"),
    [
        ({"maxActualSettlement": 4999}, {}, "COST_EXCEEDED"),
        ({"maxAuthorizedAmount": 4999}, {"scheme": "upto"}, "COST_EXCEEDED"),
        ({"budgets": {"perTool": {"session": 4999}}}, {}, "COST_EXCEEDED"),
        ({"budgets": {"perCategory": {"daily": 9999}}}, {}, "POLICY_UNVERIFIABLE"),
        ({}, {"asset": OTHER_TOKEN}, "ASSET_INCOMPATIBLE"),
        ({"merchants": {"block": ["https://API.a.example"]}}, {}, "MERCHANT_NOT_ALLOWED"),
        ({"resources": {"block": ["https://api.a.example:443/fore*"]}}, {}, "RESOURCE_NOT_ALLOWED"),
        ({"categories": {"block": ["gambling"]}}, {}, "CATEGORY_NOT_ALLOWED"),
        ({"facilitators": ["https://f.example"]}, {}, "FACILITATOR_NOT_ALLOWED"),
        ({"allowedPayTo": [OTHER_TOKEN]}, {}, "PAYEE_NOT_ALLOWED"),
        ({"maxPaymentTimeoutSeconds": 59}, {}, "AUTHORIZATION_TOO_LONG"),
        ({"allowPermit2Approval": False}, {"extra": {"assetTransferMethod": "permit2"}}, "PERMIT2_NOT_ALLOWED"),
        ({"maxPermit2Approval": 4999}, {"scheme": "upto"}, "PERMIT2_NOT_ALLOWED"),
        ({}, {"scheme": "upto", "extra": {}}, "SCHEME_INCOMPATIBLE"),
        ({}, {"scheme": "batch-settlement"}, "SCHEME_INCOMPATIBLE"),
        ({}, {"extra": {"name": "GatewayWalletBatched", "verifyingContract": OTHER_TOKEN}}, "SCHEME_INCOMPATIBLE"),
        ({}, {"extra": {"assetTransferMethod": "erc7710"}}, "SCHEME_INCOMPATIBLE"),
        ({"maxAuthorizationLifetimeSeconds": 29}, {}, "AUTHORIZATION_TOO_LONG"),
        ({"minHealth": {"failureRate": 0.5}}, {}, "SUCCESS_RATE_TOO_LOW"),
        ({"minHealth": {"latencyMs": 49}}, {}, "LATENCY_EXCEEDED"),
        ({"minDiscoveryFreshnessSeconds": 1}, {}, "STALE"),
        ({"requiredReceiptCapabilities": ["block_pinned"]}, {}, "RECEIPT_UNAVAILABLE"),
        ({"requireOperationalFacilitator": True}, {}, "POLICY_UNVERIFIABLE"),
        ({"requireReceiptVersion": 1}, {}, "RECEIPT_UNAVAILABLE"),
    ],
)
def test_a_plan_never_proposes_what_the_policy_refuses(world, rules, stated, code):
    world.stock(URL, option(**stated))
    world.now += 1_001
    assert world.urls() == [URL]
    assert world.resolve(intent={"profile": {"policy": policy(**rules)}}).rejected_counts == {code: 1}


def asset(network, address, decimals):
    return {"network": network, "address": address, "decimals": decimals}


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        ({"maxPerRequests": 1}, "did you mean maxPerRequest?"),
        ({"budgets": {"perTool": {"dayly": 1}}}, "did you mean daily?"),
        ({"maxPerRequest": 0.5}, "string of digits"),
        ({"merchants": {"block": [OTHER_TOKEN]}}, "use allowedPayTo"),
        ({"assets": [asset(BASE, USDC, 18)]}, "has 6 decimals"),
        ({"assets": [asset(BASE, USDC, 6), asset(*MEGA.values(), 18)]}, "one unit"),
        ({"assets": [asset(BASE, USDC, 6), asset(BASE, OTHER_TOKEN, 6)]}, "one unit"),
    ],
)
def test_a_wrong_policy_is_refused_with_the_fix(rules, said):
    with pytest.raises(InvalidIntent) as caught:
        limits({}, {"policy": policy(**rules)})
    assert said in str(caught.value)


def test_a_composition_allows_exactly_what_each_side_allows_alone():
    random, allowed = Random(3), 0
    for _ in range(400):
        request, profile = markets.constraints(random), markets.profile(random)
        gates = limits(request, profile).gates
        for number in range(25):
            capability = markets.capability(random, number)
            route = gates.check(capability, markets.NOW).route
            options = plain.passing_options(capability, request, profile, markets.NOW)
            assert (route is not None) == bool(options), (request, profile, capability)
            if route is not None:
                assert json.loads(capability.accepts_json)[route] in options
                allowed += 1
    assert allowed > 100
