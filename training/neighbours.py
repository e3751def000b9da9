"""Which APIs are alike, for mining negatives and for doubting labels. It never depends on what was trained."""

from concurrent.futures import ThreadPoolExecutor
from os import cpu_count

import numpy as np
from tokenizers import Tokenizer, Truncation

from catalogue.search.embedding import StaticModel, joined
from catalogue.search.model_files import MODEL_FILES, locate, session
from training.families import Api, Family, Need

RIGHT, WRONG, UNKNOWN = 1, 0, -1

# An API of another family that is this like a need's right API may serve the need too.
_MAY_SERVE = 0.5
# For a need with no right API, that doubt falls on whatever is this like any API of its family.
_MAY_OVERLAP = 0.55
_MAX_TOKENS = 128


class Neighbours:
    """`likeness` has the cosine of every API with every other."""

    def __init__(self, apis: list[Api]) -> None:
        self.apis = list(dict.fromkeys(apis))
        self.row_of = {api: row for row, api in enumerate(self.apis)}
        vectors = _base_vectors([api.document.text for api in self.apis])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1)
        self.likeness = vectors @ vectors.T

    def labels(self, need: Need, family: Family, apis: list[Api]) -> list[int]:
        """Labels are complete only within the need's family, so a like API from another is left UNKNOWN."""
        likeness = self.likeness[np.ix_(self.rows(need.right or family.apis), self.rows(apis))].max(axis=0)
        doubts = likeness > (_MAY_SERVE if need.right else _MAY_OVERLAP)
        unsure = {api for api, doubt in zip(apis, doubts, strict=True) if doubt and api not in family.apis}
        unsure.update(need.arguable)
        return [RIGHT if api in need.right else UNKNOWN if api in unsure else WRONG for api in apis]

    def rows(self, apis: list[Api] | tuple[Api, ...]) -> list[int]:
        return [self.row_of[api] for api in apis]


def _base_vectors(texts: list[str]) -> np.ndarray:
    """By the base model as it comes, beside the static word vectors."""
    weights, tokens = (locate(name, None) for name in MODEL_FILES)
    tokenizer = Tokenizer.from_file(tokens)
    tokenizer.padding = None
    tokenizer.truncation = Truncation(_MAX_TOKENS)
    compiled = tokenizer.compile()
    model = session(weights)
    static = StaticModel()

    def vector(text: str) -> np.ndarray:
        ids = np.array([compiled.encode(text).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return joined(model.run(None, feed)[0][0].mean(axis=0), static.embed(text))

    with ThreadPoolExecutor(cpu_count()) as threads:
        return np.array(list(threads.map(vector, texts)), np.float32)
