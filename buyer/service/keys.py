"""The service's own key, which signs evidence and holds no money."""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from eth_account import Account
from eth_account.signers.local import LocalAccount
from platformdirs import user_data_path

from catalogue.base.errors import TollmapError
from catalogue.base.wire import Reply
from catalogue.store.buying.journal import key_statuses, publish_key
from catalogue.store.db.database import Database


class Key(Reply):
    address: str
    status: str


class Keys(Reply):
    keys: list[Key]

    @property
    def trusted(self) -> list[str]:
        return [key.address for key in self.keys if key.status == "active"]


def evidence_key(database: Database) -> LocalAccount:
    """From TOLLMAP_EVIDENCE_KEY, or else a private file that is made on first use. Its address is then published."""
    try:
        key: LocalAccount = Account.from_key((os.environ.get("TOLLMAP_EVIDENCE_KEY") or _saved_key()).strip())
    except (OSError, ValueError) as error:
        raise TollmapError(
            f"Cannot load the evidence key ({type(error).__name__}). Set TOLLMAP_EVIDENCE_KEY."
        ) from None
    with database.write() as connection:
        publish_key(connection, key.address)
    return key


def published_keys(database: Database) -> Keys:
    with database.read() as connection:
        statuses = key_statuses(connection)
    return Keys(keys=[Key(address=address, status=status) for address, status in statuses.items()])


def _saved_key() -> str:
    path = Path(user_data_path("tollmap", ensure_exists=True), "evidence.key")
    if not path.exists():
        with NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            print(Account.create().key.hex(), file=draft, flush=True)
            path.hardlink_to(draft.name)  # whole or not at all, and the first of several processes wins
    return path.read_text(encoding="ascii")
