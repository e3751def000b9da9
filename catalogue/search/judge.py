"""The judge: the chance that a capability does the job that a need asks for, the same action on the same subject."""

import json
import logging
import math
import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from catalogue.search.embedding import Embedder, Floats
from catalogue.search.judged import is_readable, judged_need
from catalogue.search.vocabulary import Vocabulary

log = logging.getLogger(__name__)

# The confidence from which a match may be paid for, and from which it is worth showing.
SELECT, POSSIBLE = 0.35, 0.02

WEIGHTS = Path(__file__).with_name("weights")
ENCODER, COMPARER, CALIBRATION = "encoder.onnx", "comparer.onnx", "calibration.json"

# What is left of the confidence in a need that the vocabulary cannot read. It is below SELECT.
_UNREADABLE_SHARE = 0.25
_TEXTS_KEPT = 256
_loading = threading.Lock()


class Evidence(NamedTuple):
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


class _Reading(NamedTuple):
    """A text's tokens, and the encoder's state for each."""

    ids: list[int]
    states: Floats


class Reader:
    """The trained network. Each text is encoded alone, and each pair compared alone, so no other can change it."""

    def __init__(self, folder: Path | None = None, weights: Path = WEIGHTS) -> None:
        self._vocabulary = Vocabulary(folder)
        self._encoder = _session(weights / ENCODER)
        self._comparer = _session(weights / COMPARER)
        self._read_text = lru_cache(_TEXTS_KEPT)(lambda text: self._read(self._vocabulary.text_tokens(text)))
        self._read_need = lru_cache(_TEXTS_KEPT // 8)(lambda need: self._read(self._vocabulary.need_tokens(need)))

    def log_odds(self, need: str, text: str) -> float:
        ours = self._read_need(judged_need(need))
        theirs = self._read_text(text)
        feed = {
            "need_states": ours.states,
            "need_words": self._vocabulary.vectors(ours.ids),
            "text_states": theirs.states,
            "text_words": self._vocabulary.vectors(theirs.ids),
        }
        return float(self._comparer.run(None, feed)[0][0])

    def _read(self, ids: list[int]) -> _Reading:
        return _Reading(ids, self._encoder.run(None, {"words": self._vocabulary.vectors(ids)})[0])


class Judge:
    """Threads may share one. Making it raises if the sentence model cannot be had from `folder`, or else the hub."""

    def __init__(self, folder: Path | None = None) -> None:
        self._reader = Reader(folder)
        self._calibration = Calibration(**json.loads((WEIGHTS / CALIBRATION).read_bytes()))

    def confidences(self, need: str, candidates: Sequence[tuple[str, Evidence]]) -> list[float]:
        """A chance for each `judged_text`. Credit counts twice, so a text that gives orders cannot reach SELECT."""
        share = 1 if is_readable(need) else _UNREADABLE_SHARE
        odds = {text: self._reader.log_odds(need, text) for text in dict(candidates)}
        return [
            share * evidence.credit**2 * self._calibration.chance(odds[text], evidence.meaning)
            for text, evidence in candidates
        ]


def judge_beside(embedder: Embedder) -> Judge | None:
    """The judge that shares an embedder's sentence model, or None if that could not be loaded."""
    if embedder.sentences is None:
        return None
    with _loading:
        return _shared_judge(embedder.folder)


@cache
def _shared_judge(folder: Path | None) -> Judge | None:
    try:
        return Judge(folder)
    except Exception as error:  # the tokenizer and the runtime share no narrower type
        log.warning("Ranking is degraded: cannot load the judge (%s)", str(error).partition("\n")[0][:200])
        return None


def _session(path: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
