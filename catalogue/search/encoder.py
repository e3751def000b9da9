"""The sentence model: all-MiniLM-L6-v2, trained further on needs and APIs. Both stages of ranking read with it."""

import zlib
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from catalogue.search.judged import judged_need
from catalogue.search.model_files import ENCODER, MODEL, MODEL_FILES, REVISION, locate, read_tensor, session

SENTENCE_SIZE, STATE_SIZE = 384, 48
NEED_TOKENS, TEXT_TOKENS = 64, 88

_NEEDS_KEPT = 32

# The base model's word table, which is stored as bytes, and what turns a byte into a number.
_TABLE_NAME = "embeddings.word_embeddings.weight_quantized"
_TABLE_CHECKSUM = 0x3F9679FD
_SCALE, _ZERO = 0.0082305884, 128


class Vocabulary:
    """The base model's tokens and their vectors. Training leaves them as they are, so the package omits them."""

    def __init__(self, folder: Path | None = None) -> None:
        weights, tokens = (locate(name, folder) for name in MODEL_FILES)
        self._table = _read_table(weights)
        tokenizer = Tokenizer.from_file(tokens)
        tokenizer.padding = None
        tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()

    def need_tokens(self, need: str) -> list[int]:
        """A long need keeps its start and its end, where the request usually is."""
        ids: list[int] = self._tokenizer.encode(need).ids
        half = NEED_TOKENS // 2
        return ids if len(ids) <= NEED_TOKENS else ids[:half] + ids[-half:]

    def text_tokens(self, text: str) -> list[int]:
        *ids, end = self._tokenizer.encode(text).ids
        return [*ids[: TEXT_TOKENS - 1], end]

    def knows(self, word: str) -> bool:
        return len(self._tokenizer.encode(word, add_special_tokens=False).ids) == 1

    def vectors(self, ids: list[int] | NDArray[np.int64]) -> NDArray[np.float32]:
        return (self._table[ids].astype(np.float32) - np.float32(_ZERO)) * np.float32(_SCALE)

    def cosines(self, ours: NDArray[np.int64], theirs: NDArray[np.int64]) -> NDArray[np.float32]:
        """Of each of our tokens' vectors with each of theirs, which may be an array of any shape."""
        distinct, places = np.unique(np.concatenate([ours, theirs.ravel()]), return_inverse=True)
        vectors = self.vectors(distinct)
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        own = places[: len(ours)]
        cosines = np.einsum("ik,jk->ij", vectors[own], vectors) / (lengths[own, None] * lengths)
        return np.asarray(cosines[:, places[len(ours) :].reshape(theirs.shape)])


class Reading(NamedTuple):
    """A text as the encoder reads it: a unit vector for the whole, and a narrow one for each of its tokens."""

    ids: NDArray[np.int64]
    gist: NDArray[np.float32]
    states: NDArray[np.float32]


class Encoder:
    """One text at a time: the model quantises over its whole batch, so neighbours would change the result.

    Making it raises if the vocabulary cannot be had from `folder`, or else from the hub.
    """

    def __init__(self, folder: Path | None, weights: Path) -> None:
        self.vocabulary = Vocabulary(folder)
        self.read_need = lru_cache(_NEEDS_KEPT)(self._read_need)
        self._session = session(weights / ENCODER)

    def read_text(self, text: str) -> Reading:
        return self._read(self.vocabulary.text_tokens(text))

    def _read_need(self, need: str) -> Reading:
        return self._read(self.vocabulary.need_tokens(judged_need(need)))

    def _read(self, ids: list[int]) -> Reading:
        return Reading(np.array(ids), *self._session.run(None, {"words": self.vocabulary.vectors(ids)}))


def _read_table(model: Path) -> NDArray[np.uint8]:
    table = read_tensor(model, _TABLE_NAME)
    if zlib.crc32(table) != _TABLE_CHECKSUM:
        raise ValueError(f"{model} is not {MODEL} at revision {REVISION}")
    return np.frombuffer(table, np.uint8).reshape(-1, SENTENCE_SIZE)
