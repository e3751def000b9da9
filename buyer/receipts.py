"""A merchant's signed receipt, from the `offer-receipt` extension, and whether it is one for this purchase."""

import base64
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote, urlsplit

from eth_account import Account
from eth_account.messages import encode_typed_data
from eth_keys.exceptions import BadSignature
from eth_utils.exceptions import ValidationError
from pydantic import Field

from buyer import jws
from catalogue.base.jsontext import Json, JsonError, as_object, dig, parse_strict
from catalogue.base.wire import Reply
from catalogue.model.payment.proof import RECEIPT_EXTENSION, promises_receipt, signed_offers

_MEMBERS = {
    "Offer": ("version", "resourceUrl", "scheme", "network", "asset", "payTo", "amount", "validUntil"),
    "Receipt": ("version", "network", "resourceUrl", "payer", "issuedAt", "transaction"),
}
_NUMBERS = ("version", "validUntil", "issuedAt")
_IF_OMITTED = {"validUntil": 0, "transaction": ""}
_LARGEST_NUMBER = 2**53 - 1
_MOST_KEYS = 2
_CLOCK_SKEW_SECONDS = 300


class ReceiptCheck(Reply):
    """A purchase's receipt, and what we found of it."""

    state: Literal["valid", "invalid", "unchecked", "absent"]
    note: str | None = Field(None, description="Why it is not valid.")
    signer: str | None = None
    version: int | None = None
    format: Literal["eip712", "jws", "execution"] | None = Field(None, description="`execution` is the service's own.")
    key: Json | None = Field(None, description="The public key of a JWS, as a JWK.")
    document: Json | None = Field(None, description="The signed receipt itself.")

    @property
    def finding(self) -> Json:
        """What route evidence says of it."""
        return self.model_dump(exclude={"document"})


class Promise(Reply):
    """What a 402 that declares receipts said: who signed its offers, and what it called its resource.

    By serving those offers, its origin vouches for their `signers`. `keys` has the JWK of each that signs by JWS.
    """

    signers: list[str]
    url: str
    keys: dict[str, Json] = Field(default_factory=dict)
    has_offers: bool = False

    @classmethod
    def in_challenge(cls, resource: Json, extensions: Json, read: jws.ReadDocument) -> "Promise | None":
        if not promises_receipt(extensions):
            return None
        offers = signed_offers(extensions)
        kids = dict.fromkeys(jws.kid_of(offer.get("signature")) for offer in offers if offer.get("format") == "jws")
        keys = {kid: key for kid in list(kids)[:_MOST_KEYS] if kid and (key := jws.key_of(kid, read))}
        signers = {opened.signer for offer in offers if (opened := open_signed("Offer", offer, keys))}
        return cls(
            signers=sorted(map(str.lower, signers)), url=str(resource.get("url")), keys=keys, has_offers=bool(offers)
        )

    def learn_key(self, receipt: Json, url: str, read: jws.ReadDocument) -> None:
        """A did:web on the merchant's own host needs no offer to vouch for it."""
        kid = jws.kid_of(receipt.get("signature")) if receipt.get("format") == "jws" else None
        is_own = kid is not None and jws.web_host(kid) == urlsplit(url).netloc
        if kid and is_own and kid not in self.keys and (key := jws.key_of(kid, read)):
            self.keys[kid] = key
            self.signers.append(kid.lower())


def why_no_receipt(promise: Promise | None) -> str | None:
    """Why a merchant that said this could not give a receipt that we can check."""
    if promise is None:
        return "The merchant no longer offers a receipt in a format that tollmap checks."
    if promise.has_offers and not promise.signers:
        return "The key that signs the merchant's offers cannot be had, or did not sign them."
    return None


class Opened(NamedTuple):
    """What an offer or a receipt states, and who signed that."""

    stated: Json
    signer: str
    key: Json | None = None


ABSENT = ReceiptCheck(state="absent", note="the merchant gave no receipt")


class Sale(NamedTuple):
    """What a receipt must be about, and who may sign it. `transaction` is None until the chain has shown it."""

    signers: list[str]
    keys: dict[str, Json]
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
    return dig(stated, "extensions", RECEIPT_EXTENSION, "info", "receipt")


def check(receipt: Json, sale: Sale) -> ReceiptCheck:
    opened = open_signed("Receipt", receipt, sale.keys)
    if opened is None:
        return ReceiptCheck(state="invalid", note="the receipt is malformed, or not signed by a key of the merchant's")
    fault = next(_faults(opened.stated, opened.signer, sale), None)
    return ReceiptCheck(
        state="invalid" if fault else "valid",
        note=fault,
        signer=opened.signer,
        version=opened.stated["version"],
        format=receipt["format"],
        key=opened.key,
    )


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


def open_signed(kind: str, envelope: Json, keys: dict[str, Json]) -> Opened | None:
    """An offer or a receipt, or None unless it is well formed. A JWS must be signed by one of `keys`."""
    signature = envelope.get("signature")
    if envelope.get("format") == "jws" and (kid := jws.kid_of(signature)) and kid in keys:
        stated = _members(kind, jws.payload_of(signature, keys[kid]))
        return Opened(stated, kid, keys[kid]) if stated else None
    stated = _members(kind, envelope.get("payload"))
    if envelope.get("format") != "eip712" or not isinstance(signature, str) or not stated:
        return None
    types = {kind: [{"name": name, "type": "uint256" if name in _NUMBERS else "string"} for name in stated]}
    domain = {"name": f"x402 {kind.lower()}", "version": "1", "chainId": 1}
    try:
        return Opened(stated, Account.recover_message(encode_typed_data(domain, types, stated), signature=signature))
    except (TypeError, ValueError, IndexError, BadSignature, ValidationError):
        return None


def _members(kind: str, payload: Any) -> Json | None:
    stated = _IF_OMITTED | as_object(payload)
    members = {name: stated.get(name) for name in _MEMBERS[kind]}
    return members if all(_is_sound(name, value) for name, value in members.items()) else None


def _is_sound(name: str, value: Any) -> bool:
    if name in _NUMBERS:
        return type(value) is int and 0 <= value <= _LARGEST_NUMBER
    return isinstance(value, str)
