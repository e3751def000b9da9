"""Where a server is, and the HTTP settings with which it is safe to send it a token."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address
from typing import Any

import httpx

from tollmap_client.errors import InputError, Unreachable


class Server:
    """`name` is its URL without any password, for messages. `http_settings` are the arguments of an httpx client."""

    def __init__(self, url: str, token: str | None, timeout_seconds: float) -> None:
        address = _parsed(url)
        self.name = f"{address.scheme}://{address.netloc.decode()}{address.path.rstrip('/')}"
        is_local = address.scheme == "http" and _is_loopback(address.host)
        headers = {"accept": "application/json"}
        if token := (token or "").strip():
            _require_sendable(token, address, is_local)
            headers["authorization"] = f"Bearer {token}"
        self.http_settings: dict[str, Any] = {
            "base_url": address,
            "headers": httpx.Headers(headers),  # which hides the token when it is printed
            "timeout": timeout_seconds,
            "follow_redirects": False,
            "trust_env": not is_local,  # HTTP_PROXY would take the token off this machine in plain text
        }

    @contextmanager
    def reaching(self, http: httpx.Client | httpx.AsyncClient) -> Iterator[None]:
        """Turns httpx's failures into `Unreachable`."""
        if http.is_closed:
            raise InputError("The client is closed.")
        try:
            yield
        except httpx.HTTPError as error:
            raise Unreachable(f"No answer came from {self.name}: {error!r}") from error


def _parsed(url: str) -> httpx.URL:
    mistake = InputError("Give the server's URL with no query, as in https://tolls.example.com/tollmap.")
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        raise mistake from None
    if address.scheme not in ("http", "https") or not address.host or address.query or address.fragment:
        raise mistake
    return address


def _require_sendable(token: str, address: httpx.URL, is_local: bool) -> None:
    if not re.fullmatch(r"[!-~]+", token):  # httpx would quote a bad header in its error
        raise InputError("A token is printable ASCII with no spaces.")
    if address.userinfo:
        raise InputError("Give either a token or a password in the URL, since both go in one header.")
    if address.scheme == "http" and not is_local:
        raise InputError("A token is sent only over https://, or to this machine.")


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
