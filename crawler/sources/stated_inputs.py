"""What a document says that a route takes, in the shapes that sellers write."""

import re
from contextlib import suppress
from itertools import islice
from typing import Any, get_args
from urllib.parse import parse_qsl, unquote

from catalogue.base.jsontext import Json, JsonError, as_list, as_object, dig, parse_records
from catalogue.model.address import Address
from catalogue.model.call.request import BODY_METHODS, BodyType, body_type_of
from catalogue.model.payment.terms import SchemaSource
from catalogue.model.target.targets import Hints
from catalogue.schemas.safety import follow
from crawler.inputs import is_placeholder, least_value, sample_of, stated_example
from crawler.sources.schema_hints import body_hints, schema_hints

_PATH, _QUERY, _BODY = "pathParams", "queryParams", "body"
_SPELLINGS = {
    _PATH: ("pathParams", "path_params", "pathParameters", "path"),
    _QUERY: ("queryParams", "query_params", "queryParameters", "query"),
    _BODY: (
        *("body", "bodyFields", "body_fields", "bodyParams", "body_params", "bodySchema", "body_schema"),
        *("requestBody", "request_body", "exampleBody", "example_body", "bodyExample", "body_example", "sampleBody"),
    ),
}
_PLACES = {spelling: place for place, spellings in _SPELLINGS.items() for spelling in spellings}
_INPUT_KEYS = ("input", "inputs", "inputSchema", "input_schema", "parameters", "params", "request", "requestSchema")
_EXAMPLE_KEYS = (
    *("exampleInput", "example_input", "inputExample", "input_example", "sampleInput", "sample_input"),
    *("exampleRequest", "example_request", "exampleUrl", "example_url", "example", "examples"),
)
_TYPES = ("string", "number", "integer", "boolean", "array", "object", "file")
_TYPE_IN_WORDS = re.compile(rf"({'|'.join(_TYPES)})\??($|\s*[(,:]|\s+[-—]\s)")
_OF_A_SCHEMA = frozenset({"properties", "$ref", "allOf", "anyOf", "oneOf"})
_OF_A_FIELD = frozenset({"type", "description", "required", "example", "examples", "enum", "default", "in", "schema"})
_FIELDS = 100
_EXAMPLE_CHARS = 10_000


def input_hints(route: Json, method: str | None, address: Address, source: SchemaSource, document: Any = None) -> Hints:
    """`route` is a listing's item, a manifest's entry or an OpenAPI operation. A `$ref` points into `document`."""
    inputs = _Inputs(method, address, document)
    bazaar = dig(route, "extensions", "bazaar")
    option = next(iter(as_list(route.get("accepts"))), None)
    for stated in (dig(bazaar, "info", "input"), dig(option, "outputSchema", "input")):
        inputs.take_request(as_object(stated))
    for place, schema in as_object(dig(bazaar, "schema", "properties", "input", "properties")).items():
        if place in _SPELLINGS and _has_members(schema):
            inputs.schemas[place] = schema
    copied_from_its_402 = dict(inputs.schemas)
    for holder in (route, as_object(route.get("metadata"))):
        parts = {key: _decoded(part) for key, part in holder.items()}
        inputs.take_request({key: part for key, part in parts.items() if key == "bodyType" or _is_filled(part)})
        for stated in filter(None, (*map(holder.get, _INPUT_KEYS), dig(holder, "schema", "input"))):
            inputs.take(stated)
        for example in filter(None, map(holder.get, _EXAMPLE_KEYS)):
            inputs.take_example(example)
    own = {place: schema for place, schema in inputs.schemas.items() if place not in copied_from_its_402}
    output = dig(route, "responses", "200", "content", "application/json", "schema")
    root = (own.get(_BODY) or own.get(_QUERY)) if document is None else document
    return inputs.hints() | (schema_hints(source, own, output, root) if own or output else Hints())


class _Inputs:
    """A route's schemas and examples by place, as they are found. The first to speak of a field keeps its say."""

    def __init__(self, method: str | None, address: Address, document: Any) -> None:
        self._method, self._address, self._document = method, address, document
        self.schemas: dict[str, Json] = {}
        self._examples: Json = {}
        self._body_type: BodyType | None = None
        self._names_a_body = False

    @property
    def _has_body_alone(self) -> bool:
        has_query = _QUERY in self.schemas or _QUERY in self._examples
        return self._names_a_body and not has_query

    def _resolved(self, value: Any) -> Json:
        return as_object(follow(self._document, dig(value, "$ref")) or value)

    def take(self, stated: Any) -> None:
        """A request by its parts, a schema, or fields with no place, as a list or by name."""
        fields = as_object(stated)
        if isinstance(stated, list):
            self._take_fields(None, self._by_name(stated))
        elif _is_request(fields):
            self.take_request(fields)
            self._take_fields(None, as_object(fields.get("params")))
        elif not _is_schema(fields):
            self._take_fields(None, fields)
        elif _is_request(as_object(fields.get("properties"))):
            self.take_request(fields["properties"])
        else:
            self._take_unplaced_schema(fields)

    def take_request(self, request: Json) -> None:
        if body_type := body_type_of(request.get("bodyType")):
            self._body_type, self._names_a_body = self._body_type or body_type, True
        for key, place in _PLACES.items():
            if key not in request or not (part := _decoded(request[key])):
                continue
            self._names_a_body |= place == _BODY
            if key == "requestBody" and isinstance(dig(part, "content"), dict):
                self._take_content(part["content"])
            elif _is_schema(part):
                self._take_schema(place, part)
            elif named := as_object(part) or self._by_name(part, must_be_described=True):
                self._take_fields(place, named)
            elif place == _BODY:
                self._examples.setdefault(place, part)

    def take_example(self, example: Any) -> None:
        """It may be a URL, or stand beside an example of the answer."""
        example = _decoded(next(iter(as_list(example)), example))
        if as_object(example).keys() & {"request", "input", "response", "output"}:
            example = _decoded(example.get("request") or example.get("input") or example.get("url"))
        if isinstance(example, str):
            self._take_url(example)
        elif isinstance(example, dict):
            self.take(example)

    def hints(self) -> Hints:
        hints = body_hints(self._body_type, self._resolved(self.schemas.get(_BODY)))
        if sample := sample_of(*map(self._examples.get, _SPELLINGS)):
            hints["sample"] = sample
        if built := sample_of(*map(self._least, _SPELLINGS)):
            hints["built_sample"] = built
        if self._method not in BODY_METHODS and self._has_body_alone:
            hints["takes_body"] = True
        return hints

    def _least(self, place: str) -> Any:
        schema = self.schemas.get(place, {})
        if place == _PATH and (path := as_object(schema.get("properties"))):
            schema = {"properties": path, "required": list(path)}
        demands_nothing = schema.keys() <= {"type", "properties"} and schema.get("type", "object") == "object"
        return None if demands_nothing else least_value(schema, self._document)

    def _by_name(self, listed: Any, *, must_be_described: bool = False) -> Json:
        """OpenAPI's list of parameters, or a list of bare names."""
        entries = [
            {"name": entry} if isinstance(entry, str) else as_object(entry) for entry in as_list(listed)[:_FIELDS]
        ]
        return {
            entry["name"]: {"required": False} | entry
            for entry in entries
            if isinstance(entry.get("name"), str) and (entry.keys() & _OF_A_FIELD or not must_be_described)
        }

    def _take_content(self, content: Json) -> None:
        """The body that we can send, as JSON where there is a choice."""
        by_body_type = {body_type_of(media.partition(";")[0]): as_object(part) for media, part in content.items()}
        if body_type := next((kind for kind in get_args(BodyType) if kind in by_body_type), None):
            self._body_type = body_type
            if (example := stated_example(by_body_type[body_type])) is not None:
                is_text = dig(by_body_type[body_type], "schema", "type") == "string"
                self._examples.setdefault(_BODY, example if is_text else _decoded(example))
            if schema := as_object(by_body_type[body_type].get("schema")):
                self.schemas.setdefault(_BODY, schema)

    def _take_schema(self, place: str, schema: Json) -> None:
        if _has_members(schema):
            self.schemas.setdefault(place, schema)
        stated = {name: _example_of(field) for name, field in as_object(schema.get("properties")).items()}
        for name, example in islice((stated | as_object(_decoded(_example_of(schema)))).items(), _FIELDS):
            self._note_example(place, name, example)

    def _take_unplaced_schema(self, schema: Json) -> None:
        members = as_object(schema.get("properties"))
        in_path = {name: field for name, field in members.items() if self._places_of(name) == [_PATH]}
        self._take_fields(_PATH, in_path)
        if in_path:
            required = [name for name in as_list(schema.get("required")) if name not in list(in_path)]
            rest = {name: field for name, field in members.items() if name not in in_path}
            schema = schema | {"properties": rest, "required": required}
        for place in self._places_of(""):
            self._take_schema(place, schema)

    def _take_fields(self, place: str | None, fields: Json) -> None:
        """Each is an example value, or a description of the field."""
        described: dict[str, Json] = {}
        for name, value in islice(fields.items(), _FIELDS):
            field = _description(value)
            stated_place = place or (field or {}).get("in")
            if place is None and stated_place == _BODY and _is_schema(dig(field, "schema")):
                self._take_schema(_BODY, value["schema"])  # Swagger 2 has the whole body as one parameter
                continue
            for where in self._places_of(name) if stated_place is None else [_PLACES.get(str(stated_place), "")]:
                self._note_example(where, name, value if field is None else self._field_example(field, where))
                if where and field is not None:
                    described.setdefault(where, {})[name] = field
        for where, named in described.items():
            properties = {name: _field_schema(field) for name, field in named.items()}
            required = [name for name, field in named.items() if field.get("required") is True]
            self.schemas.setdefault(where, {"type": "object", "properties": properties, "required": required})

    def _field_example(self, field: Json, place: str) -> Any:
        """A default is worth sending only where the field cannot be left out."""
        read = stated_example if place == _PATH or field.get("required") is True else _example_of
        example = read(field)
        return read(self._resolved(field.get("schema"))) if example is None else example

    def _take_url(self, text: str) -> None:
        path, _, query = text[:2_000].strip().rpartition(" ")[2].partition("?")
        wanted, got = self._address.path.split("/")[1:], path.split("/")
        pairs = list(zip(reversed(wanted), reversed(got), strict=False))
        if len(got) > len(wanted) and all(part == value or part.startswith(":") for part, value in pairs):
            self._take_fields(_PATH, {part[1:]: unquote(value) for part, value in pairs if part.startswith(":")})
            self._take_fields(_QUERY, dict(parse_qsl(query)))

    def _places_of(self, name: str) -> list[str]:
        """Where a field with no stated place goes. With no method, it must serve a GET and a POST."""
        if name.replace("-", "_") in self._address.parameters:
            return [_PATH]
        if self._method is None:
            return [_QUERY, _BODY]
        return [_BODY if self._method in BODY_METHODS else _QUERY]

    def _note_example(self, place: str, name: str, example: Any) -> None:
        if place and not is_placeholder(example) and isinstance(self._examples.setdefault(place, {}), dict):
            self._examples[place].setdefault(name, example)


def _decoded(example: Any) -> Any:
    """An object or a list may be written as a string of JSON."""
    if isinstance(example, str) and len(example) <= _EXAMPLE_CHARS and example.lstrip().startswith(("{", "[")):
        with suppress(JsonError):
            return parse_records(example)
    return example


def _is_filled(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _is_request(stated: Json) -> bool:
    """An API may have a field of its own called `query` or `body`, which then holds a text or describes one."""
    if stated.get("type") in ("http", "mcp") or "bodyType" in stated or stated.get("method") in ("GET", *BODY_METHODS):
        return True
    parts = [part for key, part in stated.items() if key in _PLACES and isinstance(part, dict)]
    return any(_is_schema(part) or _description(part) is None for part in parts)


def _is_schema(value: Any) -> bool:
    fields = as_object(value)
    return fields.get("type") == "object" or any(
        isinstance(fields[key], dict | list) or key == "$ref" for key in fields.keys() & _OF_A_SCHEMA
    )


def _has_members(schema: Any) -> bool:
    return any(as_object(schema).get(key) for key in (*_OF_A_SCHEMA, "required", "items"))


def _description(value: Any) -> Json | None:
    """None if the value is an example. A description may be a text, such as "string (required)"."""
    if isinstance(value, str):
        found = _TYPE_IN_WORDS.match(value)
        return {"type": found[1], "required": "required" in value} if found else None
    fields = as_object(value)
    is_typed = fields.get("type") in _TYPES or isinstance(fields.get("required"), bool)
    is_untyped = fields.keys() <= _OF_A_FIELD and fields.keys() & {"example", "examples", "enum", "in", "schema"}
    return fields if is_typed or is_untyped else None


def _field_schema(field: Json) -> Json:
    """Without what belongs to a parameter and not to JSON Schema."""
    if "schema" in field:
        return as_object(field["schema"]) | {key: field[key] for key in ("description", "example") if key in field}
    lists = {key: field[key] for key in ("required", "examples") if as_list(field.get(key))}
    return {key: part for key, part in field.items() if key not in ("name", "in", "required", "examples")} | lists


def _example_of(field: Any) -> Any:
    return stated_example({key: part for key, part in as_object(field).items() if key in ("example", "examples")})
