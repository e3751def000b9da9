"""Reading a listing's items, in the shapes that facilitators, aggregators and sellers use."""

import re
import zlib
from collections.abc import Sequence
from typing import Any
from urllib.parse import urljoin

from catalogue.base.jsontext import Json, as_list, as_object, dig
from catalogue.model.address import Address, UrlError, parse_address
from catalogue.model.target.targets import Hints, Nomination
from crawler.admission.admit import opts_out
from crawler.sanitise import clean_text
from crawler.sources.prices import price_of
from crawler.sources.stated_inputs import input_hints

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_METHOD_KEYS = ("method", "http_method", "httpMethod")


class Unusable(Exception):
    """The item nominates nothing. It is counted under `why`, and `place` is what it named."""

    def __init__(self, why: str, place: str = "") -> None:
        super().__init__(why)
        self.place = place


def envelope(document: Any) -> tuple[list[Any], Json] | None:
    """A page's items and its pagination, or None if the document is not a page."""
    if isinstance(document, list):
        return document, {}
    page = as_object(document)
    for holder in (page, as_object(page.get("data")), as_object(page.get("document"))):
        for key in ("items", "resources", "services", "data"):
            if isinstance(holder.get(key), list):
                return holder[key], as_object(holder.get("pagination") or page.get("pagination") or holder)
    return ([], as_object(page["pagination"])) if "pagination" in page and "items" in page else None


def nomination_of(item: Any, method: str | None = None) -> Nomination:
    """`method` is another document's, for an item that states none."""
    if isinstance(item, str):
        verb, _, url = item.strip().partition(" ")
        item = {"method": verb, "url": url} if verb.upper() in METHODS else {"url": item}
    item = as_object(item)
    if item.get("source") == "partners_data":
        raise Unusable("not_a_resource")
    url = first_text(item.get("resource"), dig(item, "resource", "url"), item.get("url"), item.get("resourceUrl"))
    if not url:
        raise Unusable("no_url")
    try:
        address = parse_address(url)
    except UrlError:
        raise Unusable("invalid_url") from None
    tool = first_text(dig(item, "extensions", "bazaar", "info", "input", "toolName"), item.get("toolName"))
    if tool and (not tool.isprintable() or len(tool) > 128):
        raise Unusable("invalid_tool_name")
    if item.get("type") == "mcp" and not tool:
        raise Unusable("invalid_tool_name")
    price = price_of(item)
    if price.is_free:
        raise Unusable("free")
    method = "POST" if tool else stated_method(item) or method
    hints = _hints(item, method, address)
    if price.listed:
        hints["prices"] = price.listed
    payees = [first_text(dig(option, "payTo")) for option in as_list(item.get("accepts"))]
    # A GET with a body is what a paywall on every method lists when it was last asked by GET.
    return Nomination(
        address,
        None if method == "GET" and hints.get("takes_body") else method,
        tool,
        hints,
        claim=terms_claimed(hints, payees),
    )


def terms_claimed(hints: Hints, payees: Sequence[str] = ()) -> str:
    said = hints.get("prices"), hints.get("description"), [payee for payee in payees if payee]
    return f"{zlib.crc32(ascii(said).encode()):x}" if any(said) else ""


def stated_method(item: Json) -> str | None:
    places = (
        dig(item, "extensions", "bazaar", "info", "input"),
        dig(_first_option(item), "outputSchema", "input"),
        *(item, item.get("metadata"), dig(item, "metadata", "input"), item.get("input"), item.get("inputSchema")),
    )
    stated = first_text(*(dig(place, key) for place in places for key in _METHOD_KEYS)).upper()
    listed = [str(method).upper() for method in as_list(item.get("methods") or item.get("method"))]
    return next((method for method in METHODS if method in ([stated] if stated else listed)), None)


def own_address(place: str, origin: Address, bases: Sequence[str] = ()) -> Address:
    """A manifest's URL or path as an address. It may name only its own provider, and so may its base URL."""
    for base in (*filter(None, bases), ""):
        try:
            joined = urljoin(origin.url, base).rstrip("/") + "/" + place.lstrip("/")
            address = parse_address(place if "://" in place.partition("?")[0] else joined)
        except ValueError:
            continue
        if address.domain == origin.domain:
            return address
    raise Unusable("other_provider" if "://" in place else "invalid_url")


def without_origin(place: str) -> str:
    """A URL as a path. A method before it stays."""
    return re.sub(r"(?i)(?<!\S)https?://[^/\s]*/?", "/", place, count=1)


def first_text(*values: Any) -> str:
    return next((value.strip() for value in values if isinstance(value, str) and value.strip()), "")


def _hints(item: Json, method: str | None, address: Address) -> Hints:
    hints = input_hints(item, method, address, "listing")
    places = (item, item.get("resource"), _first_option(item), item.get("metadata"))
    if description := clean_text(first_text(*(dig(place, "description") for place in places))):
        hints["description"] = description
    if opts_out(item):
        hints["opted_out"] = True
    return hints


def _first_option(item: Json) -> Json:
    return as_object(next(iter(as_list(item.get("accepts"))), None))
