"""Amounts as a service or an owner states them: in tokens, as an integer or a decimal string, and never as a float.

A stated amount is kept as an exact fraction, since the token's decimals are not known until the chain is asked.
Everything that is counted or sent is in atomic units.
"""

import re
from fractions import Fraction
from typing import Annotated

from pydantic import AfterValidator, PlainSerializer, PlainValidator

from buyer.errors import BuyError, Stop
from catalogue.model.payment.money import decimal_text

# A uint256 has room for no more decimal places than this.
MOST_DECIMALS = 77
_LARGEST_STATED = 2**53 - 1
_DECIMAL = re.compile(rf"[0-9]{{1,30}}(\.[0-9]{{1,{MOST_DECIMALS}}})?")


def parse_tokens(stated: object) -> Fraction:
    if isinstance(stated, str) and _DECIMAL.fullmatch(stated):
        return Fraction(stated)
    if isinstance(stated, int | Fraction) and not isinstance(stated, bool) and stated >= 0:
        return Fraction(stated)
    raise ValueError('must be a number of tokens: a whole number, or a decimal string such as "0.25"')


def in_atomic_units(tokens: Fraction, decimals: int) -> int:
    """An amount that the token cannot hold exactly is refused, and never rounded."""
    atomic: Fraction = tokens * 10**decimals
    if atomic.denominator != 1:
        raise BuyError(Stop.INTENT_INVALID, f"{written(tokens)} is finer than the token's {decimals} decimal places.")
    return atomic.numerator


def written(tokens: Fraction) -> int | str:
    """The JSON form. Equal amounts have one form, so that a charge's content hash does not depend on its spelling."""
    if tokens.denominator == 1:
        return tokens.numerator
    return decimal_text(int(tokens * 10**MOST_DECIMALS), MOST_DECIMALS)


def _not_too_large(tokens: Fraction) -> Fraction:
    if tokens > _LARGEST_STATED:
        raise ValueError(f"must be at most {_LARGEST_STATED}")
    return tokens


Tokens = Annotated[Fraction, PlainValidator(parse_tokens), PlainSerializer(written)]
StatedTokens = Annotated[Tokens, AfterValidator(_not_too_large)]
