"""The credential with which a service charges one mandate.

Where tollmap holds the wallet's key the secret derives from it, so that every machine with that key agrees. Under any
other signer it is random. Both kinds are kept in a private file, so the first kind outlasts a move to a signer.
"""

import hashlib
import hmac
import re
import secrets
from contextlib import suppress
from typing import NamedTuple

from buyer.evm.signers import Signer
from buyer.mandates.book import Book
from buyer.mandates.mandate import Mandate
from buyer.mandates.signing import SCHEME, signature
from buyer.secret_files import kept_secret, secret_path
from catalogue.base.errors import InputError, TollmapError

SKEW_SECONDS = 300
_HEADER = re.compile(rf"(?i:{SCHEME}) +id=mcr_([0-9a-f]{{24}}), *ts=([0-9]{{1,12}}), *sig=([0-9a-fA-F]{{64}})")


class Credential(NamedTuple):
    id: str
    secret: str

    @classmethod
    def of(cls, signer: Signer, mandate: Mandate) -> "Credential":
        if mandate.wallet != signer.address.lower():
            raise InputError(f"That mandate is paid from {mandate.wallet}, which is not this wallet.")
        if mandate.has_credential_from_key and signer.key:
            about = f"tollmap mandate credential {_name(mandate)}"
            secret = hmac.new(signer.key, about.encode(), hashlib.sha256).hexdigest()
            with suppress(TollmapError):  # the key alone is enough
                kept_secret(_file(mandate), lambda: secret)
            return cls(_name(mandate), secret)
        if not secret_path(_file(mandate)).exists():
            raise InputError(_why_lost(mandate))
        return cls(_name(mandate), _random_secret(mandate))


def make_credential(signer: Signer, mandate: Mandate) -> None:
    """For a new mandate."""
    mandate.has_credential_from_key = signer.key is not None
    if signer.key:
        Credential.of(signer, mandate)
    else:
        _random_secret(mandate)


def _name(mandate: Mandate) -> str:
    return f"mcr_{mandate.id.removeprefix('mnd_')}"


def _file(mandate: Mandate) -> str:
    return f"credentials/{_name(mandate)}"


def _random_secret(mandate: Mandate) -> str:
    return kept_secret(_file(mandate), lambda: secrets.token_hex(32))


def _why_lost(mandate: Mandate) -> str:
    if mandate.has_credential_from_key:
        advice = f"Run `tollmap mandates credential {mandate.id}` once with the key that approved it"
    else:
        advice = "Copy that file from the machine on which it was approved"
    return f"The credential of mandate {mandate.id} is not in {secret_path(_file(mandate))}. {advice}."


def signed_for(signer: Signer, book: Book, header: str, method: str, path: str, body: bytes) -> str | None:
    """The id of the mandate whose credential signed this request in time, if one did."""
    stated = _HEADER.fullmatch(header)
    if not stated or not (found := book.all(id=f"mnd_{stated[1]}")):
        return None
    try:
        secret = Credential.of(signer, found[0]).secret
    except InputError:
        return None
    timestamp = int(stated[2])
    is_signed = hmac.compare_digest(signature(secret, method, path, timestamp, body), stated[3].lower())
    return found[0].id if is_signed and abs(book.now - timestamp) <= SKEW_SECONDS else None
