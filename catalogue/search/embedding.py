"""Text as a vector: a small sentence model beside static word vectors, both on the CPU."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from importlib.metadata import distribution
from os import cpu_count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from catalogue.search.encoder import Encoder
from catalogue.search.judge import Judge
from catalogue.search.model_files import MODEL, WEIGHTS
from catalogue.search.vocabulary import SENTENCE_SIZE

log = logging.getLogger(__name__)

STATIC_SIZE = 256
STATIC_WEIGHT = 0.35
# Unit vectors of these sizes seldom have a part above 0.35, so this fills the range of a byte.
SCALE = 360

Floats = NDArray[np.float32]
Vector = NDArray[np.int8]


def _unit(vector: NDArray[Any]) -> Floats:
    return np.asarray(vector / (np.linalg.norm(vector) or 1), np.float32)


class StaticModel:
    """WordLlama's weights, read from its package. Importing it would reconfigure logging and need older tokenizers."""

    def __init__(self) -> None:
        package = Path(str(distribution("wordllama").locate_file("wordllama")))
        self._tokenizer = Tokenizer.from_file(package / "tokenizers/l2_supercat_tokenizer_config.json").compile()
        self._table = load_file(package / "weights/l2_supercat_256.safetensors")["embedding.weight"]

    def embed(self, text: str) -> Floats:
        return _unit(self._rows(text).sum(axis=0))

    def _rows(self, text: str) -> Floats:
        return np.asarray(self._table[self._tokenizer.encode(text, add_special_tokens=False).ids], np.float32)


class Embedder:
    """Each model is loaded at first use. Without the sentence model, the static one works alone."""

    def __init__(self, folder: Path | None = None, weights: Path = WEIGHTS) -> None:
        self._folder = folder
        self._weights = weights
        self._loading = threading.Lock()
        self._tried = False
        self._sentences: Encoder | None = None

    @cached_property
    def static(self) -> StaticModel:
        return StaticModel()

    @property
    def sentences(self) -> Encoder | None:
        with self._loading:
            if not self._tried:
                self._tried = True
                try:
                    self._sentences = Encoder(self._folder, self._weights)
                except Exception as error:  # the hub, the tokenizer and the runtime share no narrower type
                    log.warning("Ranking is degraded: cannot load %s (%s)", MODEL, str(error).partition("\n")[0][:200])
            return self._sentences

    @cached_property
    def judge(self) -> Judge | None:
        """It reads with the sentence model, so there is none without that."""
        return Judge(self.sentences, self._weights) if self.sentences else None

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
