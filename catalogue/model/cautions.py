"""Cautions: what a buyer should know before paying, from what we saw of a capability or from the call itself."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from catalogue.base.clock import DAY, back_off, moment
from catalogue.base.jsontext import Json, as_object, dump
from catalogue.base.wire import Reply
from catalogue.model.call.fixed_arguments import FixedArgument, fixed_arguments
from catalogue.model.call.inputs import probably_meant
from catalogue.model.call.request import Endpoint
from catalogue.model.payment.money import network_name, stablecoin
from catalogue.model.payment.terms import Option

LARGE_PRICE_JUMP = 10
CHANGE_HOLDS_MS = DAY
OLD_AFTER_MS = DAY
STALE_AFTER_MS = 14 * DAY
_EARLIER_OFFERS_KEPT = 8
_LONGEST_SET_ASIDE_MS = 512 * DAY

_NAMED = 5
_NAME_CHARS = 70
# With any of these, a schema may know keys that its `properties` do not list.
_MORE_KEYS = frozenset({"$ref", "allOf", "anyOf", "oneOf", "if", "patternProperties", "dependentSchemas"})


class CautionCode(StrEnum):
    """The kinds of caution."""

    PAYEE_CHANGED = "PAYEE_CHANGED"
    PRICE_JUMPED = "PRICE_JUMPED"
    FAILED_TO_DELIVER = "FAILED_TO_DELIVER"
    OLD_TERMS = "OLD_TERMS"
    PROBE_FAILED = "PROBE_FAILED"
    UNKNOWN_INPUT = "UNKNOWN_INPUT"
    FIXED_ARGUMENT = "FIXED_ARGUMENT"
    LIKELY_COPY = "LIKELY_COPY"
    PAYEE_VARIES = "PAYEE_VARIES"
    SUSPECT_TEXT = "SUSPECT_TEXT"
    PAID_UPFRONT = "PAID_UPFRONT"


class Caution(Reply):
    """One thing that a buyer should know before paying, as a stable code and a sentence."""

    code: CautionCode
    message: str


class EarlierOffer(NamedTuple):
    """The options that a capability offered until a recent change."""

    until: int
    options: tuple[Option, ...]


class Deliveries(NamedTuple):
    """How paid calls have gone since the last one that was delivered.

    `failures` counts those that were charged and not delivered, and `bad_requests` those among them that the merchant
    answered with 400 or 422. `unused_payments` counts the valid payments that it let expire, delivering nothing.
    """

    failures: int = 0
    bad_requests: int = 0
    set_aside_until: int = 0
    unused_payments: int = 0

    def after_failure(self, status: int | None, now: int) -> "Deliveries":
        """The first bad request is forgiven, since the buyer's input may have been at fault."""
        is_bad_request = status in (400, 422)
        counted = self._replace(failures=self.failures + 1)
        if is_bad_request:
            counted = counted._replace(bad_requests=self.bad_requests + 1)
        if is_bad_request and not self.bad_requests:
            return counted
        return counted._replace(set_aside_until=now + counted.set_aside_for)

    def after_unused_payment(self, now: int) -> "Deliveries":
        """The first is forgiven, since it cost nothing and its facilitator may have been down for a moment."""
        counted = self._replace(unused_payments=self.unused_payments + 1)
        if not self.unused_payments:
            return counted
        return counted._replace(set_aside_until=now + counted.set_aside_for)

    @property
    def set_aside_for(self) -> int:
        """A day, doubled for each earlier failure that was not forgiven."""
        strikes = self.failures - min(self.bad_requests, 1) + max(self.unused_payments - 1, 0)
        return back_off(strikes, DAY, _LONGEST_SET_ASIDE_MS)

    @property
    def set_aside_at(self) -> int:
        return self.set_aside_until - self.set_aside_for


def is_price_jump(before: Option, after: Option) -> bool:
    return after.value > 0 and after.value >= LARGE_PRICE_JUMP * before.value


def with_earlier_offer(kept: Sequence[EarlierOffer], ended: EarlierOffer) -> list[EarlierOffer]:
    """An offer goes only to make room, so that a clock which is ahead removes none.

    One that no longer holds goes first, and otherwise the newest, so that a burst of changes cannot wash out what was
    offered before it. The last price in dollars stays, since the next one is compared with it.
    """
    offers = [*kept, ended]
    if len(offers) > _EARLIER_OFFERS_KEPT:
        in_dollars = last_in_dollars(offers)
        spare = [offer for offer in kept if offer is not in_dollars]
        expired = [offer for offer in spare if _is_outlived(offer, offers[offers.index(offer) :])]
        offers.remove(expired[0] if expired else spare[-1])
    return offers


def _is_outlived(offer: EarlierOffer, later: Sequence[EarlierOffer]) -> bool:
    """By the date of any later change, since the clock may be behind at the newest."""
    return not _still_holds(offer, max(one.until for one in later))


def last_in_dollars(offers: Sequence[EarlierOffer]) -> EarlierOffer | None:
    priced = (offer for offer in reversed(offers) if any(stablecoin(one.network, one.asset) for one in offer.options))
    return next(priced, None)


def change_cautions(
    chosen: Option, offered: Sequence[Option], earlier: Sequence[EarlierOffer], now: int
) -> Iterator[Caution]:
    """Compares one of the options now offered with all that was offered in the last day."""
    recent = [offer for offer in earlier if _still_holds(offer, now)]
    for offer in recent:
        if was := _replaced_payees(chosen, offered, offer.options):
            message = f"Until {_when(offer.until)} it paid {', '.join(was[:3])}, and now it pays {chosen.pay_to}."
            if _is_added(chosen, offered, offer):
                message = (
                    f"{_new_since(chosen, offer)} It pays {chosen.pay_to}, and not {', '.join(was[:3])} as before."
                )
            yield Caution(code=CautionCode.PAYEE_CHANGED, message=message)
            break
    for offer in recent:
        if cheaper := _price_before_jump(chosen, offer.options):
            message = f"Until {_when(offer.until)} it cost {cheaper.price}, and now it costs {chosen.price}."
            if cheaper in offered:
                message = f"{_new_since(chosen, offer)} It costs {chosen.price}, where another costs {cheaper.price}."
            yield Caution(code=CautionCode.PRICE_JUMPED, message=message)
            break


def _is_added(chosen: Option, offered: Sequence[Option], earlier: EarlierOffer) -> bool:
    """Whether it is on a new network, beside an option that is as it was."""
    return all(option.network != chosen.network for option in earlier.options) and any(
        option in offered for option in earlier.options
    )


def _new_since(chosen: Option, earlier: EarlierOffer) -> str:
    return f"This option on {network_name(chosen.network)} is new since {_when(earlier.until)}."


def delivery_caution(deliveries: Deliveries, now: int) -> Caution | None:
    if deliveries.failures:
        calls = "paid call was" if deliveries.failures == 1 else f"{deliveries.failures} paid calls were"
        message = f"Its last {calls} charged and not delivered."
    elif deliveries.unused_payments > 1:
        message = f"It took none of its last {deliveries.unused_payments} valid payments, and delivered nothing."
    else:
        return None
    if deliveries.set_aside_until > now:
        message += f" It is set aside until {_when(deliveries.set_aside_until)}."
    return Caution(code=CautionCode.FAILED_TO_DELIVER, message=message)


def failed_probe_caution() -> Caution:
    return Caution(code=CautionCode.PROBE_FAILED, message="It failed its latest probe, so it may be down.")


def age_caution(observed_at: int, now: int) -> Caution | None:
    if now - observed_at <= OLD_AFTER_MS:
        return None
    message = f"Its terms were last confirmed at {_when(observed_at)}, and may have changed since."
    return Caution(code=CautionCode.OLD_TERMS, message=message)


def _still_holds(offer: EarlierOffer, now: int) -> bool:
    """So does one that ended in the future, since it may be this clock that is behind."""
    return offer.until > now - CHANGE_HOLDS_MS


def _replaced_payees(chosen: Option, offered: Sequence[Option], before: Sequence[Option]) -> list[str]:
    """A first option on another kind of chain needs a new address, which is no change while an old payee remains."""
    same_network = {option.pay_to for option in before if option.network == chosen.network}
    same_kind = {option.pay_to for option in before if _kind_of_chain(option) == _kind_of_chain(chosen)}
    if known := same_network or same_kind:
        return [] if chosen.pay_to in known else sorted(known)
    everyone = {option.pay_to for option in before}
    return [] if everyone & {option.pay_to for option in offered} else sorted(everyone)


def _price_before_jump(chosen: Option, before: Sequence[Option]) -> Option | None:
    """Prices compare within one token, or else in dollars, so that a change of scheme or network hides no jump."""
    comparable = [option for option in before if (option.network, option.asset) == (chosen.network, chosen.asset)]
    if not comparable and stablecoin(chosen.network, chosen.asset):
        comparable = [option for option in before if stablecoin(option.network, option.asset)]
    way = chosen.scheme, chosen.needs_gateway
    same_scheme = [option for option in comparable if (option.scheme, option.needs_gateway) == way]
    cheapest = min(same_scheme or comparable, key=lambda option: option.value, default=None)
    return cheapest if cheapest and is_price_jump(cheapest, chosen) else None


def _kind_of_chain(option: Option) -> str:
    return option.network.partition(":")[0]


def _when(ms: int) -> str:
    return f"{moment(ms):%Y-%m-%d %H:%M} UTC"


def call_cautions(endpoint: Endpoint, given: Json | None) -> Iterator[Caution]:
    if unknown := unknown_keys(endpoint, given or {}):
        message = f"Its input schema does not know {_listed(unknown)}, so that part of the input may be ignored."
        message += probably_meant(given or {}, as_object((endpoint.schema or {}).get("properties")))
        yield Caution(code=CautionCode.UNKNOWN_INPUT, message=message)
    yield from map(fixed_argument_caution, fixed_arguments(endpoint, given)[:_NAMED])


def fixed_argument_caution(argument: FixedArgument) -> Caution:
    message = f"Its URL fixes {_listed([argument.value])}, so it answers for that alone."
    if argument.key:
        message += f" It is the value of {_listed([argument.key])} in the query."
    return Caution(code=CautionCode.FIXED_ARGUMENT, message=message)


def varying_payee_caution() -> Caution:
    message = "It names a new payee in every answer, so the payment goes to another address than the one shown."
    return Caution(code=CautionCode.PAYEE_VARIES, message=message)


def upfront_caution() -> Caution:
    message = "It takes the payment before it does the work, so a call that fails is charged too."
    return Caution(code=CautionCode.PAID_UPFRONT, message=message)


def suspect_text_caution() -> Caution:
    message = "Its text is stuffed with keywords or gives orders, so it was marked down."
    return Caution(code=CautionCode.SUSPECT_TEXT, message=message)


def copy_caution(copied_provider: str) -> Caution:
    message = f"Its 402 gives a URL of {copied_provider}, another listed provider, as its own. It may be a copy."
    return Caution(code=CautionCode.LIKELY_COPY, message=message)


def unknown_keys(endpoint: Endpoint, given: Json) -> list[str]:
    """The keys of an input that its schema does not know. There are none unless the schema lists all that it takes."""
    schema = endpoint.schema or {}
    declared = as_object(schema.get("properties"))
    if not declared or _MORE_KEYS & schema.keys() or as_object(schema.get("additionalProperties")):
        return []
    known = {*declared, *endpoint.address.parameters, *endpoint.preset_query}
    return [name for name in given if name not in known]


def _listed(names: list[str]) -> str:
    """Quoted, short and escaped, since they are not our words."""
    return ", ".join(dump(name[:_NAME_CHARS]) for name in names[:_NAMED])
