"""The paid operations of an OpenAPI document."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from catalogue.base.jsontext import Json, as_list, as_object, dig
from catalogue.model.address import Address
from catalogue.model.money import parse_dollars
from catalogue.model.targets import Hints, ListedPrice, Nomination
from catalogue.schemas.safety import follow
from crawler.inputs.from_schema import least_value, stated_example
from crawler.inputs.samples import sample_of
from crawler.sanitise import clean_text
from crawler.sources.listing_items import METHODS, own_address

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


def operation_nomination(operation: Operation, document: Json, origin: Address) -> Nomination:
    fields = operation.fields
    servers = as_list(fields.get("servers") or operation.shared.get("servers") or document.get("servers"))
    address = own_address(operation.path, origin, [_server_url(as_object(server)) for server in servers[:20]])
    declared: dict[str, Json] = {"path": {}, "query": {}}
    built: dict[str, Json] = {"path": {}, "query": {}}
    for entry in (as_list(operation.shared.get("parameters")) + as_list(fields.get("parameters")))[:_PARAMETERS]:
        parameter = _resolved(entry, document)
        place, name = parameter.get("in"), parameter.get("name")
        if place in ("path", "query") and isinstance(name, str) and (place == "path" or parameter.get("required")):
            example = stated_example(parameter)
            declared[place][name] = (
                stated_example(_resolved(parameter.get("schema"), document)) if example is None else example
            )
            built[place][name] = least_value(parameter.get("schema"), document) if example is None else example
    content = as_object(dig(_resolved(fields.get("requestBody"), document), "content", "application/json"))
    hints = Hints()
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
