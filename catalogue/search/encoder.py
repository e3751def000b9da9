"""The sentence model: all-MiniLM-L6-v2, trained further on needs and APIs. Both stages of ranking read with it."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from catalogue.search.judged import judged_need
from catalogue.search.model_files import ENCODER, session
from catalogue.search.vocabulary import Vocabulary

_NEEDS_KEPT = 32


class Reading(NamedTuple):
    """A text's tokens, and the encoder's state for each."""

    ids: list[int]
    states: NDArray[np.float32]

    @property
    def gist(self) -> NDArray[np.float32]:
        return np.asarray(self.states.mean(axis=0))


class Encoder:
    """One text at a time: the model quantises over its whole batch, so neighbours would change the result.

    Making it raises if the vocabulary cannot be had from `folder`, or else from the hub.
    """

    def __init__(self, folder: Path | None, weights: Path) -> None:
        self.vocabulary = Vocabulary(folder)
        self.read_need = lru_cache(_NEEDS_KEPT)(self._read_need)
        self._session = session(weights / ENCODER)

    def read_text(self, text: str) -> Reading:
        return self._read(self.vocabulary.text_tokens(text))

    def _read_need(self, need: str) -> Reading:
        return self._read(self.vocabulary.need_tokens(judged_need(need)))

    def _read(self, ids: list[int]) -> Reading:
        return Reading(ids, self._session.run(None, {"words": self.vocabulary.vectors(ids)})[0])
