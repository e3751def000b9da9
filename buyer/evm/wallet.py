"""Signing an x402 authorization, which happens only through a guard that knows what was approved."""

import secrets
import time
from typing import Any

from eth_account.messages import encode_typed_data
from x402.mechanisms.evm.exact import ExactEvmClientScheme
from x402.mechanisms.evm.upto import UptoEvmClientScheme
from x402.schemas import PaymentRequirements

from buyer.errors import BuyError, BuyErrorCode
from buyer.evm.authorization import lifetime_of, typed_data
from buyer.evm.signers import Signer, full_message
from catalogue.base.jsontext import Json, as_object

# A facilitator refuses a payment that has less than this left.
_SECONDS_TO_SETTLE = 6


class GuardedSigner:
    """Signs once, and only the very message that pays the approved option. It offers the SDK nothing else."""

    def __init__(self, signer: Signer, approved: Json, lifetime_seconds: int) -> None:
        self._signer, self._lifetime_seconds = signer, lifetime_seconds
        self._approved: Json | None = approved

    @property
    def address(self) -> str:
        return self._signer.address

    def sign_typed_data(self, domain: Any, types: Any, primary_type: str, message: Json) -> bytes:
        approved, self._approved = self._approved, None
        asked = encode_typed_data(full_message=full_message(domain, types, primary_type, message))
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
        signature = self._signer.sign_typed_data(domain, types, primary_type, message)
        if deadline - time.time() < min(_SECONDS_TO_SETTLE, self._lifetime_seconds / 2 - 1):
            said = (
                f"The signer took too long for a payment that lives {self._lifetime_seconds} seconds. Nothing was sent."
            )
            raise BuyError(BuyErrorCode.SIGNER_FAILED, said)
        return signature


def payment_payload(
    signer: Signer, approved: Json, resource: Json, offered_extensions: Json, most_seconds: int | None = None
) -> Json:
    """The SDK signs. The option is echoed as the merchant stated it, since the SDK's models drop unknown keys."""
    lifetime = lifetime_of(approved, most_seconds)
    extra = as_object(approved.get("extra"))
    scheme = UptoEvmClientScheme if approved["scheme"] == "upto" else ExactEvmClientScheme
    try:
        requirements = PaymentRequirements.model_validate(
            approved | {"maxTimeoutSeconds": lifetime, "extra": dict(extra)}
        )
        signed = scheme(GuardedSigner(signer, approved, lifetime)).create_payment_payload(requirements)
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
