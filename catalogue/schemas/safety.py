"""Merchants' JSON Schemas: walking them, bounding their cost, and checking input offline."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

import jsonschema_rs

from catalogue.base import limits
from catalogue.base.jsontext import Json, as_list, as_object, depth_of, dump
from catalogue.model.call.inputs import probably_meant
from catalogue.model.target.reasons import WarningCode

MAP_KEYWORDS = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
)
LIST_KEYWORDS = frozenset({"allOf", "anyOf", "oneOf", "prefixItems"})
SCHEMA_KEYWORDS = frozenset(
    {"items", "additionalItems", "unevaluatedItems", "contains", "not", "if", "then", "else", "propertyNames"}
    | {"additionalProperties", "unevaluatedProperties", "contentSchema"}
)
DEFINITIONS = frozenset({"$defs", "definitions"})
_IN_PLACE = frozenset({"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"})
_DRAFTS = frozenset(
    {f"json-schema.org/draft-0{number}/schema" for number in (4, 6, 7)}
    | {f"json-schema.org/draft/{date}/schema" for date in ("2019-09", "2020-12")}
)
_CHECK_STEPS, _BACKTRACKING_STEPS = 200_000, 400
# Any rule of a schema may meet any part of the input, and one such meeting takes some nanoseconds.
_MEETINGS, _CHARACTERS_IN_A_PART = 2_000_000, 64
_BACKTRACKS = re.compile(r"\(\?<?[=!>]|\\[1-9k]")
_REGEX_LIMITS = jsonschema_rs.FancyRegexOptions(backtrack_limit=10_000, size_limit=1 << 20)


class UnsafeSchemaError(ValueError):
    """The error for a schema that points outside itself, or would cost too much to use."""

    def __init__(self, code: WarningCode, message: str) -> None:
        super().__init__(message)
        self.code = code


def subschemas(schema: Json) -> Iterator[tuple[str, Json]]:
    """Each directly nested schema, with the keyword that holds it."""
    for keyword, value in schema.items():
        if keyword in MAP_KEYWORDS:
            children = list(as_object(value).values())
        elif keyword in LIST_KEYWORDS or keyword in SCHEMA_KEYWORDS:
            children = value if isinstance(value, list) else [value]
        else:
            continue
        yield from ((keyword, child) for child in children if isinstance(child, dict))


def follow(root: Any, reference: Any) -> Any:
    """What a local `$ref` points at, or None."""
    if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
        return None
    for part in unquote(reference).split("/")[1:]:
        key = part.replace("~1", "/").replace("~0", "~")
        if isinstance(root, list):
            is_index = key.isascii() and key.isdigit() and len(key) < 9
            root = root[int(key)] if is_index and int(key) < len(root) else None
        else:
            root = as_object(root).get(key)
    return root


class Cost(NamedTuple):
    """The work of checking a value against a schema.

    How many schemas one level of a value can meet, and how many of them start over for the level below.
    `entries` counts the values and names that those schemas list.
    """

    nodes: int
    recursions: int
    patterns: int = 0
    backtracking_patterns: int = 0
    entries: int = 0


def require_safe(root: Json) -> Cost:
    """Refuse a schema that points elsewhere, or that is too large once its references are written out."""
    nodes = patterns = recursions = backtracking = entries = 0
    # A schema; how often it is visited; the references taken to reach it; and those taken at this level of the value.
    pending = [(root, 1, frozenset({id(root)}), frozenset({id(root)}))]
    while pending:
        schema, visits, taken, in_place = pending.pop()
        nodes += visits
        entries += visits * _entries_in(schema)
        for pattern in _patterns_in(schema):
            patterns += visits * _weight(pattern)
            if _BACKTRACKS.search(pattern):
                backtracking += visits
        if nodes > limits.SCHEMA_NODES or len(taken) > limits.JSON_DEPTH:
            raise UnsafeSchemaError(WarningCode.SCHEMA_TOO_LARGE, f"expands to more than {limits.SCHEMA_NODES} schemas")
        if patterns > limits.SCHEMA_PATTERNS:
            raise UnsafeSchemaError(WarningCode.SCHEMA_TOO_LARGE, f"has more than {limits.SCHEMA_PATTERNS} patterns")
        _require_local(schema)
        if "unevaluatedProperties" in schema or "unevaluatedItems" in schema:
            visits *= 3  # these check all their neighbours again
        for keyword, child in subschemas(schema):
            pending.append((child, visits, taken, in_place if keyword in _IN_PLACE else frozenset()))
        if isinstance(target := follow(root, schema.get("$ref")), dict):
            if id(target) in in_place:
                raise UnsafeSchemaError(WarningCode.SCHEMA_TOO_LARGE, "refers to itself without end")
            if id(target) in taken:
                recursions += visits
            else:
                pending.append((target, visits, taken | {id(target)}, in_place | {id(target)}))
    return Cost(nodes, recursions, patterns, backtracking, entries)


def _entries_in(schema: Json) -> int:
    lists = [schema.get(keyword) for keyword in ("enum", "required", *LIST_KEYWORDS)]
    for keyword in ("properties", "dependentRequired", "dependentSchemas", "dependencies"):
        members = list(as_object(schema.get(keyword)).values())
        lists += [members, *members]
    return sum(len(as_list(listed)) for listed in lists)


def _patterns_in(schema: Json) -> list[str]:
    patterns = list(as_object(schema.get("patternProperties")))
    if "pattern" in schema:
        patterns.append(schema["pattern"])
    return [str(pattern) for pattern in patterns]


def _weight(pattern: str) -> int:
    """A long pattern, or one with large repeat counts, takes as long to compile as several others."""
    repeats = sum(int(count) for count in re.findall(r"(\d{1,9}),?\}", pattern))
    return 1 + len(pattern) // 200 + min(repeats // 50, 11)


def _require_local(schema: Json) -> None:
    reference, dialect = schema.get("$ref", "#"), schema.get("$schema")
    if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
        keyword = "$ref"
    elif dialect is not None and str(dialect).partition("://")[2].rstrip("#") not in _DRAFTS:
        keyword = "$schema"
    elif "$dynamicRef" in schema:
        keyword = "$dynamicRef"
    elif "$recursiveRef" in schema:
        keyword = "$recursiveRef"
    else:
        return
    raise UnsafeSchemaError(WarningCode.SCHEMA_REMOTE, f"has a {keyword} that is not a pointer within the schema")


def compile_schema(schema: Json) -> jsonschema_rs.Validator:
    """Raises ValueError if it is not a valid schema."""
    try:
        return jsonschema_rs.validator_for(schema, offline=True, pattern_options=_REGEX_LIMITS)
    except jsonschema_rs.ReferencingError as error:
        raise ValueError(str(error)) from None


@lru_cache(maxsize=4_096)
def _stored(schema_json: str) -> tuple[Json, tuple[jsonschema_rs.Validator, Cost] | None]:
    schema = json.loads(schema_json)
    try:
        cost = require_safe(schema) if isinstance(schema, dict) else Cost(1, 0)
        return schema, (compile_schema(schema), cost)
    except ValueError:
        return schema, None


def check_input(schema_json: str | None, value: Any) -> bool | None:
    """Whether the input fits a stored schema, or None if there is none that can check it in bounded time."""
    if schema_json is None or (compiled := _stored(schema_json)[1]) is None:
        return None
    validator, cost = compiled
    visits = cost.recursions ** depth_of(value) if cost.recursions > 1 else 1
    text = json.dumps(value)
    parts = 1 + text.count(",") + text.count("[") + text.count("{") + len(text) // _CHARACTERS_IN_A_PART
    meetings = (cost.nodes + cost.entries) * visits * parts
    characters = visits * len(text)
    steps = max(cost.nodes * visits, characters * (cost.patterns + cost.backtracking_patterns * _BACKTRACKING_STEPS))
    if steps > _CHECK_STEPS or meetings > _MEETINGS:
        return None
    return validator.is_valid(value)


def input_fault(schema_json: str, value: Json) -> str:
    """Where a misfit input goes wrong. Only `is_valid` is used: reporting errors can take exponential time."""
    schema, _ = _stored(schema_json)
    advice = probably_meant(value, as_object(schema.get("properties")))
    return f"{_first_misfit(schema, value)}.{advice}" if advice else _first_misfit(schema, value)


def _first_misfit(schema: Json, value: Json) -> str:
    if missing := [name for name in as_list(schema.get("required")) if name not in value]:
        return f"input.{dump(missing[0])[1:-1]} is required"
    properties = as_object(schema.get("properties"))
    for name, member in list(value.items())[:20]:
        if name not in properties and schema.get("additionalProperties") is False:
            return f"input.{dump(name)[1:-1]} is not accepted"
        if name in properties and check_input(json.dumps(properties[name]), member) is False:
            kind = as_object(properties[name]).get("type")
            is_other_kind = isinstance(kind, str) and check_input(dump({"type": kind}), member) is False
            return f"input.{name} must be of type {kind}" if is_other_kind else f"input.{name} does not fit its schema"
    return "input does not fit the schema"
