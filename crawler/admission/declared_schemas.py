"""An API's own schemas and examples, lifted out of the bazaar extension and joined into one flat input."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from catalogue.base import limits
from catalogue.base.jsontext import Json, as_list, as_object, dig, dump
from catalogue.model.address import Address
from catalogue.model.call.request import BODY_METHODS, WHOLE_BODY, BodyType, InputLayout, body_type_of, flat_input
from catalogue.model.payment.terms import SchemaSource
from catalogue.model.target.reasons import WarningCode
from catalogue.model.target.targets import Hints, StoredWarning
from catalogue.schemas.forms import file_names, with_files_as_text
from catalogue.schemas.safety import DEFINITIONS, UnsafeSchemaError, compile_schema, require_safe
from crawler.sanitise import clean_example, clean_literal, clean_schema, excerpt

_FIELD = "extensions.bazaar"

_PROSE = frozenset({"$schema", "$id", "title", "description", "example", "examples", "default"})
# What SDKs send when the seller declared nothing. It does not mean that the API takes nothing.
_PLACEHOLDER: tuple[tuple[str, Any], ...] = (
    ("type", "object"),
    ("properties", {}),
    ("required", []),
    ("additionalProperties", True),
)
# SDKs give a paywall's wildcard a name such as var1, and what it matched is a route and no argument.
_WILDCARD = re.compile(r"var\d+")
_OF_THE_ROOT = DEFINITIONS | {"$schema"}
_TEXT: Json = {"type": "string"}
_NAMES_KEPT = 100


@dataclass(frozen=True, slots=True)
class DeclaredSchemas:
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


def declared(bazaar: Json, method: str, route: Address | None, hints: Hints) -> DeclaredSchemas:
    """What the 402 leaves blank is filled from the source's schemas, if it gave any. `route` is the listed URL."""
    stated = as_object(dig(bazaar, "info", "input"))
    parts = as_object(dig(bazaar, "schema", "properties"))
    own_output = real_schema(dig(parts, "output", "properties", "example"))
    sourced = hints.get("schemas")
    output_schema = own_output or dig(sourced, "output")
    is_filled = output_schema is not own_output
    seeded = dig(sourced, "parts", "input")
    if stated.get("type") == "mcp":
        own_input = real_schema(stated.get("inputSchema"))
        is_filled |= own_input is None and seeded is not None
        flat = FlatInput(own_input or seeded, stated.get("example"), InputLayout())
    else:
        inputs = as_object(dig(parts, "input", "properties"))
        body_type = body_type_of(stated.get("bodyType")) or hints.get("body_type", "json")
        if seeded and (filling := _filling(inputs, {"body" if method in BODY_METHODS else "queryParams": seeded})):
            inputs, is_filled = inputs | filling, True
        elif sourced and not seeded and (filling := _filling(inputs, sourced["parts"])):
            inputs, is_filled = inputs | filling, True
            stated = _stated_by_source(hints) | {key: value for key, value in stated.items() if value}
        flat = flatten(inputs, stated, method, body_type, route)
    warnings: list[StoredWarning] = []
    if flat.schema is None:
        warnings.append(
            StoredWarning(code=WarningCode.NO_INPUT_SCHEMA, message="no input schema is declared", field=_FIELD)
        )
    outer = as_object(bazaar.get("schema"))
    return DeclaredSchemas(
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
    """Not for a seed, whose sample is private."""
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


class FlatInput(NamedTuple):
    """One input's schema and example, and the layout that turns it back into a request."""

    schema: Json | None
    example: Any
    layout: InputLayout


def real_schema(schema: Any) -> Json | None:
    """The schema, or None if it holds only prose and an SDK's placeholders."""
    members = as_object(schema).items()
    return schema if any(key not in _PROSE and (key, value) not in _PLACEHOLDER for key, value in members) else None


def flatten(parts: Json, stated: Json, method: str, body_type: BodyType, route: Address | None) -> FlatInput:
    """`parts` has schemas, and `stated` examples, by `pathParams`, `queryParams` and `body`."""
    query = real_schema(parts.get("queryParams"))
    if method in BODY_METHODS:
        schema, layout = _body(real_schema(parts.get("body")), body_type)
        schema, layout = _with_query(schema, layout, query, as_object(stated.get("queryParams")))
        example = flat_input({"query": stated.get("queryParams"), "body": stated.get("body")}, layout)
    else:
        schema, layout, example = query, InputLayout(), as_object(stated.get("queryParams"))
    if route:
        layout = layout._replace(fixed_in_path=_fixed_in_path(as_object(stated.get("pathParams")), route))
    return FlatInput(_with_path(schema, as_object(dig(parts, "pathParams", "properties")), route), example, layout)


def _body(schema: Json | None, body_type: BodyType) -> tuple[Json | None, InputLayout]:
    if body_type == "form-data":
        files = _names(file_names(schema))
        return schema and with_files_as_text(schema), InputLayout(body_type, files=files)
    if body_type == "json" and (schema or {}).get("type") not in ("array", "string"):
        return schema, InputLayout()
    whole = schema or _TEXT
    member = {key: value for key, value in whole.items() if key not in _OF_THE_ROOT}
    root = {key: value for key, value in whole.items() if key in _OF_THE_ROOT}
    return _joined(root, {WHOLE_BODY: member}, [WHOLE_BODY]), InputLayout(body_type, is_whole_body=True)


def _with_query(
    schema: Json | None, layout: InputLayout, query: Json | None, example: Json
) -> tuple[Json | None, InputLayout]:
    """A name that both the body and the query declare stays in the body."""
    in_body = as_object(dig(schema, "properties"))
    declared = {name: member for name, member in as_object(dig(query, "properties")).items() if name not in in_body}
    names = [*declared, *(name for name in example if name not in in_body)]
    layout = layout._replace(in_query=_names(names))
    if query is None or not declared:
        return schema, layout
    definitions = {key: as_object(query[key]) | as_object(dig(schema, key)) for key in DEFINITIONS if key in query}
    required = [name for name in as_list(query.get("required")) if name in list(declared)]
    return _joined((schema or {}) | definitions, declared, required), layout


def _with_path(schema: Json | None, declared: Json, route: Address | None) -> Json | None:
    """The URL says which parameters there are. The schema may leave one out, or name one that the URL has fixed."""
    names = route.parameters if route else list(declared)
    is_object = (schema or {}).get("type", "object") == "object"
    if not names or not is_object or (schema is None and not declared):
        return schema
    known = as_object(dig(schema, "properties")) | {name.replace("-", "_"): part for name, part in declared.items()}
    return _joined(schema or {}, {name: known.get(name, _TEXT) for name in names}, names)


def _joined(schema: Json, members: Json, required: list[str]) -> Json:
    others = [name for name in as_list(schema.get("required")) if name not in required]
    properties = as_object(schema.get("properties")) | members
    return {"type": "object"} | schema | {"properties": properties, "required": [*others, *required]}


def _fixed_in_path(values: Json, route: Address) -> tuple[str, ...]:
    segments = [unquote(segment) for segment in route.path.split("/") if segment and not segment.startswith(":")]
    if route.parameters:
        return ()  # the values are those of the parameters, whichever segment they happen to equal
    return _names([value for name, value in values.items() if value in segments and not _WILDCARD.fullmatch(name)])


def _names(names: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(clean_literal(name[:200]) for name in names[:_NAMES_KEPT]))
