"""Terms and payment options: what a merchant's live 402 offered."""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import rfc8785

from catalogue.base.jsontext import Json, as_object
from catalogue.model.money import (
    atomic_amount,
    canonical_network,
    fold_address,
    is_test_network,
    parse_amount,
    price_text,
    stablecoin,
)

SideEffects = Literal["none", "read", "write"]
SchemaSource = Literal["openapi", "listing"]

GATEWAY_DOMAIN = "GatewayWalletBatched"

# With the usual flow a payment is settled after the work. With the other two, it is settled before.
USUAL_FLOW = "authorization"
PAYMENT_FLOWS = (USUAL_FLOW, "upfront", "escrow")

# Keys of `extra` that a facilitator fills from a pool of its accounts, so that replicas and restarts differ.
_POOLED = frozenset({"feePayer", "facilitatorAddress"})
# Keys of `extra` that the official SDKs renew in every 402, with no change of price.
_SOLANA_DYNAMIC = frozenset({"recentBlockhash", "lastValidBlockHeight", "recentSlot"})
_AUTH_CAPTURE_DYNAMIC = frozenset({"captureDeadline", "refundDeadline"})


@dataclass(frozen=True, slots=True)
class Terms:
    """What one valid 402 offered: its payment options, text and schemas.

    `accepts` holds the sound options exactly as stated. All other text is sanitised. `schema_source` says where
    a schema came from that the 402 left blank. `named_provider` is the one in `resource.url`, if that is another.
    """

    accepts: list[Json]
    description: str = ""
    name: str = ""
    tags: list[str] = field(default_factory=list)
    mime_type: str = ""
    input_schema: Json | None = None
    output_schema: Json | None = None
    input_example: Any = None
    output_example: Any = None
    input_layout: Json | None = None
    schema_source: SchemaSource | None = None
    extensions: list[str] = field(default_factory=list)
    named_provider: str | None = None


class Option(NamedTuple):
    """One way to pay, in the form that rules compare: `network`, `asset` and `pay_to` are folded.

    `is_facilitated` is whether the labelled facilitator last said that it supports this scheme and network.
    """

    scheme: str
    network: str
    asset: str
    pay_to: str
    amount: int
    timeout_seconds: int
    uses_permit2: bool
    deposit: int = 0
    needs_gateway: bool = False
    is_facilitated: bool = False
    is_paid_upfront: bool = False

    @classmethod
    def of(cls, stated: Json) -> "Option":
        extra = as_object(stated.get("extra"))
        permit2 = stated["network"].startswith("eip155:") and (
            stated["scheme"] == "upto" or extra.get("assetTransferMethod") == "permit2"
        )
        least_deposit = parse_amount(str(extra.get("minDeposit"))) or 0
        amount = atomic_amount(stated["network"], stated["asset"], stated["amount"])
        if amount is None:
            raise ValueError("the option has no sound amount")
        return cls(
            scheme=stated["scheme"],
            network=canonical_network(stated["network"]),
            asset=fold_address(stated["asset"]),
            pay_to=fold_address(stated["payTo"]),
            amount=amount,
            timeout_seconds=int(stated.get("maxTimeoutSeconds", 0)),
            uses_permit2=permit2,
            deposit=max(amount, least_deposit) if stated["scheme"] == "batch-settlement" else 0,
            needs_gateway=is_gateway(stated),
            is_paid_upfront=extra.get("paymentFlow") not in (None, USUAL_FLOW),
        )

    @property
    def price(self) -> str:
        ceiling = "up to " if self.scheme == "upto" else ""
        return ceiling + price_text(self.network, self.asset, self.amount)

    @property
    def value(self) -> int:
        """A dollar stablecoin's amount with 18 decimals, so that all of them compare. Any other amount as it is."""
        coin = stablecoin(self.network, self.asset)
        return int(self.amount * 10 ** (18 - coin.decimals)) if coin else self.amount

    @property
    def preference(self) -> tuple[bool, str, int]:
        """Sorts real networks first, then dollars by value. Other assets compare only with themselves."""
        unit = "" if stablecoin(self.network, self.asset) else f"{self.network}/{self.asset}"
        return is_test_network(self.network), unit, self.value


def is_gateway(option: Json) -> bool:
    """Whether it spends a balance held by Circle Gateway, and is signed for that contract and not for the token."""
    return as_object(option.get("extra")).get("name") == GATEWAY_DOMAIN


def facilitated(options: Iterable[Option], kinds: Collection[tuple[str, str]]) -> tuple[Option, ...]:
    """The options, each marked by whether its scheme and network are among a facilitator's kinds."""
    return tuple(option._replace(is_facilitated=(option.scheme, option.network) in kinds) for option in options)


def without_dynamic_keys(option: Json) -> Json:
    extra = option.get("extra")
    if not isinstance(extra, dict):
        return option
    dynamic = _POOLED
    if option["network"].startswith("solana:"):
        dynamic |= _SOLANA_DYNAMIC
    if option["scheme"] == "auth-capture":
        dynamic |= _AUTH_CAPTURE_DYNAMIC
    return option | {"extra": {key: value for key, value in extra.items() if key not in dynamic}}


def requirements_hash(option: Json) -> str:
    return hashlib.sha256(rfc8785.dumps(without_dynamic_keys(option))).hexdigest()
