"""The operations of an OpenAPI document, and which of them are paid."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from catalogue.base import limits
from catalogue.base.jsontext import Json, as_list, as_object, dig
from catalogue.model.address import Address
from catalogue.model.target.targets import Nomination
from catalogue.schemas.safety import follow
from crawler.sanitise import clean_text
from crawler.sources.listing_items import METHODS, own_address, terms_claimed, without_origin
from crawler.sources.mentions import Claim, Mention
from crawler.sources.prices import price_of
from crawler.sources.reading import SourceFailed
from crawler.sources.stated_inputs import input_hints

_X402_KEY = re.compile(r"x-payment(-info)?$|x-x?402")
_PRICE_KEY = re.compile(r"pric|402|pay|paid", re.IGNORECASE)
_SHARED_KEYS = 100
# Schemas may be recursive, so their readers follow their references. An example is data, and has none.
_LEFT_AS_WRITTEN = re.compile(r"(.*[sS]chema|properties|items|(all|any|one)Of|example|value|default|enum)$")
_LEVELS = 12


class OpenApiOperation(NamedTuple):
    """`fields` includes what its path gives to all of its operations."""

    method: str
    path: str
    fields: Json


class _Resolver:
    """Puts what each local `$ref` points at in its place. One that leads nowhere, or back to itself, stays."""

    def __init__(self, document: Json) -> None:
        self._document = document
        self._left = limits.DOCUMENT_VALUES

    def resolved(self, value: Any, taken: tuple[str, ...] = (), level: int = 0) -> Any:
        if not isinstance(value, dict | list):
            return value
        self._left -= len(value) if taken else 0
        if self._left < 0:
            raise SourceFailed("manifest_too_long", f"its references come to over {limits.DOCUMENT_VALUES:,} values")
        if level > _LEVELS:
            return value
        if isinstance(value, list):
            return [self.resolved(member, taken, level + 1) for member in value]
        own = {
            key: member if _LEFT_AS_WRITTEN.match(key[:100]) else self.resolved(member, taken, level + 1)
            for key, member in value.items()
        }
        reference = value.get("$ref")
        if reference in taken or (target := follow(self._document, reference)) is None:
            return own
        target = self.resolved(target, (*taken, own.pop("$ref")), level + 1)
        return target | own if isinstance(target, dict) else target


def operations(document: Json) -> Iterator[OpenApiOperation]:
    resolver = _Resolver(document)
    for path, written in as_object(document.get("paths")).items():
        item = resolver.resolved(written)
        shared = {key: item[key] for key in list(as_object(item))[:_SHARED_KEYS] if key.startswith(("x-", "servers"))}
        for method in METHODS:
            if isinstance(fields := dig(item, method.lower()), dict):
                parameters = as_list(item.get("parameters")) + as_list(fields.get("parameters"))
                yield OpenApiOperation(method, path, shared | fields | {"parameters": parameters})


def operation_mention(
    operation: OpenApiOperation, document: Json, origin: Address, is_stand_in: bool = False
) -> Mention:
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
        return Nomination(address, operation.method, hints=hints, claim=terms_claimed(hints))

    return Mention(address, operation.method, claim_of(operation), read, in_openapi=True)


def claim_of(operation: OpenApiOperation) -> Claim:
    """A 402 response alone does not show that an operation is paid, so only a GET is probed on that."""
    fields = operation.fields
    price = price_of(fields)
    if price.is_free:
        return Claim.FREE
    may_ask_payment = "402" in as_object(fields.get("responses")) or "402" in str(fields.get("security"))
    is_marked = any(_X402_KEY.match(key) for key in fields)
    if not price.is_paid and any("$ref" in as_object(fields[key]) for key in filter(_X402_KEY.match, fields)):
        is_marked, may_ask_payment = False, True  # what we could not follow may say that it is free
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
