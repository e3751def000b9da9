"""From an intent to a plan: gates, the ranked stream, late checks, relevance, ordering and the page."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import islice
from typing import Any, NamedTuple

from catalogue.gates import facets
from catalogue.gates.gates import DELIVERS, Gates
from catalogue.intent.compose import compose
from catalogue.intent.intent import Intent
from catalogue.model.plan import Candidate, Code, NearMiss, Plan
from catalogue.resolve.late_checks import LateChecks
from catalogue.resolve.offers import offer_of
from catalogue.resolve.ranking import best_first, grouped, in_order, page
from catalogue.resolve.relevance import Relevance
from catalogue.resolve.spelling import respelt
from catalogue.resolve.stream import Hit, RankedStream
from catalogue.search.embedding import STATIC_WEIGHT, Embedder
from catalogue.search.relevance import FLOOR, Need
from catalogue.search.words import content_words
from catalogue.snapshot.snapshot import Snapshot

_FIRST_BATCH = 64
_ENOUGH_SURVIVORS = 16
# No further batch is fetched once the late checks have seen this many matches.
_MOST_MATCHES_CHECKED = 10_000
_NEAR_MISSES = 5
_STOPPED_TO_GROUP = 128
_COPIES_NAMED = 5
_HEALTHY = 0.9
_FULL_CREDIT = 0.9
_DEGRADED = "Ranking is degraded: the sentence model could not be loaded, so matches are rougher."
_CUT_SHORT = "The limit on work was reached, so weaker matches were not checked against the input and the budgets."


class Ranked(NamedTuple):
    """The catalogue, gated and scored for one need. `counts` says how many each gate was the first to stop."""

    passing: RankedStream
    gated_out: RankedStream
    relevance: Relevance
    considered: int
    counts: Counter[Code]


class Resolver:
    """Answers one intent. `more` gates are added to its own, and `floor` replaces the relevance floor."""

    def __init__(
        self, intent: Intent, embedder: Embedder, now: int, floor: float | None = None, more: Gates | None = None
    ) -> None:
        self.intent = intent
        self.embedder = embedder
        self.now = now
        self.floor = FLOOR if floor is None else floor
        self.gates, self.constraints = compose(intent.constraints, intent.profile)
        self.gates += DELIVERS
        if more:
            self.gates += more
        self.checks = LateChecks(intent, self.gates, now)
        self.notices = [] if embedder.sentences else [_DEGRADED]
        self.chosen: list[Hit] = []

    def plan(self, snapshot: Snapshot, lock: AbstractContextManager[Any]) -> Plan:
        """The pipeline. `lock` is held only while the snapshot is gated and scored."""
        ranked = self._rank(snapshot, lock)
        survivors, stopped = self._check_late(ranked)
        misses = self._near_misses(ranked, stopped)
        relevant = ranked.relevance.relevant(grouped(survivors), best_miss=next(iter(misses), None))
        ordered = in_order(self._still_payable(relevant), self._preference)
        self.chosen = page(ordered, self.intent.limit)
        return self._written_up(ranked, stopped, misses)

    def _rank(self, snapshot: Snapshot, lock: AbstractContextManager[Any]) -> Ranked:
        with lock:
            text, corrections = respelt(self.intent.need, snapshot, self.embedder)
        self.notices += corrections
        words = content_words(text)
        vector = self.embedder.vector(text, static_weight=STATIC_WEIGHT)
        relevance = Relevance(Need(words, self.embedder.static), self.floor)
        with lock:
            live = snapshot.live.values
            passing, counts = snapshot.passing(self.gates, self.now)
            scores = snapshot.index.scores(vector, words, live)
            pending = len(snapshot.index.pending)
            ranked = Ranked(
                passing=RankedStream(snapshot, scores, passing),
                gated_out=RankedStream(snapshot, scores, live & ~passing),
                relevance=relevance,
                considered=len(snapshot.row_of),
                counts=counts,
            )
        if pending and self.embedder.sentences:
            self.notices.append(f"{pending:,} new texts are still being embedded, and are matched more roughly.")
        return ranked

    def _check_late(self, ranked: Ranked) -> tuple[list[Hit], list[Hit]]:
        """The matches that pass the late checks, and those on the need's topic that do not. Both are best first.

        Another batch is fetched only to replace what the checks stop: while they go on stopping matches on the
        topic, and too few of the very best have survived.
        """
        survivors: list[Hit] = []
        stopped: list[Hit] = []
        enough = max(_ENOUGH_SURVIVORS, self.intent.limit)
        seen = 0
        for batch in ranked.passing.batches(max(_FIRST_BATCH, 2 * self.intent.limit)):
            sifted = self.checks.sift(batch.hits)
            lost = [hit for hit in sifted.stopped if ranked.relevance.is_on_topic(hit)]
            survivors += sifted.passed
            stopped += lost
            if not seen:
                # Slow schemas must not hide the best matches. These stay, and say that they are unchecked.
                survivors += sifted.unchecked
            seen += len(batch.hits)
            if sifted.unchecked or seen >= _MOST_MATCHES_CHECKED:
                self.notices.append(_CUT_SHORT)
                break
            if not lost or sum(hit.score >= batch.complete_to for hit in survivors) >= enough:
                break
        return best_first(survivors), best_first(stopped)

    def _near_misses(self, ranked: Ranked, stopped: list[Hit]) -> list[Hit]:
        """The most relevant few that a gate or a late check stopped."""
        refused = best_first(ranked.gated_out.best(2 * _NEAR_MISSES) + stopped[:_STOPPED_TO_GROUP])
        explained = (hit for hit in ranked.relevance.relevant(grouped(refused)) if self.checks.objections(hit))
        return list(islice(explained, _NEAR_MISSES))

    def _still_payable(self, hits: Iterable[Hit]) -> Iterator[Hit]:
        """A row's health may have been rewritten since the gates ran, as the stream is read without the lock."""
        return (hit for hit in hits if self.checks.judge(hit).route is not None)

    def _route(self, hit: Hit) -> int:
        route = self.checks.judge(hit).route
        assert route is not None, "only payable matches are ordered"
        return route

    def _preference(self, hit: Hit) -> tuple[Any, ...]:
        """What decides between near-equal matches, most important first. Less is better."""
        capability = hit.capability
        option = capability.options[self._route(hit)]
        is_test, unknown_asset, amount = option.preference
        has_changed = bool(capability.changes(option, self.now))
        success_rate = facets.success_rate(capability, self.now)
        is_failing = success_rate is not None and success_rate < _HEALTHY
        is_unchecked = not hit.input_checked
        return has_changed, is_unchecked, is_test, is_failing, unknown_asset, amount, -hit.score, capability.tool_id

    def _written_up(self, ranked: Ranked, stopped: list[Hit], misses: list[Hit]) -> Plan:
        counts = ranked.counts + Counter(hit.stopped_by for hit in stopped if hit.stopped_by)
        candidates = [self._candidate(hit, ranked.relevance) for hit in self.chosen]
        rejected = [self._near_miss(hit) for hit in misses]
        return Plan(
            constraints=self.constraints,
            input=self.intent.input,
            considered=ranked.considered,
            eligible=ranked.considered - counts.total(),
            rejected_counts=dict(counts),
            hidden_external=counts[Code.EXTERNAL_NOT_INCLUDED],
            selected=next(iter(candidates), None),
            why_none=None if candidates else _why_none(ranked.considered, rejected),
            candidates=candidates,
            rejected=rejected,
            degraded=self.embedder.sentences is None,
            notices=self.notices,
        )

    def _candidate(self, hit: Hit, relevance: Relevance) -> Candidate:
        why = [relevance.grounds(hit)]
        if hit.capability.document.credit < _FULL_CREDIT:
            why.append("marked down as stuffed or giving orders")
        if hit.copies:
            why.append(f"stands for {len(hit.copies)} near-copies")
        return Candidate(
            **dict(offer_of(hit.capability, self._route(hit), self.now, self.intent.input)),
            score=round(hit.score, 3),
            why="; ".join(why),
            copies=[copy.capability.tool_id for copy in hit.copies[:_COPIES_NAMED]],
            input_checked=hit.input_checked,
        )

    def _near_miss(self, hit: Hit) -> NearMiss:
        capability = hit.capability
        return NearMiss(
            tool_id=capability.tool_id,
            url=capability.url,
            description=capability.description,
            reasons=self.checks.objections(hit),
        )


def _why_none(considered: int, rejected: list[NearMiss]) -> str:
    if not considered:
        return "The catalogue has no admitted capability yet."
    codes = list(dict.fromkeys(miss.reasons[0].code for miss in rejected))
    if codes == [Code.EXTERNAL_NOT_INCLUDED]:
        return "What matches the need is external, and includeExternal is not true."
    if codes:
        return f"What matches the need was stopped by {', '.join(codes)}, and nothing eligible does the job."
    return "Nothing in the catalogue does the job: no capability is close enough to the need."
