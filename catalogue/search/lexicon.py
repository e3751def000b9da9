"""Which rows use which words: BM25, and the spelling of a need."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from catalogue.search.arrays import Growing, Mask
from catalogue.search.words import stem

_K1, _B = 1.2, 0.75


class Lexicon:
    """A word counts once in a row, so repeating it gains nothing. Only rows that are `live` count."""

    def __init__(self) -> None:
        self._rows_by_stem: dict[str, array[int]] = defaultdict(lambda: array("i"))
        self._stems: dict[str, str] = {}
        self._by_initial: dict[str, list[str]] = defaultdict(list)
        self._lengths = Growing(np.float32)

    def extend(self, rows: Sequence[str]) -> None:
        lengths, stems, postings = [], self._stems, self._rows_by_stem
        for row, text in enumerate(rows, len(self._lengths)):
            found = {stems.get(word) or self._learn(word) for word in text.split()}
            for root in found:
                postings[root].append(row)
            lengths.append(len(found))
        self._lengths.extend(lengths)

    def bm25(self, words: Iterable[str], live: Mask) -> NDArray[np.float32]:
        """Scaled so that the best row has 1."""
        scores, lengths, count = np.zeros(len(live), np.float32), self._lengths.values, int(np.count_nonzero(live))
        for root in sorted(set(map(stem, words))):
            if len(rows := self._live_rows(root, live)):
                scores[rows] += math.log(1 + (count - len(rows) + 0.5) / (len(rows) + 0.5))
        if scores.any():
            scores /= 1 + _K1 * (1 - _B + _B * lengths / np.float32(lengths.sum(where=live, dtype=np.float64) / count))
            scores /= scores.max()
        return scores

    def respelt(self, word: str, live: Mask) -> str:
        """The closest word in use, for one that no row has."""
        if not 4 <= len(word) <= 30 or not word.isalpha() or len(self._live_rows(stem(word), live)):
            return word
        close = process.extract(
            word, self._by_initial.get(word[0], ()), scorer=OSA.distance, score_cutoff=1 + (len(word) >= 9), limit=None
        )
        ranked = [
            (edits, -uses, other) for other, edits, _ in close if (uses := len(self._live_rows(stem(other), live)))
        ]
        return min(ranked)[2] if ranked else word

    def _learn(self, word: str) -> str:
        self._stems[word] = stem(word)
        if word.isalpha():
            self._by_initial[word[0]].append(word)
        return self._stems[word]

    def _live_rows(self, root: str, live: Mask) -> NDArray[np.int32]:
        rows = np.array(self._rows_by_stem.get(root, ()), np.int32)
        return rows[live[rows]]
