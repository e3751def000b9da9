"""Encoding a contract call. The manual's example for merchants imports it from here."""

from typing import Any

from eth_abi.abi import encode
from eth_utils.crypto import keccak


def calldata(signature: str, *arguments: Any) -> bytes:
    """For a function whose arguments are all elementary."""
    types = [name for name in signature.partition("(")[2].removesuffix(")").split(",") if name]
    return keccak(text=signature)[:4] + encode(types, arguments)
