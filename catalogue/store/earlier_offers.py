"""The stored form of the offers that a target recently replaced: a list of `[until, accepts]`."""

import json

from catalogue.base.jsontext import Json, dump
from catalogue.model.cautions import EarlierOffer
from catalogue.model.terms import Option


def load_earlier_offers(text: str | None) -> tuple[EarlierOffer, ...]:
    if text is None:
        return ()
    return tuple(EarlierOffer(until, tuple(map(Option.of, accepts))) for until, accepts in json.loads(text))


def dump_earlier_offers(offers: list[EarlierOffer]) -> str:
    return dump([[offer.until, list(map(_stated, offer.options))] for offer in offers])


def _stated(option: Option) -> Json:
    return {
        "scheme": option.scheme,
        "network": option.network,
        "asset": option.asset,
        "payTo": option.pay_to,
        "amount": str(option.amount),
        "maxTimeoutSeconds": option.timeout_seconds,
    }
