"""Where one capability stands for a need, and which gate or rival is ahead of it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any, Literal

from pydantic import Field

from catalogue.base.wire import Reply
from catalogue.model.plan import Candidate, Objection, Plan
from catalogue.model.units import counted, percent, whole_percent
from catalogue.resolve.advice import on_price, on_text
from catalogue.resolve.judging import SHORTLIST, Judging
from catalogue.resolve.ordering import advantage, near_equal
from catalogue.resolve.resolver import Resolver
from catalogue.resolve.stream import Hit
from catalogue.snapshot.snapshot import Snapshot

PlacingKind = Literal["selected", "candidate", "copy", "possible", "left_out", "stopped"]


class Placing(Reply):
    tool_id: str
    outcome: PlacingKind
    message: str
    confidence: float | None = Field(description="The estimated chance that it does the job.")
    reasons: list[Objection] = Field(description="The gates that stopped it.")
    ahead: list[Candidate] = Field(description="What the plan puts before it.")
    advice: list[str] = Field(description="What is weaker than in the first of those, and what would change it.")


def placing(
    resolver: Resolver, snapshot: Snapshot, lock: AbstractContextManager[Any], target_id: int
) -> Placing | None:
    """From the very plan that an agent would get. None if the snapshot does not hold that target."""
    ranked = resolver.rank(snapshot, lock)
    plan = resolver.plan_from(ranked)
    with lock:
        row = snapshot.row_of(target_id)
    if row is None or (found := ranked.passing.hit_at(row)) is None:
        return None
    shown = [*plan.candidates, *plan.possible]
    places = {hit.target_id: place for place, hit in enumerate(resolver.chosen)}
    place = places.get(target_id, len(shown))
    if target_id in places:
        own = resolver.chosen[place]
    else:
        sifted = resolver.checks.sift([found])
        judged = ranked.judging.judged(sifted.passed + sifted.stopped + sifted.unchecked + resolver.chosen)
        own = next(hit for hit in judged if hit.target_id == target_id)
    reasons = resolver.checks.objections(own)
    least = ranked.judging.least_confidence
    if reasons:
        outcome, message = "stopped", f"A limit stops it before any ranking. {' '.join(one.message for one in reasons)}"
    elif target_id in places:
        outcome, message = _in_the_plan(resolver, plan, own, place, least)
    else:
        outcome, message = _left_out(resolver, own, ranked.passing.count_ahead_of(row), least)
    if unmet := own.capability.unmet_fixed_arguments(resolver.intent.need, resolver.intent.input):
        message += f" Its URL fixes {unmet[0][:70]!r}, which the need does not name. List a template in its place."
    leader = resolver.chosen[0] if place and resolver.chosen and outcome not in ("stopped", "copy") else None
    if leader and own.confidence is not None:
        message += f" It is at {_confidence(own)}, behind {leader.capability.url} at {_confidence(leader)}."
    may_improve = outcome not in ("selected", "stopped", "copy") and own.confidence is not None
    advice = list(_advice(resolver, ranked.judging, own, leader)) if may_improve else []
    return Placing.model_validate(
        {"tool_id": own.capability.tool_id, "outcome": outcome, "message": message, "reasons": reasons}
        | {"confidence": own.confidence, "ahead": shown[:place][:3], "advice": advice}
    )


def _advice(resolver: Resolver, judging: Judging, own: Hit, leader: Hit | None) -> Iterator[str]:
    yield from on_text(own, leader, resolver.intent.need, judging, resolver.embedder)
    if leader:
        yield on_price(own, leader, resolver.option_of(own), resolver.option_of(leader), judging.is_sure(own))


def _in_the_plan(resolver: Resolver, plan: Plan, own: Hit, place: int, least: float | None) -> tuple[str, str]:
    if place >= len(plan.candidates):
        doubt = _doubt(own, least)
        return "possible", f"It is shown as a possible match, which is never bought by need. {doubt}"
    if place == 0:
        return "selected", f"It is selected, with a confidence of {_confidence(own)}."
    first = resolver.chosen[0]
    if near_equal(*sorted((first, own), key=lambda hit: -hit.score)):
        edge = f"The two match equally well, and the first {advantage(first, own, resolver.option_of, resolver.now)}."
    elif own.score > first.score:
        edge = "The first takes the input, costs a tenth as much, or is preferred among its near-equals."
    else:
        edge = "The first matches the need more closely."
    return "candidate", f"It is candidate {place + 1}. {edge}"


def _left_out(resolver: Resolver, own: Hit, better_matches: int, least: float | None) -> tuple[str, str]:
    for hit in resolver.chosen:
        if any(copy.target_id == own.target_id for copy in hit.copies):
            return "copy", f"It counts as a copy of {hit.capability.url}. Say in its description how it differs."
    if own.confidence is not None and own.confidence < (least or 0):
        return "left_out", f"It is not in the plan. {_doubt(own, least)}"
    return "left_out", (
        f"It is not in the plan: {counted(better_matches, 'other API')} matched the need more closely."
        f" The judge reads about {SHORTLIST} of the best, and a provider gets two places while others have matches."
    )


def _doubt(hit: Hit, least: float | None) -> str:
    if least is None or hit.confidence is None:
        return "It was not judged, because the need names no job or the ranking model is missing."
    return f"Its chance of doing that job is put at {_confidence(hit)}, and selection takes {percent(least)}."


def _confidence(hit: Hit) -> str:
    return whole_percent(hit.confidence or 0)
