"""The least input that a declared schema should accept, for merchants that validate before their paywall."""

import math
from typing import Any

from catalogue.base.jsontext import Json, as_list, as_object
from catalogue.schemas.safety import follow
from catalogue.schemas.shapes import is_number
from crawler.inputs.samples import is_placeholder

_DEPTH = 5
_VALUES = 200
_LONGEST = 200
_BY_FORMAT = {
    "uri": "https://example.com/",
    "url": "https://example.com/",
    "email": "test@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "date": "2026-01-01",
    "date-time": "2026-01-01T00:00:00Z",
    "uuid": "00000000-0000-4000-8000-000000000000",
}


def least_value(schema: Any, root: Any = None) -> Any:
    """Only required members are filled. `root` is the document that a `$ref` points into."""
    return _Inventor(schema if root is None else root).value(schema, 0)


def stated_example(schema: Json) -> Any:
    examples = schema.get("examples")
    named = [as_object(example).get("value") for example in as_object(examples).values()]
    values = (schema.get("const"), schema.get("default"), schema.get("example"), *as_list(examples), *named)
    return next((value for value in (*values, *as_list(schema.get("enum"))) if not is_placeholder(value)), None)


class _Inventor:
    """A maker of one value for a schema, which stops at a fixed depth and number of parts."""

    def __init__(self, root: Any) -> None:
        self._root, self._left = root, _VALUES

    def value(self, schema: Any, depth: int) -> Any:
        merged = self._merged(schema)
        if (example := stated_example(merged)) is not None:
            return example
        kind = _kind(merged)
        if kind == "object":
            names = merged["required"] if depth < _DEPTH else ()
            return {name: self.value(merged["properties"].get(name), depth + 1) for name in names if self._left > 0}
        if kind == "array":
            count = min(max(1, _size(merged.get("minItems"))), 5) if depth < _DEPTH else 0
            return [self.value(merged.get("items"), depth + 1) for _ in range(count) if self._left > 0]
        if kind in ("integer", "number"):
            return _number(merged)
        return True if kind == "boolean" else _string(merged)

    def _merged(self, schema: Any) -> Json:
        """The schema with what it refers to, all that it must also be, and its first choice."""
        merged: Json = {}
        properties: Json = {}
        required: list[str] = []
        pending = [schema]
        while pending and self._left > 0:
            self._left -= 1
            part = as_object(pending.pop())
            merged = part | merged
            properties = as_object(part.get("properties")) | properties
            required += [name for name in as_list(part.get("required"))[:_VALUES] if isinstance(name, str)]
            if "$ref" in part:
                pending.append(follow(self._root, part["$ref"]))
            pending += as_list(part.get("allOf"))[:_VALUES]
            pending += as_list(part.get("anyOf") or part.get("oneOf"))[:1]
        return merged | {"properties": properties, "required": list(dict.fromkeys(required))}


def _kind(merged: Json) -> Any:
    """The first stated type other than null, or else a guess from the other keywords."""
    stated = as_list(merged.get("type")) or [merged.get("type")]
    if first := next((kind for kind in stated if kind != "null"), None):
        return first
    return "object" if merged["properties"] or merged["required"] else "string"


def _size(value: Any) -> int:
    return value if type(value) is int and value > 0 else 0


def _number(schema: Json) -> float:
    floors = []
    if is_number(schema.get("minimum")):
        floors.append(schema["minimum"])
    if is_number(schema.get("exclusiveMinimum")):
        floors.append(math.floor(schema["exclusiveMinimum"]) + 1)
    value: float = max(floors, default=1)
    return min(value, schema["maximum"]) if is_number(schema.get("maximum")) else value


def _string(schema: Json) -> str:
    if text := _BY_FORMAT.get(str(schema.get("format"))):
        return text
    if str(schema.get("pattern")).startswith("^0x"):
        return "0x" + "1".zfill(64 if "64" in schema["pattern"] else 40)
    shortest = min(_size(schema.get("minLength")), _LONGEST)
    longest = _size(schema.get("maxLength")) or None
    return "test".ljust(shortest, "x")[:longest]
