"""The paid operations of an OpenAPI document."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, get_args

from catalogue.base.jsontext import Json, as_list, as_object, dig
from catalogue.model.address import Address
from catalogue.model.layout import BodyType, body_type_of
from catalogue.model.money import parse_dollars
from catalogue.model.targets import ListedPrice, Nomination
from catalogue.schemas.safety import follow
from crawler.inputs.from_schema import least_value, stated_example
from crawler.inputs.samples import sample_of
from crawler.sanitise import clean_text
from crawler.sources.listing_items import METHODS, own_address, without_origin
from crawler.sources.schema_hints import body_hints, schema_hints

_PARAMETERS = 100


class Operation(NamedTuple):
    method: str
    path: str
    fields: Json
    shared: Json


def paid_operations(document: Json) -> Iterator[Operation]:
    """A 402 response alone does not show that an operation is paid, so only a GET is probed on that."""
    for path, item in as_object(document.get("paths")).items():
        for method in METHODS:
            fields = as_object(dig(item, method.lower()))
            protocols = as_list(dig(fields, "x-payment-info", "protocols")) or ["x402"]
            speaks_x402 = any(name == "x402" or "x402" in as_object(name) for name in protocols)
            if ("x-payment-info" in fields and speaks_x402) or (method == "GET" and dig(fields, "responses", "402")):
                yield Operation(method, path, fields, item)


def operation_nomination(
    operation: Operation, document: Json, origin: Address, is_stand_in: bool = False
) -> Nomination:
    """A development server `is_stand_in` for whichever server the document names."""
    fields = operation.fields
    servers = as_list(fields.get("servers") or operation.shared.get("servers") or document.get("servers"))
    bases = [_server_url(as_object(server)) for server in servers[:20]]
    address = own_address(operation.path, origin, list(map(without_origin, bases)) if is_stand_in else bases)
    declared: dict[str, Json] = {"path": {}, "query": {}}
    built: dict[str, Json] = {"path": {}, "query": {}}
    entries = as_list(operation.shared.get("parameters")) + as_list(fields.get("parameters"))
    parameters = [_resolved(entry, document) for entry in entries[:_PARAMETERS]]
    for parameter in parameters:
        place, name = parameter.get("in"), parameter.get("name")
        if place in ("path", "query") and isinstance(name, str) and (place == "path" or parameter.get("required")):
            example = stated_example(parameter)
            declared[place][name] = (
                stated_example(_resolved(parameter.get("schema"), document)) if example is None else example
            )
            built[place][name] = least_value(parameter.get("schema"), document) if example is None else example
    body_type, content = _body_content(_resolved(fields.get("requestBody"), document))
    answer = dig(_resolved(dig(fields, "responses", "200"), document), "content", "application/json", "schema")
    parts = {
        "pathParams": _parameters_schema(parameters, "path"),
        "queryParams": _parameters_schema(parameters, "query"),
        "body": content.get("schema"),
    }
    hints = body_hints(body_type, _resolved(content.get("schema"), document))
    hints |= schema_hints("openapi", parts, answer, document)
    if description := clean_text(fields.get("description")) or clean_text(fields.get("summary")):
        hints["description"] = description
    if sample := sample_of(declared["path"], declared["query"], stated_example(content)):
        hints["sample"] = sample
    if sample := sample_of(built["path"], built["query"], least_value(content.get("schema"), document)):
        hints["built_sample"] = sample
    if price := _fixed_price(as_object(fields.get("x-payment-info"))):
        hints["prices"] = [price]
    if dig(fields, "x-payment-info", "discoverable") is False:
        hints["opted_out"] = True
    return Nomination(address, operation.method, hints=hints)


def _body_content(request_body: Json) -> tuple[BodyType | None, Json]:
    """The body that we can send, as JSON where there is a choice."""
    offered = {
        body_type_of(media.partition(";")[0]): part for media, part in as_object(request_body.get("content")).items()
    }
    body_type = next((kind for kind in get_args(BodyType) if kind in offered), None)
    return body_type, as_object(offered[body_type]) if body_type else {}


def _parameters_schema(parameters: list[Json], place: str) -> Json:
    named = {
        entry["name"]: entry for entry in parameters if entry.get("in") == place and isinstance(entry.get("name"), str)
    }
    properties = {name: _described(entry) for name, entry in named.items()}
    required = [name for name, entry in named.items() if entry.get("required") is True]
    return {"type": "object", "properties": properties, "required": required}


def _described(parameter: Json) -> Json:
    said = {"description": parameter["description"]} if "description" in parameter else {}
    return as_object(parameter.get("schema")) | said


def _resolved(value: Any, document: Json) -> Json:
    return as_object(follow(document, dig(value, "$ref")) or value)


def _server_url(server: Json) -> str:
    def default(variable: re.Match[str]) -> str:
        return str(dig(server, "variables", variable[1], "default"))[:200]

    return re.sub(r"\{(\w+)\}", default, str(server.get("url", ""))[:2_000])


def _fixed_price(payment: Json) -> ListedPrice | None:
    """These prices are decimal dollars, where a 402's are atomic units."""
    price = as_object(payment.get("price")) or {"mode": payment.get("pricingMode"), "amount": payment.get("price")}
    amount = parse_dollars(str(price.get("amount")))
    if amount is None or price.get("mode") not in ("fixed", None) or price.get("currency") not in ("USD", "USDC", None):
        return None
    return ListedPrice(amount=str(amount), asset="")
