"""Scoring every row against a need."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import simsimd
from numpy.typing import NDArray

from catalogue.model.capability import Document
from catalogue.model.topics import Topic
from catalogue.search.arrays import EMPTY, Frozen, GrowableArray, InternTable, Mask, among, renumbering
from catalogue.search.embedding import SCALE, STATIC_WEIGHT, TOKEN, VECTOR_SIZE, Embedding, Floats, Vector
from catalogue.search.encoder import SENTENCE_SIZE
from catalogue.search.lexicon import Lexicon
from catalogue.search.topics import BY_CODE, topic_codes

_LEXICAL_SHARE = 0.08
# The background is the meaning of the text in this place. A small catalogue is given the least one of a large one.
_BACKGROUND_PLACE, _LEAST_BACKGROUND = 30, 0.35


class Scores(NamedTuple):
    """By row. `meaning` is a weighted cosine, and `total` adds the words and is scaled by the text's credit.

    `background` is the meaning of a text that is merely nearby, against which a real match stands out.
    """

    meaning: Floats
    total: Floats
    background: float


def meaning_of(need: Vector, text: Vector) -> float:
    """As `Index.scores` gives it, for a text that is not in the index."""
    return float(need @ text.astype(np.float32)) / ((1 + STATIC_WEIGHT) * SCALE**2)


class Index:
    """Rows with the same text share one embedding. A pending text has only its static half so far."""

    def __init__(self, frozen: Frozen = EMPTY) -> None:
        self.lexicon = Lexicon(frozen.get("lexicon", EMPTY))
        self.text_of_row = GrowableArray(np.int32, frozen.get("text_of_row"))
        self._texts = InternTable(frozen.get("texts", EMPTY))
        self._vectors = GrowableArray(np.int8, frozen.get("vectors"), width=VECTOR_SIZE)
        self._tokens = GrowableArray(np.uint8, frozen.get("tokens"), width=TOKEN.itemsize)
        self._token_starts = GrowableArray(np.int64, frozen.get("token_starts"))
        self._token_counts = GrowableArray(np.uint8, frozen.get("token_counts"))
        self._topics = GrowableArray(np.uint8, frozen.get("topics"))
        self._credit = GrowableArray(np.float32, frozen.get("credit"))

    def __contains__(self, text: str) -> bool:
        return self._texts.number_of(text) is not None

    @property
    def pending_count(self) -> int:
        return len(self._token_counts) - int(np.count_nonzero(self._token_counts.values))

    @property
    def topic_of_row(self) -> NDArray[np.uint8]:
        return self._topics.values[self.text_of_row.values]

    def topic(self, text: str) -> Topic | None:
        """It needs no lock, as `embedding` needs none."""
        number = self._texts.number_of(text)
        return None if number is None or number >= len(self._topics) else BY_CODE[self._topics.values.item(number)]

    def pending(self, most: int | None = None) -> list[str]:
        return [self._texts[number] for number in np.flatnonzero(self._token_counts.values == 0)[:most].tolist()]

    def embedding(self, text: str) -> Embedding | None:
        """None for a text that is pending or unknown. It needs no lock, since a count of tokens is written last."""
        number = self._texts.number_of(text)
        if number is None or not (count := self._token_counts.values.item(number)):
            return None
        start = self._token_starts.values.item(number)
        return Embedding(self._vectors.values[number], self._tokens.values[start : start + count].view(TOKEN)[:, 0])

    def set_embeddings(self, embeddings: Mapping[str, Embedding]) -> None:
        numbers = [self._texts.add(text) for text in embeddings]
        fresh = len(self._texts) - len(self._vectors)
        self._vectors.extend(np.zeros((fresh, VECTOR_SIZE), np.int8))
        self._token_starts.extend([0] * fresh)
        self._token_counts.extend([0] * fresh)
        self._topics.extend([0] * fresh)
        for number, (vector, tokens) in zip(numbers, embeddings.values(), strict=True):
            self._vectors.values[number] = vector
            self._token_starts.values[number] = len(self._tokens)
            self._tokens.extend(tokens.view(np.uint8).reshape(-1, TOKEN.itemsize))
            self._token_counts.values[number] = len(tokens)
        if numbers:
            self._topics.values[numbers] = topic_codes(self._vectors.values[numbers])

    def extend(self, documents: Sequence[Document]) -> None:
        """Their embeddings must be set already."""
        self.text_of_row.extend([self._texts.add(document.judged) for document in documents])
        self._credit.extend([document.credit for document in documents])
        self.lexicon.extend([document.words for document in documents])

    def freeze(self, live: Mask) -> Frozen:
        text_of_row = self.text_of_row.values[live]
        used = among(text_of_row, len(self._texts))
        counts = self._token_counts.values[used]
        starts = np.cumsum(counts, dtype=np.int64) - counts
        places = np.repeat(self._token_starts.values[used] - starts, counts)
        places += np.arange(len(places))
        return {
            "lexicon": self.lexicon.freeze(live),
            "text_of_row": renumbering(used)[text_of_row],
            "texts": self._texts.freeze(used),
            "vectors": self._vectors.values[used],
            "tokens": self._tokens.values[places],
            "token_starts": starts,
            "token_counts": counts,
            "topics": self._topics.values[used],
            "credit": self._credit.values[live],
        }

    def scores(self, need: Vector, words: Sequence[str], live: Mask) -> Scores:
        if not len(live):
            return Scores(np.zeros(0, np.float32), np.zeros(0, np.float32), _LEAST_BACKGROUND)
        dots = np.asarray(simsimd.cdist(need[None], self._vectors.values, metric="dot", out_dtype="float32"))[0]
        both = (self._token_counts.values > 0) & bool(need[:SENTENCE_SIZE].any())
        weights = np.where(both, np.float32(1 + STATIC_WEIGHT), np.float32(STATIC_WEIGHT))
        by_text = dots / (weights * SCALE**2)
        meaning = by_text[self.text_of_row.values]
        total = (1 - _LEXICAL_SHARE) * meaning + _LEXICAL_SHARE * self.lexicon.bm25(words, live)
        return Scores(meaning, np.clip(total, 0, 1) * self._credit.values, self._background(by_text, live))

    def _background(self, by_text: Floats, live: Mask) -> float:
        is_live = among(self.text_of_row.values[live], len(by_text))
        if np.count_nonzero(is_live) < _BACKGROUND_PLACE:
            return _LEAST_BACKGROUND
        return max(_LEAST_BACKGROUND, float(np.partition(by_text[is_live], -_BACKGROUND_PLACE)[-_BACKGROUND_PLACE]))
