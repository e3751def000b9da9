"""The product's first stage over a list of APIs, for mining negatives and for calibrating."""

import numpy as np

from catalogue.search.embedding import STATIC_WEIGHT, shared_embedder
from catalogue.search.index import Index, Scores
from catalogue.search.words import content_words
from training.families import Api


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

    def likeness(self) -> np.ndarray:
        """The cosine of every API with every other."""
        vectors = np.array([self._index.vector(document.text) for document in self.documents], np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1)
        return vectors @ vectors.T
