"""The geometry of a capability's charts. It is in per cent of the plot, so that the SVG scales to any width."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from difflib import unified_diff
from itertools import pairwise
from json import dumps
from typing import NamedTuple

from catalogue.history.dossier import Day, Dossier, SchemaVersion
from catalogue.history.events import EventKind
from catalogue.model.money import price_text
from catalogue.model.terms import Option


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
    since: datetime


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


def price_steps(dossier: Dossier, now: datetime) -> Steps | None:
    """Of the option that a plan would choose."""
    if not dossier.accepts or not dossier.first_seen:
        return None
    option = min(map(Option.of, dossier.accepts), key=lambda option: option.preference)
    changes = [
        event
        for event in dossier.events
        if event.kind is EventKind.PRICE
        and (event.after["network"], event.after["scheme"]) == (option.network, option.scheme)
        and event.after["asset"].lower() == option.asset.lower()
    ]
    amounts = [int(event.before["amount"]) for event in changes] + [option.amount]
    span, top = max(now - dossier.first_seen, timedelta(seconds=1)), max(*amounts, 1)
    edges = [0, *(min(100, 100 * (event.at - dossier.first_seen) / span) for event in changes), 100]
    points = [
        f"{x:.2f},{98 - 96 * amount / top:.2f}"
        for amount, ends in zip(amounts, pairwise(edges), strict=True)
        for x in ends
    ]
    return Steps(" ".join(points), price_text(option.network, option.asset, top), dossier.first_seen)


def revisions(versions: Sequence[SchemaVersion]) -> list[Revision]:
    """The latest few, newest first, each with its lines that differ from the one before."""

    def lines(version: SchemaVersion) -> list[str]:
        return dumps({"input": version.input_schema, "output": version.output_schema}, indent=2, sort_keys=True).split(
            "\n"
        )[:1_000]

    shown = versions[-10:]
    diffs = [[], *(list(unified_diff(lines(old), lines(new), lineterm="", n=2))[3:] for old, new in pairwise(shown))]
    return [Revision(version, diff) for version, diff in zip(shown, diffs, strict=False)][::-1]
