"""The documented gates, written out again as simply as possible and sharing no rule with the product."""

import json
import math
from fractions import Fraction

from catalogue.model.health import unpack
from catalogue.model.payment.money import stablecoin

MONTH = 30 * 86_400_000


def evidence_of(c):
    return c.evidence - {"receipt"} | {"route_evidence", "block_pinned"} | ({"receipt"} if c.first_party else set())


def matches(entries, *names):
    return any(
        name.lower().startswith(entry.lower()[:-1]) if entry.endswith("*") else name.lower() == entry.lower()
        for entry in entries
        for name in names
        if name
    )


def kinds_of_samples(capability, now):
    recent = (unpack(capability.recent_probe), unpack(capability.recent_paid))
    return [kept for samples in recent if (kept := [ms for at, ms in samples if at >= now - MONTH])]


def capability_passes(capability, wanted, now):
    c, kinds = capability, kinds_of_samples(capability, now)
    latencies = [passed for kind in kinds if (passed := sorted(ms for ms in kind if ms is not None))]
    rules = {
        "includeExternal": lambda include: include or c.first_party,
        "allowedProviders": lambda entries: matches(entries, c.provider, c.domain, c.host),
        "blockedProviders": lambda entries: not matches(entries, c.provider, c.domain, c.host),
        "allowedTools": lambda entries: matches(entries, c.tool_id),
        "blockedTools": lambda entries: not matches(entries, c.tool_id),
        "categories": lambda names: c.category in names,
        "maxSideEffects": lambda most: "none read write".index(c.side_effects) <= "none read write".index(most),
        "receiptRequired": lambda needed: not needed or c.first_party,
        "evidenceRequired": lambda needed: needed is True or set(needed or ()) <= evidence_of(c),
        "requiredFreshnessMs": lambda window: now - c.observed_at <= window,
        "maxLatencyMs": lambda most: latencies and all(ms[math.ceil(len(ms) * 0.95) - 1] <= most for ms in latencies),
        "minSuccessRate": lambda least: (
            any(len(kind) >= 5 for kind in kinds)
            and all(1 - Fraction(kind.count(None), len(kind)) >= Fraction(str(least)) for kind in kinds)
        ),
        "deliveredWithinMs": lambda span: any(ms is not None and now - at <= span for at, ms in unpack(c.recent_paid)),
        "requireStableSchemaForMs": lambda span: c.schema_since is not None and now - c.schema_since >= span,
        "maxBreakingChanges30d": lambda most: (
            c.schema_since is not None and len([at for at in c.breaking_at if at >= now - MONTH]) <= most
        ),
    }
    return all(rule(wanted[key]) for key, rule in rules.items() if key in wanted)


def option_passes(option, wanted, in_dollars):
    if option["network"] not in wanted.get("networks", [option["network"]]):
        return False
    if option["scheme"] not in wanted.get("schemes", [option["scheme"]]):
        return False
    if option["asset"].lower() != wanted.get("asset", option["asset"]).lower():
        return False
    if "maxCost" not in wanted:
        return True
    if not in_dollars:
        return int(option["amount"]) <= int(wanted["maxCost"])
    coin = stablecoin(option["network"], option["asset"])
    return bool(coin) and Fraction(int(option["amount"]), 10**coin.decimals) <= Fraction(int(wanted["maxCost"]), 10**6)


def policy_passes(capability, option, policy):
    amount = int(option["amount"])
    ceilings = [policy.get("maxPerRequest"), *policy.get("budgets", {}).values()]
    ceilings += [policy.get("maxAuthorizedAmount")] if option["scheme"] == "upto" else []
    lists = {
        "providers": (capability.provider, capability.domain, capability.host),
        "merchants": (capability.domain, capability.host),
        "tools": (capability.tool_id,),
    }
    return (
        option_passes(option, {"networks": policy["networks"], "schemes": policy["schemes"]}, False)
        and any(
            (a["network"], a["address"].lower()) == (option["network"], option["asset"].lower())
            for a in policy["assets"]
        )
        and all(amount <= int(ceiling) for ceiling in ceilings if ceiling is not None)
        and option["payTo"] in policy.get("allowedPayTo", [option["payTo"]])
        and option["scheme"] != "batch-settlement"
        and min(30, option["maxTimeoutSeconds"]) <= policy.get("maxAuthorizationLifetimeSeconds", math.inf)
        and all(matches(policy.get(key, {}).get("allow", ["*"]), *names) for key, names in lists.items())
        and not any(matches(policy.get(key, {}).get("block", []), *names) for key, names in lists.items())
    )


def passing_options(capability, request, profile, now):
    """The options that the request, the profile's defaults and its policy each allow."""
    sides = [request, (profile or {}).get("intentDefaults", {})]
    if not capability.first_party and not any("includeExternal" in side for side in sides):
        return []
    if now - capability.observed_at > 14 * 86_400_000 and not any("requiredFreshnessMs" in side for side in sides):
        return []
    if not all(capability_passes(capability, side, now) for side in sides):
        return []
    return [
        option
        for option in json.loads(capability.accepts_json)
        if all(option_passes(option, side, in_dollars=not profile and "asset" not in request) for side in sides)
        and (not profile or policy_passes(capability, option, profile["policy"]))
    ]
