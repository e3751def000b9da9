"""Route evidence: what was seen of one purchase, each field labelled with its source, signed as EIP-712."""

from collections.abc import Collection
from typing import Any, Literal

import rfc8785
from eth_account import Account
from eth_account.messages import SignableMessage, encode_typed_data
from eth_account.signers.local import LocalAccount
from eth_keys.exceptions import BadSignature
from eth_utils.crypto import keccak
from eth_utils.exceptions import ValidationError
from pydantic import ConfigDict

from catalogue.base.errors import TollmapError
from catalogue.base.jsontext import Json
from catalogue.base.wire import Reply

HEADER = "TOLLMAP-EXTERNAL-EVIDENCE"
DOMAIN = {"name": "Tollmap External Route Evidence", "version": "1"}
_MEMBERS = (("version", "uint256"), ("evidenceId", "string"), ("contentHash", "bytes32"), ("issuedAt", "uint256"))
_TYPES = {"RouteEvidence": [{"name": name, "type": kind} for name, kind in _MEMBERS]}

FactSource = Literal["TOLLMAP_OBSERVED", "ONCHAIN_VERIFIABLE", "MERCHANT_STATED"]


class Evidence(Reply):
    model_config = ConfigDict(extra="forbid")

    body: Json
    content_hash: str
    signature: str
    signer: str


class BadEvidence(TollmapError):
    pass


def digest(content: bytes) -> str:
    return "0x" + keccak(content).hex()


def issue(key: LocalAccount, evidence_id: str, issued_at: int, facts: dict[FactSource, dict[str, Any]]) -> Evidence:
    fields = {
        name: {"source": source, "value": value} for source, values in facts.items() for name, value in values.items()
    }
    body: Json = {"version": 1, "evidenceId": evidence_id, "issuedAt": issued_at, "fields": fields}
    content_hash = digest(rfc8785.dumps(body))
    signature = key.sign_message(_signable(body, content_hash)).signature.to_0x_hex()
    return Evidence(body=body, content_hash=content_hash, signature=signature, signer=key.address)


def verify(evidence: Evidence, trusted: Collection[str]) -> None:
    try:
        if digest(rfc8785.dumps(evidence.body)) != evidence.content_hash:
            raise BadEvidence("The body is not the one that was hashed.")
        signer = Account.recover_message(_signable(evidence.body, evidence.content_hash), signature=evidence.signature)
    except (KeyError, TypeError, ValueError, IndexError, BadSignature, ValidationError):
        raise BadEvidence("The body or the signature is malformed.") from None
    if signer.lower() != evidence.signer.lower():
        raise BadEvidence("The signature is not the stated signer's.")
    if signer.lower() not in {address.lower() for address in trusted}:
        raise BadEvidence(f"It is signed by {signer}, which is not a trusted key.")


def _signable(body: Json, content_hash: str) -> SignableMessage:
    message = {name: body[name] for name in ("version", "evidenceId", "issuedAt")} | {"contentHash": content_hash}
    return encode_typed_data(DOMAIN, _TYPES, message)
