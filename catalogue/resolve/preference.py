"""Which of several near-equal matches comes first."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from catalogue.gates import facets
from catalogue.model.health import has_just_failed, summarise
from catalogue.model.payment.terms import Option
from catalogue.resolve.stream import Hit

_HEALTHY = 0.9
# One crawl finds its targets over some hours, in an order that says nothing about who was there first.
_CLEARLY_LONGER_MS = 86_400_000


class Drawbacks(NamedTuple):
    """What counts against a match, most important first. Less is better."""

    has_changed: bool
    is_unchecked: bool
    is_on_test_network: bool
    needs_gateway: bool
    is_failing: bool
    is_likely_copy: bool
    has_not_delivered: bool
    came_later: bool
    unknown_asset: object
    amount: int
    lack_of_score: float
    tool_id: str


# What can be said for the match that has less of each drawback.
_ADVANTAGES = {
    "has_changed": "has not changed its payee or raised its price tenfold in the last day",
    "is_unchecked": "has a schema that the input could be checked against",
    "is_on_test_network": "is paid on a real network",
    "needs_gateway": "needs no deposit",
    "is_failing": "fails less often",
    "is_likely_copy": "does not give another provider's URL as its own",
    "has_not_delivered": "has delivered a paid call",
    "came_later": "has been listed longer",
    "unknown_asset": "is paid in dollars",
    "amount": "is cheaper",
    "lack_of_score": "matches a little better",
    "tool_id": "comes first by its tool id",
}


def preferred(equals: list[Hit], option_of: Callable[[Hit], Option], now: int) -> Hit:
    return min(equals, key=_weigher(equals, option_of, now))


def advantage(winner: Hit, loser: Hit, option_of: Callable[[Hit], Option], now: int) -> str:
    """The first thing in the winner's favour."""
    weigh = _weigher([winner, loser], option_of, now)
    compared: Iterable[tuple[str, Any, Any]] = zip(Drawbacks._fields, weigh(winner), weigh(loser), strict=True)
    return next((_ADVANTAGES[name] for name, better, worse in compared if better < worse), "won among others")


def _weigher(equals: list[Hit], option_of: Callable[[Hit], Option], now: int) -> Callable[[Hit], Drawbacks]:
    """Delivery and age are a provider's, so among one provider's own routes the cheaper still wins."""
    first_seen = min(hit.capability.first_seen for hit in equals)
    early = {hit.capability.provider for hit in equals if hit.capability.first_seen < first_seen + _CLEARLY_LONGER_MS}
    delivering = {hit.capability.provider for hit in equals if summarise(hit.capability.recent_paid, now).passed}

    def drawbacks(hit: Hit) -> Drawbacks:
        capability = hit.capability
        option = option_of(hit)
        is_test, unknown_asset, amount = option.preference
        success_rate = facets.success_rate(capability, now)
        is_unreliable = success_rate is not None and success_rate < _HEALTHY
        return Drawbacks(
            has_changed=bool(capability.changes(option, now)),
            is_unchecked=not hit.input_checked,
            is_on_test_network=is_test,
            needs_gateway=option.needs_gateway,
            is_failing=is_unreliable or has_just_failed(capability.recent_probe, now),
            is_likely_copy=capability.copied_provider is not None,
            has_not_delivered=capability.provider not in delivering,
            came_later=capability.provider not in early,
            unknown_asset=unknown_asset,
            amount=amount,
            lack_of_score=-hit.score,
            tool_id=capability.tool_id,
        )

    return drawbacks
