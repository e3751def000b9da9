"""From an intent to a plan: gates, the ranked stream, late checks, the judge, ordering and the page."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from catalogue.gates.gates import DELIVERS, NO_GATES, Gates
from catalogue.intent.compose import compose
from catalogue.intent.constraints import Constraints
from catalogue.intent.intent import Intent
from catalogue.model.capability import Capability
from catalogue.model.cautions import fixed_argument_caution
from catalogue.model.payment.terms import Option
from catalogue.model.plan import Candidate, GateCode, NearMiss, Plan, likelier_than_possible
from catalogue.model.topics import Topic
from catalogue.resolve.judging import Judging, shortlist
from catalogue.resolve.late_checks import LateChecks
from catalogue.resolve.needs import named_by, price_notices, respelt
from catalogue.resolve.offers import offer_of
from catalogue.resolve.ordering import (
    as_preferred,
    best_first,
    grouped,
    in_order,
    is_outclassed,
    page,
    preferred,
    the_pick,
)
from catalogue.resolve.rule_counts import rule_counts
from catalogue.resolve.second_opinion import NO_OPINION, Opinion, Pick, Unread, second_opinion
from catalogue.resolve.stream import Hit, RankedStream
from catalogue.search.embedding import Embedder
from catalogue.search.judge import Judge
from catalogue.search.words import content_words
from catalogue.snapshot.snapshot import Snapshot

_FIRST_BATCH = 64
_ENOUGH_SURVIVORS = 16
# No further batch is fetched once the late checks have seen this many matches.
_MOST_MATCHES_CHECKED = 10_000
_NEAR_MISSES = 5
_STOPPED_TO_GROUP = 128
_COPIES_NAMED = 5
_DEGRADED = "Ranking is degraded: the sentence model could not be loaded, so matches are rougher and none is selected."
_CUT_SHORT = "The limit on work was reached, so weaker matches were not checked against the input and the budgets."


class Ranked(NamedTuple):
    """The catalogue, gated and scored for one need. `counts` says how many each gate was the first to stop.

    `of_provider` holds what passes from a provider whose name the need is. `why_none_passes` is set if the profile
    by itself admits nothing.
    """

    passing: RankedStream
    gated_out: RankedStream
    of_provider: RankedStream | None
    judging: Judging
    considered: int
    counts: Counter[GateCode]
    topic_of: Callable[[Capability], Topic | None]
    why_none_passes: str | None


class Shortlists(NamedTuple):
    """What the judge is to read: matches that pass, and those that were `refused`. All that were `stopped` late."""

    passing: list[Hit]
    refused: list[Hit]
    stopped: list[Hit]


class Resolver:
    """Answers one intent. After `plan`, `chosen` holds what the plan shows.

    With no `judge`, nothing is selected. `more` gates are added to its own. So are `within`, and the plan does
    not name what those stop. `pick` asks a language model. A plan `at_any_age` is for finding what is worth a probe.
    """

    def __init__(
        self,
        intent: Intent,
        embedder: Embedder,
        judge: Judge | None,
        now: int,
        more: Gates = NO_GATES,
        within: Gates = NO_GATES,
        pick: Pick | None = None,
        at_any_age: bool = False,
    ) -> None:
        self.intent = intent
        self.embedder = embedder
        self.judge = judge
        self.now = now
        self.gates, self.constraints = compose(intent.constraints, intent.profile)
        self.gates += DELIVERS + more + within
        if at_any_age:
            self.gates = self.gates.without(GateCode.STALE)
        self.within = within
        self.pick = pick
        self.checks = LateChecks(intent, self.gates, now)
        self.notices = [] if self.judge else [_DEGRADED]
        self.chosen: list[Hit] = []
        self.copies_named = _COPIES_NAMED

    def plan(self, snapshot: Snapshot, lock: AbstractContextManager[Any]) -> Plan:
        """The pipeline. `lock` is held only while the snapshot is gated and scored."""
        return self.plan_from(self.rank(snapshot, lock))

    def plan_from(self, ranked: Ranked) -> Plan:
        lists = self.shortlists(ranked)
        judging = ranked.judging
        judged = judging.judged(lists.passing, lists.refused)
        refused = _ids(lists.refused)
        payable = self._still_payable(hit for hit in judged if hit.target_id not in refused)
        opinion = self._second_opinion(payable, judging)
        rest = opinion.declined or [hit for hit in payable if hit.target_id not in _ids(opinion.chose)]
        for_other_input = [hit for hit in judged if hit.stopped_by is GateCode.INPUT_INVALID]
        sure = [hit for hit in rest if judging.is_sure(hit) and not is_outclassed(hit, for_other_input)]
        sure = [] if opinion.declined else sure
        unsure = [hit for hit in rest if hit.target_id not in _ids(sure) and judging.is_possible(hit)]
        ordered = self._in_turn(opinion.chose) + self._in_turn(sure)
        candidates = page(iter(as_preferred(ordered, self.intent.prefer, self.option_of, self.now)), self.intent.limit)
        possible = self._with_the_named_provider(
            page(in_order(unsure, self._prefer), self.intent.limit), ranked, candidates
        )
        misses = [hit for hit in judged if hit.target_id in refused and judging.is_possible(hit)]
        self.chosen = candidates + possible
        return self._written_up(ranked, candidates, possible, lists.stopped, misses)

    def rank(self, snapshot: Snapshot, lock: AbstractContextManager[Any]) -> Ranked:
        with lock:
            may_be_named, _ = snapshot.passing(self.within, self.now)
            text, corrections = respelt(self.intent.need, snapshot, may_be_named, self.embedder)
        words = content_words(text)
        stated = self.constraints.get("minConfidence")
        vector = self.embedder.need_vector(text)
        with lock:
            among = snapshot.live.values
            passing, counts = snapshot.passing(self.gates, self.now)
            scores = snapshot.index.scores(vector, words, among)
            pending = snapshot.index.pending_count
            named = named_by(self.intent.need, snapshot)
            is_address = named is not None and named.is_address
            if named and is_address:
                among = named.rows
            ranked = Ranked(
                passing=RankedStream(snapshot, scores, among & passing),
                gated_out=RankedStream(snapshot, scores, among & ~passing),
                of_provider=RankedStream(snapshot, scores, named.rows & passing) if named and not is_address else None,
                judging=Judging(self.intent, text, self.judge, named, snapshot.index, scores.background, stated),
                considered=snapshot.size,
                counts=counts,
                topic_of=snapshot.topic_of,
                why_none_passes=None if passing.any() else self._why_the_profile_admits_none(snapshot),
            )
        if not is_address:
            self.notices += corrections
        if "maxCost" not in self.constraints:
            self.notices += price_notices(self.intent.need)
        if pending and self.embedder.sentences:
            self.notices.append(f"{pending:,} new texts are still being embedded, and are matched more roughly.")
        return ranked

    def _why_the_profile_admits_none(self, snapshot: Snapshot) -> str | None:
        if self.intent.profile is None:
            return None
        gates = compose(Constraints().reaching_external(), self.intent.profile).gates
        return rule_counts(snapshot, gates, snapshot.live.values, self.now).why_none

    def shortlists(self, ranked: Ranked) -> Shortlists:
        """A refused match is a near miss only if it would have made the shortlist."""
        survivors, stopped = self._check_late(ranked)
        offers = grouped(survivors)
        passing = shortlist(offers, self.intent.limit)
        left_out = ranked.gated_out.best(2 * _NEAR_MISSES) + stopped[:_STOPPED_TO_GROUP]
        ranked.judging.subjects.meet(survivors + left_out)
        refused = grouped(best_first(left_out))
        leaders = shortlist(best_first(offers + refused), _NEAR_MISSES)
        refused_ids = _ids(refused)
        near = [hit for hit in leaders if hit.target_id in refused_ids and self.checks.objections(hit)]
        return Shortlists(passing, near[:_NEAR_MISSES], stopped)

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
            lost = [hit for hit in sifted.stopped if ranked.judging.is_worth_a_look(hit)]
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

    def _still_payable(self, hits: Iterable[Hit]) -> list[Hit]:
        """A row's health may have been rewritten since the gates ran, as the stream is read without the lock."""
        return [hit for hit in hits if self.checks.check(hit).route is not None]

    def _second_opinion(self, payable: list[Hit], judging: Judging) -> Opinion:
        try:
            return second_opinion(self.pick, self.intent.need, payable, judging) if self.pick else NO_OPINION
        except Unread as reason:
            self.notices.append(f"The language model {reason}, so this plan is the local judge's alone.")
            return NO_OPINION

    def _in_turn(self, sure: list[Hit]) -> list[Hit]:
        waiting, ordered = list(sure), []
        while waiting:
            ordered.append(the_pick(waiting, self.checks.takes_the_input, self.option_of, self.now))
            waiting = [hit for hit in waiting if hit is not ordered[-1]]
        return ordered

    def _with_the_named_provider(self, possible: list[Hit], ranked: Ranked, candidates: list[Hit]) -> list[Hit]:
        """A provider's name brings its capabilities to the head of the possible matches, and selects none."""
        if ranked.of_provider is None:
            return possible
        limit = self.intent.limit
        shown = _ids(candidates)
        best = [hit for hit in ranked.of_provider.best(limit) if hit.target_id not in shown]
        own = self._still_payable(ranked.judging.judged(self.checks.sift(best).passed[:limit]))
        shown |= _ids(own)
        return (own + [hit for hit in possible if hit.target_id not in shown])[:limit]

    def option_of(self, hit: Hit) -> Option:
        return hit.capability.options[self._route(hit)]

    def _route(self, hit: Hit) -> int:
        route = self.checks.check(hit).route
        assert route is not None, "only payable matches are ordered"
        return route

    def _prefer(self, equals: list[Hit]) -> Hit:
        return preferred(equals, self.option_of, self.now)

    def _written_up(
        self, ranked: Ranked, sure: list[Hit], unsure: list[Hit], stopped: list[Hit], misses: list[Hit]
    ) -> Plan:
        counts = ranked.counts + Counter(hit.stopped_by for hit in stopped if hit.stopped_by)
        candidates = [self._candidate(hit, ranked) for hit in sure]
        possible = [self._candidate(hit, ranked) for hit in unsure]
        rejected = [self._near_miss(hit, ranked) for hit in misses]
        return Plan(
            constraints=self.constraints,
            input=self.intent.input,
            considered=ranked.considered,
            eligible=ranked.considered - counts.total(),
            rejected_counts=dict(counts),
            hidden_external=counts[GateCode.EXTERNAL_NOT_INCLUDED],
            selected=next(iter(candidates), None),
            why_none=None if candidates else self._why_none(ranked, possible, rejected),
            candidates=candidates,
            possible=possible,
            rejected=[miss for miss, hit in zip(rejected, misses, strict=True) if self._may_be_named(hit)],
            degraded=self.judge is None,
            notices=self.notices,
        )

    def _may_be_named(self, hit: Hit) -> bool:
        return not self.within.check(hit.capability, self.now).objections

    def _candidate(self, hit: Hit, ranked: Ranked) -> Candidate:
        judging, topic = ranked.judging, ranked.topic_of(hit.capability)
        why = [judging.grounds(hit)]
        if hit.copies:
            why.append(f"stands for {len(hit.copies)} near-copies")
        offer = offer_of(hit.capability, self._route(hit), self.now, topic, self.intent.input)
        if (fixed := judging.subjects.fixed_by_name(hit)) and fixed_argument_caution(fixed) not in offer.cautions:
            offer.cautions.append(fixed_argument_caution(fixed))
        return Candidate(
            **dict(offer),
            score=round(hit.score, 3),
            confidence=hit.confidence,
            judged_by=hit.judged_by,
            why="; ".join(why),
            copies=[copy.capability.tool_id for copy in hit.copies[: self.copies_named]],
            input_checked=hit.input_checked,
        )

    def _near_miss(self, hit: Hit, ranked: Ranked) -> NearMiss:
        capability, route = hit.capability, self.checks.check(hit).route
        topic = None if route is None else ranked.topic_of(capability)
        return NearMiss(
            tool_id=capability.tool_id,
            url=capability.url,
            description=capability.description,
            confidence=hit.confidence,
            reasons=self.checks.objections(hit),
            offer=None if route is None else offer_of(capability, route, self.now, topic, self.intent.input),
        )

    def _why_none(self, ranked: Ranked, possible: list[Candidate], rejected: list[NearMiss]) -> str:
        if not ranked.considered:
            return "The catalogue has no admitted capability yet."
        if ranked.why_none_passes:
            return f"{ranked.why_none_passes} `tollmap check-profile` counts what each rule stops."
        likelier = likelier_than_possible(rejected, possible)
        codes = list(dict.fromkeys(reason.code for miss in likelier for reason in miss.reasons[:1]))
        if any([reason.code for reason in miss.reasons] == [GateCode.EXTERNAL_NOT_INCLUDED] for miss in likelier):
            return self._how_to_include_external()
        if codes:
            return f"What matches the need was stopped by {', '.join(codes)}, and nothing eligible is sure to do it."
        if possible and self.judge is None:
            return "The ranking model is missing, so matches are only possible. Read them, and use one by its tool id."
        if possible and ranked.judging.is_address:
            return "That address does not name one capability. Pick a possible match by its tool id, or name a job."
        if any(match.judged_by == "llm" for match in possible):
            return "The language model read the possible matches, and found that none does the job."
        if possible and ranked.judging.subjects.is_unmet(self.chosen[0]):
            return (
                "The best match is for a fixed subject that the need does not name, or says that it leaves yours out."
            )
        if possible:
            return "No match is sure to do the job. Read the possible matches, and use one by its tool id if it does."
        if ranked.judging.is_address:
            return "No admitted capability has that tool id or address."
        return "Nothing in the catalogue does the job."

    def _how_to_include_external(self) -> str:
        profile, said = self.intent.profile, "What matches the need is external."
        if profile and profile.intent_defaults.include_external is False:
            return f"{said} The profile forbids that, with includeExternal = false."
        return f'{said} Add "includeExternal": true to the constraints, or include_external=True in Python.'


def _ids(hits: list[Hit]) -> set[int]:
    return {hit.target_id for hit in hits}
