"""The service's own key, which signs evidence and holds no money."""

import os

from eth_account import Account
from eth_account.signers.local import LocalAccount

from buyer.secret_files import kept_secret
from catalogue.base.errors import TollmapError
from catalogue.store.buying.journal import publish_key
from catalogue.store.db.database import Database


def evidence_key(database: Database) -> LocalAccount:
    """From TOLLMAP_EVIDENCE_KEY, or else a private file that is made on first use. Its address is then published."""
    stated = os.environ.get("TOLLMAP_EVIDENCE_KEY") or kept_secret("evidence.key", lambda: Account.create().key.hex())
    try:
        key: LocalAccount = Account.from_key(stated.strip())
    except ValueError:
        raise TollmapError("The evidence key is not a key. Set TOLLMAP_EVIDENCE_KEY.") from None
    with database.write() as connection:
        publish_key(connection, key.address)
    return key
