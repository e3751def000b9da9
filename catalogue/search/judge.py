"""The judge: the chance that a capability does the job that a need asks for, the same action on the same subject."""

import json
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, lru_cache, partial
from os import cpu_count
from pathlib import Path
from typing import NamedTuple, Protocol

from catalogue.base.forks import on_fork
from catalogue.search.encoder import Encoder
from catalogue.search.judged import is_readable
from catalogue.search.model_files import CALIBRATION, COMPARER, THRESHOLDS, WEIGHTS, session

# The confidence in a need that the vocabulary cannot read is at most this share of what selection takes.
_UNREADABLE_SHARE = 0.625
_TEXTS_KEPT = 256
_MOST_THREADS = 8


class Thresholds(NamedTuple):
    """The confidence from which a match may be paid for, and from which it is worth showing."""

    selected: float
    possible: float


class Judge(Protocol):
    """What a plan asks of a judge. Threads share one."""

    @property
    def thresholds(self) -> Thresholds: ...

    def confidences(self, need: str, matches: Sequence[tuple[str, float]]) -> list[float]:
        """A chance for each match, which is its `judged_text` and its `Scores.meaning`. No match may sway another."""


class Calibration(NamedTuple):
    """A logistic regression from the network's log odds and the first stage's cosine to a chance."""

    odds: float
    meaning: float
    bias: float

    def chance(self, odds: float, meaning: float) -> float:
        return 1 / (1 + math.exp(-(self.odds * odds + self.meaning * meaning + self.bias)))


class TrainedJudge:
    """The network that `training/` makes, from a folder of its weights. It reads with the first stage's encoder."""

    def __init__(self, encoder: Encoder, weights: Path) -> None:
        self._encoder = encoder
        self._weights = weights
        self._comparer = session(weights / COMPARER)
        self._read_text = lru_cache(_TEXTS_KEPT)(encoder.read_text)
        self._make_threads()
        on_fork(self, in_child=TrainedJudge._make_threads)

    def _make_threads(self) -> None:
        self._threads = ThreadPoolExecutor(min(cpu_count() or 1, _MOST_THREADS), "judge")

    @cached_property
    def thresholds(self) -> Thresholds:
        return Thresholds(**json.loads((self._weights / THRESHOLDS).read_bytes()))

    def confidences(self, need: str, matches: Sequence[tuple[str, float]]) -> list[float]:
        share = 1 if is_readable(need) else _UNREADABLE_SHARE * self.thresholds.selected
        texts = list(dict(matches))
        odds = dict(zip(texts, self._threads.map(partial(self.log_odds, need), texts), strict=True))
        return [share * self._calibration.chance(odds[text], meaning) for text, meaning in matches]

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


@cache
def shipped_judge(encoder: Encoder) -> Judge:
    return TrainedJudge(encoder, WEIGHTS)
