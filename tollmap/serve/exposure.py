"""How a server is opened to others: the names that it answers to, its path, origins, tokens and limits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request

from catalogue.base import limits
from catalogue.base.errors import InputError
from catalogue.model.address import UrlError, ip_literal, is_loopback, parse_address
from tollmap.serve.api.errors import Refusal
from tollmap.serve.base_path import BasePath
from tollmap.serve.load import LoadLimit, RateLimit
from tollmap.serve.refusing import Check
from tollmap.serve.tokens import Tokens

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


@dataclass(frozen=True)
class Exposure:
    """A `resolve_limit` of 0 is none."""

    allowed_hosts: Sequence[str] = ()
    base_path: str = ""
    cors_origins: Sequence[str] = ()
    tokens: Tokens = field(default_factory=Tokens)
    resolve_limit: int = limits.RESOLVES_A_MINUTE

    def guard(self, app: FastAPI, buyers: Sequence[str], *, on_loopback: bool) -> None:
        """The last that is added sees a request first. A page can read the refusals of those before CORS."""
        tokens = replace(self.tokens, buyers=buyers)
        app.add_middleware(LoadLimit, RateLimit(self.resolve_limit, tokens))
        app.add_middleware(Check, tokens.objection)
        if self.cors_origins:
            app.add_middleware(
                CORSMiddleware,
                allow_origins=self.cors_origins,
                allow_methods=("GET", "POST"),
                allow_headers=("*",),
                expose_headers=("Retry-After",),
            )
        app.add_middleware(
            Check, AllowedHosts(self.allowed_hosts, self.cors_origins, on_loopback=on_loopback).objection
        )
        app.add_middleware(BasePath, self.base_path)


def cors_origin_of(typed: str) -> str:
    """As a browser would send it."""
    if typed.strip() == "*":
        return "*"
    try:
        address = parse_address(typed)
    except UrlError:
        address = None
    if address is None or address.url != f"{address.origin}/":
        raise InputError("Write --cors-origin as a scheme and host, such as https://app.example.com, or as *.")
    return address.origin
