"""The judge: the chance that a capability does the job that a need asks for, the same action on the same subject."""

import json
import math
from collections.abc import Sequence
from functools import cache, cached_property
from operator import mul
from pathlib import Path
from typing import NamedTuple, Protocol

from catalogue.model.capability import FULL_CREDIT, Document
from catalogue.search.embedding import Embedder, Embedding
from catalogue.search.judged import is_readable
from catalogue.search.model_files import CALIBRATION, COMPARER, THRESHOLDS, WEIGHTS
from catalogue.search.names import name_fit
from catalogue.search.pair_models import Comparer, CrossEncoder

STAGES = "quick", "careful"

# The confidence in a need that the vocabulary cannot read is at most this share of what selection takes.
_UNREADABLE_SHARE = 0.625
# The cross-encoder is asked only between these confidences, since outside them it seldom changes a selection.
_HOPELESS, _SURE_ALREADY = 0.25, 0.85
_MOST_READ_TWICE = 3


class Thresholds(NamedTuple):
    """The confidence from which a match may be paid for, is worth showing, and needs no second opinion."""

    selected: float
    possible: float
    beyond_doubt: float = 1


class Pairing(NamedTuple):
    """One match as a judge sees it. `meaning` is the first stage's cosine, and `lead` is how far that stands above the
    rest of the catalogue. A new text has no `embedding` yet. It `is_eligible` if only its confidence
    stands between it and selection."""

    document: Document
    meaning: float
    lead: float
    embedding: Embedding | None = None
    is_eligible: bool = True


class Judge(Protocol):
    """What a plan asks of a judge. Threads share one."""

    @property
    def thresholds(self) -> Thresholds: ...

    def confidences(self, need: str, matches: Sequence[Pairing]) -> list[float]:
        """A chance for each match. They include the best of those that a gate stopped."""


class Signs(NamedTuple):
    """What the calibration weighs: of one match, or as the weight of each. The `name_` three are a `NameFit`.

    `odds` is the comparer's verdict, and `behind` is how far that falls short of its verdict on the best match.
    `cross_odds` is the cross-encoder's verdict, where it was asked.
    """

    odds: float
    behind: float
    meaning: float
    lead: float
    name_met: float
    name_contradicted: float
    name_unmentioned: float
    cross_odds: float = 0


class Calibration(NamedTuple):
    """A logistic regression."""

    weights: Signs
    bias: float

    def chance(self, signs: Signs) -> float:
        return 1 / (1 + math.exp(-self.bias - sum(map(mul, self.weights, signs))))


class TrainedJudge:
    """The networks that `training/` makes, from a folder of their weights. They read with the first stage's encoder."""

    def __init__(self, embedder: Embedder, weights: Path) -> None:
        encoder = embedder.sentences
        assert encoder is not None, "a judge is made once the sentence model is loaded"
        self._embedder = embedder
        self._weights = weights
        self._comparer = Comparer(encoder.vocabulary, weights / COMPARER)
        self._read_need = encoder.read_need
        self.cross_encoder = CrossEncoder(encoder, weights)

    @cached_property
    def thresholds(self) -> Thresholds:
        return thresholds_in(self._weights)

    def confidences(self, need: str, matches: Sequence[Pairing]) -> list[float]:
        quick, careful = self._calibrations
        found = self.signs(need, matches)
        chances = [quick.chance(signs) for signs in found]
        if not is_readable(need):
            return [_UNREADABLE_SHARE * self.thresholds.selected * chance for chance in chances]
        texts = _in_doubt(matches, chances)
        cross_odds = dict(zip(texts, self.cross_encoder.log_odds(need, texts), strict=True))
        for place, match in enumerate(matches):
            if (odds := cross_odds.get(match.document.judged)) is not None:
                chances[place] = careful.chance(found[place]._replace(cross_odds=odds))
        return chances

    def signs(self, need: str, matches: Sequence[Pairing]) -> list[Signs]:
        """All but `cross_odds`. A text that has been marked down puts no other behind it."""
        known = {match.document.judged: match.embedding for match in matches}
        embeddings = [embedding or self._embedder.embed(text) for text, embedding in known.items()]
        odds = dict(zip(known, self._comparer.log_odds(self._read_need(need), embeddings), strict=True))
        believed = (odds[match.document.judged] for match in matches if match.document.credit >= FULL_CREDIT)
        best = max(believed, default=-math.inf)
        return [
            Signs(
                odds[document.judged],
                max(0, best - odds[document.judged]),
                meaning,
                lead,
                *name_fit(need, f"{document.judged} {document.words}"),
            )
            for document, meaning, lead, *_ in matches
        ]

    @cached_property
    def _calibrations(self) -> tuple[Calibration, Calibration]:
        """Without the cross-encoder, and with it. They are read late, since training uses `signs` to make them."""
        stored = json.loads((self._weights / CALIBRATION).read_bytes())
        quick, careful = (Calibration(Signs(**stored[name]["weights"]), stored[name]["bias"]) for name in STAGES)
        return quick, careful


def _in_doubt(matches: Sequence[Pairing], chances: Sequence[float]) -> list[str]:
    """The texts on which a selection hangs: the best few that could be selected, unless the best is sure already."""
    ranked = sorted(
        ((chance, match.document.judged) for match, chance in zip(matches, chances, strict=True) if match.is_eligible),
        reverse=True,
    )
    if not ranked or ranked[0][0] >= _SURE_ALREADY:
        return []
    return list(dict.fromkeys(text for chance, text in ranked if chance >= _HOPELESS))[:_MOST_READ_TWICE]


def thresholds_in(weights: Path = WEIGHTS) -> Thresholds:
    return Thresholds(**json.loads((weights / THRESHOLDS).read_bytes()))


@cache
def shipped_judge(embedder: Embedder) -> Judge:
    return TrainedJudge(embedder, WEIGHTS)
