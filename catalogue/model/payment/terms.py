"""What a merchant's live 402 offered: its terms and options, which cannot be paid, and which parts vary by request."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations
from typing import Any, Literal, NamedTuple

import rfc8785

from catalogue.base.jsontext import Json, as_object, dump
from catalogue.model.payment.money import (
    atomic_amount,
    canonical_network,
    fold_address,
    is_test_network,
    network_name,
    price_text,
    signing_domain,
    stablecoin,
)

SideEffects = Literal["none", "read", "write"]
SchemaSource = Literal["openapi", "listing", "seed"]

GATEWAY_DOMAIN = "GatewayWalletBatched"

# With the usual flow a payment is settled after the work. With the other two, it is settled before.
USUAL_FLOW = "authorization"
PAYMENT_FLOWS = (USUAL_FLOW, "upfront", "escrow")

# Keys of `extra` that a facilitator fills from a pool of its accounts, so that replicas and restarts differ.
_POOLED = frozenset({"feePayer", "facilitatorAddress"})
# Keys of `extra` that the official SDKs renew in every 402, with no change of price.
_SOLANA_DYNAMIC = frozenset({"recentBlockhash", "lastValidBlockHeight", "recentSlot"})
_AUTH_CAPTURE_DYNAMIC = frozenset({"captureDeadline", "refundDeadline"})


_ZERO_ADDRESS = re.compile(r"0x0+")
_CONTRACT = re.compile(r"0x[0-9a-fA-F]{40}")


VALUE_DECIMALS = 18
ANSWERS_TO_TELL = 3
PAYEE = "payTo"
_STAND_IN = "per-request"

# A network, and a field of the options on it: "payTo", or such as "extra.memo".
NetworkField = tuple[str, str]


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
    needs_gateway: bool = False
    is_facilitated: bool = False
    is_paid_upfront: bool = False
    has_known_transfer: bool = True

    @classmethod
    def of(cls, stated: Json) -> "Option":
        extra = as_object(stated.get("extra"))
        permit2 = stated["network"].startswith("eip155:") and (
            stated["scheme"] == "upto" or extra.get("assetTransferMethod") == "permit2"
        )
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
            needs_gateway=is_gateway(stated),
            is_paid_upfront=extra.get("paymentFlow") not in (None, USUAL_FLOW),
            has_known_transfer=_has_known_transfer(stated, extra),
        )

    @property
    def is_evm(self) -> bool:
        return self.network.startswith("eip155:")

    @property
    def is_signable(self) -> bool:
        """The SDK would sign an unknown transfer method, or a Circle Gateway option, as EIP-3009 for the token."""
        return self.scheme in ("exact", "upto") and self.has_known_transfer and not self.needs_gateway

    @property
    def price(self) -> str:
        ceiling = "up to " if self.scheme == "upto" else ""
        return ceiling + price_text(self.network, self.asset, self.amount)

    @property
    def value(self) -> int:
        """A dollar stablecoin's amount with `VALUE_DECIMALS`, so that all compare. Any other amount as it is."""
        coin = stablecoin(self.network, self.asset)
        return int(self.amount * 10 ** (VALUE_DECIMALS - coin.decimals)) if coin else self.amount

    @property
    def preference(self) -> tuple[bool, str, int]:
        """Sorts real networks first, then dollars by value. Other assets compare only with themselves."""
        unit = "" if stablecoin(self.network, self.asset) else f"{self.network}/{self.asset}"
        return is_test_network(self.network), unit, self.value


def _has_known_transfer(stated: Json, extra: Json) -> bool:
    """A metered payment on an EVM network is signed for one facilitator, which the option must name."""
    is_metered = stated["scheme"] == "upto" and stated["network"].startswith("eip155:")
    is_whole = not is_metered or bool(_CONTRACT.fullmatch(str(extra.get("facilitatorAddress"))))
    return is_whole and extra.get("assetTransferMethod") in (None, "eip3009", "permit2")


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
    return _canonical_hash(json.dumps(without_dynamic_keys(option)))


@lru_cache(1_024)
def _canonical_hash(text: str) -> str:
    """Canonical JSON is slow to write, and a provider's routes share their options."""
    return hashlib.sha256(rfc8785.dumps(json.loads(text))).hexdigest()


def payment_fault(option: Json) -> tuple[str, str] | None:
    """The field at fault, as a path from the option, and what it must be."""
    if _ZERO_ADDRESS.fullmatch(option["payTo"]):
        return ".payTo", "must be your own address, not the zero address, which nobody can be paid at"
    extra = as_object(option.get("extra"))
    if extra.get("paymentFlow") not in (None, *PAYMENT_FLOWS):
        return ".extra.paymentFlow", f"must be one of {', '.join(PAYMENT_FLOWS)}, since clients skip any other"
    if is_gateway(option):
        if _CONTRACT.fullmatch(str(extra.get("verifyingContract"))):
            return None
        return ".extra.verifyingContract", "must be the address of Circle's Gateway wallet contract"
    is_eip3009 = option["scheme"] == "exact" and extra.get("assetTransferMethod") in (None, "eip3009")
    if is_eip3009 and option["network"].startswith("eip155:"):
        return _domain_fault(option["network"], option["asset"], extra)
    return None


def _domain_fault(network: str, asset: str, extra: Json) -> tuple[str, str] | None:
    """A payment that is signed for another domain than the token's own is refused by the token."""
    coin = stablecoin(network, asset)
    domain = signing_domain(network, asset)
    token = f"{coin.symbol if coin else 'the token'} on {network_name(network)}"
    for key in ("name", "version"):
        stated = extra.get(key)
        if domain and stated != domain[key]:
            return f".extra.{key}", f"must be {dump(domain[key])}: the signing domain of {token} is {dump(domain)}"
        if not stated or not isinstance(stated, str):
            return f".extra.{key}", f"must be the {key} of the EIP-712 signing domain of {token}"
    return None


def renewed_fields(*answers: Sequence[Json]) -> set[NetworkField]:
    """The fields that are in each of these `accepts`, and are the same in no two of them."""
    values = [_values(accepts) for accepts in answers]
    in_each = set(values[0]).intersection(*values[1:])
    return {field for field in in_each if all(one[field] != other[field] for one, other in combinations(values, 2))}


def steady_part(accepts: Sequence[Json], per_request: Collection[NetworkField]) -> list[Json]:
    """The options with one stand-in for every per-request payee, and with no per-request key in `extra`."""
    return [_steady(option, per_request) for option in accepts] if per_request else list(accepts)


def _steady(option: Json, per_request: Collection[NetworkField]) -> Json:
    network = canonical_network(option["network"])
    stated = as_object(option.get("extra"))
    extra = {key: value for key, value in stated.items() if (network, _field_name(key)) not in per_request}
    payee = _STAND_IN if (network, PAYEE) in per_request else option[PAYEE]
    return option | {PAYEE: payee, "extra": extra}


def _values(accepts: Sequence[Json]) -> dict[NetworkField, set[str | bytes]]:
    values: dict[NetworkField, set[str | bytes]] = defaultdict(set)
    for option in map(without_dynamic_keys, accepts):
        network = canonical_network(option["network"])
        values[network, PAYEE].add(fold_address(option[PAYEE]))
        for key, value in as_object(option.get("extra")).items():
            values[network, _field_name(key)].add(rfc8785.dumps(value))
    return values


def _field_name(key: str) -> str:
    return ascii(f"extra.{key}")[1:-1]
