"""The relevance stage: whether a match does the job at all, however it ranks among the others."""

from collections.abc import Iterable, Iterator

from catalogue.resolve.stream import Hit
from catalogue.search.relevance import Fit, Need

# Beside a match that a gate stopped, one that is this much weaker on both counts is some other kind of API.
_OUTSHONE_SCORE = 0.85
_OUTSHONE_COVERAGE = 0.2


class Relevance:
    """Judges matches against one need."""

    def __init__(self, need: Need, floor: float) -> None:
        self._need = need
        self._floor = floor

    def is_on_topic(self, hit: Hit) -> bool:
        """A rough test. It may be asked about thousands of matches, so it must stay cheap."""
        return self._need.could_reach(self._floor, hit.meaning) and self._fit(hit).relevance >= self._floor

    def relevant(self, hits: Iterable[Hit], best_miss: Hit | None = None) -> Iterator[Hit]:
        """Those that do the job, judged only as they are asked for. `best_miss` is the best that a gate stopped."""
        for hit in hits:
            if self.is_on_topic(hit) and not (best_miss and self._outshines(best_miss, hit)):
                yield hit

    def grounds(self, hit: Hit) -> str:
        """Why it matches, in words."""
        return f"meaning {hit.meaning:.2f}; {self._fit(hit).in_words}"

    def _fit(self, hit: Hit) -> Fit:
        return self._need.fit(hit.capability.document, hit.meaning)

    def _outshines(self, miss: Hit, hit: Hit) -> bool:
        scores_less = hit.score < miss.score * _OUTSHONE_SCORE
        return scores_less and self._fit(hit).coverage < self._fit(miss).coverage - _OUTSHONE_COVERAGE
