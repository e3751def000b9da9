"""JSON from outside, read so that no two parsers could disagree about what it says."""

import json
import math
import re
from typing import Any

from catalogue.base import limits

Json = dict[str, Any]

_STRING_OR_BRACKET = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|[\[\]{}]', re.DOTALL)
_SURROGATE = re.compile(r"[\ud800-\udfff]")


class JsonError(ValueError):
    """The error for text that is not JSON."""


class TooDeepError(JsonError):
    """The error for JSON that nests deeper than the limit."""


class DuplicateKeyError(JsonError):
    """The error for a JSON object that states one key twice."""


def dump(value: Any) -> str:
    """Compact and pure ASCII, so that NUL and lone surrogates are safe in any database."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def load(stored: str) -> Any:
    """What `dump` wrote, less any lone surrogate, which no reply could carry."""
    value = json.loads(stored)
    if "\\ud" not in stored:
        return value
    return json.loads(_SURROGATE.sub("", json.dumps(value, ensure_ascii=False)))


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def parse_strict(text: str) -> Any:
    """Refuse repeated keys, NaN, infinities and deep nesting."""
    if text.count("{") + text.count("[") > limits.JSON_DEPTH and _without_deep_values(text) != text:
        raise TooDeepError(f"nested deeper than {limits.JSON_DEPTH} levels")
    try:
        return json.loads(text, object_pairs_hook=_unique, parse_float=_finite, parse_constant=_finite)
    except JsonError:
        raise
    except ValueError as error:
        raise JsonError(str(error)) from None


def parse_records(text: str) -> Any:
    """Read a document of many records, where a value that cannot be held becomes null and the rest is kept."""
    try:
        try:
            return json.loads(text, parse_float=_finite_or_none, parse_constant=_finite_or_none, strict=False)
        except (RecursionError, ValueError):
            return json.loads(
                _without_deep_values(text),
                parse_int=lambda digits: int(digits) if len(digits) <= 100 else None,
                parse_float=_finite_or_none,
                parse_constant=_finite_or_none,
                strict=False,
            )
    except ValueError as error:
        raise JsonError(str(error)) from None


def depth_of(value: Any) -> int:
    """Levels of nesting, counted no further than just past the limit."""
    level, depth = [value], 0
    while depth <= limits.JSON_DEPTH:
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            break
        level = []
        for container in containers:
            level.extend(container.values() if isinstance(container, dict) else container)
        depth += 1
    return depth


def nests_too_deeply(value: Any) -> bool:
    return depth_of(value) > limits.JSON_DEPTH


def _without_deep_values(text: str) -> str:
    """The JSON text with null in place of each value that nests past the limit."""
    kept: list[str] = []
    depth = start = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        mark = text[token.start()]
        if mark in "[{":
            depth += 1
            if depth == limits.JSON_DEPTH + 1:
                kept += [text[start : token.start()], "null"]
                start = len(text)
        elif mark != '"':
            depth -= 1
            if depth == limits.JSON_DEPTH:
                start = token.end()
    return "".join(kept) + text[start:]


def _unique(pairs: list[tuple[str, Any]]) -> Json:
    members = dict(pairs)
    if len(members) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise DuplicateKeyError(f"the key {key[:60]!a} appears twice in one object")
            seen.add(key)
    return members


def _finite_or_none(number: str) -> float | None:
    value = float(number)
    return value if math.isfinite(value) else None


def _finite(number: str) -> float:
    if (value := _finite_or_none(number)) is None:
        raise JsonError(f"{number[:30]} is not a number that JSON can hold")
    return value
