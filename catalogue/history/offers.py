"""What differs between two sets of payment options: prices, payees, and the options themselves."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from catalogue.base.jsontext import Json
from catalogue.history.events import Difference, EventKind
from catalogue.model.cautions import LARGE_PRICE_JUMP, EarlierOffer, last_in_dollars
from catalogue.model.payment.money import network_name, stablecoin, stated_amount
from catalogue.model.payment.terms import GATEWAY_DOMAIN, Option, Terms, without_dynamic_keys
from catalogue.schemas.shapes import canonical_json

# A way to pay: a network, an asset and a scheme.
_Way = tuple[str, str, str]
_OptionsByWay = dict[_Way, list[Json]]


def listing_of(terms: Terms) -> Difference:
    """A capability's first admission, with its best price."""
    best = min(terms.accepts, key=lambda stated: Option.of(stated).preference)
    summary = ": ".join(filter(None, (Option.of(best).price, terms.description)))
    return Difference(EventKind.LISTED, summary, None, _priced([best]) | {"description": terms.description})


def offer_differences(old: list[Json], new: list[Json], earlier: Sequence[EarlierOffer] = ()) -> Iterator[Difference]:
    """The order of options, and the keys that SDKs renew in every answer, make no difference."""
    before, after = _by_way(old), _by_way(new)
    yield from _price_changes(_last_prices(before, after, earlier), after)
    if _payee_changed(before, after):
        paid, to_pay = (sorted({option["payTo"] for option in side}) for side in (old, new))
        yield Difference(EventKind.PAYEE, "; ".join(_payees_by_network(old, new)), paid, to_pay, alert=True)
    if notes := list(_option_notes(before, after)):
        yield Difference(EventKind.OPTIONS, "; ".join(notes), old, new)


def load_earlier_offers(stored: list[Any] | None) -> tuple[EarlierOffer, ...]:
    return tuple(EarlierOffer(until, tuple(map(Option.of, accepts))) for until, accepts in stored or ())


def dump_earlier_offers(offers: list[EarlierOffer]) -> list[Any]:
    return [[offer.until, list(map(_stated_option, offer.options))] for offer in offers]


def _stated_option(option: Option) -> Json:
    """As a 402 would state it, with only what cautions and events compare."""
    return {
        "scheme": option.scheme,
        "network": option.network,
        "asset": option.asset,
        "payTo": option.pay_to,
        "amount": stated_amount(option.network, option.asset, option.amount),
        "maxTimeoutSeconds": option.timeout_seconds,
        "extra": {"name": GATEWAY_DOMAIN} if option.needs_gateway else {},
    }


def _price_changes(before: _OptionsByWay, after: _OptionsByWay) -> Iterator[Difference]:
    for way in sorted(before.keys() & after.keys()):
        if _amounts(before[way]) != _amounts(after[way]):
            yield _price_change(before[way], after[way])
    for was, now in _replaced_in_dollars(before, after):
        if Option.of(was).value != Option.of(now).value:
            yield _price_change([was], [now])


def _last_prices(before: _OptionsByWay, after: _OptionsByWay, earlier: Sequence[EarlierOffer]) -> _OptionsByWay:
    """The old options, and the last price in any unit that they lack, so that a spell in another hides no jump."""
    prices = dict(before)
    if not _cheapest_by_network(before) and (offer := last_in_dollars(earlier)):
        prices |= _by_way(
            [_stated_option(option) for option in offer.options if stablecoin(option.network, option.asset)]
        )
    for offer in reversed(earlier):
        for way, options in _by_way(list(map(_stated_option, offer.options))).items():
            if way in after and not stablecoin(*way[:2]):
                prices.setdefault(way, options)
    return prices


def _by_way(accepts: list[Json]) -> _OptionsByWay:
    ways: _OptionsByWay = defaultdict(list)
    for stated in accepts:
        option = Option.of(stated)
        ways[option.network, option.asset, option.scheme].append(stated)
    return dict(ways)


def _amounts(options: list[Json]) -> set[int]:
    return {Option.of(option).amount for option in options}


def _price_change(old: list[Json], new: list[Json]) -> Difference:
    was, now = (sorted(map(Option.of, side), key=lambda option: option.amount) for side in (old, new))
    summary = f"{', '.join(option.price for option in was)} → {', '.join(option.price for option in now)}"
    is_jump = now[0].value >= LARGE_PRICE_JUMP * was[0].value and now[0].value > 0
    return Difference(EventKind.PRICE, summary, _priced(old), _priced(new), is_jump)


def _replaced_in_dollars(before: _OptionsByWay, after: _OptionsByWay) -> Iterator[tuple[Json, Json]]:
    """Where the cheapest way to pay in dollars is another than it was: on each network, and from one to another.

    A network that has gone is compared with one that has come or, if it was the cheapest, with the best that is left.
    """
    was, now = _cheapest_by_network(before), _cheapest_by_network(after)
    for network in sorted(was.keys() & now.keys()):
        if _way_of(was[network]) not in after or _way_of(now[network]) not in before:
            yield was[network], now[network]
    gone = [stated for network, stated in was.items() if network not in now]
    come = [stated for network, stated in now.items() if network not in was]
    if gone and (come or (now and _best(was.values()) in gone)):
        yield _best(gone), _best(come or now.values())


def _cheapest_by_network(ways: _OptionsByWay) -> dict[str, Json]:
    by_network: dict[str, list[Json]] = defaultdict(list)
    for (network, asset, _), options in ways.items():
        if stablecoin(network, asset):
            by_network[network] += options
    return {network: _best(options) for network, options in by_network.items()}


def _best(options: Iterable[Json]) -> Json:
    return min(options, key=lambda stated: Option.of(stated).preference)


def _way_of(stated: Json) -> _Way:
    option = Option.of(stated)
    return option.network, option.asset, option.scheme


def _payees_by_network(old: list[Json], new: list[Json]) -> Iterator[str]:
    """Where one network has several ways to pay, each is named, so that a swap among them shows."""
    before, after = _by_way(old), _by_way(new)
    was, now = _payees(before), _payees(after)
    ways = sorted(before.keys() | after.keys())
    networks = [network for network, _, _ in ways]
    for way in ways:
        if was.get(way) != now.get(way):
            network, asset, scheme = way
            coin = stablecoin(network, asset)
            which = f" ({scheme}, {coin.symbol if coin else asset})" if networks.count(network) > 1 else ""
            sides = (", ".join(sorted({one["payTo"] for one in side.get(way, ())})) for side in (before, after))
            yield f"{network_name(network)}{which}: {' → '.join(side or 'not offered' for side in sides)}"


def _priced(options: list[Json]) -> Json:
    cheapest = min(options, key=lambda option: Option.of(option).amount)
    folded = Option.of(cheapest)
    return {
        "scheme": folded.scheme,
        "network": folded.network,
        "asset": cheapest["asset"],
        "amount": str(folded.amount),
    }


def _payee_changed(before: _OptionsByWay, after: _OptionsByWay) -> bool:
    """A first option on another kind of chain needs a new address, so that alone is not a change of payee."""
    old, new = _payees(before), _payees(after)
    known = set().union(*old.values())
    if known.isdisjoint(set().union(*new.values())):
        return True
    kinds_of_chain = {network.partition(":")[0] for network, _, _ in old}
    for way, payees in new.items():
        if way in old:
            if payees != old[way]:
                return True
        elif way[0].partition(":")[0] in kinds_of_chain and not payees <= known:
            return True
    return False


def _payees(ways: _OptionsByWay) -> dict[tuple[str, str, str], set[str]]:
    return {way: {Option.of(option).pay_to for option in options} for way, options in ways.items()}


def _option_notes(before: _OptionsByWay, after: _OptionsByWay) -> Iterator[str]:
    def rest(options: list[Json]) -> set[str]:
        own_events = {"amount": None, "payTo": None, "asset": None}
        return {canonical_json({"extra": {}} | without_dynamic_keys(option) | own_events) for option in options}

    for way in sorted(before.keys() | after.keys()):
        if way not in before:
            yield f"added {Option.of(after[way][0]).price} ({way[2]})"
        elif way not in after:
            yield f"removed {Option.of(before[way][0]).price} ({way[2]})"
        elif rest(before[way]) != rest(after[way]):
            yield f"new timeout or extra for {way[2]} on {network_name(way[0])}"
