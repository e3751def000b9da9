"""Merchants' JSON Schemas: walking them, bounding their cost, and checking input offline."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

import jsonschema_rs

from catalogue import limits
from catalogue.jsontext import Json, as_list, as_object
from catalogue.reasons import Caution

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
_REGEX_LIMITS = jsonschema_rs.FancyRegexOptions(backtrack_limit=10_000, size_limit=1 << 20)


class UnsafeSchemaError(ValueError):
    def __init__(self, caution: Caution, message: str) -> None:
        super().__init__(message)
        self.caution = caution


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
            root = root[int(key)] if key.isascii() and key.isdigit() and len(key) < 9 and int(key) < len(root) else None
        else:
            root = as_object(root).get(key)
    return root


def require_safe(root: Json) -> None:
    """Refuse a schema that points elsewhere, or that is too large once its references are written out."""
    nodes = patterns = 0
    # Each entry: a schema, the references taken to reach it, and those taken without descending into the value.
    pending: list[tuple[Json, frozenset[int], frozenset[int]]] = [(root, frozenset({id(root)}), frozenset({id(root)}))]
    while pending:
        schema, taken, in_place = pending.pop()
        nodes += 1
        patterns += ("pattern" in schema) + len(as_object(schema.get("patternProperties")))
        if nodes > limits.SCHEMA_NODES or len(taken) > limits.JSON_DEPTH:
            raise UnsafeSchemaError(Caution.SCHEMA_TOO_LARGE, f"expands to more than {limits.SCHEMA_NODES} schemas")
        if patterns > limits.SCHEMA_PATTERNS:
            raise UnsafeSchemaError(Caution.SCHEMA_TOO_LARGE, f"has more than {limits.SCHEMA_PATTERNS} patterns")
        _require_local(schema, is_root=schema is root)
        for keyword, child in subschemas(schema):
            pending.append((child, taken, in_place if keyword in _IN_PLACE else frozenset()))
        if isinstance(target := follow(root, schema.get("$ref")), dict):
            if id(target) in in_place:
                raise UnsafeSchemaError(Caution.SCHEMA_TOO_LARGE, "refers to itself without end")
            if id(target) not in taken:
                pending.append((target, taken | {id(target)}, in_place | {id(target)}))


def _require_local(schema: Json, is_root: bool) -> None:
    reference, dialect = schema.get("$ref", "#"), schema.get("$schema")
    if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
        keyword = "$ref"
    elif dialect is not None and str(dialect).partition("://")[2].rstrip("#") not in _DRAFTS:
        keyword = "$schema"
    elif not is_root and "$id" in schema:
        keyword = "$id"
    elif not (keyword := next((key for key in ("$dynamicRef", "$recursiveRef") if key in schema), "")):
        return
    raise UnsafeSchemaError(Caution.SCHEMA_REMOTE, f"has a {keyword} that is not a pointer within the schema")


def compile_schema(schema: Json) -> jsonschema_rs.Validator:
    """Raises ValueError if it is not a valid schema."""
    try:
        return jsonschema_rs.validator_for(schema, offline=True, pattern_options=_REGEX_LIMITS)
    except jsonschema_rs.ReferencingError as error:
        raise ValueError(str(error)) from None


@lru_cache(maxsize=4_096)
def _stored(schema_json: str) -> tuple[Json, jsonschema_rs.Validator | None]:
    schema = json.loads(schema_json)
    try:
        return schema, compile_schema(schema)
    except ValueError:
        return schema, None


def check_input(schema_json: str | None, value: Json) -> bool | None:
    """Whether the input fits a stored schema, or None if there is none to check it with."""
    if schema_json is None:
        return None
    _, validator = _stored(schema_json)
    return None if validator is None else validator.is_valid(value)


def input_fault(schema_json: str, value: Json) -> str:
    """Where a misfit input goes wrong. Only `is_valid` is used: reporting errors can take exponential time."""
    schema, _ = _stored(schema_json)
    if missing := [name for name in as_list(schema.get("required")) if name not in value]:
        return f"input.{missing[0]} is required"
    properties = as_object(schema.get("properties"))
    for name, member in list(value.items())[:20]:
        if name not in properties and schema.get("additionalProperties") is False:
            return f"input.{name} is not accepted"
        if name in properties and check_input(json.dumps(properties[name]), member) is False:
            return f"input.{name} does not fit its schema"
    return "input does not fit the schema"
