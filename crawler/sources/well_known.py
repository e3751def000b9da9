"""The entries of a /.well-known/x402 file. There is no standard, so this reads the shapes that sellers use."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from catalogue.base.jsontext import Json, as_list, as_object, dig
from catalogue.model.address import Address
from crawler.sources.listing_items import METHODS, Unusable, first_text, nomination_of, own_address, stated_method
from crawler.sources.mentions import Claim, Mention
from crawler.sources.prices import price_of

_COLLECTIONS = (
    *("resources", "endpoints", "items", "routes", "services", "capabilities", "catalog", "apis"),
    *("resourceDetails", "paidEndpoints", "paid_endpoints", "paidHttpResources", "accepts"),
)
# A bare text in one of these is meant as a route. In the others it may be a name.
_OF_ROUTES_ALONE = ("resources", "endpoints", "routes")
_PLACES = ("resource", "url", "resourceUrl", "endpoint", "path", "route")
_DEPTH = 3


def entries(document: Any, depth: int = 0) -> Iterator[Json]:
    """Each as an object with a `url`, which may be relative or start with a method."""
    if isinstance(document, list):
        document = {"resources": document}
    for key in _COLLECTIONS if depth < _DEPTH else ():
        collection = dig(document, key)
        named = as_object(collection).items() or [("", entry) for entry in as_list(collection)]
        for name, entry in named:
            if nested := list(entries(entry, depth + 1) if _is_group(entry) else ()):
                yield from nested if name not in ("free", "public") and not _is_free_group(entry) else ()
            elif url := _place(name, entry):
                fields = entry if isinstance(entry, dict) else {"price": entry}
                yield fields | {"resource": None, "url": url} | _description(entry)
            elif key in _OF_ROUTES_ALONE and isinstance(entry, str) and not name:
                yield {"url": entry}
    for name, price in as_object(dig(document, "pricing")).items():
        if _is_place(name):
            yield (price if isinstance(price, dict) else {"price": price}) | {"resource": None, "url": name.strip()}
    if not depth and (url := _place("", {"resource": dig(document, "resource")})):
        yield document | {"resource": None, "url": url} | _description(document)


def free_entries(document: Any) -> Iterator[Json]:
    for key in ("free", "freeEndpoints", "free_endpoints"):
        yield from (entry | {"free": True} for entry in entries({"items": dig(document, key)}))


def names_a_place(entry: Json) -> bool:
    return _is_place(entry["url"])


def entry_mention(entry: Json, document: Any, origin: Address) -> Mention:
    price = price_of(entry)
    method, _, rest = entry["url"].partition(" ")
    stated, place = ({"method": method}, rest.strip()) if method.upper() in METHODS else ({}, entry["url"])
    base = first_text(dig(document, "baseUrl"), dig(document, "base_url"))
    try:
        if not names_a_place(entry):
            raise Unusable("invalid_url")
        address = own_address(place, origin, [base])
    except Unusable as why:
        raise Unusable("free" if price.is_free else str(why), entry["url"]) from None
    item = entry | stated | {"url": address.url}
    claim = Claim.FREE if price.is_free else Claim.PRICED if price.is_paid else Claim.NAMED
    return Mention(address, stated_method(item), claim, partial(nomination_of, item))


def _is_group(entry: Any) -> bool:
    return isinstance(entry, list) or any(key in as_object(entry) for key in _COLLECTIONS[:-1])


def _is_free_group(entry: Any) -> bool:
    return price_of({key: dig(entry, key) for key in ("free", "paid", "price")}).is_free


def _place(name: str, entry: Any) -> str:
    fields = as_object(entry)
    texts = (dig(fields, "resource", "url"), *(fields.get(key) for key in _PLACES), name, entry)
    return next((text.strip() for text in texts if isinstance(text, str) and _is_place(text)), "")


def _is_place(text: str) -> bool:
    method, _, rest = text.strip().partition(" ")
    return (rest.strip() if method.upper() in METHODS else method).lower().startswith(("/", "http://", "https://"))


def _description(entry: Any) -> Json:
    text = dig(entry, "resource", "description")
    return {"description": text} if text else {}
