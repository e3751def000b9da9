"""The base model's tokens and their vectors. Training leaves them as they are, so the package need not hold them."""

import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from catalogue.search.model_files import MODEL, MODEL_FILES, REVISION, locate

SENTENCE_SIZE = 384
NEED_TOKENS, TEXT_TOKENS = 64, 88

_WORDS = 30_522
# In the ONNX file, the table's name is followed by a one-byte tag, a four-byte length and then its bytes.
_TABLE_NAME = b"embeddings.word_embeddings.weight_quantized"
_TABLE_START = _TABLE_NAME + b"\x4a\x80\xae\xcb\x05"
_TABLE_CHECKSUM = 0x3F9679FD
_SCALE, _ZERO = 0.0082305884, 128


class Vocabulary:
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


def _read_table(weights: Path) -> NDArray[np.uint8]:
    content = weights.read_bytes()
    start = content.find(_TABLE_START) + len(_TABLE_START)
    table = content[start : start + _WORDS * SENTENCE_SIZE]
    if zlib.crc32(table) != _TABLE_CHECKSUM:
        raise ValueError(f"{weights} is not {MODEL} at revision {REVISION}")
    return np.frombuffer(table, np.uint8).reshape(_WORDS, SENTENCE_SIZE)
