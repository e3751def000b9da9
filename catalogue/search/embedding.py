"""Text as a vector: a small sentence model beside static word vectors, both on the CPU."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from os import cpu_count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from catalogue.base.clock import back_off
from catalogue.base.forks import on_fork
from catalogue.search.encoder import SENTENCE_SIZE, Encoder
from catalogue.search.model_files import MODEL, STATIC_TABLE, STATIC_TOKENIZER, WEIGHTS, fingerprint

log = logging.getLogger(__name__)

STATIC_SIZE = 256
STATIC_WEIGHT = 0.35
# Unit vectors of these sizes seldom have a part above 0.35, so this fills the range of a byte.
SCALE = 360

_FIRST_PAUSE_SECONDS = 5
_LONGEST_PAUSE_SECONDS = 60

Floats = NDArray[np.float32]
Vector = NDArray[np.int8]


def _unit(vector: NDArray[Any]) -> Floats:
    return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)


class StaticModel:
    """WordLlama's word vectors, as `training/static.py` packs them. They are in the package, so they always load.

    Each number is one of 16 levels around zero. A vector's first half is in the high bits of its bytes.
    """

    def __init__(self) -> None:
        self._tokenizer = Tokenizer.from_file(WEIGHTS / STATIC_TOKENIZER).compile()
        self._table = load_file(WEIGHTS / STATIC_TABLE)

    def embed(self, text: str) -> Floats:
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids
        packed = self._table["levels"][ids]
        levels = np.hstack([packed >> 4, packed & 15]) - np.float32(7.5)
        return _unit((levels * self._table["steps"][ids]).sum(axis=0))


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

    def vector(self, text: str, *, static_only: bool = False) -> Vector:
        """For a capability's text."""
        model = None if static_only else self.sentences
        return joined(model.read_text(text).gist if model else None, self.static.embed(text))

    def need_vector(self, need: str) -> Vector:
        """The weight of the static half is put on the need's side, so that stored vectors do not depend on it."""
        model = self.sentences
        return joined(model.read_need(need).gist if model else None, STATIC_WEIGHT * self.static.embed(need))

    def vectors(self, texts: list[str], threads: int | None = None) -> list[Vector]:
        with ThreadPoolExecutor(threads or min(cpu_count() or 1, 8)) as pool:
            return list(pool.map(self.vector, texts))


def joined(gist: Floats | None, static: Floats) -> Vector:
    """The two halves as one vector of bytes."""
    sentence = np.zeros(SENTENCE_SIZE, np.float32) if gist is None else _unit(gist)
    return np.asarray(np.clip(np.rint(np.concatenate([sentence, static]) * SCALE), -127, 127), np.int8)


@cache
def shared_embedder(folder: Path | None = None) -> Embedder:
    return Embedder(folder)
