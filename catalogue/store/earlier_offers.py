"""The stored form of the offers that a target recently replaced: a list of `[until, accepts]`."""

from typing import Any

from catalogue.history.offers import stated_option
from catalogue.model.cautions import EarlierOffer
from catalogue.model.terms import Option


def load_earlier_offers(stored: list[Any] | None) -> tuple[EarlierOffer, ...]:
    return tuple(EarlierOffer(until, tuple(map(Option.of, accepts))) for until, accepts in stored or ())


def dump_earlier_offers(offers: list[EarlierOffer]) -> list[Any]:
    return [[offer.until, list(map(stated_option, offer.options))] for offer in offers]
