"""Lifting an API's own schemas and examples out of the bazaar extension, whose `schema` describes `info` instead."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from catalogue.base import limits
from catalogue.base.jsontext import Json, as_list, as_object, dig, dump
from catalogue.model.reasons import WarningCode
from catalogue.model.targets import StoredWarning
from catalogue.schemas.safety import DEFINITIONS, UnsafeSchemaError, compile_schema, require_safe
from crawler.sanitise import clean_example, clean_schema, excerpt

_FIELD = "extensions.bazaar"
_PROSE = frozenset({"$schema", "$id", "title", "description", "example", "examples", "default"})
# What SDKs send when the seller declared nothing. It does not mean that the API takes nothing.
_PLACEHOLDER: tuple[tuple[str, Any], ...] = (
    ("type", "object"),
    ("properties", {}),
    ("required", []),
    ("additionalProperties", True),
)


@dataclass(frozen=True, slots=True)
class Declared:
    """The schemas and examples that a merchant declared, cleaned, with warnings about any that were left out."""

    input_schema: Json | None
    output_schema: Json | None
    input_example: Any
    output_example: Any
    warnings: list[StoredWarning]


class _Vetted(NamedTuple):
    """A schema after checking: None if it is unsafe to keep, and a warning if anything is wrong."""

    schema: Json | None
    code: WarningCode | None = None
    message: str = ""


def declared(bazaar: Json, method: str) -> Declared:
    stated = as_object(dig(bazaar, "info", "input"))
    parts = as_object(dig(bazaar, "schema", "properties"))
    if stated.get("type") == "mcp":
        input_schema, input_example = _real(stated.get("inputSchema")), stated.get("example")
    else:
        input_schema, input_example = _http_input(as_object(dig(parts, "input", "properties")), stated, method)
    output_schema = _real(dig(parts, "output", "properties", "example"))
    warnings: list[StoredWarning] = []
    if input_schema is None:
        warnings.append(
            StoredWarning(code=WarningCode.NO_INPUT_SCHEMA, message="no input schema is declared", field=_FIELD)
        )
    outer = as_object(bazaar.get("schema"))
    return Declared(
        input_schema=usable_schema(input_schema, outer, "input", warnings),
        output_schema=usable_schema(output_schema, outer, "output", warnings),
        input_example=_example(input_example, "input", warnings),
        output_example=_example(dig(bazaar, "info", "output", "example"), "output", warnings),
        warnings=warnings,
    )


def _real(schema: Any) -> Json | None:
    """The schema, or None if it holds only prose and an SDK's placeholders."""
    members = as_object(schema).items()
    return schema if any(key not in _PROSE and (key, value) not in _PLACEHOLDER for key, value in members) else None


def _http_input(schemas: Json, stated: Json, method: str) -> tuple[Json | None, Any]:
    """One flat input: the body or query, with the path parameters beside its members."""
    has_body = method in ("POST", "PUT", "PATCH") and ("body" in schemas or "body" in stated)
    slot = "body" if has_body else "queryParams"
    schema, example = _real(schemas.get(slot)), stated.get(slot)
    path = as_object(dig(schemas, "pathParams", "properties"))
    if path and (schema or {}).get("type", "object") == "object":
        schema = {"type": "object"} | (schema or {})
        schema["properties"] = as_object(schema.get("properties")) | path
        schema["required"] = [*(name for name in as_list(schema.get("required")) if name not in list(path)), *path]
    return schema, example or None


def usable_schema(schema: Json | None, outer: Json, side: str, warnings: list[StoredWarning]) -> Json | None:
    """The schema sanitised, or None with a warning if it is not safe to keep."""
    if schema is None:
        return None
    text = dump(schema)
    if '"$ref"' in text:
        text = dump({key: outer[key] for key in DEFINITIONS if key in outer} | schema)
    vetted = _vet(text) if len(text) <= limits.SCHEMA_BYTES else _TOO_MANY_BYTES
    if vetted.code:
        warnings.append(
            StoredWarning(code=vetted.code, message=f"the {side} schema {vetted.message}", field=f"{_FIELD}.schema")
        )
    return vetted.schema


_TOO_MANY_BYTES = _Vetted(None, WarningCode.SCHEMA_TOO_LARGE, f"is larger than {limits.SCHEMA_BYTES:,} bytes")


@lru_cache(maxsize=1_024)
def _vet(text: str) -> _Vetted:
    schema = clean_schema(json.loads(text))
    try:
        require_safe(schema)
        compile_schema(schema)
    except UnsafeSchemaError as error:
        return _Vetted(None, error.code, str(error))
    except ValueError as error:
        first_line = str(error).partition("\n")[0]
        return _Vetted(schema, WarningCode.SCHEMA_INVALID, f"is not valid: {excerpt(first_line)}")
    return _Vetted(schema)


def _example(value: Any, side: str, warnings: list[StoredWarning]) -> Any:
    if not value:
        return None
    if len(dump(value)) > limits.EXAMPLE_BYTES:
        message = f"the {side} example is larger than {limits.EXAMPLE_BYTES:,} bytes"
        warnings.append(
            StoredWarning(code=WarningCode.EXAMPLE_TOO_LARGE, message=message, field=f"{_FIELD}.info.{side}")
        )
        return None
    return clean_example(value)
