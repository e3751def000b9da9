"""Solidity function signatures, and calldata read strictly against them."""

import re
from typing import Any, NamedTuple

from eth_abi import grammar
from eth_abi.abi import decode, encode, is_encodable_type
from eth_abi.exceptions import ABITypeError, DecodingError, EncodingError, ParseError
from eth_utils.crypto import keccak

# Deeper arrays let a few overlapping offsets decode into gigabytes.
_ARRAY_DEPTH = 2
_ONE_WORD = re.compile(r"u?int\d+|bytes\d+|address|bool")


class SolidityFunction(NamedTuple):
    selector: bytes
    types: tuple[str, ...]

    @classmethod
    def of(cls, signature: str) -> "SolidityFunction":
        shape = re.fullmatch(r"[A-Za-z_$][\w$]*(\([a-z0-9,()\[\]]*\))", signature, re.ASCII)
        try:
            parts = grammar.parse(shape[1]).components if shape and shape[1] != "()" else ()
            types = tuple(part.to_type_str() for part in parts)
            sound = all(grammar.normalize(name) == name and is_encodable_type(name) for name in types)
        except (ParseError, ABITypeError, ValueError, RecursionError):
            sound = False
        if not (shape and sound):
            raise ValueError("must be a canonical signature with no spaces or names, such as pay(bytes32,uint256)")
        if any(_array_depth(part) > _ARRAY_DEPTH for part in parts):
            raise ValueError(f"may nest arrays only {_ARRAY_DEPTH} deep")
        return cls(keccak(text=signature)[:4], types)

    def is_word(self, index: int) -> bool:
        """The word of any other argument is an offset or a fragment, and constraining it would constrain nothing."""
        return index < len(self.types) and bool(_ONE_WORD.fullmatch(self.types[index]))

    def words(self, data: bytes) -> dict[int, int] | None:
        """The one-word arguments by index. None unless the data is exactly what an encoder would write."""
        if data[:4] != self.selector:
            return None
        try:
            values = decode(self.types, data[4:])
            if encode(self.types, values) != data[4:]:
                return None
        except (DecodingError, EncodingError, UnicodeDecodeError, OverflowError):
            return None
        return {
            index: int.from_bytes(encode([self.types[index]], [value]))
            for index, value in enumerate(values)
            if self.is_word(index)
        }


def _array_depth(part: Any) -> int:
    return len(part.arrlist or ()) + max(map(_array_depth, getattr(part, "components", ())), default=0)
