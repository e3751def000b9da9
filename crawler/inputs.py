"""Input for probes: declared examples, the least that a schema should accept, and the request that a sample makes."""

import math
import re
from typing import Any, cast

from catalogue.base import limits
from catalogue.base.jsontext import Json, as_list, as_object, dump, nests_too_deeply
from catalogue.model.address import Address, concrete
from catalogue.model.call.request import BODY_METHODS, encode_body, form_of, parameter_text
from catalogue.model.target.targets import Hints, Sample
from catalogue.schemas.safety import follow
from catalogue.schemas.shapes import is_number
from crawler.net.messages import FetchRequest
from crawler.sanitise import clean_literal

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_PLACEHOLDER = re.compile(
    r'|:\w+|\{[^"]*\}|\[[^"]*\]|<.*>|\$\{?\w{2,}\}?(?<!\d)|\*|\.+|…|string|(%7B|%5B|%3A).*|YOUR[_-].*', re.I
)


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


def is_placeholder(value: Any) -> bool:
    """Such as `:id`, `{id}` or `<address>`. SDK servers echo these back as examples when a probe sends them."""
    return value is None or (isinstance(value, str) and _PLACEHOLDER.fullmatch(value.strip()) is not None)


def sample_of(path: Any = None, query: Any = None, body: Any = None) -> Sample:
    """The usable part of some declared examples, cleaned."""
    sample = Sample()
    if values := _parameters(path):
        sample["path"] = {name.replace("-", "_"): value for name, value in values.items()}
    if values := _parameters(query):
        sample["query"] = values
    if isinstance(body, dict):
        body = {name: value for name, value in body.items() if not is_placeholder(value)}
    if body and isinstance(body, dict | list | str) and not is_placeholder(body) and not nests_too_deeply(body):
        sample["body"] = body
    if len(dump(sample)) > limits.EXAMPLE_BYTES:
        return Sample()
    return cast(Sample, clean_literal(sample))


def _parameters(stated: Any) -> dict[str, str]:
    usable = {
        name: parameter_text(value)
        for name, value in as_object(stated).items()
        if not is_placeholder(value) and not isinstance(value, dict | list)
    }
    return {name: value for name, value in usable.items() if not _CONTROL.search(name + value)}


def request_for(method: str, address: Address, sample: Sample, hints: Hints | None = None) -> FetchRequest:
    """The body is encoded as the source declared, and otherwise as JSON."""
    url, headers = concrete(address, sample).url, sample.get("headers", {})
    if method not in BODY_METHODS:
        return FetchRequest(method, url, headers)
    hints = hints or Hints()
    body_type = hints.get("body_type", "json")
    body: Any = sample.get("body", {})
    if body_type == "form-data":
        body = form_of(as_object(body), hints.get("files", ()))
    elif body_type == "text":
        body = parameter_text(body or "")
    encoded = encode_body(body_type, body)
    return FetchRequest(method, url, {"content-type": encoded.content_type} | headers, encoded.content)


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
