"""The one rule on which names the server answers to, which keeps out a page that rebinds its name to us."""

import re
from collections.abc import Sequence

from starlette.requests import Request

from catalogue.api.errors import Refusal
from catalogue.base.errors import InputError
from catalogue.model.address import ip_literal, is_loopback

_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+))(?::[0-9]*)?")


class AllowedHosts:
    """The operator's `names` and the loopback names. Off loopback any IP address counts too, as none can be rebound."""

    def __init__(self, names: Sequence[str], cors_origins: Sequence[str], *, on_loopback: bool) -> None:
        self._names = {_name_in(name) for name in names}
        self._cors_origins, self._on_loopback = set(cors_origins), on_loopback
        if "" in self._names:
            raise InputError("Write --allowed-host as a bare name, such as tollmap.example.com.")

    def objection(self, request: Request) -> Refusal | None:
        headers = request.headers
        host = _name_in(headers.get("host", ""))
        is_own_address = not self._on_loopback and ip_literal(host) is not None
        if not (is_own_address or self._is_named(host)):
            advice = "This server does not answer to that name. Its operator can add it with --allowed-host."
            return Refusal(403, "host_not_allowed", advice)
        if "origin" in headers and self._cors_origins.isdisjoint({"*", headers["origin"]}):
            caller = _name_in(headers["origin"].partition("://")[2])
            if caller != host and not self._is_named(caller):
                return Refusal(403, "cross_site", "Another site's page may not call this server without --cors-origin.")
        return None

    def _is_named(self, host: str) -> bool:
        return host in self._names or is_loopback(host)


def _name_in(authority: str) -> str:
    """The host without its port, or nothing if it is malformed."""
    found = _AUTHORITY.fullmatch(authority.lower())
    return (found[1] or found[2]).removesuffix(".") if found else ""
