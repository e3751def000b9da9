"""Signing a merchant's request. This file needs only the standard library, so a merchant can copy it."""

import hashlib
import hmac
import time

SCHEME = "AgentPay-Mandate-HMAC"


def signature(secret: str, method: str, path: str, timestamp: int, body: bytes) -> str:
    message = f"{method.upper()}\n{path}\n{timestamp}\n{hashlib.sha256(body).hexdigest()}"
    return hmac.new(secret.encode(), message.encode(), hashlib.sha256).hexdigest()


def authorization(
    credential_id: str, secret: str, body: bytes, path: str = "/merchant/charges", timestamp: int | None = None
) -> str:
    """The Authorization header for a POST of exactly these bytes."""
    timestamp = int(time.time()) if timestamp is None else timestamp
    return f"{SCHEME} id={credential_id},ts={timestamp},sig={signature(secret, 'POST', path, timestamp, body)}"
