"""The value types that intents and policies share. Each refusal says what to write instead."""

import unicodedata
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, PlainValidator, WithJsonSchema

from catalogue.base import limits
from catalogue.model.payment.money import (
    UINT256_MAX,
    canonical_network,
    fold_address,
    is_network_id,
    network_called,
    parse_amount,
)
from catalogue.model.payment.terms import SideEffects

T = TypeVar("T")

_AMOUNT_SCHEMA = {"type": "string", "pattern": "^[0-9]{1,78}$", "examples": ["5000"]}


def _amount(value: Any) -> int:
    if (amount := parse_amount(value)) is None:
        raise ValueError('must be atomic units as a string of digits, such as "5000" for 0.005 USDC')
    return amount


def _amount_or_integer(value: Any) -> int:
    return value if type(value) is int and 0 <= value <= UINT256_MAX else _amount(value)


def _text(value: str) -> str:
    if not (value := value.strip()) or len(value) > limits.URL_CHARS or not value.isprintable():
        raise ValueError(f"must be 1 to {limits.URL_CHARS} printable characters")
    return value


def _network(value: str) -> str:
    namespace, colon, reference = value.partition(":")
    if not is_network_id(network := namespace.lower() + colon + reference):
        raise ValueError(f'must be a CAIP-2 id such as "{network_called(value) or "eip155:8453"}"')
    return canonical_network(network)


def _address(value: str) -> str:
    if not value.isascii() or " " in value:
        raise ValueError("must be an address")
    return fold_address(value)


def _asset(value: str) -> str:
    if value.upper() in ("USDC", "USDT", "USDG", "PYUSD", "DAI", "ETH", "SOL"):
        raise ValueError("must be the token's address, because anyone can name a token that")
    return value


def _name(value: str) -> str:
    if "*" in value:
        raise ValueError("takes no wildcard")
    return unicodedata.normalize("NFKC", value).lower()


def _pattern(value: str) -> str:
    if "*" in value[:-1]:
        raise ValueError("may have a * only at its end; a provider such as example.com already covers its subdomains")
    return value.lower()


def _provider_pattern(value: str) -> str:
    if "/" in value:
        raise ValueError("must be a provider or host such as api.example.com, not a URL")
    name = value.removesuffix(".")
    return name if name.isascii() or name.endswith("*") else name.encode("idna").decode()


def _folded(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _not_null(value: Any) -> Any:
    if value is None:
        raise ValueError("must not be null; leave the key out to set no limit")
    return value


def _without_null(schema: dict[str, Any]) -> None:
    schema.pop("default", None)
    forms = [form for form in schema.pop("anyOf", ()) if form != {"type": "null"}]
    schema.update(forms[0] if len(forms) == 1 else {"anyOf": forms} if forms else {})


_AS_DIGITS = PlainSerializer(str, return_type=str)
Amount = Annotated[int, PlainValidator(_amount), _AS_DIGITS, WithJsonSchema(_AMOUNT_SCHEMA)]
# In a profile a plain integer is taken too, since TOML holds it exactly.
PolicyAmount = Annotated[int, PlainValidator(_amount_or_integer), _AS_DIGITS, WithJsonSchema(_AMOUNT_SCHEMA)]
Text = Annotated[str, AfterValidator(_text)]
NetworkId = Annotated[Text, AfterValidator(_network)]
ChainAddress = Annotated[Text, AfterValidator(_address)]
Asset = Annotated[ChainAddress, AfterValidator(_asset)]
Name = Annotated[Text, AfterValidator(_name)]
Pattern = Annotated[Text, AfterValidator(_pattern)]
ProviderPattern = Annotated[Pattern, AfterValidator(_provider_pattern)]
Scheme = Annotated[Literal["exact", "upto", "batch-settlement"], BeforeValidator(_folded)]
SideEffectClass = Annotated[SideEffects, BeforeValidator(_folded)]
Count = Annotated[int, Field(ge=0, le=2**53 - 1)]
Rate = Annotated[float, Field(ge=0, le=1)]
Several = Annotated[list[T], Field(max_length=limits.LIST_ENTRIES)]
# A limit may be left out, but not null: JavaScript writes NaN as null, and the limit would silently vanish.
Omittable = Annotated[T | None, BeforeValidator(_not_null), Field(json_schema_extra=_without_null)]
