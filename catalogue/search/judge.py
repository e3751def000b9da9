"""The judge: the chance that a capability does the job that a need asks for, the same action on the same subject."""

import json
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache, partial
from os import cpu_count
from pathlib import Path
from typing import NamedTuple

from catalogue.base.forks import on_fork
from catalogue.search.encoder import Encoder
from catalogue.search.judged import is_readable
from catalogue.search.model_files import CALIBRATION, COMPARER, session

# The confidence from which a match may be paid for, and from which it is worth showing.
SELECT, POSSIBLE = 0.4, 0.03

# What is left of the confidence in a need that the vocabulary cannot read. It is below SELECT.
_UNREADABLE_SHARE = 0.25
_TEXTS_KEPT = 256
_MOST_THREADS = 8


class FirstStageFacts(NamedTuple):
    """What the first stage knows of one pair: `Scores.meaning` and `Document.credit`."""

    meaning: float
    credit: float = 1


class Calibration(NamedTuple):
    """A logistic regression from the network's log odds and the first stage's cosine to a chance."""

    odds: float
    meaning: float
    bias: float

    def chance(self, odds: float, meaning: float) -> float:
        return 1 / (1 + math.exp(-(self.odds * odds + self.meaning * meaning + self.bias)))


class Judge:
    """Each text is encoded alone, and each pair compared alone, so no other can change it. Threads may share one."""

    def __init__(self, encoder: Encoder, weights: Path) -> None:
        self._encoder = encoder
        self._weights = weights
        self._comparer = session(weights / COMPARER)
        self._read_text = lru_cache(_TEXTS_KEPT)(encoder.read_text)
        self._make_threads()
        on_fork(self, in_child=Judge._make_threads)

    def _make_threads(self) -> None:
        self._threads = ThreadPoolExecutor(min(cpu_count() or 1, _MOST_THREADS), "judge")

    def confidences(self, need: str, candidates: Sequence[tuple[str, FirstStageFacts]]) -> list[float]:
        """A chance for each `judged_text`. Credit counts twice, so a text that gives orders cannot reach SELECT."""
        share = 1 if is_readable(need) else _UNREADABLE_SHARE
        texts = list(dict(candidates))
        odds = dict(zip(texts, self._threads.map(partial(self.log_odds, need), texts), strict=True))
        return [
            share * evidence.credit**2 * self._calibration.chance(odds[text], evidence.meaning)
            for text, evidence in candidates
        ]

    def log_odds(self, need: str, text: str) -> float:
        """The network's own verdict, before it is calibrated."""
        ours = self._encoder.read_need(need)
        theirs = self._read_text(text)
        feed = {
            "need_states": ours.states,
            "need_words": self._encoder.vocabulary.vectors(ours.ids),
            "text_states": theirs.states,
            "text_words": self._encoder.vocabulary.vectors(theirs.ids),
        }
        return float(self._comparer.run(None, feed)[0][0])

    @cached_property
    def _calibration(self) -> Calibration:
        """Read late, since training uses `log_odds` to make it."""
        return Calibration(**json.loads((self._weights / CALIBRATION).read_bytes()))
