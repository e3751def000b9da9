"""A merchant's signed receipt, from the `offer-receipt` extension, and whether it is one for this purchase."""

import base64
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from eth_account import Account
from eth_account.messages import encode_typed_data
from eth_keys.exceptions import BadSignature
from eth_utils.exceptions import ValidationError
from pydantic import Field

from catalogue.base.jsontext import Json, JsonError, as_list, as_object, dig, parse_strict
from catalogue.base.wire import Reply

EXTENSION = "offer-receipt"
_MEMBERS = {
    "Offer": ("version", "resourceUrl", "scheme", "network", "asset", "payTo", "amount", "validUntil"),
    "Receipt": ("version", "network", "resourceUrl", "payer", "issuedAt", "transaction"),
}
_NUMBERS = ("version", "validUntil", "issuedAt")
_IF_OMITTED = {"validUntil": 0, "transaction": ""}
_LARGEST_NUMBER = 2**53 - 1
_MOST_OFFERS = 16
_CLOCK_SKEW_SECONDS = 300


class ReceiptCheck(Reply):
    """What we found of the merchant's receipt."""

    state: Literal["valid", "invalid", "unchecked", "absent"]
    note: str | None = Field(None, description="Why it is not valid.")
    signer: str | None = None
    version: int | None = None

    def shortfall(self, version: str) -> str | None:
        """Why it does not meet a policy that requires this version."""
        if self.state == "valid" and str(self.version) != version:
            return f"the receipt is of version {self.version}"
        return self.note


ABSENT = ReceiptCheck(state="absent", note="the merchant gave no receipt")


class Sale(NamedTuple):
    """What a receipt must be about, and who may sign it. `transaction` is None until the chain has shown it."""

    signers: list[str]
    network: str
    urls: list[str]
    payer: str
    quoted_at_seconds: int
    now_seconds: int
    transaction: str | None


def receipt_in(payment_response: str | None) -> Any:
    """The receipt in a PAYMENT-RESPONSE header, if there is one."""
    try:
        stated = parse_strict(base64.b64decode(payment_response or "").decode())
    except (JsonError, ValueError):
        return None
    return dig(stated, "extensions", EXTENSION, "info", "receipt")


def shortfall_of_offer(extensions: Json) -> str | None:
    """Why a 402 does not promise a receipt that we could check. A merchant signs its offers and receipts alike."""
    if EXTENSION not in extensions:
        return "The merchant no longer offers receipts."
    formats = [as_object(offer).get("format") for offer in as_list(dig(extensions, EXTENSION, "info", "offers"))]
    if formats and "eip712" not in formats:
        return "The merchant does not sign with EIP-712, and tollmap checks no other receipt."
    return None


def offer_signers(extensions: Json) -> list[str]:
    """The keys that signed the offers in a 402. By serving those offers, its origin vouches for them."""
    offers = as_list(dig(extensions, EXTENSION, "info", "offers"))[:_MOST_OFFERS]
    return sorted({signer.lower() for offer in offers if (signer := _signer("Offer", as_object(offer)))})


def check(receipt: Json, sale: Sale) -> ReceiptCheck:
    if receipt.get("format") == "jws":
        return ReceiptCheck(state="unchecked", note="the receipt is a JWS, which tollmap does not check")
    signer = _signer("Receipt", receipt)
    if signer is None:
        return ReceiptCheck(state="invalid", note="the receipt or its signature is malformed")
    stated = _IF_OMITTED | receipt["payload"]
    fault = next(_faults(stated, signer, sale), None)
    return ReceiptCheck(state="invalid" if fault else "valid", note=fault, signer=signer, version=stated["version"])


def _faults(stated: Json, signer: str, sale: Sale) -> Iterator[str]:
    if signer.lower() not in sale.signers:
        yield "the receipt is signed by neither the payee nor the key that signed the offer"
    if stated["network"] != sale.network:
        yield "the receipt names another network"
    if stated["payer"].lower() != sale.payer:
        yield "the receipt names another payer"
    if _route(stated["resourceUrl"]) not in map(_route, sale.urls):
        yield "the receipt names another resource"
    if not sale.quoted_at_seconds - _CLOCK_SKEW_SECONDS <= stated["issuedAt"] <= sale.now_seconds + _CLOCK_SKEW_SECONDS:
        yield "the receipt was not issued during this purchase"
    if stated["transaction"] and sale.transaction and stated["transaction"].lower() != sale.transaction.lower():
        yield "the receipt names another transaction"


def _route(url: str) -> str:
    return unquote(url.partition("?")[0])


def _signer(kind: str, envelope: Json) -> str | None:
    """Who signed an offer or a receipt as EIP-712, or None if it is not well formed."""
    stated = _IF_OMITTED | as_object(envelope.get("payload"))
    message = {name: stated.get(name) for name in _MEMBERS[kind]}
    signature = envelope.get("signature")
    if envelope.get("format") != "eip712" or not isinstance(signature, str):
        return None
    if not all(_is_sound(name, value) for name, value in message.items()):
        return None
    types = {kind: [{"name": name, "type": "uint256" if name in _NUMBERS else "string"} for name in message]}
    domain = {"name": f"x402 {kind.lower()}", "version": "1", "chainId": 1}
    try:
        signer: str = Account.recover_message(encode_typed_data(domain, types, message), signature=signature)
    except (TypeError, ValueError, IndexError, BadSignature, ValidationError):
        return None
    return signer


def _is_sound(name: str, value: Any) -> bool:
    if name in _NUMBERS:
        return type(value) is int and 0 <= value <= _LARGEST_NUMBER
    return isinstance(value, str)
