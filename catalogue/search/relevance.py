"""The relevance floor: whether a capability does the job at all, however it ranks among the others."""

import math
from typing import NamedTuple

import numpy as np

from catalogue.model.capability import Document
from catalogue.search.embedding import StaticModel
from catalogue.search.words import stem

FLOOR = 0.47

# The cosines of two words between which they go from unrelated to saying the same.
_UNRELATED, _SYNONYM = 0.2, 0.6
# A shared word has already raised the embeddings' cosine, so it adds less here than a related one.
_RELATED_BONUS, _SHARED_BONUS = 0.3, 0.12
_ALL_SHARED_BONUS = 0.06
# Each further word of a need lowers its cosine with every text, right or wrong.
_LENGTH_BONUS = 0.04
_WORDS = 40


class Fit(NamedTuple):
    """`coverage` is the share of the need, by weight, that the text has the same or a related word for."""

    relevance: float
    coverage: float
    shared: list[str]
    related: list[tuple[str, str]]

    @property
    def in_words(self) -> str:
        parts = [f"has {', '.join(self.shared[:5])}"] if self.shared else []
        parts += [f"{theirs} ≈ {ours}" for ours, theirs in self.related[:3]]
        return "; ".join(parts) or "no word in common"


class Need:
    """A fit depends on the need and one text alone, so it is the same in a catalogue of any size."""

    def __init__(self, words: list[str], model: StaticModel) -> None:
        self._model = model
        self._words = list(dict.fromkeys(words))[:_WORDS]
        known = [model.word(word) for word in self._words]
        self._directions = np.array([direction for direction, _ in known])
        self._weights = np.array([weight for _, weight in known]) / (sum(weight for _, weight in known) or 1)
        self._allowance = _LENGTH_BONUS * math.log(len(self._words) or 1)
        self._fits: dict[object, Fit] = {}

    def could_reach(self, floor: float, meaning: float) -> bool:
        return meaning + self._allowance + _RELATED_BONUS >= floor

    def fit(self, document: Document, meaning: float) -> Fit:
        """Words with digits count only if the need has them, so numbered copies of a route share one answer."""
        theirs = tuple(word for word in document.words.split() if word.isalpha() or word in self._words)
        if (key := (theirs, meaning, document.credit)) not in self._fits:
            self._fits[key] = self._fit(*key)
        return self._fits[key]

    def _fit(self, theirs: tuple[str, ...], meaning: float, credit: float) -> Fit:
        if not theirs or not self._words:
            return Fit(0, 0, [], [])
        roots = set(map(stem, theirs))
        is_shared = np.array([stem(word) in roots for word in self._words])
        cosines = self._directions @ np.array([self._model.word(word)[0] for word in theirs]).T
        closeness = np.clip((cosines.max(axis=1) - _UNRELATED) / (_SYNONYM - _UNRELATED), 0, 1) * ~is_shared
        shared, related = float(self._weights @ is_shared), float(self._weights @ closeness)
        bonus = _SHARED_BONUS * shared + _RELATED_BONUS * related + _ALL_SHARED_BONUS * bool(is_shared.all())
        return Fit(
            relevance=(meaning + bonus + self._allowance) * credit,
            coverage=shared + related,
            shared=[word for word, flag in zip(self._words, is_shared, strict=True) if flag],
            related=[
                (word, theirs[cosines[at].argmax()]) for at, word in enumerate(self._words) if closeness[at] > 0.5
            ],
        )
