"""The geometry of a capability's charts. It is in per cent of the plot, so that the SVG scales to any width."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from difflib import unified_diff
from itertools import pairwise
from json import dumps
from typing import NamedTuple

from catalogue.base.jsontext import Json
from catalogue.gates.gates import by_preference
from catalogue.history.dossier import EVENTS_KEPT, Day, Dossier, SchemaVersion
from catalogue.history.events import Event, EventKind
from catalogue.model.payment.money import fold_address, stablecoin
from catalogue.model.payment.terms import Option, requirements_hash
from catalogue.model.plan import Route
from catalogue.model.units import dollars, money


class Bar(NamedTuple):
    x: float
    height: float
    inner: float
    tone: str
    label: str


class Bars(NamedTuple):
    bars: list[Bar]
    top: str


class Steps(NamedTuple):
    points: str
    top: str
    earliest: str
    latest: str
    changes: int
    since: datetime
    until: datetime
    # Whether it was paid in some other way before `since`.
    follows_another: bool


class Revision(NamedTuple):
    version: SchemaVersion
    diff: list[str]


def latency_bars(days: Sequence[Day]) -> Bars:
    top = max(1, *(day.p95_ms or 0 for day in days))
    return Bars(
        [
            Bar(
                _x(at, days),
                100 * day.p95_ms / top,
                100 * (day.p50_ms or 0) / top,
                "plain",
                f"{day.day}: p50 {day.p50_ms} ms, p95 {day.p95_ms} ms",
            )
            for at, day in enumerate(days)
            if day.p95_ms is not None
        ],
        f"{top:,} ms",
    )


def uptime_bars(days: Sequence[Day]) -> Bars:
    def tone(share: float) -> str:
        return "good" if share >= 0.99 else "warn" if share >= 0.7 else "bad"

    known = [(at, day, day.uptime) for at, day in enumerate(days) if day.uptime is not None]
    return Bars([Bar(_x(at, days), 100, 100 * up, tone(up), f"{day.day}: {up:.1%}") for at, day, up in known], "100%")


def _x(place: int, days: Sequence[Day]) -> float:
    return round(100 * place / len(days), 2)


def price_steps(dossier: Dossier, route: Route | None, now: datetime) -> Steps | None:
    """Of the option that a plan would choose, and of those that it replaced, from its first probe to its last."""
    if not dossier.accepts or not dossier.first_seen:
        return None
    options = list(map(Option.of, dossier.accepts))
    chosen = (one for one, stated in zip(options, dossier.accepts, strict=True) if _is_route(stated, route))
    prices, times = [next(chosen, options[by_preference(options)[0]])], list[datetime]()
    for event in reversed(dossier.events):
        if event.kind is EventKind.PRICE and _option(event.after)[:3] == prices[0][:3] and event.at not in times:
            prices.insert(0, _option(event.before))
            times.insert(0, event.at)
    is_whole_history = len(dossier.events) < EVENTS_KEPT
    since = dossier.first_seen if is_whole_history else dossier.events[0].at
    earlier = [event for event in dossier.events if not times or event.at < times[0]]
    added = [event.at for event in earlier if _adds(event, prices[0])]
    since = max([since, *added])
    until = max(min(dossier.observed_at or now, now), since)
    span, top = max(until - since, timedelta(seconds=1)), max(prices, key=lambda option: option.value)
    edges = [0, *(min(100, 100 * (time - since) / span) for time in times), 100]
    heights = [98 - 96 * option.value / max(top.value, 1) for option in prices]
    points = [f"{x:.2f},{y:.2f}" for y, ends in zip(heights, pairwise(edges), strict=True) for x in ends]
    return Steps(
        " ".join(points), _amount(top), _price(prices[0]), _price(prices[-1]), len(times), since, until, bool(added)
    )


def _adds(event: Event, option: Option) -> bool:
    """Whether that event began this way of paying: its scheme, network and asset."""
    if event.kind is not EventKind.OPTIONS or not event.before:
        return False
    was, now = ({Option.of(stated)[:3] for stated in side} for side in (event.before, event.after))
    return option[:3] in now - was


def _is_route(stated: Json, route: Route | None) -> bool:
    return route is not None and requirements_hash(stated) == route.requirements_hash


def _option(side: Json) -> Option:
    """One side of a price event."""
    return Option(side["scheme"], side["network"], fold_address(side["asset"]), "", int(side["amount"]), 0, False)


def _amount(option: Option) -> str:
    coin = stablecoin(option.network, option.asset)
    return dollars(option.amount, coin.decimals) if coin else f"{option.amount:.3g}"


def _price(option: Option) -> str:
    return ("up to " if option.scheme == "upto" else "") + money(option.network, option.asset, option.amount)


def revisions(versions: Sequence[SchemaVersion]) -> list[Revision]:
    """The latest few, newest first, each with its lines that differ from the one before."""

    def lines(version: SchemaVersion) -> list[str]:
        schemas = {"input": version.input_schema, "output": version.output_schema}
        return dumps(schemas, indent=2, sort_keys=True, ensure_ascii=False).split("\n")[:1_000]

    shown = versions[-10:]
    diffs = [[], *(list(unified_diff(lines(old), lines(new), lineterm="", n=2))[3:] for old, new in pairwise(shown))]
    return [Revision(version, diff) for version, diff in zip(shown, diffs, strict=False)][::-1]
