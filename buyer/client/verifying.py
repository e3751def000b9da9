"""Checking that a saved purchase says only what its evidence was signed for."""

import base64
from collections.abc import Iterator
from typing import Any

from buyer.evidence import BadEvidence, Evidence, digest
from buyer.protocol import Delivery
from catalogue.base.jsontext import Json, as_object, dig
from catalogue.resolve.offers import route_of


def require_agreement(purchase: Json, evidence: Evidence) -> None:
    """`evidence` must already be verified."""
    signed = {name: field["value"] for name, field in evidence.body["fields"].items()}
    try:
        differing = [name for name, stated, attested in _comparisons(purchase, signed) if stated != attested]
    except (ValueError, TypeError):
        differing = ["delivery"]
    if differing or purchase.get("quoteId") != evidence.body["evidenceId"]:
        raise BadEvidence(f"The purchase does not agree with its evidence on {', '.join(differing or ['quoteId'])}.")


def _comparisons(purchase: Json, signed: Json) -> Iterator[tuple[str, Any, Any]]:
    """Each part of the purchase, with what the file says of it and what was signed."""
    route = route_of(signed["requirements"]).model_copy(update={"requirements_hash": signed["requirementsHash"]})
    yield "toolId", purchase.get("toolId"), signed["toolId"]
    if signed.get("listedUrl"):
        yield "url", purchase.get("url"), signed["listedUrl"]
    for name, value in route.model_dump().items():
        yield f"route.{name}", dig(purchase, "route", name), value

    network, payer, nonce = signed["authorizationId"].split("/")
    authorized = {"network": network, "payer": payer, "nonce": nonce, "amount": signed["authorizedAmount"]}
    for name, value in (authorized | {"payTo": route.pay_to.lower(), "asset": route.asset.lower()}).items():
        yield f"authorization.{name}", dig(purchase, "authorization", name), value

    charged = signed["authorizedAmount"] if signed["payment"] == "unproven" else signed["amountTransferred"] or "0"
    settled = {"state": signed["payment"], "charged": charged, "transaction": signed["settlementTransaction"]}
    for name, value in (settled | {"block": signed["block"], "settledBy": signed["settledBy"]}).items():
        yield f"payment.{name}", dig(purchase, "payment", name), value

    delivery = Delivery.model_validate(as_object(purchase.get("delivery")))
    body = base64.b64decode(delivery.body_base64, validate=True)
    yield "delivery.state", delivery.state, signed["delivery"]
    yield "delivery.status", delivery.status, signed["httpStatus"]
    yield "delivery.bodyBase64", digest(body) if body else None, signed["responseHash"]
    if "otherResponseHashes" in signed:
        yield "delivery.others", delivery.other_hashes, signed["otherResponseHashes"]
    if "receiptCheck" in signed:
        yield "receipt", purchase.get("receipt"), signed["receiptCheck"]
    if "responseHeadersHash" in signed:
        yield "delivery.headers", delivery.headers_hash, signed["responseHeadersHash"]
