"""The operations of an OpenAPI document, and which of them are paid."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from catalogue.base.jsontext import Json, as_list, as_object, dig
from catalogue.model.address import Address
from catalogue.model.targets import Nomination
from crawler.sanitise import clean_text
from crawler.sources.listing_items import METHODS, own_address, without_origin
from crawler.sources.mentions import Claim, Mention
from crawler.sources.prices import price_of
from crawler.sources.stated_inputs import input_hints

_X402_KEY = re.compile(r"x-payment(-info)?$|x-x?402")
_PRICE_KEY = re.compile(r"pric|402|pay|paid", re.IGNORECASE)
_SHARED_KEYS = 100


class Operation(NamedTuple):
    """`fields` includes what its path gives to all of its operations."""

    method: str
    path: str
    fields: Json


def operations(document: Json) -> Iterator[Operation]:
    for path, item in as_object(document.get("paths")).items():
        shared = {key: item[key] for key in list(as_object(item))[:_SHARED_KEYS] if key.startswith(("x-", "servers"))}
        for method in METHODS:
            if isinstance(fields := dig(item, method.lower()), dict):
                parameters = as_list(item.get("parameters")) + as_list(fields.get("parameters"))
                yield Operation(method, path, shared | fields | {"parameters": parameters})


def operation_mention(operation: Operation, document: Json, origin: Address, is_stand_in: bool = False) -> Mention:
    """A development server `is_stand_in` for whichever server the document names."""
    fields = operation.fields
    bases = [
        _server_url(as_object(server)) for server in as_list(fields.get("servers") or document.get("servers"))[:20]
    ]
    address = own_address(operation.path, origin, list(map(without_origin, bases)) if is_stand_in else bases)

    def read(_: str | None) -> Nomination:
        hints = input_hints(fields, operation.method, address, "openapi", document)
        if description := clean_text(fields.get("description")) or clean_text(fields.get("summary")):
            hints["description"] = description
        if prices := price_of(fields).listed:
            hints["prices"] = prices
        if dig(fields, "x-payment-info", "discoverable") is False:
            hints["opted_out"] = True
        return Nomination(address, operation.method, hints=hints)

    return Mention(address, operation.method, claim_of(operation), read)


def claim_of(operation: Operation) -> Claim:
    """A 402 response alone does not show that an operation is paid, so only a GET is probed on that."""
    fields = operation.fields
    price = price_of(fields)
    if price.is_free:
        return Claim.FREE
    may_ask_payment = "402" in as_object(fields.get("responses")) or "402" in str(fields.get("security"))
    is_marked = any(_X402_KEY.match(key) for key in fields)
    is_priced = price.is_paid and (may_ask_payment or any(map(_PRICE_KEY.search, fields)))
    protocols = as_list(dig(fields, "x-payment-info", "protocols")) or ["x402"]
    speaks_x402 = any(name == "x402" or "x402" in as_object(name) for name in protocols)
    if (is_marked or is_priced) and speaks_x402:
        return Claim.PRICED
    if may_ask_payment and operation.method == "GET":
        return Claim.NAMED
    if not speaks_x402:
        return Claim.OTHER_PROTOCOL
    return Claim.UNPRICED if may_ask_payment else Claim.SILENT


def _server_url(server: Json) -> str:
    def default(variable: re.Match[str]) -> str:
        return str(dig(server, "variables", variable[1], "default"))[:200]

    return re.sub(r"\{(\w+)\}", default, str(server.get("url", ""))[:2_000])
