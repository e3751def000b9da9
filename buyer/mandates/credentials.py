"""The credential with which a service charges one mandate. It derives from the wallet's key, so none is stored."""

import hashlib
import hmac
import re
from typing import NamedTuple

from eth_account.signers.local import LocalAccount

from buyer.mandates.signing import SCHEME, signature

SKEW_SECONDS = 300
_HEADER = re.compile(rf"(?i:{SCHEME}) +id=mcr_([0-9a-f]{{24}}), *ts=([0-9]{{1,12}}), *sig=([0-9a-fA-F]{{64}})")


class Credential(NamedTuple):
    id: str
    secret: str

    @classmethod
    def of(cls, account: LocalAccount, mandate_id: str) -> "Credential":
        name = f"mcr_{mandate_id.removeprefix('mnd_')}"
        return cls(
            name, hmac.new(account.key, f"tollmap mandate credential {name}".encode(), hashlib.sha256).hexdigest()
        )


def signed_for(account: LocalAccount, header: str, method: str, path: str, body: bytes, now: int) -> str | None:
    """The id of the mandate whose credential signed this request in time, if one did."""
    if not (stated := _HEADER.fullmatch(header)):
        return None
    mandate_id, timestamp = f"mnd_{stated[1]}", int(stated[2])
    expected = signature(Credential.of(account, mandate_id).secret, method, path, timestamp, body)
    is_sound = hmac.compare_digest(expected, stated[3].lower()) and abs(now - timestamp) <= SKEW_SECONDS
    return mandate_id if is_sound else None
