"""Checking offline that a saved purchase says only what its evidence was signed for, and that its receipt holds."""

import base64
import json
from collections.abc import Collection, Iterator
from typing import Any

from pydantic import ValidationError

from buyer.evidence import EXECUTION, BadEvidence, Evidence, digest, verify
from buyer.protocol import Delivery
from buyer.receipts import ABSENT, ReceiptCheck, open_signed
from catalogue.base.jsontext import Json, as_list, as_object, dig
from catalogue.model.payment.proof import RECEIPT
from catalogue.resolve.offers import route_of


def require_agreement(purchase: Json, evidence: Evidence) -> None:
    """`evidence` must already be verified."""
    signed = evidence.values
    try:
        differing = [name for name, stated, attested in _comparisons(purchase, signed) if stated != attested]
    except (ValueError, TypeError):
        differing = ["delivery"]
    if differing or purchase.get("quoteId") != evidence.body["evidenceId"]:
        raise BadEvidence(f"The purchase does not agree with its evidence on {', '.join(differing or ['quoteId'])}.")


def checked_receipt(purchase: Json | None, evidence: Evidence, trusted: Collection[str]) -> ReceiptCheck | None:
    """The valid receipt of verified evidence, or None if none was promised. `purchase` is what holds that evidence."""
    signed = evidence.values
    if signed.get("receiptCheck") is None and RECEIPT not in as_list(dig(purchase, "required", "evidence")):
        return None
    receipt = ReceiptCheck.model_validate(signed.get("receiptCheck") or ABSENT)
    if receipt.state == "unchecked" or (receipt.state == "absent" and signed["delivery"] != "delivered"):
        return None
    if receipt.state != "valid":
        raise BadEvidence(f"The evidence holds, but {receipt.note}.")
    document = dig(purchase, "receipt", "document")
    if receipt.format == "execution":
        if purchase is not None:
            _require_execution_receipt(document, evidence, trusted)
    elif signed.get("receipt"):
        given = as_object(json.loads(signed["receipt"]))
        opened = open_signed("Receipt", given, {receipt.signer or "": receipt.key or {}})
        is_kept = purchase is None or receipt.format is None or document == given
        if not (opened and opened.signer == receipt.signer and is_kept):
            raise BadEvidence("The receipt is missing, or is not the one that the merchant signed.")
    return receipt


def _require_execution_receipt(document: Any, evidence: Evidence, trusted: Collection[str]) -> None:
    try:
        receipt = Evidence.model_validate(document)
        verify(receipt, trusted, EXECUTION)
    except (ValidationError, BadEvidence):
        raise BadEvidence("The execution receipt is missing, or no trusted key signed it.") from None
    if any(evidence.values.get(name) != value for name, value in receipt.values.items()):
        raise BadEvidence("The execution receipt is for another purchase.")


def _finding(stated: Any) -> Json | None:
    return None if stated is None else ReceiptCheck.model_validate(stated).finding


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
    pinned = {"blockHash": signed["blockHash"]} if "blockHash" in signed else {}
    settled = {"state": signed["payment"], "charged": charged, "transaction": signed["settlementTransaction"]}
    for name, value in (settled | {"block": signed["block"], "settledBy": signed["settledBy"]} | pinned).items():
        yield f"payment.{name}", dig(purchase, "payment", name), value

    delivery = Delivery.model_validate(as_object(purchase.get("delivery")))
    body = base64.b64decode(delivery.body_base64, validate=True)
    yield "delivery.state", delivery.state, signed["delivery"]
    yield "delivery.status", delivery.status, signed["httpStatus"]
    yield "delivery.bodyBase64", digest(body) if body else None, signed["responseHash"]
    if "otherResponseHashes" in signed:
        yield "delivery.others", delivery.other_hashes, signed["otherResponseHashes"]
    if "receiptCheck" in signed:
        yield "receipt", _finding(purchase.get("receipt")), _finding(signed["receiptCheck"])
    if "responseHeadersHash" in signed:
        yield "delivery.headers", delivery.headers_hash, signed["responseHeadersHash"]
