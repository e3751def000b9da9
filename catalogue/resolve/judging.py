"""The second stage: whether a match does the job at all, however it ranks among the others."""

import math
from itertools import islice

from catalogue.intent.intent import Query
from catalogue.resolve.needs import NamedRows
from catalogue.resolve.ordering import best_first, page
from catalogue.resolve.stream import Hit
from catalogue.search.honesty import CREDIT_FOR_ORDERS
from catalogue.search.judge import Judge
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
_BARRED_SHARE = 0.875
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
    """Judges matches against one need, each by itself. With no `judge`, nothing is ever sure."""

    def __init__(self, query: Query, need: str, judge: Judge | None, named: NamedRows | None) -> None:
        """`need` is the query's, with its spelling mended."""
        self._query = query
        self._need = need
        self._judge = judge
        self.is_address = bool(named and named.is_address)
        self._is_exact = bool(named and named.is_exact)

    def judged(self, hits: list[Hit]) -> list[Hit]:
        """The hits with their confidence, which joins their score. Best first."""
        confidences = self._confidences(hits)
        if confidences is None:
            return best_first(hits)
        return best_first(
            hit._replace(confidence=confidence, score=_blended(confidence, hit.score))
            for hit, confidence in zip(hits, confidences, strict=True)
        )

    def is_worth_a_look(self, hit: Hit) -> bool:
        """A rough test, for where there are too many matches to judge, or there is no judge."""
        return self.is_address or hit.meaning >= _ON_TOPIC

    def is_sure(self, hit: Hit) -> bool:
        """Whether it may be paid for."""
        if self._judge is None or hit.confidence is None:
            return False
        return hit.confidence >= self._judge.thresholds.selected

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

    def _confidences(self, hits: list[Hit]) -> list[float] | None:
        """None without a judge, or for a host, which names no job."""
        if self._judge is None:
            return None
        if self.is_address:
            return [1.0] * len(hits) if self._is_exact else None
        chances = self._judge.confidences(self._need, [(hit.capability.document.judged, hit.meaning) for hit in hits])
        barred = _BARRED_SHARE * self._judge.thresholds.selected
        return [chance * self._share_kept(hit, barred) for hit, chance in zip(hits, chances, strict=True)]

    def _share_kept(self, hit: Hit, barred: float) -> float:
        """Whatever the judge, a text that gives orders is not selected, and nor is a URL that fixes another subject."""
        credit = hit.capability.document.credit
        share = min(credit**2, barred) if credit <= CREDIT_FOR_ORDERS else credit**2
        is_for_another = hit.capability.unmet_fixed_arguments(self._query.need, self._query.input)
        return share * barred if is_for_another else share


def _blended(confidence: float, first_score: float) -> float:
    """From 0 to 1. The two stages err differently, so together they order matches better than either does."""
    odds = math.log((confidence + _LEAST_DOUBT) / (1 - confidence + _LEAST_DOUBT))
    odds += _FIRST_STAGE_WEIGHT * (first_score - 0.5)
    return 1 / (1 + math.exp(-odds / _SPREAD))
