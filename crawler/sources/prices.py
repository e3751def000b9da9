"""What a document says that a route costs, in the shapes that sellers write."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from catalogue.base.jsontext import Json, as_list, as_object
from catalogue.model.payment.money import fold_address, parse_amount, parse_dollars
from catalogue.model.target.targets import ListedPrice

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_NUMBER = r"(\d*[.,]?\d+(?:e-?\d\d?)?)(?![\dx])"
_AMOUNT = re.compile(rf"^(?:[a-z]{{3,4}} )?{_NUMBER}|[$€£] ?{_NUMBER}|{_NUMBER} ?(?:usd|cent|¢)")
_NO_CHARGE = re.compile(r"(free|no charge|no cost)\b")
_PRICE_WORDS = frozenset({"price", "prices", "pricing", "cost", "fee", "amount"})
_HOLDER_WORDS = frozenset({"payment", "402", "accepts", "offers", "metadata"})
_NO_AMOUNT_WORDS = frozenset({"decimals", "id", "version", "payer", "currency"})
_WITHIN_A_PRICE = frozenset({"value", "usd", "usdc", "atomic", "min", "max", "base", "per", "display"})
_BOUNDS = frozenset({"min", "max"})
_SPANS = frozenset({"second", "seconds", "minute", "hour", "day", "month"})
_THE_PRICE = frozenset({"x", "402", "price", "pricing", "cost", "amount"})
_THE_PAYMENT = frozenset({"x", "402", "payment", "info"})
_NOTHING = re.compile(r"free|false|none|nil|zero|0x0+")
_KINDS_OF_PRICE = frozenset({"mode", "type", "tier", "model"})
# Keys that are true of a paid route or of a free one, without any `x-` or `is`.
_SAYS_PAID = frozenset({"paid", "paymentrequired", "requirespayment", "402"})
_DOLLAR_WORDS = frozenset({"price", "pricing", "cost", "amount", "usd", "usdc", "x", "402", "per", "call"})
_PRICES_KEPT = 4
_DEPTH = 4
_MEMBERS = 100


class Price(NamedTuple):
    """Neither flag is set where nothing is said. `listed` has only what can be compared with a live price."""

    is_free: bool
    is_paid: bool
    listed: list[ListedPrice]


class _Amount(NamedTuple):
    is_zero: bool
    dollars: int | None = None


def price_of(route: Json) -> Price:
    """`route` is a listing's item, a manifest's entry or an OpenAPI operation.

    It is free if it says so, if its plain `price` is zero, or if every amount that it states is.
    """
    amounts = list(_amounts(route, 0, in_price=False))
    flags = list(_flags(route))
    plain = list(_amounts({"price": route.get("price")}, 0, in_price=False))
    if False in flags or _are_zero(plain) or _are_zero(amounts):
        return Price(is_free=True, is_paid=False, listed=[])
    dollars = {amount.dollars for amount in amounts if amount.dollars}
    in_dollars = [ListedPrice(amount=str(amount), asset="") for amount in dollars if len(dollars) == 1]
    return Price(is_free=False, is_paid=bool(amounts or flags), listed=list(_options(route)) or in_dollars)


def _are_zero(amounts: list[_Amount]) -> bool:
    return bool(amounts) and all(amount.is_zero for amount in amounts)


def _words(key: str) -> tuple[str, ...]:
    return _split(key[:100])


@lru_cache(maxsize=1_024)
def _split(key: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(key))


def _flags(holder: Json, held_as: str = "route", depth: int = 0) -> Iterator[bool]:
    """Whether it is paid, for each key that says so in a word."""
    for key, value in holder.items():
        words = _words(key)
        if value in ("true", "false"):
            value = value == "true"
        if isinstance(value, bool):
            name = "".join(word for word in words if word not in ("x", "is"))
            if name in _SAYS_PAID or (name == "required" and _THE_PAYMENT.issuperset(_words(held_as))):
                yield value
            elif name == "free" and value:
                yield False
        elif (depth == 0 and (_PRICE_WORDS | _HOLDER_WORDS) & set(words)) or (depth == 1 and key == "payment"):
            yield from _flags(as_object(value), key, depth + 1)


def _amounts(holder: Any, depth: int, *, in_price: bool) -> Iterator[_Amount]:
    if depth > _DEPTH:
        return
    for member in as_list(holder)[:_MEMBERS]:
        yield from _amounts(member, depth + 1, in_price=in_price)
    fields = as_object(holder)
    for key, value in islice(fields.items(), _MEMBERS):
        words = set(_words(key))
        is_price = bool(words & _PRICE_WORDS or (in_price and _names_an_amount(words)))
        if isinstance(value, dict | list):
            if is_price or words & _HOLDER_WORDS:
                yield from _amounts(value, depth + 1, in_price=is_price)
        elif _says_no_charge(value, words):
            yield _Amount(is_zero=True)
        elif is_price and not words & _NO_AMOUNT_WORDS:
            yield from _amounts_in(value, words, fields)


def _says_no_charge(value: Any, words: set[str]) -> bool:
    if (words <= _THE_PRICE and words & _PRICE_WORDS) or (words <= _THE_PAYMENT and "payment" in words):
        return value is not None and bool(_NOTHING.fullmatch(str(value).lower()))
    return value == "free" and bool(words & (_KINDS_OF_PRICE | _HOLDER_WORDS))


def _names_an_amount(words: set[str]) -> bool:
    """Within a price, `max` and `per_call` do. `per`, `maxTokens` and `calls_per_day` say what the price buys."""
    if words <= _WITHIN_A_PRICE:
        return bool(words - {"per"})
    is_a_quota = "per" in words and len(words) > 2 and bool(words & _SPANS)
    return bool(words & (_WITHIN_A_PRICE - _BOUNDS - ({"per"} if is_a_quota else set())))


def _amounts_in(value: Any, words: set[str], beside: Json) -> Iterator[_Amount]:
    """A text may hold several, as "Free for 10 calls, then $0.01" does."""
    if type(value) not in (str, int, float):
        return
    text = str(value)[:200].strip().lower()
    if _NO_CHARGE.match(text):
        yield _Amount(is_zero=True)
        text = f"- {text}"  # so that the 100 of "free 100 calls" is no amount
    for found in _AMOUNT.finditer(text):
        number = Decimal("".join(found.groups("")).replace(",", "."))
        yield _Amount(not number, parse_dollars(text) if _is_in_dollars(text, words, beside) else None)


def _is_in_dollars(text: str, words: set[str], beside: Json) -> bool:
    """A bare whole number may be in atomic units."""
    is_fixed = beside.get("mode", beside.get("pricingMode")) in ("fixed", None)
    is_decimal = "$" in text or "." in text or "usd" in words or beside.get("currency") == "USD"
    return is_fixed and is_decimal and words <= _DOLLAR_WORDS and beside.get("currency") in ("USD", "USDC", None)


def _options(route: Json) -> Iterator[ListedPrice]:
    for option in map(as_object, as_list(route.get("accepts"))[:_PRICES_KEPT]):
        amount, asset = option.get("amount", option.get("maxAmountRequired")), option.get("asset")
        if parse_amount(amount) is not None and isinstance(asset, str) and 0 < len(asset) <= 256:
            yield ListedPrice(amount=str(amount), asset=fold_address(asset))
