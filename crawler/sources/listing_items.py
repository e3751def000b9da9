"""Reading a listing's items, in the shapes that facilitators, aggregators and sellers use."""

import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urljoin

from catalogue.base.jsontext import Json, as_list, as_object, dig
from catalogue.model.address import Address, UrlError, parse_address
from catalogue.model.layout import body_type_of
from catalogue.model.money import fold_address, parse_amount
from catalogue.model.targets import Hints, ListedPrice, Nomination, Sample
from crawler.admission.admit import opts_out
from crawler.inputs.from_schema import least_value
from crawler.inputs.samples import sample_of
from crawler.sanitise import clean_text
from crawler.sources.schema_hints import body_hints, schema_hints

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_BODY_KEYS = ("body", "bodyFields", "body_fields", "bodyParams")
_QUERY_KEYS = ("queryParams", "query_params", "query")
_PRICES_KEPT = 4
_TYPES = ("string", "number", "integer", "boolean", "array", "object", "file")


class Unusable(Exception):
    """The item nominates nothing. The argument is the name that it is counted under."""


def envelope(document: Any) -> tuple[list[Any], Json] | None:
    """A page's items and its pagination, or None if the document is not a page."""
    if isinstance(document, list):
        return document, {}
    page = as_object(document)
    for holder in (page, as_object(page.get("data")), as_object(page.get("document"))):
        for key in ("items", "resources", "services", "data"):
            if isinstance(holder.get(key), list):
                return holder[key], as_object(holder.get("pagination") or page.get("pagination") or holder)
    return ([], as_object(page["pagination"])) if "pagination" in page and "items" in page else None


def nomination_of(item: Any) -> Nomination:
    if isinstance(item, str):
        method, _, url = item.strip().partition(" ")
        item = {"method": method, "url": url} if method.upper() in METHODS else {"url": item}
    item = as_object(item)
    if item.get("source") == "partners_data":
        raise Unusable("not_a_resource")
    url = first_text(item.get("resource"), dig(item, "resource", "url"), item.get("url"), item.get("resourceUrl"))
    if not url:
        raise Unusable("no_url")
    try:
        address = parse_address(url)
    except UrlError:
        raise Unusable("invalid_url") from None
    option = as_object(next(iter(as_list(item.get("accepts"))), None))
    inputs = [
        as_object(dig(item, "extensions", "bazaar", "info", "input")),
        as_object(dig(option, "outputSchema", "input")),
        as_object(dig(item, "metadata", "input")),
    ]
    method = first_text(
        *(part.get("method") for part in (*inputs[:2], item, as_object(item.get("metadata")), inputs[2]))
    )
    tool = first_text(inputs[0].get("toolName"), item.get("toolName"))
    if tool and (not tool.isprintable() or len(tool) > 128):
        raise Unusable("invalid_tool_name")
    if item.get("type") == "mcp" and not tool:
        raise Unusable("invalid_tool_name")
    known = "POST" if tool else method.upper() if method.upper() in METHODS else None
    return Nomination(address, known, tool, _hints(item, option, inputs))


def own_address(place: str, origin: Address, bases: Sequence[str] = ()) -> Address:
    """A manifest's URL or path as an address. It may name only its own provider, and so may its base URL."""
    for base in (*filter(None, bases), ""):
        try:
            joined = urljoin(origin.url, base).rstrip("/") + "/" + place.lstrip("/")
            address = parse_address(place if "://" in place.partition("?")[0] else joined)
        except ValueError:
            continue
        if address.provider == origin.provider:
            return address
    raise Unusable("other_provider" if "://" in place else "invalid_url")


def without_origin(place: str) -> str:
    """A URL as a path. A method before it stays."""
    return re.sub(r"(?i)(?<!\S)https?://[^/\s]*/?", "/", place, count=1)


def first_text(*values: Any) -> str:
    return next((value.strip() for value in values if isinstance(value, str) and value.strip()), "")


def _hints(item: Json, option: Json, inputs: list[Json]) -> Hints:
    hints = Hints()
    places = (item, item.get("resource"), option, item.get("metadata"))
    if description := clean_text(first_text(*(dig(place, "description") for place in places))):
        hints["description"] = description
    if sample := next(filter(None, map(_sample, inputs)), None):
        hints["sample"] = sample
    if built := _built_sample(item, inputs):
        hints["built_sample"] = built
    if prices := list(_prices(item)):
        hints["prices"] = prices
    if opts_out(item):
        hints["opted_out"] = True
    body_type = body_type_of(first_text(*(stated.get("bodyType") for stated in inputs)))
    body = dig(item, "extensions", "bazaar", "schema", "properties", "input", "properties", "body")
    return hints | body_hints(body_type, body or _schema(inputs, _BODY_KEYS)) | _own_schemas(inputs[2])


def _own_schemas(stated: Json) -> Hints:
    """`metadata.input` holds the seller's schemas, where the bazaar extension's `info` would hold examples."""
    if not stated:
        return Hints()
    places = {"pathParams": ("pathParams",), "queryParams": _QUERY_KEYS, "body": _BODY_KEYS}
    parts = {place: _schema([stated], keys) for place, keys in places.items()}
    return schema_hints("listing", parts, None, parts["body"] or parts["queryParams"])


def _sample(stated: Json) -> Sample:
    if not stated:
        return Sample()
    return sample_of(_values(stated, ("pathParams",)), _values(stated, _QUERY_KEYS), _values(stated, _BODY_KEYS))


def _built_sample(item: Json, inputs: list[Json]) -> Sample:
    declared = as_object(dig(item, "extensions", "bazaar", "schema", "properties", "input", "properties"))
    own = item.get("inputSchema") or dig(item, "metadata", "inputSchema")
    is_get = any(str(part.get("method")).upper() == "GET" for part in (item, *inputs))
    schemas = [
        declared.get("pathParams") or _schema(inputs, ("pathParams",)),
        declared.get("queryParams") or _schema(inputs, _QUERY_KEYS) or (own if is_get else None),
        declared.get("body") or _schema(inputs, _BODY_KEYS) or (None if is_get else own),
    ]
    if path := as_object(dig(schemas[0], "properties")):
        schemas[0] = {"properties": path, "required": list(path)}
    needed = (
        schema if as_object(schema).keys() & {"required", "$ref", "allOf", "anyOf", "oneOf"} else None
        for schema in schemas
    )
    return sample_of(*(schema and least_value(schema) for schema in needed))


def _schema(inputs: list[Json], keys: tuple[str, ...]) -> Json | None:
    """v1's descriptions of fields, as a JSON Schema."""
    fields = as_object(next((stated[key] for stated in inputs for key in keys if stated.get(key)), None))
    if _describes_field(fields) and "properties" in fields:
        return fields
    described = {name: field for name, field in fields.items() if _describes_field(field)}
    required = [name for name, field in described.items() if field.get("required") is True]
    return {"type": "object", "properties": described, "required": required} if described else None


def _values(stated: Json, keys: tuple[str, ...]) -> Any:
    """v1 listings put either example values or descriptions of the fields here."""
    fields = next((stated[key] for key in keys if stated.get(key)), None)
    if not isinstance(fields, dict):
        return fields
    if _describes_field(fields) and isinstance(fields.get("properties"), dict):
        fields = fields["properties"]
    return {name: field.get("example") if _describes_field(field) else field for name, field in fields.items()}


def _describes_field(value: Any) -> bool:
    return isinstance(value, dict) and (value.get("type") in _TYPES or isinstance(value.get("required"), bool))


def _prices(item: Json) -> Iterator[ListedPrice]:
    for option in map(as_object, as_list(item.get("accepts"))[:_PRICES_KEPT]):
        amount, asset = option.get("amount", option.get("maxAmountRequired")), option.get("asset")
        if parse_amount(amount) is not None and isinstance(asset, str) and 0 < len(asset) <= 256:
            yield ListedPrice(amount=str(amount), asset=fold_address(asset))
