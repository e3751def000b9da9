"""Scoring every row against a need."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import simsimd

from catalogue.model.capability import Document
from catalogue.search.arrays import EMPTY, Frozen, GrowableArray, InternTable, Mask, among, renumbering
from catalogue.search.embedding import SCALE, STATIC_SIZE, STATIC_WEIGHT, Floats, Vector
from catalogue.search.encoder import SENTENCE_SIZE
from catalogue.search.lexicon import Lexicon

_LEXICAL_SHARE = 0.08


class Scores(NamedTuple):
    """By row. `meaning` is a weighted cosine, and `total` adds the words and is scaled by the text's credit."""

    meaning: Floats
    total: Floats


class Index:
    """Rows with the same text share one vector. A pending text has only its static half so far."""

    def __init__(self, frozen: Frozen = EMPTY) -> None:
        self.lexicon = Lexicon(frozen.get("lexicon", EMPTY))
        self.text_of_row = GrowableArray(np.int32, frozen.get("text_of_row"))
        self._texts = InternTable(frozen.get("texts", EMPTY))
        self._vectors = GrowableArray(np.int8, frozen.get("vectors"), width=SENTENCE_SIZE + STATIC_SIZE)
        self._is_whole = GrowableArray(np.bool_, frozen.get("is_whole"))
        self._credit = GrowableArray(np.float32, frozen.get("credit"))

    def __contains__(self, text: str) -> bool:
        return self._texts.number_of(text) is not None

    @property
    def pending_count(self) -> int:
        return len(self._is_whole) - int(np.count_nonzero(self._is_whole.values))

    def pending(self, most: int | None = None) -> list[str]:
        return [self._texts[number] for number in np.flatnonzero(~self._is_whole.values)[:most].tolist()]

    def set_vectors(self, vectors: Mapping[str, Vector]) -> None:
        numbers = [self._texts.add(text) for text in vectors]
        fresh = len(self._texts) - len(self._vectors)
        self._vectors.extend(np.zeros((fresh, SENTENCE_SIZE + STATIC_SIZE), np.int8))
        self._is_whole.extend([False] * fresh)
        for number, vector in zip(numbers, vectors.values(), strict=True):
            self._vectors.values[number] = vector
            self._is_whole.values[number] = vector[:SENTENCE_SIZE].any()

    def extend(self, documents: Sequence[Document]) -> None:
        """Their vectors must be set already."""
        self.text_of_row.extend([self._texts.add(document.text) for document in documents])
        self._credit.extend([document.credit for document in documents])
        self.lexicon.extend([document.words for document in documents])

    def freeze(self, live: Mask) -> Frozen:
        text_of_row = self.text_of_row.values[live]
        used = among(text_of_row, len(self._texts))
        return {
            "lexicon": self.lexicon.freeze(live),
            "text_of_row": renumbering(used)[text_of_row],
            "texts": self._texts.freeze(used),
            "vectors": self._vectors.values[used],
            "is_whole": self._is_whole.values[used],
            "credit": self._credit.values[live],
        }

    def scores(self, need: Vector, words: Sequence[str], live: Mask) -> Scores:
        if not len(live):
            return Scores(np.zeros(0, np.float32), np.zeros(0, np.float32))
        dots = np.asarray(simsimd.cdist(need[None], self._vectors.values, metric="dot", out_dtype="float32"))[0]
        both = self._is_whole.values & bool(need[:SENTENCE_SIZE].any())
        weights = np.where(both, np.float32(1 + STATIC_WEIGHT), np.float32(STATIC_WEIGHT))
        meaning = (dots / (weights * SCALE**2))[self.text_of_row.values]
        total = (1 - _LEXICAL_SHARE) * meaning + _LEXICAL_SHARE * self.lexicon.bm25(words, live)
        return Scores(meaning, np.clip(total, 0, 1) * self._credit.values)
