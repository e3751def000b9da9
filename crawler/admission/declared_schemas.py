"""Lifting an API's own schemas and examples out of the bazaar extension, whose `schema` describes `info` instead."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from catalogue.base import limits
from catalogue.base.jsontext import Json, as_object, dig, dump
from catalogue.model.address import Address
from catalogue.model.call.request import InputLayout, body_type_of
from catalogue.model.payment.terms import SchemaSource
from catalogue.model.target.reasons import WarningCode
from catalogue.model.target.targets import Hints, StoredWarning
from catalogue.schemas.safety import DEFINITIONS, UnsafeSchemaError, compile_schema, require_safe
from crawler.admission.flat_inputs import FlatInput, flatten, real_schema
from crawler.sanitise import clean_example, clean_schema, excerpt

_FIELD = "extensions.bazaar"


@dataclass(frozen=True, slots=True)
class Declared:
    """The schemas and examples that a merchant declared, cleaned, with warnings about any that were left out."""

    input_schema: Json | None
    output_schema: Json | None
    input_example: Any
    output_example: Any
    layout: InputLayout
    source: SchemaSource | None
    warnings: list[StoredWarning]


class _Vetted(NamedTuple):
    """A schema after checking: None if it is unsafe to keep, and a warning if anything is wrong."""

    schema: Json | None
    code: WarningCode | None = None
    message: str = ""


def declared(bazaar: Json, method: str, route: Address | None, hints: Hints) -> Declared:
    """What the 402 leaves blank is filled from the source's schemas, if it gave any. `route` is the listed URL."""
    stated = as_object(dig(bazaar, "info", "input"))
    parts = as_object(dig(bazaar, "schema", "properties"))
    own_output = real_schema(dig(parts, "output", "properties", "example"))
    sourced = hints.get("schemas")
    output_schema = own_output or dig(sourced, "output")
    is_filled = output_schema is not own_output
    if stated.get("type") == "mcp":
        flat = FlatInput(real_schema(stated.get("inputSchema")), stated.get("example"), InputLayout())
    else:
        inputs = as_object(dig(parts, "input", "properties"))
        body_type = body_type_of(stated.get("bodyType")) or hints.get("body_type", "json")
        if sourced and (filling := _filling(inputs, sourced["parts"])):
            inputs, is_filled = inputs | filling, True
            stated = _stated_by_source(hints) | {key: value for key, value in stated.items() if value}
        flat = flatten(inputs, stated, method, body_type, route)
    warnings: list[StoredWarning] = []
    if flat.schema is None:
        warnings.append(
            StoredWarning(code=WarningCode.NO_INPUT_SCHEMA, message="no input schema is declared", field=_FIELD)
        )
    outer = as_object(bazaar.get("schema"))
    return Declared(
        input_schema=usable_schema(flat.schema, outer, "input", warnings),
        output_schema=usable_schema(output_schema, outer, "output", warnings),
        input_example=_example(flat.example, "input", warnings),
        output_example=_example(dig(bazaar, "info", "output", "example"), "output", warnings),
        layout=flat.layout,
        source=sourced["source"] if sourced and is_filled else None,
        warnings=warnings,
    )


def _filling(own: Json, sourced: Json) -> Json:
    """The source's parts, where the 402 declares neither a query nor a body."""
    if real_schema(own.get("queryParams")) or real_schema(own.get("body")):
        return {}
    return {place: schema for place, schema in sourced.items() if not real_schema(own.get(place))}


def _stated_by_source(hints: Hints) -> Json:
    """A seed gives no schemas, so the sample that came with them is never a seed's."""
    sample = hints.get("sample", {})
    return {"queryParams": sample.get("query"), "body": sample.get("body")}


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
