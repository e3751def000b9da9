"""The entries of a /.well-known/x402 file. There is no standard, so this reads the shapes that sellers use."""

from collections.abc import Iterator
from typing import Any

from catalogue.base.jsontext import Json, as_list, as_object, dig
from catalogue.model.address import Address
from catalogue.model.targets import Nomination
from crawler.sources.listing_items import METHODS, Unusable, first_text, nomination_of, own_address

_COLLECTIONS = ("resources", "endpoints", "items", "routes", "services", "capabilities", "catalog", "accepts")
# A bare text in one of these is meant as a route. In the others it may be a name.
_OF_ROUTES_ALONE = ("resources", "endpoints", "routes")
_PLACES = ("resource", "url", "resourceUrl", "endpoint", "path", "route")
_DEPTH = 3
_FREE = ("free", "0", "$0", "0.00", "$0.00")


def entries(document: Any, depth: int = 0) -> Iterator[Json]:
    """Each as an object with a `url`, which may be relative or start with a method."""
    if isinstance(document, list):
        document = {"resources": document}
    for key in _COLLECTIONS if depth < _DEPTH else ():
        collection = dig(document, key)
        named = as_object(collection).items() or [("", entry) for entry in as_list(collection)]
        for name, entry in named:
            if nested := list(entries(entry, depth + 1) if _is_group(entry) else ()):
                yield from nested if name not in ("free", "public") else ()
            elif url := _place(name, entry):
                yield as_object(entry) | {"resource": None, "url": url} | _description(entry)
            elif key in _OF_ROUTES_ALONE and isinstance(entry, str) and not name:
                yield {"url": entry}
    if not depth and (url := _place("", {"resource": dig(document, "resource")})):
        yield document | {"resource": None, "url": url} | _description(document)


def names_a_place(entry: Json) -> bool:
    return _is_place(entry["url"])


def entry_nomination(entry: Json, document: Any, origin: Address) -> Nomination:
    if entry.get("free") is True or entry.get("paid") is False or str(entry.get("price")).lower() in _FREE:
        raise Unusable("free")
    if not names_a_place(entry):
        raise Unusable("invalid_url")
    method, _, rest = entry["url"].partition(" ")
    stated, place = ({"method": method}, rest.strip()) if method.upper() in METHODS else ({}, entry["url"])
    base = first_text(dig(document, "baseUrl"), dig(document, "base_url"))
    return nomination_of(entry | stated | {"url": own_address(place, origin, [base]).url})


def _is_group(entry: Any) -> bool:
    return isinstance(entry, list) or any(key in as_object(entry) for key in _COLLECTIONS[:-1])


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
