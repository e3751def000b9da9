"""The one rule on which names the server answers to, which keeps out a page that rebinds its name to us."""

import re
from collections.abc import Sequence

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from catalogue.api.problems import Problem
from catalogue.base.errors import InputError
from catalogue.model.address import ip_literal, is_loopback

_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+))(?::[0-9]*)?")


class AllowedHosts:
    """The operator's `names` and the loopback names. Off loopback any IP address counts too, as none can be rebound."""

    def __init__(self, names: Sequence[str], *, on_loopback: bool) -> None:
        self._names = {_name_in(name) for name in names}
        self._on_loopback = on_loopback
        if "" in self._names:
            raise InputError("Write --allowed-host as a bare name, such as tollmap.example.com.")

    def objection(self, headers: Headers) -> Problem | None:
        host = _name_in(headers.get("host", ""))
        is_own_address = not self._on_loopback and ip_literal(host) is not None
        if not (is_own_address or self._is_named(host)):
            advice = "This server does not answer to that name. Its operator can add it with --allowed-host."
            return Problem(error="host_not_allowed", message=advice)
        if "origin" in headers:
            caller = _name_in(headers["origin"].partition("://")[2])
            if caller != host and not self._is_named(caller):
                return Problem(error="cross_site", message="Another site's page may not call this server.")
        return None

    def _is_named(self, host: str) -> bool:
        return host in self._names or is_loopback(host)


class HostCheck:
    """The middleware that puts every route under the rule."""

    def __init__(self, app: ASGIApp, allowed: AllowedHosts) -> None:
        self._app, self._allowed = app, allowed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (problem := self._allowed.objection(Headers(scope=scope))):
            await Response(problem.model_dump_json(), 403, media_type="application/json")(scope, receive, send)
        else:
            await self._app(scope, receive, send)


def _name_in(authority: str) -> str:
    """The host without its port, or nothing if it is malformed."""
    found = _AUTHORITY.fullmatch(authority.lower())
    return (found[1] or found[2]).removesuffix(".") if found else ""
