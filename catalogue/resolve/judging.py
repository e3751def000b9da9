"""The second stage: whether a match does the job at all, however it ranks among the others."""

import math
from collections.abc import Sequence
from itertools import islice

from catalogue.intent.intent import Intent
from catalogue.model.capability import FULL_CREDIT
from catalogue.model.plan import GateCode
from catalogue.resolve.needs import NamedRows
from catalogue.resolve.ordering import best_first, page
from catalogue.resolve.stream import Hit
from catalogue.resolve.subjects import Subjects
from catalogue.search.honesty import CREDIT_FOR_ORDERS
from catalogue.search.index import Index
from catalogue.search.judge import Judge, Pairing
from catalogue.search.judged import is_readable
from catalogue.search.words import content_words, stem

# The judge reads this many of the best matches, and the best few of other providers if one provider has them all.
SHORTLIST = 8
_FAIR_PLACES = 4
# In the order of judged matches, the whole range of the first stage's score is worth this much in log odds.
_FIRST_STAGE_WEIGHT = 6
# Flattens the curve from log odds to a score, so that the scores of good matches do not crowd together at 1.
_SPREAD = 3
_LEAST_DOUBT = 1e-6
# The cosine below which a match is about something else altogether.
_ON_TOPIC = 0.2
# The confidence in a match that must not be selected is at most this share of what selection takes.
_BARRED_SHARE = 0.5
_WORDS_NAMED = 5


def shortlist(offers: list[Hit], limit: int) -> list[Hit]:
    """The offers that are worth the judge's time. They come best first.

    Places are counted in texts, so that copies cannot push their original out.
    """
    texts = dict.fromkeys(hit.capability.document.judged for hit in offers)
    read = set(islice(texts, max(SHORTLIST, limit)))
    read.update(hit.capability.document.judged for hit in page(iter(offers), _FAIR_PLACES))
    return [hit for hit in offers if hit.capability.document.judged in read]


class Judging:
    """Judges matches against one need. With no `judge`, nothing is ever sure."""

    def __init__(
        self,
        query: Intent,
        need: str,
        judge: Judge | None,
        named: NamedRows | None,
        index: Index,
        background: float,
        min_confidence: float | None,
    ) -> None:
        """`need` is the query's, with its spelling mended. `min_confidence` is None unless the caller states one."""
        self._index = index
        self._background = background
        self._min_confidence = min_confidence
        self._need = need
        self._judge = judge
        self._is_readable = is_readable(need)
        self.subjects = Subjects(query)
        self.is_address = bool(named and named.is_address)
        self._is_exact = bool(named and named.is_exact)

    @property
    def least_confidence(self) -> float | None:
        """What selection takes."""
        if self._judge and self._min_confidence is None:
            return self._judge.thresholds.selected
        return self._min_confidence

    def judged(self, passing: list[Hit], refused: Sequence[Hit] = ()) -> list[Hit]:
        """All of them with their confidence, which joins their score. Best first."""
        hits = [*passing, *refused]
        confidences = self._confidences(hits, len(passing))
        if confidences is None:
            return best_first(hits)
        return best_first(
            hit._replace(confidence=round(confidence, 3), score=_blended(confidence, hit.score))
            for hit, confidence in zip(hits, confidences, strict=True)
        )

    def is_worth_a_look(self, hit: Hit) -> bool:
        """A rough test, for where there are too many matches to judge, or there is no judge."""
        return self.is_address or hit.meaning >= _ON_TOPIC

    def is_sure(self, hit: Hit) -> bool:
        """Whether it may be paid for."""
        if self.least_confidence is None or hit.confidence is None or hit.confidence < self.least_confidence:
            return False
        return self.is_address or (self._is_readable and self.may_be_chosen(hit))

    def may_be_chosen(self, hit: Hit) -> bool:
        """All that selection takes but the judge's own threshold, which a language model may overrule."""
        is_sure_enough = hit.confidence is not None and hit.confidence >= (self._min_confidence or 0)
        return is_sure_enough and self.is_possible(hit) and not self._is_barred(hit)

    def is_in_doubt(self, hits: list[Hit]) -> bool:
        """Whether the best of them may not do the job."""
        if self._judge is None or not hits:
            return False
        return (hits[0].confidence or 0) < self._judge.thresholds.beyond_doubt

    def is_possible(self, hit: Hit) -> bool:
        if self._judge is None or hit.confidence is None:
            return self.is_worth_a_look(hit)
        return hit.confidence >= self._judge.thresholds.possible

    def grounds(self, hit: Hit) -> str:
        """Why it matches, in words."""
        if self.is_address:
            return "the need names it" if self._is_exact else "the need names its address"
        theirs = set(map(stem, hit.capability.document.words.split()))
        shared = [word for word in dict.fromkeys(content_words(self._need)) if stem(word) in theirs]
        words = f"has {', '.join(shared[:_WORDS_NAMED])}" if shared else "no word in common"
        return f"meaning {hit.meaning:.2f}; {words}"

    def _confidences(self, hits: list[Hit], passing: int) -> list[float] | None:
        """None without a judge, or for a host, which names no job. The first `passing` of the hits passed the gates."""
        if self._judge is None:
            return None
        if self.is_address:
            return [1.0] * len(hits) if self._is_exact else None
        pairings = [self._pairing(hit, place < passing) for place, hit in enumerate(hits)]
        chances = self._judge.confidences(self._need, pairings)
        barred = _BARRED_SHARE * self._judge.thresholds.selected
        shares = (min(hit.capability.document.credit**2, barred if self._is_barred(hit) else 1) for hit in hits)
        return [chance * share for chance, share in zip(chances, shares, strict=True)]

    def _pairing(self, hit: Hit, passes: bool) -> Pairing:
        document, lead = hit.capability.document, hit.meaning - self._background
        counts = passes or hit.stopped_by is GateCode.INPUT_INVALID  # the job is judged before the input
        is_eligible = counts and document.credit >= FULL_CREDIT and not self._is_barred(hit)
        return Pairing(document, hit.meaning, lead, self._index.embedding(document.judged), is_eligible)

    def _is_barred(self, hit: Hit) -> bool:
        """Whatever the judge, a text that gives orders is not selected, and nor is a URL that fixes another subject."""
        return hit.capability.document.credit <= CREDIT_FOR_ORDERS or self.subjects.is_unmet(hit)


def _blended(confidence: float, first_score: float) -> float:
    """From 0 to 1. The two stages err differently, so together they order matches better than either does."""
    odds = math.log((confidence + _LEAST_DOUBT) / (1 - confidence + _LEAST_DOUBT))
    odds += _FIRST_STAGE_WEIGHT * (first_score - 0.5)
    return 1 / (1 + math.exp(-odds / _SPREAD))
