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
            url = _place(name, entry)
            nested = list(entries(entry, depth + 1) if _is_group(entry) else ())
            if nested and (not url or any(map(names_a_place, nested))):
                yield from nested if name not in ("free", "public") and not _is_free_group(entry) else ()
            elif url:
                yield from _entries_at(url, entry)
            elif key in _OF_ROUTES_ALONE and isinstance(entry, str) and not name:
                yield {"url": entry}
            elif key != "accepts" and price_of(as_object(entry)).is_paid:
                yield {"url": first_text(*map(entry.get, (*_PLACES, "href", "name", "id")), name, f"an entry of {key}")}
    for name, price in as_object(dig(document, "pricing")).items():
        if _is_place(name):
            yield from _entries_at(name.strip(), price)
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


def _entries_at(url: str, entry: Any) -> Iterator[Json]:
    """An entry may be a bare price, or have a part for each method."""
    fields = _fields(entry)
    by_method = {key: part for key, part in fields.items() if key.upper() in METHODS and not isinstance(part, bool)}
    for own in [_fields(part) | {"method": key.upper()} for key, part in by_method.items()] or [{}]:
        yield fields | own | {"resource": None, "url": url} | _description(entry)


def _fields(entry: Any) -> Json:
    return entry if isinstance(entry, dict) else {"price": entry}


def _is_group(entry: Any) -> bool:
    return isinstance(entry, list) or any(key in as_object(entry) for key in _COLLECTIONS[:-1])


def _is_free_group(entry: Any) -> bool:
    return price_of({key: dig(entry, key) for key in ("free", "paid", "price")}).is_free


def _place(name: str, entry: Any) -> str:
    fields = as_object(entry)
    texts = (dig(fields, "resource", "url"), *(fields.get(key) for key in _PLACES), name, entry)
    place = next((text.strip() for text in texts if isinstance(text, str) and _is_place(text)), "")
    return place or _loose_place(fields)


def _loose_place(fields: Json) -> str:
    """Only a price shows that a link, or a path with no first slash, is a route."""
    text = first_text(fields.get("path"), fields.get("href"))
    if not text or not ((price := price_of(fields)).is_paid or price.is_free):
        return ""
    return text if _is_place(text) else "" if " " in text else f"/{text}"


def _is_place(text: str) -> bool:
    method, _, rest = text.strip().partition(" ")
    return (rest.strip() if method.upper() in METHODS else method).lower().startswith(("/", "http://", "https://"))


def _description(entry: Any) -> Json:
    text = dig(entry, "resource", "description")
    return {"description": text} if text else {}
