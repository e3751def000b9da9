"""How a server is opened to others: its path, names, origins, tokens and rate limit."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware

from catalogue.base import limits
from catalogue.base.errors import InputError
from catalogue.model.address import UrlError, parse_address
from tollmap.serve.allowed_hosts import AllowedHosts
from tollmap.serve.base_path import BasePath
from tollmap.serve.load import LoadLimit
from tollmap.serve.rate_limit import RateLimit
from tollmap.serve.refusing import Check
from tollmap.serve.tokens import Tokens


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
