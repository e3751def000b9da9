"""Finding where one schema may refuse a value that another accepts. To find nothing is a proof that it cannot."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations
from typing import Any, NamedTuple

from catalogue.base.jsontext import Json, as_list, as_object
from catalogue.schemas.safety import SCHEMA_KEYWORDS
from catalogue.schemas.shapes import BOUNDS, Shape, is_number, type_of

_STEPS_IN_A_VISIT = 20
_STEPS_IN_A_DIVISION = 10
# Keywords that we do not reason about, with those that they depend on. Each group must stay equivalent.
_OPAQUE = {
    ("not",): "",
    ("if", "then", "else"): "",
    ("contains", "minContains", "maxContains"): "array",
    ("propertyNames",): "object",
    ("patternProperties",): "object",
    ("dependentRequired",): "object",
    ("dependentSchemas",): "object",
    ("dependencies",): "object",
    ("pattern",): "string",
    ("format",): "",
    ("nullable",): "",
}


class Narrowing(NamedTuple):
    """One place where a schema may refuse what another accepts.

    What the two schemas say on one topic. The topics `declares` and `forbids` are a property that only one names.
    """

    path: str
    topic: str
    wide: Any = None
    narrow: Any = None


class Comparison:
    """One search for narrowings between two shapes, which spends from their allowance of work.

    `excused` is a topic that does not keep a value from fitting a branch of `anyOf` or `oneOf`.
    """

    def __init__(self, excused: str = "") -> None:
        self._excused = excused
        self._assumed: set[tuple[object, ...]] = set()

    def narrowings(self, a: Shape, b: Shape, path: str, split: frozenset[int] = frozenset()) -> list[Narrowing]:
        """Where `b` may refuse what `a` accepts. `split` holds the choices of `a` that are already taken apart."""
        a.work.spend(_STEPS_IN_A_VISIT + len(split) + len(a.values or ()) + len(b.values or ()))
        a.work.spend_on(path)
        # A recursive schema comes back to a pair that is still being compared, and that visit covers this one.
        pair = (a.key, b.key, a.types, frozenset(a.values or ()), split, self._excused)
        if not a.types or not b.parts or pair in self._assumed:
            return []
        self._assumed.add(pair)
        try:
            found: dict[Narrowing, None] = {}
            for narrowing in self._compare(a, b, path, split):
                a.work.spend_on(narrowing.path)
                found[narrowing] = None
            return list(found)
        finally:
            self._assumed.discard(pair)

    def _compare(self, a: Shape, b: Shape, path: str, split: frozenset[int]) -> Iterator[Narrowing]:
        for branches in map(as_list, a.stated("anyOf") + a.stated("oneOf")):
            if branches and id(branches) not in split:
                for branch in branches:
                    yield from self.narrowings(a.of(*a.parts, branch), b, path, split | {id(branches)})
                return
        if not b.types:
            yield Narrowing(path, "anything")
            return
        yield from _value_narrowings(a, b, path)
        if a.allows("object"):
            yield from self._object(a, b, path)
        if a.allows("array"):
            yield from self._array(a, b, path)
        for part in b.parts:
            yield from self._choices(a, b, part, path, split)
            for group, kind in _OPAQUE.items():
                if part.get(group[0]) is not None and (not kind or a.allows(kind)):
                    yield from self._opaque(a, b, part, group, path)

    def _object(self, a: Shape, b: Shape, path: str) -> Iterator[Narrowing]:
        known, wanted, needed = a.names, b.names, a.required
        yield from (Narrowing(f"{path}.{name}", "required", False, True) for name in sorted(b.required - needed))
        for name in sorted(known | wanted):
            ours, theirs = a.member(name), b.of(*(_governing(part, name) for part in b.parts))
            found = self.narrowings(ours, theirs, f"{path}.{name}")
            if name not in known and name not in needed and ours.types:
                yield Narrowing(f"{path}.{name}", "declares", False, True)
            elif found and name not in wanted:
                yield Narrowing(f"{path}.{name}", "forbids", True, False)
            else:
                yield from found
        for part in b.parts:
            patterns = as_object(part.get("patternProperties")).keys()
            a.work.spend(len(a.parts))
            alike = [p for p in a.parts if as_object(p.get("patternProperties")).keys() <= patterns]
            ours = a.of(*(p.get("additionalProperties") for p in alike))
            theirs = b.of(part.get("additionalProperties"))
            yield from self.narrowings(ours, theirs, f"{path}.*")

    def _array(self, a: Shape, b: Shape, path: str) -> Iterator[Narrowing]:
        length = max(a.prefix_length, b.prefix_length)
        for index in range(length + 1):
            yield from self.narrowings(a.item(index), b.item(index), f"{path}[{index if index < length else ''}]")
        if True in b.stated("uniqueItems") and True not in a.stated("uniqueItems"):
            yield Narrowing(path, "uniqueItems", None, "true")

    def _choices(self, a: Shape, b: Shape, part: Json, path: str, split: frozenset[int]) -> Iterator[Narrowing]:
        for keyword in ("anyOf", "oneOf"):
            branches = [b.of(branch) for branch in as_list(part.get(keyword))]
            if not branches:
                continue
            # Widening a branch of oneOf can make two match, which refuses the value, unless they never overlap.
            if keyword == "oneOf" and not all(_disjoint(x, y) for x, y in combinations(branches, 2)):
                if not any(self._same_branches(a, as_list(ours), branches) for ours in a.stated("oneOf")):
                    yield Narrowing(path, "oneOf")
                continue
            for case in _cases(a):
                fits = [self.narrowings(case, branch, path, split) for branch in branches]
                yield from min(fits, key=self._distance)

    def _distance(self, found: list[Narrowing]) -> tuple[int, int, int]:
        blocking = [narrowing for narrowing in found if narrowing.topic != self._excused]
        apart = [n for n in blocking if n.topic in ("type", "enum") and n.wide and not n.wide & n.narrow]
        return len(apart), len(blocking), len(found)

    def _same_branches(self, a: Shape, ours: list[Any], theirs: list[Shape]) -> bool:
        unmatched = list(theirs)
        for branch in ours:
            twin = next((other for other in unmatched if self._equivalent(a.of(branch), other)), None)
            if twin is None:
                return False
            unmatched.remove(twin)
        return not unmatched

    def _opaque(self, a: Shape, b: Shape, part: Json, group: tuple[str, ...], path: str) -> Iterator[Narrowing]:
        for ours in a.parts:
            if all(self._same(a, b, key, ours.get(key), part.get(key)) for key in group):
                return
        keyword = group[0]
        stated = (*a.stated(keyword)[:1], part[keyword])
        plain = [a.spelling(value) for value in stated if isinstance(value, str | bool)]
        wide = plain[0] if len(plain) == 2 else None
        narrow = plain[-1] if plain else None
        yield Narrowing(path, keyword, wide, narrow)

    def _same(self, a: Shape, b: Shape, keyword: str, ours: Any, theirs: Any) -> bool:
        a.work.spend(1 + len(as_object(ours)))
        if keyword in SCHEMA_KEYWORDS and ours is not None and theirs is not None:
            return self._equivalent(a.of(ours), b.of(theirs))
        if keyword != "dependentRequired" and isinstance(ours, dict) and isinstance(theirs, dict):
            if ours.keys() != theirs.keys():
                return False
            return all(self._same_member(a, b, ours[name], theirs[name]) for name in ours)
        return a.spelling(ours) == b.spelling(theirs)

    def _same_member(self, a: Shape, b: Shape, ours: Any, theirs: Any) -> bool:
        """A member of a keyword such as `dependencies` is either a list of names or a schema."""
        if isinstance(ours, list) or isinstance(theirs, list):
            return a.spelling(ours) == b.spelling(theirs)
        return self._equivalent(a.of(ours), b.of(theirs))

    def _equivalent(self, x: Shape, y: Shape) -> bool:
        excused, self._excused = self._excused, ""
        try:
            return not self.narrowings(x, y, "") and not self.narrowings(y, x, "")
        finally:
            self._excused = excused


def _governing(part: Json, name: str) -> Any:
    return as_object(part.get("properties")).get(name, part.get("additionalProperties"))


def _value_narrowings(a: Shape, b: Shape, path: str) -> Iterator[Narrowing]:
    if b.values is not None and not (a.values is not None and a.values.keys() <= b.values.keys()):
        yield Narrowing(path, "enum", None if a.values is None else frozenset(a.values), frozenset(b.values))
    elif not a.types <= b.types:
        yield Narrowing(path, "type", a.types, b.types)
    for keyword, (kind, _) in BOUNDS.items():
        if a.allows(kind) and (limit := b.bound(keyword)) and a.reach(keyword) < limit:
            yield Narrowing(path, keyword, a.bound(keyword), limit)
    steps = [step for step in a.stated("multipleOf") if is_number(step)]
    for step in filter(is_number, b.stated("multipleOf") if a.allows("number") else ()):
        a.work.spend(_STEPS_IN_A_DIVISION * len(steps))
        if step and not any(_exactly(a, ours) % _exactly(b, step) == 0 for ours in steps):
            yield Narrowing(path, "multipleOf", a.spelling(steps[0]) if steps else None, b.spelling(step))


def _exactly(shape: Shape, number: float) -> Fraction:
    return Fraction(shape.work.spend_on(str(number)))


def _cases(shape: Shape) -> Iterator[Shape]:
    """The shape one value or one type at a time, since each may fit a different branch."""
    if shape.values is None:
        return (shape.only(frozenset({kind}), None) for kind in sorted(shape.types))
    return (shape.only(frozenset({type_of(value)}), {text: value}) for text, value in shape.values.items())


def _disjoint(x: Shape, y: Shape) -> bool:
    def apart(p: Shape, q: Shape) -> bool:
        p.work.spend(4 + len(p.values or ()))
        listed = p.values is not None and q.values is not None and not p.values.keys() & q.values.keys()
        return not p.types & q.types or (listed and not p.types & {"array", "object"})

    tags = x.required & y.required if x.types & y.types == {"object"} else ()
    return apart(x, y) or any(apart(x.member(tag), y.member(tag)) for tag in tags)
