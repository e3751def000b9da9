"""Which token, if any, each route needs."""

import base64
import hmac
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from starlette.requests import Request

from catalogue.base.errors import InputError
from tollmap.serve.api.errors import Refusal
from tollmap.serve.base_path import route_path
from tollmap.serve.refusing import API_PATHS

_TOKEN = re.compile(r"[!-~]{16,}")
# These show nothing of the catalogue.
_OPEN = ("/ready", "/openapi.json", "/llms.txt", "/.well-known/tollmap-receipt-keys")


def tokens_in(variable: str) -> list[str]:
    """A variable that is set and holds no token is refused, since it was meant to close something."""
    if (stated := os.environ.get(variable)) is None:
        return []
    tokens = [token.strip() for token in stated.split(",") if token.strip()]
    if not tokens or not all(map(_TOKEN.fullmatch, tokens)):
        raise InputError(f"{variable} must hold tokens of 16 or more ASCII characters, with commas between them.")
    return tokens


@dataclass(frozen=True)
class Tokens:
    """With `api` tokens the pages need one too, since they show the same, unless there are `public_pages`.

    A buyer's token also opens the API. `/metrics` takes its own tokens if it has any.
    """

    api: Sequence[str] = field(default=(), repr=False)
    metrics: Sequence[str] = field(default=(), repr=False)
    buyers: Sequence[str] = field(default=(), repr=False)
    public_pages: bool = False

    def objection(self, request: Request) -> Refusal | None:
        path = route_path(request.scope)
        accepted = self._accepted_at(path)
        if not accepted or _place_of_token(request, accepted) is not None:
            return None
        if path.startswith((*API_PATHS, "/metrics")):
            message, challenge = "A valid bearer token is needed.", "Bearer"
        else:
            message, challenge = "Sign in with any name, and a token as the password.", 'Basic realm="tollmap"'
        return Refusal(401, "unauthorized", message, headers={"WWW-Authenticate": challenge})

    def context(self, request: Request) -> str | None:
        """A name for whoever holds the request's token, if it has a valid one."""
        place = _place_of_token(request, [*self.api, *self.buyers])
        return None if place is None else f"token {place}"

    def _accepted_at(self, path: str) -> Sequence[str]:
        if path == "/metrics" and self.metrics:
            return self.metrics
        is_page = not path.startswith((*API_PATHS, "/metrics"))
        if not self.api or path in _OPEN or path.startswith("/static/") or (is_page and self.public_pages):
            return ()
        return [*self.api, *self.buyers]


def _place_of_token(request: Request, accepted: Sequence[str]) -> int | None:
    offered = _offered(request)
    return next((place for place, token in enumerate(accepted) if hmac.compare_digest(offered, token.encode())), None)


def _offered(request: Request) -> bytes:
    """A bearer token, or the password that a browser sends."""
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip().encode("latin-1")
    try:
        return base64.b64decode(credentials).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""
