"""Which targets a merchant means by a URL, however loosely it is written."""

import re
from typing import Literal, NamedTuple

from sqlalchemy import Connection, func, select

from catalogue.model.address import PARAMETER, Address, stored_address, url_key
from catalogue.model.target.pasted import Pasted
from catalogue.store.db.tables import targets
from catalogue.store.read.filters import EVERYTHING, Filter, targets_of_providers, targets_with_ids

_MOST_MATCHES = 100


class UrlMatch(NamedTuple):
    """How the `targets` were found.

    `same` is that very URL, and `case` a route that the URL is one call of. `similar` has the same path and another
    query. `site` is all that is on a host, which was asked for as a whole.
    """

    how: Literal["same", "case", "similar", "site", "none"]
    targets: Filter


def match_for(connection: Connection, pasted: Pasted, among: Filter = EVERYTHING) -> UrlMatch:
    """Either scheme will do, since a listed http:// URL is tried as https://. A method narrows, if a target has it."""
    address = pasted.address
    if pasted.is_origin:
        return UrlMatch("site", targets_of_providers([address.host]))
    keys = [url_key(f"{scheme}:{address.url.partition(':')[2]}") for scheme in ("http", "https")]
    methods = dict(
        connection.execute(select(targets.c.id, targets.c.method).where(targets.c.url_key.in_(keys), among)).all()
    )
    if methods:
        return UrlMatch("same", _with_method(methods, pasted.method))
    near = _near(connection, address, among)
    cases = {target_id: known for target_id, known in near.items() if _is_case_of(address, known[1])}
    if cases:
        fewest = min(_looseness(route) for _, route in cases.values())
        closest = {target_id: method for target_id, (method, route) in cases.items() if _looseness(route) == fewest}
        return UrlMatch("case", _with_method(closest, pasted.method))
    similar = {target_id: method for target_id, (method, route) in near.items() if _fits_path(address, route)}
    return UrlMatch("similar" if similar else "none", _with_method(similar, pasted.method))


def _near(connection: Connection, address: Address, among: Filter) -> dict[int, tuple[str, Address]]:
    """The host's targets that start with this path, or have a parameter. Each is a method and an address."""
    place = address.origin.partition(":")[2] + address.path.rstrip("/")
    starts = [f"{scheme}:{place}" for scheme in ("http", "https")]
    could_match = targets.c.url.contains("/:")
    for start in starts:
        could_match |= func.substr(targets.c.url, 1, len(start) + 1).in_([start, f"{start}?"])
        could_match |= func.substr(targets.c.url, 1, len(start) + 2).in_([f"{start}/", f"{start}/?"])
    query = select(*targets.c["id", "method", "url", "origin"]).where(
        targets.c.host == address.host, could_match, among
    )
    return {
        row.id: (row.method, stored_address(row.url, row.origin, address.host))
        for row in connection.execute(query)
        if row.origin.partition(":")[2] == address.origin.partition(":")[2]
    }


def _fits_path(address: Address, route: Address) -> bool:
    """A parameter takes any value, and a slash at the end makes no difference."""
    asked, known = (path.rstrip("/").split("/") for path in (address.path, route.path))
    return len(asked) == len(known) and all(map(_fits_segment, asked, known))


def _fits_segment(asked: str, known: str) -> bool:
    parameter = PARAMETER.match(f"/{known}", 1)
    if parameter is None:
        return asked == known
    return bool(re.fullmatch(f".+{re.escape(known[parameter.end() - 1 :])}", asked))


def _is_case_of(address: Address, route: Address) -> bool:
    return _fits_path(address, route) and set(filter(None, route.query.split("&"))) <= set(address.query.split("&"))


def _looseness(route: Address) -> tuple[int, int]:
    return len(route.parameters), -len(route.query)


def _with_method(methods: dict[int, str], wanted: str | None) -> Filter:
    ids = [target_id for target_id, method in methods.items() if method == wanted] or list(methods)
    return targets_with_ids(sorted(ids)[:_MOST_MATCHES])
