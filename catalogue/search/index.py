"""Scoring every row against a need."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import simsimd

from catalogue.model.capability import Document
from catalogue.search.arrays import Growing, Mask
from catalogue.search.embedding import SCALE, STATIC_SIZE, STATIC_WEIGHT, Floats, Vector
from catalogue.search.lexicon import Lexicon
from catalogue.search.vocabulary import SENTENCE_SIZE

_LEXICAL_SHARE = 0.08


class Scores(NamedTuple):
    """By row. `meaning` is a weighted cosine, and `total` adds the words and is scaled by the text's credit."""

    meaning: Floats
    total: Floats


class Index:
    """Rows with the same text share one vector. `pending` texts have only their static half so far."""

    def __init__(self) -> None:
        self.lexicon = Lexicon()
        self.text_of_row = Growing(np.int32)
        self.pending: dict[str, None] = {}
        self._numbers: dict[str, int] = {}
        self._vectors = Growing(np.int8, SENTENCE_SIZE + STATIC_SIZE)
        self._is_whole = Growing(np.bool_)
        self._credit = Growing(np.float32)

    def __contains__(self, text: str) -> bool:
        return text in self._numbers

    def vector(self, text: str) -> Vector:
        return np.asarray(self._vectors.values[self._numbers[text]])

    def set_vectors(self, vectors: Mapping[str, Vector]) -> None:
        fresh = [text for text in vectors if text not in self._numbers]
        self._numbers.update(zip(fresh, range(len(self._numbers), len(self._numbers) + len(fresh)), strict=True))
        self._vectors.extend([vectors[text] for text in fresh])
        self._is_whole.extend([False] * len(fresh))
        for text, vector in vectors.items():
            number = self._numbers[text]
            self._vectors.values[number] = vector
            self._is_whole.values[number] = whole = vector[:SENTENCE_SIZE].any()
            if whole:
                self.pending.pop(text, None)
            else:
                self.pending[text] = None

    def extend(self, documents: Sequence[Document]) -> None:
        """Their vectors must be set already."""
        self.text_of_row.extend([self._numbers[document.text] for document in documents])
        self._credit.extend([document.credit for document in documents])
        self.lexicon.extend([document.words for document in documents])

    def scores(self, need: Vector, words: Sequence[str], live: Mask) -> Scores:
        if not len(live):
            return Scores(np.zeros(0, np.float32), np.zeros(0, np.float32))
        dots = np.asarray(simsimd.cdist(need[None], self._vectors.values, metric="dot", out_dtype="float32"))[0]
        both = self._is_whole.values & bool(need[:SENTENCE_SIZE].any())
        weights = np.where(both, np.float32(1 + STATIC_WEIGHT), np.float32(STATIC_WEIGHT))
        meaning = (dots / (weights * SCALE**2))[self.text_of_row.values]
        total = (1 - _LEXICAL_SHARE) * meaning + _LEXICAL_SHARE * self.lexicon.bm25(words, live)
        return Scores(meaning, np.clip(total, 0, 1) * self._credit.values)
