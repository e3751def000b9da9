"""The proof of a purchase that tollmap itself supplies and checks."""

from typing import Literal

from catalogue.base.jsontext import Json, as_list, as_object, dig

RECEIPT_EXTENSION = "offer-receipt"
RECEIPT_FORMATS = ("eip712", "jws")

RECEIPT, ROUTE_EVIDENCE, BLOCK_PINNED = "receipt", "route_evidence", "block_pinned"
# No label stands in for these.
OWN_KINDS = frozenset({RECEIPT, ROUTE_EVIDENCE, BLOCK_PINNED})

Assurance = Literal["l2_included", "l2_confirmed", "parent_safe", "parent_finalized"]

_MOST_OFFERS = 16


def signed_offers(extensions: Json) -> list[Json]:
    return list(map(as_object, as_list(dig(extensions, RECEIPT_EXTENSION, "info", "offers"))[:_MOST_OFFERS]))


def promises_receipt(extensions: Json) -> bool:
    """Whether a 402 promises one in a format that we check. A merchant signs its offers and receipts alike."""
    formats = [offer.get("format") for offer in signed_offers(extensions)]
    return RECEIPT_EXTENSION in extensions and (not formats or any(known in formats for known in RECEIPT_FORMATS))
