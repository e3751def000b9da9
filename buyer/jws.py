"""A merchant's JWS: the key that its `kid` names, as a JWK, and what that key signed."""

import base64
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

import base58
import jwt
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from jwt.algorithms import ECAlgorithm, OKPAlgorithm

from catalogue.base.jsontext import Json, JsonError, as_list, as_object, parse_strict

# From a host and a path, the JSON document that is there, or None.
ReadDocument = Callable[[str, str], Any]

_MALFORMED = (jwt.PyJWTError, JsonError, ValueError, TypeError, KeyError, RecursionError)
_PUBLIC_MEMBERS = ("kty", "crv", "x", "y", "n", "e")
_LONGEST_KID = 2_048
# By multicodec prefix.
_ED25519 = b"\xed\x01"
_CURVES: dict[bytes, ec.EllipticCurve] = {b"\xe7\x01": ec.SECP256K1(), b"\x80\x24": ec.SECP256R1()}


def kid_of(token: Any) -> str | None:
    try:
        kid = jwt.get_unverified_header(token).get("kid")
    except _MALFORMED:
        return None
    return kid if isinstance(kid, str) and kid.isascii() and kid.isprintable() and len(kid) <= _LONGEST_KID else None


def payload_of(token: Any, key: Json) -> Json | None:
    """None unless that key signed it. The key decides the algorithm."""
    try:
        usable = jwt.PyJWK(key)
        return as_object(parse_strict(jwt.PyJWS().decode(token, usable, [usable.algorithm_name]).decode()))
    except _MALFORMED:
        return None


def web_host(kid: str) -> str | None:
    """The host and port of a did:web."""
    return unquote(kid.partition("#")[0].split(":")[2]).lower() if kid.startswith("did:web:") else None


def key_of(kid: str, read: ReadDocument) -> Json | None:
    """The public key of a did:key, did:jwk or did:web, if it can be had."""
    did = kid.partition("#")[0]
    try:
        match did.split(":"):
            case ["did", "key", multibase]:
                key = _from_multibase(multibase)
            case ["did", "jwk", encoded]:
                key = as_object(parse_strict(base64.urlsafe_b64decode(encoded + "==").decode()))
            case ["did", "web", host, *folders]:
                key = _in_document(kid, read(unquote(host), "/".join([*(folders or [".well-known"]), "did.json"])))
            case _:
                return None
        public = {name: key[name] for name in _PUBLIC_MEMBERS if name in key}
        jwt.PyJWK(public)
    except _MALFORMED:
        return None
    return public if all(isinstance(value, str) and value.isascii() for value in public.values()) else None


def _in_document(kid: str, document: Any) -> Json:
    """A `kid` with no fragment means the first key."""
    _, mark, fragment = kid.partition("#")
    for method in map(as_object, as_list(as_object(document).get("verificationMethod"))):
        if not mark or method.get("id") in (kid, f"#{fragment}"):
            return as_object(method.get("publicKeyJwk")) or _from_multibase(str(method["publicKeyMultibase"]))
    raise KeyError(kid)


def _from_multibase(text: str) -> Json:
    stated = base58.b58decode(text[:_LONGEST_KID].removeprefix("z"))
    prefix, point = stated[:2], stated[2:]
    if prefix == _ED25519:
        return dict(OKPAlgorithm.to_jwk(ed25519.Ed25519PublicKey.from_public_bytes(point), as_dict=True))
    return dict(ECAlgorithm.to_jwk(ec.EllipticCurvePublicKey.from_encoded_point(_CURVES[prefix], point), as_dict=True))
