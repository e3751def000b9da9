"""What changed between two versions of a schema, in words, and whether it breaks a caller."""

from typing import Any, Literal, NamedTuple

from catalogue.base.jsontext import Json, dump
from catalogue.schemas.shapes import BOUNDS, Shape, TooIntricate, WorkAllowance, canonical_json, essence
from catalogue.schemas.subsumption import Comparison, Narrowing

Side = Literal["input", "output"]

_SHOWN = 50
_UNPROVEN = "in a way that cannot be shown to be compatible"
# What these mean depends on all their neighbours, or on the draft.
_CONTEXTUAL = ('"unevaluatedProperties"', '"unevaluatedItems"')
_BY_DRAFT = ('"format"', '"const"', '"prefixItems"', '"additionalItems"', '"dependen', '"if"', '"contains"')


class Change(NamedTuple):
    """One difference between two schemas, in words, and whether it breaks a caller."""

    text: str
    breaking: bool


def compare(side: Side, old: Json, new: Json) -> list[Change]:
    """Empty when the two mean the same. An input that accepts less is breaking, as is an output that promises less."""
    before, after = canonical_json(essence(old)), canonical_json(essence(new))
    same_draft = _draft(old) == _draft(new)
    other_draft = not same_draft and any(word in before + after for word in _BY_DRAFT)
    references_read_alike = same_draft or '"$ref"' not in before
    if before == after and not other_draft and references_read_alike:
        return []
    unproven = [Change(f"{side} changed {_UNPROVEN}", True)]
    try:
        listed = _changes(side, old, new)
    except (TooIntricate, RecursionError):
        return unproven
    in_doubt = other_draft or any(word in before + after for word in _CONTEXTUAL)
    if in_doubt and not any(change.breaking for change in listed):
        return unproven + listed
    return listed


def _changes(side: Side, old: Json, new: Json) -> list[Change]:
    """Putting a narrowing into words takes less than finding it did, so the one allowance bounds that too."""
    work = WorkAllowance()
    was, now = Shape(old, [old], work), Shape(new, [new], work)
    tighter = Comparison("declares").narrowings(was, now, side)
    looser = Comparison("forbids").narrowings(now, was, side)
    changes: dict[tuple[str, str], Change] = {}
    for forward, found in ((True, tighter), (False, looser)):
        for narrowing in found:
            subject = narrowing.path, narrowing.topic.replace("forbids", "declares")
            change = Change(_words(side, narrowing, forward), _breaks(side, narrowing, forward))
            if subject not in changes or (change.breaking and not changes[subject].breaking):
                changes[subject] = change
    return sorted(changes.values(), key=lambda change: (not change.breaking, change.text.count(".")))[:_SHOWN]


def _draft(schema: Json) -> str:
    return str(schema.get("$schema", "//json-schema.org/draft/2020-12/schema")).partition("//")[2].rstrip("#")


def _breaks(side: Side, narrowing: Narrowing, forward: bool) -> bool:
    if narrowing.topic in ("declares", "forbids"):
        removed = narrowing.wide if forward else narrowing.narrow
        return bool(removed) and (side == "output" or narrowing.topic == "forbids")
    # `forward` means that the new schema accepts less, which breaks an input. Accepting more breaks an output.
    return forward if side == "input" else not forward


def _words(side: Side, narrowing: Narrowing, forward: bool) -> str:
    path, topic = narrowing.path[:200], narrowing.topic
    old, new = (narrowing.wide, narrowing.narrow) if forward else (narrowing.narrow, narrowing.wide)
    if not path.isprintable():
        path = dump(path)
    if topic in ("declares", "forbids"):
        return f"{path} was {'added' if new else 'removed'}"
    if topic == "required":
        return f"{path} is {'now' if new else 'no longer'} {'required' if side == 'input' else 'always present'}"
    if topic == "anything":
        what = f"other properties of {path[:-2]} are" if path.endswith(".*") else f"{path} is"
        return f"{what} {'no longer' if forward else 'now'} allowed"
    if topic == "type":
        if forward:
            return f"{path} is now {_types(new)}, no longer {_types(old - new)}"
        return f"{path} can now be {_types(new - old)} (was {_types(old)})"
    if topic == "enum":
        return f"{path} {_values(old, new)}"
    if old is None and new is None:
        return f"{path} changed its {topic} rule"
    if topic in BOUNDS:
        old, new = _bound(topic, old), _bound(topic, new)
    if new:
        return f"{path} has {topic} {str(new)[:80]} (was {str(old or 'none')[:80]})"
    return f"{path} no longer has {topic} {str(old)[:80]}"


def _types(types: frozenset[str]) -> str:
    names = types - {"integer"} if "number" in types else types
    return "any other type" if len(names) > 3 else " or ".join(sorted(names))


def _values(old: frozenset[str] | None, new: frozenset[str] | None) -> str:
    if new is None:
        return "is no longer limited to a list of values"
    if old is None:
        return f"is now limited to {_some(new)}"
    parts = (("can no longer be", old - new), ("can now be", new - old))
    return ", and ".join(f"{phrase} {_some(values)}" for phrase, values in parts if values)


def _some(values: frozenset[str]) -> str:
    return ", ".join(value[:40] for value in sorted(values)[:5]) + (" and more" if len(values) > 5 else "")


def _bound(keyword: str, limit: Any) -> str | None:
    """A limit from `Shape.bound` in words, with a ceiling's sign put back."""
    if not limit:
        return None
    value, is_strict = limit
    _, is_floor = BOUNDS[keyword]
    number = value if is_floor else -value
    return f"{number} exclusive" if is_strict else str(number)
