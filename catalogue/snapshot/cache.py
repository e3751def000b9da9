"""A frozen snapshot on disk, so that a start need not build one. Whatever is wrong with it costs only time."""

import hashlib
import logging
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from catalogue.search.arrays import Frozen
from catalogue.snapshot.array_file import map_arrays, write_arrays
from catalogue.store.db.database import Connection, Database, StoreError
from catalogue.store.read.bookmarks import Bookmark, has_mark, leave_mark

log = logging.getLogger(__name__)


class Cached(NamedTuple):
    """A snapshot as of a revision. `file` is the state that the file was in when it was mapped."""

    frozen: Frozen
    revision: int
    file: os.stat_result


class IndexCache:
    """It is beside a SQLite file, and in the user's cache folder for PostgreSQL."""

    def __init__(self, database: Database) -> None:
        self._database = database
        if database.path:
            self._folder = Path(f"{database.path.resolve()}-index")
        else:
            self._folder = user_cache_path("tollmap") / hashlib.sha256(database.name.encode()).hexdigest()[:16]
        self.path = self._folder / "index"

    def load(self, connection: Connection) -> Cached | None:
        """None unless this very code wrote it, whole, from a history that the store has."""
        try:
            with self.path.open("rb") as file:
                state = os.fstat(file.fileno())
                found = map_arrays(file, _stamp())
        except OSError:
            return None
        if found is None:
            return None
        notes, frozen = found
        return Cached(frozen, notes["revision"], state) if has_mark(connection, notes["mark"]) else None

    def save(self, frozen: Frozen, place: Bookmark) -> Cached | None:
        """Gives what was saved, mapped. The file is replaced in one step, so that other processes keep their own."""
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it may hold seeds' samples
            with FileLock(self._folder / "lock", blocking=False):
                return self._save(frozen, place)
        except Timeout:
            return None
        except (OSError, StoreError) as error:
            log.info("The index cannot be kept in %s, so starts will be slower. %s", self._folder, error)
            return None

    def was_written_over(self, cached: Cached) -> bool:
        """Whether the mapped file itself has changed, after which it must not be read. Replacing it does no harm."""
        try:
            now, was = self.path.stat(), cached.file
        except OSError:
            return False
        return os.path.samestat(now, was) and (now.st_size, now.st_mtime_ns) != (was.st_size, was.st_mtime_ns)

    def _save(self, frozen: Frozen, place: Bookmark) -> Cached | None:
        with self._database.write() as connection:
            mark = leave_mark(connection, place)
        if mark is None:
            return None
        draft = self._folder / "draft"
        try:
            with draft.open("wb") as file:
                write_arrays(file, _stamp(), {"revision": place.revision, "mark": mark}, frozen)
            draft.replace(self.path)
        finally:
            with suppress(OSError):
                draft.unlink()
        with self._database.read() as connection:
            return self.load(connection)


@cache
def _stamp() -> bytes:
    """Stands for all that decides what a snapshot holds: this package's code and data, and Python's version."""
    digest = hashlib.sha256(f"{sys.version} {sys.byteorder}".encode())
    package = Path(__file__).parents[1]
    for source in sorted([*package.rglob("*.py"), *package.rglob("*.toml")]):
        digest.update(source.read_bytes())
    return digest.digest()
