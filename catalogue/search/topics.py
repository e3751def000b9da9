"""A text's topic, from its vector: a network of two layers, which `training/topics.py` makes."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from catalogue.model.topics import Topic
from catalogue.search.embedding import VECTOR_SIZE, Floats
from catalogue.search.encoder import SENTENCE_SIZE
from catalogue.search.model_files import TOPICS, WEIGHTS

# A topic is kept as its place here. The network has an output for each, so it can also say that a text has none.
BY_CODE: tuple[Topic | None, ...] = (None, *Topic)
_LEAST_CHANCE = 0.3


def topic_codes(vectors: NDArray[np.int8]) -> NDArray[np.uint8]:
    """0 where no topic is likely enough, and for a vector that has only its static half so far."""
    network = _network()
    vectors = vectors.reshape(-1, VECTOR_SIZE)
    hidden = np.maximum(vectors.astype(np.float32) @ network["hidden"] + network["hidden_bias"], 0)
    odds = hidden @ network["verdict"] + network["verdict_bias"]
    best_chance = 1 / np.exp(odds - odds.max(axis=1, keepdims=True)).sum(axis=1)
    is_sure = (best_chance >= _LEAST_CHANCE) & vectors[:, :SENTENCE_SIZE].any(axis=1)
    return np.where(is_sure, odds.argmax(axis=1), 0).astype(np.uint8)


@cache
def _network() -> dict[str, Floats]:
    return load_file(WEIGHTS / TOPICS)
