"""The checks that one entry of `accepts` is a payment option that a client could really use."""

import re
from typing import Any, NamedTuple

import rfc8785

from catalogue.base import limits
from catalogue.base.jsontext import Json, dump
from catalogue.model.payment.money import atomic_amount, is_issued_currency, is_network_id, network_called
from catalogue.model.payment.terms import payment_fault

_MAX_SAFE_INTEGER = 2**53 - 1
_WORD = re.compile(r"[!-~]{1,256}")
_SCHEME = re.compile(r"[A-Za-z0-9][\w.:-]{0,63}", re.ASCII)
_UNTIMED_NETWORK = "cloudflare:402"
_CHAIN_ID = re.compile(r"[1-9][0-9]*")


class _Form(NamedTuple):
    """How an address is written on one kind of chain, as a pattern and in words."""

    pattern: str
    description: str


_EVM = _Form("0x[0-9a-fA-F]{40}", "0x and 40 hex digits")
_BASE58 = _Form("[1-9A-HJ-NP-Za-km-z]{32,44}", "32 to 44 base58 characters")
_MOVE = _Form("0x[0-9a-fA-F]{1,64}", "0x and up to 64 hex digits")
_MOVE_ASSET = _Form(r"0x[0-9a-fA-F]{1,64}(::[\w<>,:]+)?", "an address or a coin type")
_HEDERA = _Form(r"[0-9]+\.[0-9]+\.[0-9]+|0x[0-9a-fA-F]{40}", "an id such as 0.0.1234")
_TON = _Form(r"-?[0-9]:[0-9a-fA-F]{64}|[\w+/-]{48}", "a raw or friendly TON address")
# For each namespace, the forms of `payTo` and of `asset`.
_FORMS = {
    "eip155": (_EVM, _EVM),
    "solana": (_BASE58, _BASE58),
    "stellar": (_Form("[GC][A-Z2-7]{55}|M[A-Z2-7]{68}", "a G, C or M address"), _Form("C[A-Z2-7]{55}", "a C address")),
    "algorand": (_Form("[A-Z2-7]{58}", "58 base32 characters"), _Form("[0-9]{1,20}", "a decimal asset id")),
    "aptos": (_MOVE, _MOVE_ASSET),
    "sui": (_MOVE, _MOVE_ASSET),
    "tvm": (_TON, _TON),
    "hedera": (_HEDERA, _HEDERA),
}


def shown(value: Any) -> str:
    """A merchant's value inside one of our messages: short, and with nothing that a terminal would act on."""
    text = dump(value)
    return text if len(text) <= 90 else text[:87] + "..."


def option_fault(option: Any) -> tuple[str, str] | None:
    """The first field at fault, as a path from the option, and what is wrong with it."""
    if not isinstance(option, dict):
        return "", "must be an object"
    for name, rule in _RULES:
        if name == "maxTimeoutSeconds" and option["network"] == _UNTIMED_NETWORK and option.get(name, 0) == 0:
            continue
        if name not in option:
            return f".{name}", "is missing" + _MISSING_HINTS.get(name, "")
        if wanted := rule(option[name], option):
            return f".{name}", f"must be {wanted}, not {shown(option[name])}"
    if not isinstance(option.get("extra"), dict | None):
        return ".extra", f"must be an object, not {shown(option['extra'])}"
    text = dump(option)
    if len(text) > limits.OPTION_BYTES:
        return "", f"is larger than {limits.OPTION_BYTES:,} bytes"
    try:
        rfc8785.dumps(option)
    except (rfc8785.CanonicalizationError, UnicodeError):
        return "", "holds a lone surrogate, or a number that JavaScript would round"
    return payment_fault(option)


def _scheme(value: Any, _option: Json) -> str | None:
    return None if isinstance(value, str) and _SCHEME.fullmatch(value) else 'a name such as "exact"'


def _network(value: Any, _option: Json) -> str | None:
    if isinstance(value, str) and is_network_id(value):
        namespace, _, reference = value.partition(":")
        if namespace != "eip155" or _CHAIN_ID.fullmatch(reference):
            return None
    return f'a CAIP-2 id such as "{network_called(str(value)) or "eip155:8453"}"'


def _amount(value: Any, option: Json) -> str | None:
    if atomic_amount(option["network"], option.get("asset"), value) is not None:
        return None
    if is_issued_currency(option["network"], option.get("asset")):
        return 'a decimal string with at most 15 places, such as "0.25"'
    return 'atomic units as a string of ASCII digits within uint256, such as "10000" for 0.01 USDC'


def _address(value: Any, option: Json, which: int) -> str | None:
    if not isinstance(value, str) or not _WORD.fullmatch(value):
        return "an address"
    forms = _FORMS.get(option["network"].partition(":")[0])
    if forms and not re.fullmatch(forms[which].pattern, value, re.ASCII):
        return forms[which].description
    return None


def _timeout(value: Any, _option: Json) -> str | None:
    whole = type(value) is int or (type(value) is float and value.is_integer())
    return None if whole and 0 < value <= _MAX_SAFE_INTEGER else "a positive whole number"


# Each rule gives what the field should have been, or None if it is sound.
_RULES = (
    ("scheme", _scheme),
    ("network", _network),
    ("amount", _amount),
    ("asset", lambda value, option: _address(value, option, 1)),
    ("payTo", lambda value, option: _address(value, option, 0)),
    ("maxTimeoutSeconds", _timeout),
)
_MISSING_HINTS = {"amount": " (v1 called it maxAmountRequired)"}
