"""Which rows use which words: BM25, and the spelling of a need."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from catalogue.search.arrays import EMPTY, Frozen, GrowableArray, InternTable, Mask, renumbering
from catalogue.search.words import stem

_K1, _B = 1.2, 0.75


class Postings:
    """The frozen rows of stem `n` are `rows[starts[n]:starts[n + 1]]`. Later rows are appended to `added`."""

    def __init__(self, frozen: Frozen = EMPTY) -> None:
        self._rows = frozen.get("rows", np.zeros(0, np.int32))
        self._starts = frozen.get("starts", np.zeros(1, np.int64))
        self.added: dict[int, array[int]] = defaultdict(lambda: array("i"))

    def __getitem__(self, stem: int) -> NDArray[np.int32]:
        is_frozen = stem + 1 < len(self._starts)
        frozen = self._rows[self._starts[stem] : self._starts[stem + 1]] if is_frozen else self._rows[:0]
        return np.concatenate([frozen, np.array(self.added.get(stem, ()), np.int32)])

    def freeze(self, stem_count: int, live: Mask) -> tuple[Frozen, Mask]:
        """The postings of the `live` rows, and which stems have any. The others are dropped."""
        added = list(self.added)
        stems = np.concatenate([np.arange(len(self._starts) - 1), added]).astype(np.int32)
        counts = np.concatenate([np.diff(self._starts), [len(self.added[stem]) for stem in added]]).astype(np.int64)
        rows = np.concatenate([self._rows, np.frombuffer(b"".join(self.added.values()), np.int32)])

        is_live = live[rows]
        stem_of_posting = np.repeat(stems, counts)[is_live]
        rows = renumbering(live)[rows[is_live][np.argsort(stem_of_posting, kind="stable")]]
        uses = np.bincount(stem_of_posting, minlength=stem_count)
        return {"rows": rows, "starts": np.cumsum(np.append(0, uses[uses > 0]))}, uses > 0


class Lexicon:
    """A word counts once in a row, so repeating it gains nothing. Only rows that are `live` count."""

    def __init__(self, frozen: Frozen = EMPTY) -> None:
        self._stems = InternTable(frozen.get("stems", EMPTY))
        self._postings = Postings(frozen.get("postings", EMPTY))
        self._lengths = GrowableArray(np.float32, frozen.get("lengths"))
        self._words = InternTable(frozen.get("words", EMPTY))
        self._stem_of_word = GrowableArray(np.int32, frozen.get("stem_of_word"))
        # These two only spare work, and are filled as they are needed.
        self._stem_numbers: dict[str, int] = {}
        self._by_initial: dict[str, list[str]] = defaultdict(list)

    def extend(self, rows: Sequence[str]) -> None:
        lengths, numbers, postings = [], self._stem_numbers, self._postings.added
        for row, text in enumerate(rows, len(self._lengths)):
            found = {numbers[word] if word in numbers else self._learn(word) for word in text.split()}
            for root in found:
                postings[root].append(row)
            lengths.append(len(found))
        self._lengths.extend(lengths)

    def freeze(self, live: Mask) -> Frozen:
        postings, used_stems = self._postings.freeze(len(self._stems), live)
        used_words = used_stems[self._stem_of_word.values]
        return {
            "stems": self._stems.freeze(used_stems),
            "postings": postings,
            "lengths": self._lengths.values[live],
            "words": self._words.freeze(used_words),
            "stem_of_word": renumbering(used_stems)[self._stem_of_word.values[used_words]],
        }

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
            word, self._starting_with(word[0]), scorer=OSA.distance, score_cutoff=1 + (len(word) >= 9), limit=None
        )
        # Two changes that reach the end of a word make another word of it, as "transcribe" is beside "transcript".
        close = [(other, edits, place) for other, edits, place in close if edits < 2 or other[-1] == word[-1]]
        ranked = [
            (edits, -uses, other) for other, edits, _ in close if (uses := len(self._live_rows(stem(other), live)))
        ]
        return min(ranked)[2] if ranked else word

    def _learn(self, word: str) -> int:
        number = self._stem_numbers[word] = self._stems.add(stem(word))
        if word.isalpha() and self._words.add(word) == len(self._stem_of_word):
            self._stem_of_word.extend([number])
        return number

    def _starting_with(self, initial: str) -> list[str]:
        for word in self._words.since(sum(map(len, self._by_initial.values()))):
            self._by_initial[word[0]].append(word)
        return self._by_initial[initial]

    def _live_rows(self, root: str, live: Mask) -> NDArray[np.int32]:
        number = self._stems.number_of(root)
        rows = np.zeros(0, np.int32) if number is None else self._postings[number]
        return rows[live[rows]]
