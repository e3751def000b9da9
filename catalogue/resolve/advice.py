"""What a merchant could change so that its capability places better for a need."""

from collections.abc import Iterator
from dataclasses import replace

from catalogue.gates.wording import listed
from catalogue.model.capability import FULL_CREDIT
from catalogue.model.payment.terms import Option
from catalogue.model.units import money, whole_percent
from catalogue.resolve.judging import Judging
from catalogue.resolve.ordering import BARGAIN_RATIO, CLEARLY_LOWER, near_equal
from catalogue.resolve.stream import Hit
from catalogue.search.embedding import Embedder
from catalogue.search.index import meaning_of
from catalogue.search.judged import JudgedParts, parts_of
from catalogue.search.words import content_words, stem

# A part counts as weaker if the rival's in its place would raise the confidence by this much.
_WORTH_SAYING = 0.03
_PARTS = {"title": "name and path say", "description": "description says", "fields": "input and output names say"}


def on_text(own: Hit, rival: Hit | None, need: str, judging: Judging, embedder: Embedder) -> Iterator[str]:
    if own.capability.document.credit < FULL_CREDIT:
        yield "Its description is marked down for repeated keywords or for orders. Say once, plainly, what it does."
    if rival:
        yield from _weaker_parts(own, rival, need, judging, embedder)
    ours, theirs = (_stems(hit) if hit else set() for hit in (own, rival))
    if missing := [word for word in dict.fromkeys(content_words(need)) if stem(word) not in ours]:
        shared = [word for word in missing if stem(word) in theirs]
        there = f", and the other's has {_quoted(shared, 'and')}" if shared else ""
        yield f"Its text does not have {_quoted(missing, 'or')}{there}. Put in its description what is true of it."
    if rival and rival.capability.input_schema_json and not own.capability.input_schema_json:
        yield "It declares no input schema, and the other does. An agent that gives input prefers an API that takes it."


def on_price(own: Hit, rival: Hit, ours: Option, theirs: Option, is_sure: bool) -> str:
    """When a lower price would count."""
    prices = f"It costs {_price(ours, ours.amount)}, and the other {_price(theirs, theirs.amount)}."
    if not is_sure:
        return f"{prices} Price counts only among APIs that are sure to do the job, so its text comes first."
    if near_equal(*sorted((own, rival), key=lambda hit: -hit.score)):
        return f"{prices} They match equally well, so price decides once health, deliveries and age are level."
    if (own.confidence or 0) >= (rival.confidence or 0) - CLEARLY_LOWER:
        bargain = _price(theirs, theirs.amount // BARGAIN_RATIO)
        return f"{prices} Price decides at {bargain} or less, a tenth of that, or when an agent prefers the cheapest."
    return (
        f"{prices} Price counts only when an agent prefers the cheapest,"
        f" until its confidence is within {CLEARLY_LOWER * 100:g} points of the other's."
    )


def _weaker_parts(own: Hit, rival: Hit, need: str, judging: Judging, embedder: Embedder) -> Iterator[str]:
    """Each part is judged again with the rival's in its place, and the one that gains most comes first."""
    ours, theirs = (parts_of(hit.capability.document.judged) for hit in (own, rival))
    asked = embedder.need_vector(need)

    def confidence_with(parts: JudgedParts) -> float:
        document = own.capability.document._replace(judged=parts.text)
        meaning = meaning_of(asked, embedder.embed(parts.text).vector)
        changed = own._replace(capability=replace(own.capability, document=document), meaning=meaning)
        return next(hit for hit in judging.judged([changed], [rival]) if hit.target_id == own.target_id).confidence or 0

    differing = [part for part in _PARTS if getattr(theirs, part) not in ("", getattr(ours, part))]
    gains = {part: confidence_with(ours._replace(**{part: getattr(theirs, part)})) for part in differing}
    for part in sorted(gains, key=lambda part: -gains[part]):
        if gains[part] >= (own.confidence or 0) + _WORTH_SAYING:
            yield (
                f"Its {_PARTS[part]} less about this job than the other's."
                f" With wording as close as that, it would be at {whole_percent(gains[part])}."
            )


def _stems(hit: Hit) -> set[str]:
    return set(map(stem, hit.capability.document.words.split()))


def _quoted(words: list[str], last: str) -> str:
    return listed([f'"{word}"' for word in words], last)


def _price(option: Option, amount: int) -> str:
    return money(option.network, option.asset, amount)
