"""The product's first stage over a list of APIs, for mining negatives and for calibrating."""

from functools import cached_property

import numpy as np

from catalogue.search.embedding import STATIC_WEIGHT, shared_embedder
from catalogue.search.index import Index, Scores
from catalogue.search.words import content_words
from training.families import Api, Family, Need

RIGHT, WRONG, UNKNOWN = 1, 0, -1

# An API of another family that is this like a need's right API may serve the need too.
_MAY_SERVE = 0.5
# For a need with no right API, that doubt falls on whatever is this like any API of its family.
_MAY_OVERLAP = 0.55


class FirstStage:
    def __init__(self, apis: list[Api]) -> None:
        self.apis = list(dict.fromkeys(apis))
        self.documents = [api.document for api in self.apis]
        self.row_of = {api: row for row, api in enumerate(self.apis)}
        texts = [document.text for document in self.documents]
        self._index = Index()
        self._index.set_vectors(dict(zip(texts, shared_embedder().vectors(texts), strict=True)))
        self._index.extend(self.documents)

    def scores(self, need: str) -> Scores:
        vector = shared_embedder().vector(need, static_weight=STATIC_WEIGHT)
        return self._index.scores(vector, content_words(need), np.ones(len(self.apis), bool))

    def labels(self, need: Need, family: Family, apis: list[Api]) -> list[int]:
        """Labels are complete only within the need's family, so a like API from another is left UNKNOWN."""
        likeness = self.likeness[np.ix_(self.rows(need.right or family.apis), self.rows(apis))].max(axis=0)
        doubts = likeness > (_MAY_SERVE if need.right else _MAY_OVERLAP)
        return [
            RIGHT if api in need.right else UNKNOWN if doubt and api not in family.apis else WRONG
            for api, doubt in zip(apis, doubts, strict=True)
        ]

    def rows(self, apis: list[Api] | tuple[Api, ...]) -> list[int]:
        return [self.row_of[api] for api in apis]

    @cached_property
    def likeness(self) -> np.ndarray:
        """The cosine of every API with every other."""
        vectors = np.array([self._index.vector(document.text) for document in self.documents], np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1)
        return vectors @ vectors.T
