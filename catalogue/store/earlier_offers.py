"""The stored form of the offers that a target recently replaced: a list of `[until, accepts]`."""

from typing import Any

from catalogue.base.jsontext import Json
from catalogue.model.cautions import EarlierOffer
from catalogue.model.money import stated_amount
from catalogue.model.terms import GATEWAY_DOMAIN, Option


def load_earlier_offers(stored: list[Any] | None) -> tuple[EarlierOffer, ...]:
    return tuple(EarlierOffer(until, tuple(map(Option.of, accepts))) for until, accepts in stored or ())


def dump_earlier_offers(offers: list[EarlierOffer]) -> list[Any]:
    return [[offer.until, list(map(_stated, offer.options))] for offer in offers]


def _stated(option: Option) -> Json:
    return {
        "scheme": option.scheme,
        "network": option.network,
        "asset": option.asset,
        "payTo": option.pay_to,
        "amount": stated_amount(option.network, option.asset, option.amount),
        "maxTimeoutSeconds": option.timeout_seconds,
        "extra": {"name": GATEWAY_DOMAIN} if option.needs_gateway else {},
    }
