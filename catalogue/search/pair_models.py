"""The two networks that give the log odds that a text's API does the job that a need asks for."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from os import cpu_count
from pathlib import Path

import numpy as np

from catalogue.base.forks import on_fork
from catalogue.search.embedding import SCALE, TOKEN, Embedding, states_of
from catalogue.search.encoder import SENTENCE_SIZE, Encoder, Reading, Vocabulary
from catalogue.search.model_files import CROSS_ENCODER, session

_PAIRS_KEPT = 256
_MOST_THREADS = 8


class Comparer:
    """It aligns the need's tokens with those that were stored for each text, so it is quick."""

    def __init__(self, vocabulary: Vocabulary, network: Path) -> None:
        self._vocabulary = vocabulary
        self._session = session(network)

    def log_odds(self, asked: Reading, texts: Sequence[Embedding]) -> list[float]:
        if not texts:
            return []
        lengths = np.array([len(text.tokens) for text in texts])
        mask = np.arange(lengths.max()) < lengths[:, None]
        tokens = np.zeros(mask.shape, TOKEN)
        tokens[mask] = np.frombuffer(b"".join(text.tokens.tobytes() for text in texts), TOKEN)
        gists = np.array([text.vector[:SENTENCE_SIZE] for text in texts], np.float32) / SCALE
        feed = {
            "need": asked.states,
            "texts": states_of(tokens),
            "mask": mask.astype(np.float32),
            "spelt": self._vocabulary.cosines(asked.ids, tokens["id"]).transpose(1, 0, 2),
            "cosines": (gists * asked.gist).sum(axis=1),
        }
        odds: list[float] = self._session.run(None, feed)[0].tolist()
        return odds


class CrossEncoder:
    """It reads the need and a text as one. That is surer, but one pair costs more than the comparer does in all."""

    def __init__(self, encoder: Encoder, weights: Path) -> None:
        self._encoder = encoder
        self._session = session(weights / CROSS_ENCODER)
        self._read = lru_cache(_PAIRS_KEPT)(self._read_pair)
        self._make_threads()
        on_fork(self, in_child=CrossEncoder._make_threads)

    def _make_threads(self) -> None:
        self._threads = ThreadPoolExecutor(min(cpu_count() or 1, _MOST_THREADS), "judge")

    def log_odds(self, need: str, texts: Sequence[str]) -> list[float]:
        """The caller's own thread reads the first text."""
        others = self._threads.map(partial(self._read, need), texts[1:])
        return [*(self._read(need, text) for text in texts[:1]), *others]

    def _read_pair(self, need: str, text: str) -> float:
        vocabulary = self._encoder.vocabulary
        asked = self._encoder.read_need(need).ids
        ids = np.concatenate([asked, vocabulary.text_tokens(text)[1:]])
        parts = (np.arange(len(ids)) >= len(asked)).astype(np.float32)
        return float(self._session.run(None, {"words": vocabulary.vectors(ids), "parts": parts})[0][0])
