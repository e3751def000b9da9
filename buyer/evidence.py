"""Route evidence and execution receipts: what was seen of one purchase, by source, signed as EIP-712."""

from collections.abc import Collection
from typing import Any, Literal, NamedTuple

import rfc8785
from eth_account import Account
from eth_account.messages import SignableMessage, encode_typed_data
from eth_account.signers.local import LocalAccount
from eth_keys.exceptions import BadSignature
from eth_utils.crypto import keccak
from eth_utils.exceptions import ValidationError
from pydantic import ConfigDict

from catalogue.base.errors import TollmapError
from catalogue.base.jsontext import Json, as_object
from catalogue.base.wire import Reply

HEADER = "TOLLMAP-EXTERNAL-EVIDENCE"
_MEMBERS = (("version", "uint256"), ("evidenceId", "string"), ("contentHash", "bytes32"), ("issuedAt", "uint256"))

FactSource = Literal["TOLLMAP_OBSERVED", "ONCHAIN_VERIFIABLE", "MERCHANT_STATED"]


class Kind(NamedTuple):
    """Each kind has its own domain, so that one can never pass for the other."""

    domain: str
    type: str


ROUTE = Kind("Tollmap External Route Evidence", "RouteEvidence")
EXECUTION = Kind("Tollmap Execution Receipt", "ExecutionReceipt")


class Evidence(Reply):
    model_config = ConfigDict(extra="forbid")

    body: Json
    content_hash: str
    signature: str
    signer: str

    @property
    def values(self) -> Json:
        return {name: as_object(field).get("value") for name, field in as_object(self.body.get("fields")).items()}


class BadEvidence(TollmapError):
    pass


def digest(content: bytes) -> str:
    return "0x" + keccak(content).hex()


def issue(
    key: LocalAccount, evidence_id: str, issued_at: int, facts: dict[FactSource, dict[str, Any]], kind: Kind = ROUTE
) -> Evidence:
    fields = {
        name: {"source": source, "value": value} for source, values in facts.items() for name, value in values.items()
    }
    body: Json = {"version": 1, "evidenceId": evidence_id, "issuedAt": issued_at, "fields": fields}
    content_hash = digest(rfc8785.dumps(body))
    signature = key.sign_message(_signable(body, content_hash, kind)).signature.to_0x_hex()
    return Evidence(body=body, content_hash=content_hash, signature=signature, signer=key.address)


def verify(evidence: Evidence, trusted: Collection[str], kind: Kind = ROUTE) -> None:
    try:
        if digest(rfc8785.dumps(evidence.body)) != evidence.content_hash:
            raise BadEvidence("The body is not the one that was hashed.")
        message = _signable(evidence.body, evidence.content_hash, kind)
        signer = Account.recover_message(message, signature=evidence.signature)
    except (KeyError, TypeError, ValueError, IndexError, BadSignature, ValidationError):
        raise BadEvidence("The body or the signature is malformed.") from None
    if signer.lower() != evidence.signer.lower():
        raise BadEvidence("The signature is not the stated signer's.")
    if signer.lower() not in {address.lower() for address in trusted}:
        raise BadEvidence(f"It is signed by {signer}, which is not a trusted key.")


def _signable(body: Json, content_hash: str, kind: Kind) -> SignableMessage:
    message = {name: body[name] for name in ("version", "evidenceId", "issuedAt")} | {"contentHash": content_hash}
    types = {kind.type: [{"name": name, "type": member} for name, member in _MEMBERS]}
    return encode_typed_data({"name": kind.domain, "version": "1"}, types, message)
