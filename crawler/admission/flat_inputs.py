"""A route's declared path, query and body, joined into the one flat input that a caller gives."""

import re
from typing import Any, NamedTuple
from urllib.parse import unquote

from catalogue.base.jsontext import Json, as_list, as_object, dig
from catalogue.model.address import Address
from catalogue.model.call.request import BODY_METHODS, WHOLE_BODY, BodyType, InputLayout, flat_input
from catalogue.schemas.forms import file_names, with_files_as_text
from catalogue.schemas.safety import DEFINITIONS
from crawler.sanitise import clean_literal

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
