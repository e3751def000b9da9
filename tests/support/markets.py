"""Random capabilities, constraints and profiles, drawn from few values so that edges are often hit."""

import json

from catalogue.base.clock import DAY
from catalogue.model.capability import Capability
from catalogue.model.health import HealthSample, pack
from catalogue.model.payment.terms import Option
from tests.support.offers import BASE, MEGA, OTHER_TOKEN, PAYEE, SEPOLIA, SEPOLIA_USDC, USDC, option

NOW = 20_000 * DAY
AMOUNTS = [0, 4_999, 5_000, 5_001, 5 * 10**15, 5 * 10**15 + 1, 2**63, 2**64, 2**64 + 1, 2**256 - 2, 2**256 - 1]
TOKENS = [(BASE, USDC), (BASE, USDC.lower()), (SEPOLIA, SEPOLIA_USDC), (BASE, OTHER_TOKEN), tuple(MEGA.values())]
NETWORKS, SCHEMES = [BASE, SEPOLIA, MEGA["network"]], ["exact", "upto", "batch-settlement"]
HOSTS = ["a.example", "api.a.example", "ab.example", "b.example"]
PROVIDERS, TOOLS = [*HOSTS, "A*", "a.*", "api.*", "*", "own"], ["t1", "t1*", "T2*", "t10", "*"]
AGES = [0, 1_000, 1_001, 30 * DAY, 30 * DAY + 1]
UNITS = [
    [(BASE, USDC, 6)],
    [(BASE, USDC, 6), (SEPOLIA, SEPOLIA_USDC, 6)],
    [(*MEGA.values(), 18)],
    [(BASE, OTHER_TOKEN, 2)],
]


def some(random, values):
    return [value for value in values if random.random() < 0.7]


def few(random, values):
    return [value for value in values if random.random() < 0.2]


def keep(random, share, **values):
    return {key: value for key, value in values.items() if random.random() < share}


def capability(random, number):
    def recent(most):
        times = sorted(NOW - random.choice(AGES) for _ in range(random.randint(0, most)))
        return pack(HealthSample(at, random.choice([None, 100, 100, 100, 101])) for at in times)

    accepts = [
        option(str(random.choice(AMOUNTS)), network=network, asset=asset, scheme=random.choice(SCHEMES))
        | {"payTo": random.choice([PAYEE, OTHER_TOKEN]), "maxTimeoutSeconds": random.choice([300, 301])}
        for network, asset in random.choices(TOKENS, k=random.randint(1, 3))
    ]
    host = random.choice(HOSTS)
    return Capability(
        target_id=number,
        tool_id=f"T{number}",
        method="GET",
        url=f"https://{host}/forecast/{number}",
        host=host,
        domain=host.removeprefix("api."),
        provider=random.choice([host.removeprefix("api."), "own"]),
        options=tuple(map(Option.of, accepts)),
        accepts_json=json.dumps(accepts),
        observed_at=NOW - random.choice(AGES),
        description="Weather forecast",
        first_party=random.random() < 0.6,
        category=random.choice([None, "weather", "news"]),
        side_effects=random.choice(["none", "read", "write"]),
        evidence=frozenset(some(random, ["receipt", "audited"])),
        recent_probe=recent(9),
        recent_paid=recent(1),
        schema_since=random.choice([None, *(NOW - age for age in AGES)]),
        breaking_at=tuple(NOW - age for age in few(random, AGES)),
    )


def constraints(random, assets=(USDC, OTHER_TOKEN, MEGA["asset"])):
    return keep(random, 0.6, maxCost=str(random.choice(AMOUNTS)), includeExternal=random.random() < 0.9) | keep(
        random,
        0.13,
        asset=random.choice(assets),
        networks=some(random, NETWORKS),
        schemes=some(random, SCHEMES),
        allowedProviders=few(random, PROVIDERS * 2),
        blockedProviders=few(random, PROVIDERS[:4]),
        allowedTools=few(random, TOOLS * 2),
        blockedTools=few(random, TOOLS),
        categories=some(random, ["weather", "news"]),
        maxSideEffects=random.choice(["none", "read", "write"]),
        receiptRequired=random.random() < 0.5,
        evidenceRequired=random.choice([True, False, [], ["receipt"], ["block_pinned", "audited"]]),
        requiredFreshnessMs=random.choice(AGES),
        maxLatencyMs=random.choice([99, 100, 101]),
        minSuccessRate=random.choice([0, 0.6, 0.8, 1]),
        requireStableSchemaForMs=random.choice(AGES),
        maxBreakingChanges30d=random.randint(0, 2),
        deliveredWithinMs=random.choice(AGES),
    )


def profile(random):
    assets = [dict(zip(("network", "address", "decimals"), asset, strict=True)) for asset in random.choice(UNITS)]
    policy = {"networks": some(random, NETWORKS * 2), "assets": assets, "schemes": some(random, SCHEMES * 2)} | keep(
        random,
        0.25,
        maxPerRequest=random.choice(AMOUNTS),
        maxAuthorizedAmount=str(random.choice(AMOUNTS)),
        budgets={"daily": random.choice(AMOUNTS)},
        providers=keep(random, 0.5, allow=few(random, PROVIDERS * 2), block=few(random, HOSTS)),
        merchants=keep(random, 0.5, allow=some(random, HOSTS), block=few(random, HOSTS)),
        tools=keep(random, 0.5, allow=some(random, TOOLS), block=few(random, TOOLS)),
        allowedPayTo=[PAYEE],
        maxAuthorizationLifetimeSeconds=random.choice([20, 300, 300]),
    )
    return {"policy": policy, "intentDefaults": constraints(random, [asset["address"] for asset in assets])}
