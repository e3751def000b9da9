"""A JSON Schema seen as the plain parts that must all hold, and the allowance of work for comparing two."""

import json
import math
from collections.abc import Iterable
from copy import copy
from typing import Any

from catalogue.base.jsontext import Json, as_list, as_object
from catalogue.schemas.safety import LIST_KEYWORDS, MAP_KEYWORDS, SCHEMA_KEYWORDS, follow

# A step is about a microsecond.
_STEPS = 400_000
_CHARACTERS_IN_A_STEP = 20


ALL_TYPES = frozenset({"null", "boolean", "integer", "number", "string", "array", "object"})
# For each bound: the type that it limits, and whether it is a floor.
BOUNDS = {
    "minimum": ("number", True),
    "maximum": ("number", False),
    "minLength": ("string", True),
    "maxLength": ("string", False),
    "minItems": ("array", True),
    "maxItems": ("array", False),
    "minProperties": ("object", True),
    "maxProperties": ("object", False),
}
_EXCLUSIVE = {"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}
_TYPE_NAMES = {type(None): "null", bool: "boolean", int: "integer", str: "string", list: "array", dict: "object"}
_OTHER_KEYWORDS = {"type", "enum", "const", "required", "pattern", "format", "multipleOf", "uniqueItems", "nullable"}
_OTHER_KEYWORDS |= {"$ref", "dependentRequired", "minContains", "maxContains", *BOUNDS, *_EXCLUSIVE.values()}
_NOTHING: Json = {"enum": []}


class TooIntricate(Exception):
    """The error for a comparison that has used up its steps."""


class WorkAllowance:
    """The steps that one comparison has left. Whatever loops over a merchant's data spends from it."""

    def __init__(self) -> None:
        self._steps_left = _STEPS

    def spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise TooIntricate

    def spend_on(self, text: str) -> str:
        """Pays for making or reading a text, and gives it back."""
        self.spend(5 + len(text) // _CHARACTERS_IN_A_STEP)
        return text


def essence(schema: Any) -> Any:
    """The schema without prose, examples, unknown keywords or any order that does not matter."""
    if not isinstance(schema, dict):
        return [essence(member) for member in schema] if isinstance(schema, list) else schema
    kept: Json = {}
    for keyword, value in schema.items():
        if keyword in MAP_KEYWORDS:
            kept[keyword] = {name: essence(member) for name, member in as_object(value).items()}
        elif keyword in SCHEMA_KEYWORDS or keyword in LIST_KEYWORDS:
            kept[keyword] = essence(value)
        elif keyword in _OTHER_KEYWORDS:
            kept[keyword] = value
        if keyword in ("enum", "required", "type", "allOf", "anyOf", "oneOf") and isinstance(value, list):
            kept[keyword] = sorted(kept[keyword], key=canonical_json)
    return kept


def canonical_json(value: Any) -> str:
    """Equal JSON values have equal spellings, where Python would also equate 1 with true."""
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value, sort_keys=True)


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def type_of(value: Any) -> str:
    return _TYPE_NAMES.get(type(value)) or ("integer" if value.is_integer() else "number")


class Shape:
    """What several schemas say together about one value, with `$ref` and `allOf` written out as `parts`.

    In `types`, "number" is a number with a fraction, so a schema of numbers has "integer" too.
    """

    def __init__(self, root: Json, schemas: Iterable[Any], work: WorkAllowance) -> None:
        self.root, self.work = root, work
        ignores_siblings = "draft-0" in str(root.get("$schema"))
        found: dict[int, Json] = {}
        pending, followed = list(schemas), set()
        while pending:
            work.spend(1)
            schema = pending.pop()
            schema = _NOTHING if schema is False else schema
            if not isinstance(schema, dict) or id(schema) in followed:
                continue
            followed.add(id(schema))
            work.spend(4 + len(str(schema.get("$ref", ""))))
            pending.append(follow(root, schema.get("$ref")))
            if not (ignores_siblings and "$ref" in schema):
                found[id(schema)] = schema
                pending += as_list(schema.get("allOf"))
        self.parts = list(found.values())
        self.key = frozenset(found)
        self.types = ALL_TYPES
        self.values: dict[str, Any] | None = None
        for part in self.parts:
            self._narrow(part)
        if self.values is not None:
            self.values = {text: value for text, value in self.values.items() if type_of(value) in self.types}
            self.types = frozenset(map(type_of, self.values.values()))

    def _narrow(self, part: Json) -> None:
        names = ALL_TYPES
        if "type" in part:
            names = frozenset(self.work.spend_on(str(name)) for name in as_list(part["type"]) or [part["type"]])
        if "number" in names:
            names |= {"integer"}
        if names <= ALL_TYPES:
            self.types &= names
        if isinstance(part.get("enum"), list):
            self._keep_only(part["enum"])
        if "const" in part:
            self._keep_only([part["const"]])

    def _keep_only(self, listed: list[Any]) -> None:
        values = {self.spelling(value): value for value in listed}
        if self.values is not None:
            values = {text: value for text, value in values.items() if text in self.values}
        self.values = values

    def of(self, *schemas: Any) -> "Shape":
        return Shape(self.root, schemas, self.work)

    def spelling(self, value: Any) -> str:
        return self.work.spend_on(canonical_json(value))

    def only(self, types: frozenset[str], values: dict[str, Any] | None) -> "Shape":
        narrowed = copy(self)
        narrowed.types, narrowed.values = types, values
        return narrowed

    def allows(self, kind: str) -> bool:
        return kind in self.types or (kind == "number" and "integer" in self.types)

    def stated(self, keyword: str) -> list[Any]:
        found = [part[keyword] for part in self.parts if keyword in part]
        self.work.spend(len(self.parts) + sum(len(value) for value in found if isinstance(value, list | dict)))
        return found

    @property
    def required(self) -> set[str]:
        return {name for names in self.stated("required") for name in as_list(names) if isinstance(name, str)}

    @property
    def names(self) -> set[str]:
        return {name for properties in self.stated("properties") for name in as_object(properties)}

    def bound(self, keyword: str) -> tuple[float, bool] | None:
        """The tightest stated limit, negated for a ceiling so that more is always tighter, and whether it is strict."""
        kind, is_floor = BOUNDS[keyword]
        sign = 1 if is_floor else -1
        strict = _EXCLUSIVE.get(keyword, "")
        limits = [(sign * p[keyword], p.get(strict) is True) for p in self.parts if is_number(p.get(keyword))]
        limits += [(sign * value, True) for value in self.stated(strict) if is_number(value)]
        tightest = max(limits, default=None)
        if tightest == (0, False) and is_floor and kind != "number":
            return None  # every length is at least 0
        return tightest

    def reach(self, keyword: str) -> tuple[float, bool]:
        """Like `bound`, but also counting what a list of values implies."""
        kind, is_floor = BOUNDS[keyword]
        self.work.spend(len(self.values or ()))
        members = [
            value for value in (self.values or {}).values() if type_of(value).replace("integer", "number") == kind
        ]
        sign = 1 if is_floor else -1
        sizes = members if kind == "number" else [len(value) for value in members]
        implied = min((sign * size for size in sizes), default=-math.inf)
        stated = self.bound(keyword) or (-math.inf, False)
        return max(stated, (implied, False))

    def member(self, name: str) -> "Shape":
        """What holds for one property. Where a pattern might cover it, nothing is assumed."""
        schemas = []
        for part in self.parts:
            fallback = True if part.get("patternProperties") else part.get("additionalProperties")
            schemas.append(as_object(part.get("properties")).get(name, fallback))
        return self.of(*schemas)

    def item(self, index: int) -> "Shape":
        return self.of(*(prefix[index] if index < len(prefix) else rest for prefix, rest in map(_items, self.parts)))

    @property
    def prefix_length(self) -> int:
        return max((len(_items(part)[0]) for part in self.parts), default=0)


def _items(part: Json) -> tuple[list[Any], Any]:
    if isinstance(part.get("items"), list):
        return part["items"], part.get("additionalItems")
    return as_list(part.get("prefixItems")), part.get("items")
