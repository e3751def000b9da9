"""The buyer's key. It signs an x402 authorization only through a guard that knows what was approved."""

import os
import secrets
import time
from pathlib import Path
from typing import Any

from eth_account import Account
from eth_account.messages import encode_typed_data
from eth_account.signers.local import LocalAccount
from x402.mechanisms.evm.exact import ExactEvmClientScheme
from x402.mechanisms.evm.types import TypedDataDomain
from x402.mechanisms.evm.upto import UptoEvmClientScheme
from x402.schemas import PaymentRequirements

from buyer.errors import BuyError, BuyErrorCode
from buyer.evm.authorization import LONGEST_LIFETIME_SECONDS, typed_data
from catalogue.base import limits
from catalogue.base.errors import InputError
from catalogue.base.jsontext import Json, as_object
from catalogue.base.userfiles import read_document


def load_account(keystore: Path | None) -> LocalAccount:
    """No message here repeats any part of a key or a password."""
    try:
        if keystore:
            if (password := os.environ.get("TOLLMAP_KEYSTORE_PASSWORD")) is None:
                raise InputError("Set TOLLMAP_KEYSTORE_PASSWORD to open the keystore.")
            key = Account.decrypt(as_object(read_document(keystore, limits.INTENT_BYTES)), password).hex()
        elif not (key := os.environ.get("TOLLMAP_PRIVATE_KEY", "").strip()):
            raise InputError("There is no wallet. Pass --keystore FILE, or set TOLLMAP_PRIVATE_KEY.")
        account: LocalAccount = Account.from_key(key)
    except (ValueError, KeyError, TypeError, NotImplementedError):
        said = "The keystore is damaged, or its password is wrong." if keystore else "TOLLMAP_PRIVATE_KEY is not a key."
        raise InputError(said) from None
    return account


class GuardedSigner:
    """Signs once, and only the very message that pays the approved option. It offers the SDK nothing else."""

    def __init__(self, account: LocalAccount, approved: Json, lifetime_seconds: int) -> None:
        self._account, self._lifetime_seconds = account, lifetime_seconds
        self._approved: Json | None = approved

    @property
    def address(self) -> str:
        return self._account.address

    def sign_typed_data(self, domain: Any, types: Any, primary_type: str, message: Json) -> bytes:
        approved, self._approved = self._approved, None
        if isinstance(domain, TypedDataDomain):
            domain = {
                "name": domain.name,
                "version": domain.version,
                "chainId": domain.chain_id,
                "verifyingContract": domain.verifying_contract,
            }
        members = {
            name: [{"name": member.name, "type": member.type} for member in kind] for name, kind in types.items()
        }
        asked = encode_typed_data(domain, members, message)
        nonce, deadline = message.get("nonce"), int(message.get("validBefore") or message.get("deadline") or 0)
        word = nonce.to_bytes(32) if isinstance(nonce, int) else bytes(nonce or b"")
        in_time = deadline <= time.time() + self._lifetime_seconds
        if (
            not approved
            or not in_time
            or asked != encode_typed_data(*typed_data(approved, self.address, word, deadline))
        ):
            raise BuyError(
                BuyErrorCode.POLICY_REJECTED, "The signer was asked for something that the policy did not approve."
            )
        return bytes(self._account.sign_message(asked).signature)


def payment_payload(account: LocalAccount, approved: Json, resource: Json, offered_extensions: Json) -> Json:
    """The SDK signs. The option is echoed as the merchant stated it, since the SDK's models drop unknown keys."""
    lifetime = min(int(approved["maxTimeoutSeconds"]), LONGEST_LIFETIME_SECONDS)
    extra = as_object(approved.get("extra"))
    scheme = UptoEvmClientScheme if approved["scheme"] == "upto" else ExactEvmClientScheme
    try:
        requirements = PaymentRequirements.model_validate(
            approved | {"maxTimeoutSeconds": lifetime, "extra": dict(extra)}
        )
        signed = scheme(GuardedSigner(account, approved, lifetime)).create_payment_payload(requirements)
    except (ValueError, TypeError, KeyError):
        raise BuyError(BuyErrorCode.NOT_PAYABLE, "The option's `extra` lacks what is needed to sign it.") from None
    extensions = dict(offered_extensions)
    if isinstance(identifier := extensions.get("payment-identifier"), dict):
        extensions["payment-identifier"] = identifier | {
            "info": as_object(identifier.get("info")) | {"id": secrets.token_hex(16)}
        }
    return {
        "x402Version": 2,
        "accepted": approved,
        "payload": signed,
        "resource": resource,
        "extensions": extensions,
    }
