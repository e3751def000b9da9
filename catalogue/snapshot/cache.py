"""A frozen snapshot on disk, so that a start need not build one. Whatever is wrong with it costs only time.

The file is a stamp, the length of a JSON header, the header, the arrays, and a checksum of all that.
"""

import hashlib
import json
import logging
import math
import mmap
import os
import struct
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray
from platformdirs import user_cache_path

from catalogue.base.jsontext import Json
from catalogue.search.arrays import Frozen
from catalogue.search.model_files import TOPICS
from catalogue.store.db.database import Connection, Database, StoreError
from catalogue.store.read.bookmarks import Bookmark, has_mark, leave_mark

_PACKAGE = Path(__file__).parents[1]
_NUMBER = struct.Struct("<Q")
_ALIGNMENT = 64
_CHECKED_AT_ONCE = 1 << 18

log = logging.getLogger(__name__)


def write_arrays(file: BinaryIO, stamp: bytes, notes: Json, frozen: Frozen) -> None:
    arrays = dict(_flattened(frozen))
    shapes = {name: [array.dtype.str, array.shape] for name, array in arrays.items()}
    header = json.dumps({"notes": notes, "arrays": shapes}).encode()
    checksum = 0
    head = np.frombuffer(stamp + _NUMBER.pack(len(header)) + header, np.uint8)
    for piece in (head, *arrays.values()):
        content = np.frombuffer(piece, np.uint8).data
        for part in (content, bytes(-len(content) % _ALIGNMENT)):
            file.write(part)
            checksum = zlib.crc32(part, checksum)
    file.write(_NUMBER.pack(checksum))


def map_arrays(file: BinaryIO, stamp: bytes) -> tuple[Json, Frozen] | None:
    """The notes and the arrays, or None if the file has another stamp or is damaged. Writes stay in this process."""
    if file.read(len(stamp)) != stamp or not _is_whole(file):
        return None
    mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    (header_size,) = _NUMBER.unpack_from(mapped, len(stamp))
    offset = len(stamp) + _NUMBER.size + header_size
    header = json.loads(mapped[offset - header_size : offset])
    frozen: dict[str, Any] = {}
    for name, (dtype, shape) in header["arrays"].items():
        offset += -offset % _ALIGNMENT
        array = np.frombuffer(mapped, dtype, math.prod(shape), offset).reshape(shape)
        offset += array.nbytes
        *groups, leaf = name.split("/")
        group = frozen
        for part in groups:
            group = group.setdefault(part, {})
        group[leaf] = array
    return header["notes"], frozen


def _flattened(frozen: Frozen, prefix: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    for name, part in frozen.items():
        if isinstance(part, np.ndarray):
            yield prefix + name, part
        else:
            yield from _flattened(part, f"{prefix}{name}/")


def _is_whole(file: BinaryIO) -> bool:
    """It reads the file in pieces, since going through the mapping would count all of it as this process's memory."""
    left = file.seek(0, 2) - _NUMBER.size
    file.seek(0)
    checksum = 0
    while left > 0 and (piece := file.read(min(left, _CHECKED_AT_ONCE))):
        checksum = zlib.crc32(piece, checksum)
        left -= len(piece)
    return file.read() == _NUMBER.pack(checksum)


class Cached(NamedTuple):
    """A snapshot as of a revision. `file` is the state that the file was in when it was mapped."""

    frozen: Frozen
    revision: int
    file: os.stat_result


class IndexCache:
    """It is beside a SQLite file, and in the user's cache folder for PostgreSQL."""

    def __init__(self, database: Database, fingerprint: str) -> None:
        self._database = database
        self._stamp = _stamp(_PACKAGE, fingerprint)
        if database.path:
            self._folder = Path(f"{database.path.resolve()}-index")
        else:
            self._folder = user_cache_path("tollmap") / hashlib.sha256(database.name.encode()).hexdigest()[:16]
        self.path = self._folder / "index"

    def load(self, connection: Connection) -> Cached | None:
        """None unless this very code and these weights wrote it, whole, from a history that the store has."""
        try:
            with self.path.open("rb") as file:
                state = os.fstat(file.fileno())
                found = map_arrays(file, self._stamp)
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
                write_arrays(file, self._stamp, {"revision": place.revision, "mark": mark}, frozen)
            draft.replace(self.path)
        finally:
            with suppress(OSError):
                draft.unlink()
        with self._database.read() as connection:
            return self.load(connection)


@cache
def _stamp(package: Path, fingerprint: str) -> bytes:
    """Stands for all that decides what a snapshot holds: the package's code and data, the weights, and Python."""
    digest = hashlib.sha256(f"{sys.version} {sys.byteorder} {fingerprint}".encode())
    for source in sorted([*package.rglob("*.py"), *package.rglob("*.toml"), *package.rglob(TOPICS)]):
        digest.update(source.read_bytes())
    return digest.digest()
