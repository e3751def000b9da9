"""The chance that two capabilities do the same job. It reads only what a crawl has stored for their texts."""

import json
import math
from collections.abc import Sequence
from functools import cache, cached_property
from operator import mul
from pathlib import Path
from typing import NamedTuple

from catalogue.search.embedding import Embedder, Embedding, reading_of
from catalogue.search.model_files import COMPARER, RIVALS, WEIGHTS
from catalogue.search.names import are_for_other_subjects, name_fit
from catalogue.search.pair_models import Comparer

# The chances from which another capability is a rival, and is worth showing.
SAME_JOB, POSSIBLY_SAME_JOB = 0.65, 0.1
# The same job on another chain, platform or country is at most a possible rival.
_OTHER_SUBJECT_SHARE = 0.5


class Embedded(NamedTuple):
    text: str
    embedding: Embedding


class Likeness(NamedTuple):
    """What a logistic regression weighs: of one pair, or as the weight of each.

    The comparer reads our text as a need for `serves_ours`, and theirs for `serves_theirs`. With `other_names`, theirs
    names only other chains, platforms, countries or formats than ours.
    """

    serves_ours: float
    serves_theirs: float
    other_names: float


class RivalJudge:
    """The judge's comparer, with a calibration of its own that `training/rivals.py` fits."""

    def __init__(self, embedder: Embedder, weights: Path) -> None:
        encoder = embedder.sentences
        assert encoder is not None, "a judge is made once the sentence model is loaded"
        self._comparer = Comparer(encoder.vocabulary, weights / COMPARER)
        self._weights = weights

    def chances(self, ours: Embedded, others: Sequence[Embedded]) -> list[float]:
        weights, bias = self._calibration
        odds = (bias + sum(map(mul, weights, likeness)) for likeness in self.likenesses(ours, others))
        shares = (_OTHER_SUBJECT_SHARE if are_for_other_subjects(ours.text, one.text) else 1 for one in others)
        return [share / (1 + math.exp(-one)) for one, share in zip(odds, shares, strict=True)]

    def likenesses(self, ours: Embedded, others: Sequence[Embedded]) -> list[Likeness]:
        served = self._comparer.log_odds(reading_of(ours.embedding), [theirs.embedding for theirs in others])
        return [self._likeness(ours, theirs, odds) for theirs, odds in zip(others, served, strict=True)]

    def _likeness(self, ours: Embedded, theirs: Embedded, serves_ours: float) -> Likeness:
        (serves_theirs,) = self._comparer.log_odds(reading_of(theirs.embedding), [ours.embedding])
        return Likeness(
            serves_ours=serves_ours,
            serves_theirs=serves_theirs,
            other_names=name_fit(ours.text, theirs.text).contradicted,
        )

    @cached_property
    def _calibration(self) -> tuple[Likeness, float]:
        stored = json.loads((self._weights / RIVALS).read_bytes())
        return Likeness(**stored["weights"]), stored["bias"]


@cache
def shipped_rival_judge(embedder: Embedder) -> RivalJudge:
    return RivalJudge(embedder, WEIGHTS)
