"""Keeping a snapshot in step with the store, a little at a time so that no request is held up."""

import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

import numpy as np

from catalogue.base.clock import Clock
from catalogue.search.embedding import Embedder, Vector
from catalogue.snapshot.snapshot import Snapshot
from catalogue.store import vectors, verdicts
from catalogue.store.bookmarks import Bookmark, bookmark, continues
from catalogue.store.database import Database, StoreError, chunks

_ROWS_AT_ONCE = 250
_TEXTS_AT_ONCE = 128
_DEAD_ROWS_TO_COMPACT = 10_000


class Follower:
    """`lock` guards `snapshot`. Reading the store and embedding happen outside it."""

    def __init__(self, database: Database, embedder: Embedder, clock: Clock) -> None:
        self.snapshot, self.lock = Snapshot(), threading.Lock()
        self._database, self._embedder, self._clock = database, embedder, clock
        self._place = Bookmark()
        self._one_at_a_time = threading.RLock()

    def catch_up(self) -> None:
        with self._one_at_a_time, self._database.read() as connection:
            if not continues(connection, self._place):
                self.snapshot, self._place = Snapshot(), Bookmark()
            seen, place = self._place.revision, bookmark(connection)
            changes = verdicts.capabilities_since(connection, seen) if place.revision != seen else iter(())
            while batch := list(islice(changes, _ROWS_AT_ONCE)):
                texts = {capability.document.text for _, capability in batch if capability}
                unseen = [text for text in texts if text not in self.snapshot.index]
                found = _as_vectors(vectors.load_vectors(connection, unseen))
                found |= {text: self._embedder.vector(text, static_only=True) for text in unseen if text not in found}
                with self.lock:
                    self.snapshot.index.set_vectors(found)
                    self.snapshot.apply(batch, self._clock())
            self._place = place
            self._compact()

    def embed_pending(self, most: int, threads: int | None = None) -> int:
        """Complete the vectors of new texts, and return how many are left."""
        with self._one_at_a_time:
            if not self.snapshot.index.pending or not self._embedder.sentences:
                return 0
            texts = list(islice(self.snapshot.index.pending, most))
            with self._database.read() as connection:
                found = _as_vectors(vectors.load_vectors(connection, texts))
            missing = [text for text in texts if text not in found]
            made = dict(zip(missing, self._embedder.vectors(missing, threads), strict=True))
            with self.lock:
                self.snapshot.index.set_vectors(found | made)
            with suppress(StoreError):  # a catalogue that may only be read still ranks well
                _save(self._database, made)
            return len(self.snapshot.index.pending)

    def _compact(self) -> None:
        """Requests go on reading the old snapshot while its live rows are copied."""
        old, fresh = self.snapshot, Snapshot()
        if len(old.rows) - len(old.row_of) > max(_DEAD_ROWS_TO_COMPACT, len(old.row_of)):
            for batch in chunks(old.capabilities()):
                fresh.index.set_vectors({kept.document.text: old.index.vector(kept.document.text) for kept in batch})
                fresh.apply([(kept.target_id, kept) for kept in batch], self._clock())
            self.snapshot = fresh


def embed_new_texts(
    database: Database, embedder: Embedder, should_stop: Callable[[], bool], progress: Callable[[int, int], None]
) -> None:
    """Run after a crawl, so that a resolve finds every vector ready."""
    with database.read() as connection:
        texts = vectors.texts_without_vectors(connection)
    if texts and not should_stop() and embedder.sentences:
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            batch = texts[start : start + _TEXTS_AT_ONCE]
            _save(database, dict(zip(batch, embedder.vectors(batch), strict=True)))
            progress(start + len(batch), len(texts))
            if should_stop():
                return


def _as_vectors(stored: dict[str, bytes]) -> dict[str, Vector]:
    return {text: np.frombuffer(vector, np.int8) for text, vector in stored.items()}


def _save(database: Database, made: dict[str, Vector]) -> None:
    if made:
        with database.write() as connection:
            vectors.save_vectors(connection, {text: vector.tobytes() for text, vector in made.items()})
