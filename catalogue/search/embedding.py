"""Text as a vector: a small sentence model beside static word vectors, both on the CPU."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from os import cpu_count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from catalogue.base.clock import back_off
from catalogue.base.forks import on_fork
from catalogue.search.encoder import SENTENCE_SIZE, STATE_SIZE, Encoder, Reading
from catalogue.search.model_files import MODEL, STATIC_TABLE, STATIC_TOKENIZER, WEIGHTS, fingerprint

log = logging.getLogger(__name__)

STATIC_SIZE = 256
STATIC_WEIGHT = 0.35
# Unit vectors of these sizes seldom have a part above 0.35, so this fills the range of a byte.
SCALE = 360
VECTOR_SIZE = SENTENCE_SIZE + STATIC_SIZE
# A token as it is stored. Each number of its state has four bits.
TOKEN = np.dtype([("id", "<u2"), ("state", np.uint8, STATE_SIZE // 2)])
# For normally distributed numbers, 16 even levels err least when they are this many standard deviations apart.
LEVEL_STEP = 0.335
_STATE_STEP = LEVEL_STEP / STATE_SIZE**0.5

_FIRST_PAUSE_SECONDS = 5
_LONGEST_PAUSE_SECONDS = 60

Floats = NDArray[np.float32]
Vector = NDArray[np.int8]


def _unit(vector: NDArray[Any]) -> Floats:
    return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)


def packed(levels: NDArray[Any]) -> NDArray[np.uint8]:
    """Each number as the nearest of 16 levels around zero. A row's first half goes in the high bits of its bytes."""
    high, low = np.hsplit(np.clip(np.floor(levels) + 8, 0, 15).astype(np.uint8), 2)
    return np.asarray(high << 4 | low)


def unpacked(rows: NDArray[np.uint8]) -> Floats:
    return np.asarray(np.concatenate([rows >> 4, rows & 15], axis=-1) - np.float32(7.5))


class Embedding(NamedTuple):
    """All that ranking can make of a text before it knows the need. It has no `tokens` while only its static half is
    made."""

    vector: Vector
    tokens: NDArray[np.void]

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Embedding":
        return cls(np.frombuffer(stored, np.int8, VECTOR_SIZE), np.frombuffer(stored, TOKEN, offset=VECTOR_SIZE))

    def to_bytes(self) -> bytes:
        return self.vector.tobytes() + self.tokens.tobytes()


def states_of(tokens: NDArray[np.void]) -> Floats:
    return unpacked(tokens["state"]) * np.float32(_STATE_STEP)


def reading_of(embedding: Embedding) -> Reading:
    """What the encoder made of the text, as far as it was stored."""
    vector, tokens = embedding
    return Reading(tokens["id"].astype(np.int64), _unit(vector[:SENTENCE_SIZE]), states_of(tokens))


def as_need(vector: Vector) -> Vector:
    """A stored vector, weighted as a need's is."""
    return joined(_unit(vector[:SENTENCE_SIZE]), STATIC_WEIGHT * _unit(vector[SENTENCE_SIZE:]))


def _tokens_of(reading: Reading) -> NDArray[np.void]:
    tokens = np.empty(len(reading.ids), TOKEN)
    tokens["id"] = reading.ids
    tokens["state"] = packed(reading.states / _STATE_STEP)
    return tokens


class StaticModel:
    """WordLlama's word vectors, as `training/static.py` packs them. They are in the package, so they always load."""

    def __init__(self) -> None:
        self._tokenizer = Tokenizer.from_file(WEIGHTS / STATIC_TOKENIZER).compile()
        self._table = load_file(WEIGHTS / STATIC_TABLE)

    def embed(self, text: str) -> Floats:
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids
        return _unit((unpacked(self._table["levels"][ids]) * self._table["steps"][ids]).sum(axis=0))


class Embedder:
    """Each model is loaded at first use. Without the sentence model, the static one works alone.

    A load that failed is tried again after a pause, which grows. While one caller tries again, no other waits.
    """

    def __init__(self, folder: Path | None = None, weights: Path = WEIGHTS) -> None:
        self._folder = folder
        self._weights = weights
        self._sentences: Encoder | None = None
        self._failures = 0
        self._next_try = 0.0
        self._make_lock()
        on_fork(self, in_child=Embedder._make_lock)

    @cached_property
    def fingerprint(self) -> str:
        """Vectors are stored under it, so those of other weights are never read."""
        return fingerprint(self._weights)

    @cached_property
    def static(self) -> StaticModel:
        return StaticModel()

    @property
    def sentences(self) -> Encoder | None:
        if self._sentences is None and self._loading.acquire(blocking=not self._failures):
            try:
                if self._sentences is None and time.monotonic() >= self._next_try:
                    self._load()
            finally:
                self._loading.release()
        return self._sentences

    def _make_lock(self) -> None:
        self._loading = threading.Lock()

    def _load(self) -> None:
        try:
            self._sentences = Encoder(self._folder, self._weights)
        except Exception as error:  # the hub, the tokenizer and the runtime share no narrower type
            if not self._failures:
                log.warning("Ranking is degraded: cannot load %s (%s)", MODEL, str(error).partition("\n")[0][:200])
            self._failures += 1
            self._next_try = time.monotonic() + back_off(self._failures, _FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS)
        else:
            if self._failures:
                log.warning("Ranking is no longer degraded: %s is loaded.", MODEL)

    def embed(self, text: str, *, static_only: bool = False) -> Embedding:
        """For a capability's text."""
        static = self.static.embed(text)
        if static_only or (model := self.sentences) is None:
            return Embedding(joined(None, static), np.empty(0, TOKEN))
        reading = model.read_text(text)
        return Embedding(joined(reading.gist, static), _tokens_of(reading))

    def need_vector(self, need: str) -> Vector:
        """The weight of the static half is put on the need's side, so that stored vectors do not depend on it."""
        model = self.sentences
        return joined(model.read_need(need).gist if model else None, STATIC_WEIGHT * self.static.embed(need))

    def embed_all(self, texts: list[str], threads: int | None = None) -> dict[str, Embedding]:
        with ThreadPoolExecutor(threads or min(cpu_count() or 1, 8)) as pool:
            return dict(zip(texts, pool.map(self.embed, texts), strict=True))


def joined(gist: Floats | None, static: Floats) -> Vector:
    """The two halves as one vector of bytes."""
    sentence = np.zeros(SENTENCE_SIZE, np.float32) if gist is None else _unit(gist)
    return np.asarray(np.clip(np.rint(np.concatenate([sentence, static]) * SCALE), -127, 127), np.int8)


@cache
def shared_embedder(folder: Path | None = None) -> Embedder:
    return Embedder(folder)
