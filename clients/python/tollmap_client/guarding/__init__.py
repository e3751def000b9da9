"""Putting an official x402 client under a tollmap server's profile. The x402 package is imported only on use."""

from typing import Any

from tollmap_client.errors import InputError


def guard(client: Any, url: str, token: str, *, timeout_seconds: float = 30) -> Any:
    """An HTTP client that pays with `client`, and only what the server at `url` allows. `token` is a buyer's.

    For an `x402Client` it is an `httpx.AsyncClient`, and for an `x402ClientSync` a `requests.Session`. From then on,
    `client` signs nothing outside of it. `timeout_seconds` is for the server, and not for merchants.
    """
    from x402 import x402Client, x402ClientSync

    if not token:
        raise InputError("The guard needs a buyer's token, which is one of the server's TOLLMAP_BUYER_TOKENS.")
    if isinstance(client, x402Client):
        from tollmap_client.guarding.with_httpx import guarded_client

        return guarded_client(client, url, token, timeout_seconds)
    if isinstance(client, x402ClientSync):
        from tollmap_client.guarding.with_requests import guarded_session

        return guarded_session(client, url, token, timeout_seconds)
    raise InputError("The guard takes an x402Client or an x402ClientSync.")
