"""Reading a transaction that was sent straight to one of the two x402 Permit2 proxies."""

from typing import Any

from eth_abi.abi import decode
from eth_abi.exceptions import DecodingError
from eth_utils.abi import function_abi_to_4byte_selector, get_abi_input_names, get_abi_input_types
from x402.mechanisms.evm import constants

_FUNCTIONS: dict[str, list[Any]] = {
    constants.X402_EXACT_PERMIT2_PROXY_ADDRESS.lower(): [
        *constants.X402_EXACT_PERMIT2_PROXY_ABI,
        *constants.X402_EXACT_PERMIT2_PROXY_SETTLE_WITH_PERMIT_ABI,
    ],
    constants.X402_UPTO_PERMIT2_PROXY_ADDRESS.lower(): [
        *constants.X402_UPTO_PERMIT2_PROXY_ABI,
        *constants.X402_UPTO_PERMIT2_PROXY_SETTLE_WITH_PERMIT_ABI,
    ],
}


def settled_nonce(to: str | None, calldata: bytes) -> bytes | None:
    """The Permit2 nonce that the call settles. None for any other transaction, whose calldata could mean anything."""
    for function in _FUNCTIONS.get((to or "").lower(), ()):
        if calldata[:4] == function_abi_to_4byte_selector(function):
            try:
                values = decode(get_abi_input_types(function), calldata[4:], strict=False)
            except DecodingError:
                return None
            _permitted, nonce, _deadline = values[get_abi_input_names(function).index("permit")]
            return int(nonce).to_bytes(32)
    return None
