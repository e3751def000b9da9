"""Keeping a snapshot in step with the store, a little at a time so that no request is held up."""

import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

from catalogue.base.clock import Clock
from catalogue.search.arrays import EMPTY
from catalogue.search.embedding import Embedder, Embedding
from catalogue.snapshot.cache import Cached, IndexCache
from catalogue.snapshot.snapshot import Snapshot
from catalogue.store.db.database import Connection, Database, StoreError
from catalogue.store.db.search import load_vectors, save_vectors, texts_without_vectors
from catalogue.store.read import capabilities
from catalogue.store.read.bookmarks import Bookmark, bookmark, continues

_ROWS_AT_ONCE = 250
_TEXTS_AT_ONCE = 128
# Fewer changes than this take less time to catch up with than the cache takes to write.
_CHANGES_WORTH_KEEPING = 500
# Where every target is probed hourly, this share of them changes in about four minutes.
_SHARE_WORTH_KEEPING = 0.06


class Follower:
    """`lock` guards `snapshot`. Reading the store and embedding happen outside it."""

    def __init__(self, database: Database, embedder: Embedder, clock: Clock) -> None:
        self.snapshot, self.lock = Snapshot(), threading.Lock()
        self.cache = IndexCache(database, embedder.fingerprint)
        self._database, self._embedder, self._clock = database, embedder, clock
        self._place: Bookmark | None = None
        self._mapped: Cached | None = None
        self._changes_since_frozen = 0
        self._one_at_a_time = threading.RLock()

    @property
    def is_damaged(self) -> bool:
        """If so, the snapshot must not be read until `catch_up` has replaced it.

        Memory may stand in for a store that is away, but not for another one, which may have other blocks.
        """
        mapped = self._mapped
        return self._database.was_replaced or (mapped is not None and self.cache.was_written_over(mapped))

    def catch_up(self) -> None:
        with self._one_at_a_time, self._database.read() as connection:
            # A snapshot that a failure leaves between two places is at neither.
            place, earlier, self._place = bookmark(connection), self._place, None
            if earlier is None or self.is_damaged or not continues(connection, earlier):
                self._start_afresh(connection)
            elif place.revision != earlier.revision:
                self._take_changes(connection, self.snapshot, earlier.revision)
            self._place = place

    def embed_pending(self, most: int, threads: int | None = None) -> int:
        """Complete the embeddings of new texts, and return how many are left."""
        with self._one_at_a_time:
            index = self.snapshot.index
            if not index.pending_count or not self._embedder.sentences:
                return 0
            texts = index.pending(most)
            with self._database.read() as connection:
                found = self._stored_embeddings(connection, texts)
            missing = [text for text in texts if text not in found]
            made = self._embedder.embed_all(missing, threads)
            with self.lock:
                index.set_embeddings(found | made)
            self._changes_since_frozen += len(texts)
            with suppress(StoreError):  # a catalogue that may only be read still ranks well
                _save(self._database, self._embedder, made)
            return index.pending_count

    def keep(self, share: float = _SHARE_WORTH_KEEPING) -> None:
        """Once that share of the rows has changed, drops what has been replaced and writes the cache.

        Requests go on reading the old snapshot meanwhile.
        """
        with self._one_at_a_time:
            enough = max(_CHANGES_WORTH_KEEPING, share * self.snapshot.size)
            if self._place is None or self._changes_since_frozen < enough or self.is_damaged:
                return
            frozen = self.snapshot.freeze(self.lock)
            mapped = self.cache.save(frozen, self._place)
            self.snapshot, self._mapped = Snapshot(mapped.frozen if mapped else frozen), mapped
            self._changes_since_frozen = 0

    def _start_afresh(self, connection: Connection) -> None:
        """From the cache if it is sound, and otherwise from nothing."""
        cached = self.cache.load(connection)
        snapshot = Snapshot(cached.frozen if cached else EMPTY)
        embedded_since = self._stored_embeddings(connection, snapshot.index.pending())
        snapshot.index.set_embeddings(embedded_since)
        self._changes_since_frozen = len(embedded_since)
        self._take_changes(connection, snapshot, cached.revision if cached else 0)
        self.snapshot, self._mapped = snapshot, cached

    def _take_changes(self, connection: Connection, snapshot: Snapshot, revision: int) -> None:
        changes = capabilities.capabilities_since(connection, revision)
        while batch := list(islice(changes, _ROWS_AT_ONCE)):
            texts = {capability.document.judged for _, capability in batch if capability}
            unseen = [text for text in texts if text not in snapshot.index]
            found = self._stored_embeddings(connection, unseen)
            found |= {text: self._embedder.embed(text, static_only=True) for text in unseen if text not in found}
            with self.lock:
                snapshot.index.set_embeddings(found)
                snapshot.apply(batch, self._clock())
            self._changes_since_frozen += len(batch)

    def _stored_embeddings(self, connection: Connection, texts: list[str]) -> dict[str, Embedding]:
        stored = load_vectors(connection, self._embedder.fingerprint, texts)
        return {text: Embedding.from_bytes(value) for text, value in stored.items()}


def refresh_cache(database: Database, embedder: Embedder, clock: Clock) -> None:
    """Run after a crawl, so that the next start has next to nothing to catch up with."""
    follower = Follower(database, embedder, clock)
    follower.catch_up()
    follower.keep(share=0)


def embed_new_texts(
    database: Database, embedder: Embedder, should_stop: Callable[[], bool], progress: Callable[[int, int], None]
) -> None:
    """Run after a crawl, so that a resolve finds every vector ready."""
    with database.read() as connection:
        texts = texts_without_vectors(connection, embedder.fingerprint)
    if texts and not should_stop() and embedder.sentences:
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            batch = texts[start : start + _TEXTS_AT_ONCE]
            _save(database, embedder, embedder.embed_all(batch))
            progress(start + len(batch), len(texts))
            if should_stop():
                return


def _save(database: Database, embedder: Embedder, made: dict[str, Embedding]) -> None:
    if made:
        with database.write() as connection:
            save_vectors(connection, embedder.fingerprint, {text: one.to_bytes() for text, one in made.items()})
