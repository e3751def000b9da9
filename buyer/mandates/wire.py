"""What a service sends: intents, charges and their amounts. One named `okrw` is in tokens, not in atomic units.

A stated amount is kept as an exact fraction, since the token's decimals are not known until the chain is asked.
Everything that is counted or sent is in atomic units.
"""

import hashlib
import re
from fractions import Fraction
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    model_validator,
)

from buyer.errors import BuyError, BuyErrorCode
from buyer.mandates.signatures import SolidityFunction
from catalogue.base import limits
from catalogue.base.jsontext import JsonError, dig, parse_strict
from catalogue.base.wire import faults
from catalogue.intent.values import Count
from catalogue.model.payment.money import decimal_text, parse_amount
from crawler.sanitise import clean_text

# A uint256 has room for no more decimal places than this.
MOST_DECIMALS = 77
_LARGEST_STATED = 2**53 - 1
_DECIMAL = re.compile(rf"[0-9]{{1,30}}(\.[0-9]{{1,{MOST_DECIMALS}}})?")

Message = TypeVar("Message", bound=BaseModel)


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
        raise BuyError(
            BuyErrorCode.INTENT_INVALID, f"{written(tokens)} is finer than the token's {decimals} decimal places."
        )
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


TokenAmount = Annotated[Fraction, PlainValidator(parse_tokens), PlainSerializer(written)]
StatedTokens = Annotated[TokenAmount, AfterValidator(_not_too_large)]


def _hex(pattern: str, wanted: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(f"0x{pattern}", folded := text.strip().lower()):
            raise ValueError(f"must be 0x and {wanted}")
        return folded

    return AfterValidator(check)


def _uint(text: str) -> str:
    if parse_amount(text) is None:
        raise ValueError("must be a uint256 as a string of digits")
    return text


EvmAddress = Annotated[str, _hex("[0-9a-f]{40}", "40 hex digits")]
Calldata = Annotated[str, Field(max_length=2 + 2 * limits.CALLDATA_BYTES), _hex("([0-9a-f]{2})*", "whole hex bytes")]
ServiceId = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9._-]{0,63}$")]
PositiveInt = Annotated[int, Field(ge=1, le=2**53 - 1)]
ShortText = Annotated[str, Field(max_length=160), AfterValidator(clean_text)]


class Wire(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class ContractCall(Wire):
    target: EvmAddress
    value: Annotated[str, AfterValidator(_uint)]
    data: Calldata


class Predicate(Wire):
    arg: Count
    op: Literal["eq", "lte"]
    okrw: StatedTokens | None = None
    uint: Annotated[str, AfterValidator(_uint)] | None = None
    bytes32: Annotated[str, _hex("[0-9a-f]{64}", "64 hex digits")] | None = None
    address: EvmAddress | None = None

    @model_validator(mode="after")
    def _has_one_value(self) -> Self:
        if [self.okrw, self.uint, self.bytes32, self.address].count(None) != 3:
            raise ValueError("needs exactly one of okrw, uint, bytes32 and address")
        return self

    def holds(self, word: int, decimals: int) -> bool:
        if self.okrw is not None:
            bound = in_atomic_units(self.okrw, decimals)
        else:
            bound = int(self.uint) if self.uint else int(self.bytes32 or self.address or "", 16)
        return word == bound if self.op == "eq" else word <= bound


class Permission(Wire):
    target: EvmAddress
    signature: str = Field(max_length=256)
    predicates: list[Predicate] = Field(default_factory=list, max_length=4)

    @model_validator(mode="after")
    def _constrains_whole_words(self) -> Self:
        function = SolidityFunction.of(self.signature)
        for predicate in self.predicates:
            if not function.is_word(predicate.arg):
                raise ValueError(f"argument {predicate.arg} is not a number, address, bool or bytesN of this signature")
        return self


class Period(Wire):
    seconds: PositiveInt
    max_runs: PositiveInt | None = None
    max_spend_okrw: StatedTokens | None = None


class MandateName(Wire):
    key: str = Field(pattern=r"^[!-~]{1,160}$")


class MandateTerms(MandateName):
    label: Annotated[str, Field(min_length=1, max_length=80), AfterValidator(clean_text)]
    total_okrw: StatedTokens
    per_okrw: StatedTokens
    approve_cap_okrw: StatedTokens
    calls: int = Field(100, ge=1, le=1_000)
    days: int = Field(30, ge=1, le=365)
    valid_after: Count | None = None
    merchant_charges: bool = False
    period: Period | None = None
    permissions: list[Permission] = Field(min_length=1, max_length=16)

    @model_validator(mode="after")
    def _fits_in_the_total(self) -> Self:
        if max(self.per_okrw, self.approve_cap_okrw) > self.total_okrw:
            raise ValueError("neither per_okrw nor approve_cap_okrw may be above total_okrw")
        return self

    @property
    def contracts(self) -> list[str]:
        return list(dict.fromkeys(permission.target for permission in self.permissions))

    @property
    def amounts(self) -> list[Fraction]:
        """Every amount of tokens that the terms state."""
        stated = [predicate.okrw for permission in self.permissions for predicate in permission.predicates]
        stated += [self.total_okrw, self.per_okrw, self.approve_cap_okrw]
        if self.period:
            stated.append(self.period.max_spend_okrw)
        return [amount for amount in stated if amount is not None]


class Update(Wire):
    add_total_okrw: StatedTokens = Fraction(0)
    add_calls: int = Field(0, ge=0, le=1_000)
    add_days: int = Field(0, ge=0, le=365)
    per_okrw: StatedTokens | None = None

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not any(value for _, value in self):
            raise ValueError("must raise at least one limit")
        return self


class RunRequest(Wire):
    """Calls to run now, and what the service says that they spend."""

    summary: ShortText
    spend_okrw: StatedTokens
    calls: list[ContractCall] = Field(max_length=8)

    @model_validator(mode="after")
    def _spends_only_by_calls(self) -> Self:
        if self.spend_okrw and not self.calls:
            raise ValueError("spend_okrw must be 0 when there are no calls")
        return self

    @property
    def content_hash(self) -> str:
        """Tells a repeat from other work under the same id."""
        content = self.model_dump_json(include={"summary", "spend_okrw", "calls"})
        return hashlib.sha256(content.encode()).hexdigest()


class Envelope(RunRequest):
    type: Literal["agentpay.intent"]
    version: int = Field(ge=1, le=1)
    id: str = Field(pattern=r"^int_[A-Za-z0-9_-]{8,64}$")
    service: ServiceId
    prefund_okrw: StatedTokens | None = None
    expires_at: Count
    mandate: MandateName

    @model_validator(mode="after")
    def _names_its_own_key(self) -> Self:
        if not self.mandate.key.startswith(f"{self.service}:"):
            raise ValueError(f"mandate.key must start with {self.service}:")
        return self


class GrantIntent(Envelope):
    action: Literal["purchase", "mandate"]
    mandate: MandateTerms

    @model_validator(mode="after")
    def _keeps_to_its_kind(self) -> Self:
        terms = self.mandate
        if self.spend_okrw > terms.per_okrw:
            raise ValueError("spend_okrw may not be above mandate.per_okrw")
        if self.action == "purchase":
            if terms.merchant_charges or ("calls" in terms.model_fields_set and terms.calls != 1):
                raise ValueError("a purchase is one run, with no later charges")
            if not any(rule.op == "eq" for permission in terms.permissions for rule in permission.predicates):
                raise ValueError("a purchase must pin its item with an eq predicate")
        return self


class UpdateIntent(Envelope):
    action: Literal["mandate.update"]
    calls: list[ContractCall] = Field(max_length=0)
    update: Update


class Release(Wire):
    mandate_id: str = Field(pattern=r"^mnd_[0-9a-f]{24}$")


class MerchantCharge(RunRequest, Release):
    charge_id: str = Field(pattern=r"^[!-~]{1,128}$")
    calls: list[ContractCall] = Field(min_length=1, max_length=8)


def parse_intent(body: bytes) -> GrantIntent | UpdateIntent:
    document = _document(body)
    if dig(document, "action") == "mandate.update":
        return validated(UpdateIntent, document)
    return validated(GrantIntent, document)


def parse(model: type[Message], body: bytes) -> Message:
    return validated(model, _document(body))


def validated(model: type[Message], document: Any) -> Message:
    try:
        return model.model_validate(document)
    except ValidationError as error:
        found = faults(error, model)
        raise BuyError(
            BuyErrorCode.INTENT_INVALID, "; ".join(map(str, found)), [fault.field for fault in found]
        ) from None


def _document(body: bytes) -> Any:
    try:
        return parse_strict(body.decode("utf-8-sig"))
    except (JsonError, UnicodeDecodeError) as error:
        raise BuyError(BuyErrorCode.INTENT_INVALID, f"It is not valid JSON: {error}") from None
