"""Gates, then ranking, then the plan."""

import re
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import islice
from typing import Any

import numpy as np

from catalogue.gates import facets
from catalogue.gates.budget import Budget
from catalogue.gates.compose import compose
from catalogue.gates.gates import DELIVERS, Gates, Judgement
from catalogue.intent.intent import Intent
from catalogue.model.plan import Candidate, Code, NearMiss, Objection, Plan
from catalogue.resolve.offers import offer_of
from catalogue.resolve.ranking import Hit, grouped, in_order, page, shortlist
from catalogue.schemas.safety import check_input, input_fault
from catalogue.search.arrays import Mask
from catalogue.search.embedding import STATIC_WEIGHT, Embedder
from catalogue.search.relevance import FLOOR, Fit, Need
from catalogue.search.words import FUNCTION_WORDS, content_words
from catalogue.snapshot.snapshot import Snapshot

_SHORTLIST, _LONG_SHORTLIST = 32, 500
_NEAR_MISSES = _COPIES_NAMED = 5
_INPUT_CHECK_SECONDS = 0.04
_HEALTHY = 0.9
_LATE_CODES = (Code.INPUT_INVALID, Code.BUDGET_EXCEEDED)
# Beside a match that a gate stopped, one that is this much weaker on both counts is some other kind of API.
_OUTSHONE_SCORE, _OUTSHONE_COVERAGE = 0.85, 0.2
_DEGRADED = "Ranking is degraded: the sentence model could not be loaded, so matches are rougher."


class Resolver:
    """Answers one intent. The lock is held only while the snapshot is read."""

    def __init__(
        self, intent: Intent, embedder: Embedder, now: int, floor: float | None = None, more: Gates | None = None
    ) -> None:
        self.intent, self.embedder, self.now = intent, embedder, now
        self.floor = FLOOR if floor is None else floor
        self.gates, self.constraints = compose(intent.constraints, intent.profile)
        self.gates += DELIVERS + more if more else DELIVERS
        self.budget = Budget(intent.budgets_left or ())
        self.chosen: list[Hit] = []

    def plan(self, snapshot: Snapshot, lock: AbstractContextManager[Any]) -> Plan:
        """The input and the budgets only see a shortlist, so where they leave nothing, a longer one is tried."""
        plan = self._plan(snapshot, lock, max(_SHORTLIST, self.intent.limit))
        if plan.selected is None and any(miss.reasons[0].code in _LATE_CODES for miss in plan.rejected):
            return self._plan(snapshot, lock, _LONG_SHORTLIST)
        return plan

    def _plan(self, snapshot: Snapshot, lock: AbstractContextManager[Any], length: int) -> Plan:
        self.notices = [] if self.embedder.sentences else [_DEGRADED]
        with lock:
            text = self._respelt(snapshot)
        words = content_words(text)
        vector = self.embedder.vector(text, static_weight=STATIC_WEIGHT)
        self.need = Need(words, self.embedder.static)
        with lock:
            live = snapshot.live.values
            passing, counts = snapshot.passing(self.gates, self.now)
            scores = snapshot.index.scores(vector, words, live)

            def hits(among: Mask, size: int) -> list[Hit]:
                rows = shortlist(snapshot, scores.total, among, size)
                return [Hit(snapshot.rows[row], float(scores.meaning[row]), float(scores.total[row])) for row in rows]

            eligible, stopped = hits(passing, length), hits(live & ~passing, _NEAR_MISSES)
            considered, pending = len(snapshot.row_of), len(snapshot.index.pending)
        if pending and self.embedder.sentences:
            self.notices.append(f"{pending:,} new texts are still being embedded, and are matched more roughly.")
        eligible, too_dear = self._check_budget(eligible)
        eligible, misfits = self._check_input(eligible, keep_unreached=length < _LONG_SHORTLIST)
        counts.update([Code.BUDGET_EXCEEDED] * len(too_dear) + [Code.INPUT_INVALID] * len(misfits))
        misfits = sorted(too_dear + misfits, key=lambda hit: -hit.score)
        refused = sorted(stopped + misfits[: 4 * _SHORTLIST], key=lambda hit: -hit.score)
        missed = list(islice(self._relevant(grouped(refused)), _NEAR_MISSES))
        matches = (hit for hit in self._relevant(grouped(eligible)) if not (missed and self._outshines(missed[0], hit)))
        self.chosen = page(in_order(matches, self._preference), self.intent.limit)
        candidates = [self._candidate(hit) for hit in self.chosen]
        plan = Plan(
            constraints=self.constraints,
            considered=considered,
            eligible=int(np.count_nonzero(passing)) - len(misfits),
            rejected_counts=dict(counts),
            hidden_external=counts[Code.EXTERNAL_NOT_INCLUDED],
            selected=next(iter(candidates), None),
            why_none=None,
            candidates=candidates,
            rejected=[self._near_miss(hit) for hit in missed],
            degraded=self.embedder.sentences is None,
            notices=self.notices,
        )
        plan.why_none = None if candidates else _why_none(plan)
        return plan

    def _respelt(self, snapshot: Snapshot) -> str:
        model = self.embedder.sentences
        mended: dict[str, str] = {}

        def respell(match: re.Match[str]) -> str:
            word = match[0].lower()
            if word not in FUNCTION_WORDS and not (model and model.knows(word)) and len(mended) < 20:
                mended[word] = snapshot.index.lexicon.respelt(word, snapshot.live.values)
            return match[0] if mended.get(word, word) == word else mended[word]

        text = re.sub(r"\b[A-Za-z]{4,}\b", respell, self.intent.need.encode(errors="replace").decode())
        self.notices += [f'Read "{word}" as "{meant}".' for word, meant in mended.items() if word != meant]
        return text

    def _judge(self, hit: Hit) -> Judgement:
        return (self.gates + self.budget.gates(hit.capability)).judge(hit.capability, self.now)

    def _check_budget(self, hits: list[Hit]) -> tuple[list[Hit], list[Hit]]:
        if not self.intent.budgets_left:
            return hits, []
        covered: list[Hit] = []
        too_dear: list[Hit] = []
        for hit in hits:
            (too_dear if self._judge(hit).route is None else covered).append(hit)
        return covered, too_dear

    def _check_input(self, hits: list[Hit], *, keep_unreached: bool) -> tuple[list[Hit], list[Hit]]:
        """Best first, so that if merchants' schemas use up the time, it is the weakest matches that go unchecked."""
        if self.intent.input is None:
            return hits, []
        fitting: list[Hit] = []
        misfits: list[Hit] = []
        deadline = time.thread_time() + _INPUT_CHECK_SECONDS
        for hit in hits:
            in_time = time.thread_time() < deadline
            if not (in_time or keep_unreached):
                break
            fits = check_input(hit.capability.input_schema_json, self.intent.input) if in_time else None
            hit.input_checked = fits is not None
            (misfits if fits is False else fitting).append(hit)
        return fitting, misfits

    def _fit(self, hit: Hit) -> Fit:
        return self.need.fit(hit.capability.document, hit.meaning)

    def _relevant(self, hits: list[Hit]) -> Iterator[Hit]:
        for hit in hits:
            if self.need.could_reach(self.floor, hit.meaning) and self._fit(hit).relevance >= self.floor:
                yield hit

    def _outshines(self, missed: Hit, hit: Hit) -> bool:
        weaker = hit.score < missed.score * _OUTSHONE_SCORE
        return weaker and self._fit(hit).coverage < self._fit(missed).coverage - _OUTSHONE_COVERAGE

    def _route(self, hit: Hit) -> int:
        route = self._judge(hit).route
        assert route is not None, "the columns passed what the gates refuse"
        return route

    def _preference(self, hit: Hit) -> tuple[Any, ...]:
        capability = hit.capability
        route = capability.options[self._route(hit)]
        is_test, unknown_asset, amount = route.preference
        changed = bool(capability.changes(route, self.now))
        failing = (rate := facets.success_rate(capability, self.now)) is not None and rate < _HEALTHY
        return changed, not hit.input_checked, is_test, failing, unknown_asset, amount, -hit.score, capability.tool_id

    def _candidate(self, hit: Hit) -> Candidate:
        marks = ["marked down as stuffed or giving orders"] if hit.capability.document.credit < 0.9 else []
        marks += [f"stands for {len(hit.copies)} near-copies"] if hit.copies else []
        why = "; ".join([f"meaning {hit.meaning:.2f}", self._fit(hit).in_words, *marks])
        offer = offer_of(hit.capability, self._route(hit), self.now)
        copies = [copy.capability.tool_id for copy in hit.copies[:_COPIES_NAMED]]
        return Candidate(
            **dict(offer), score=round(hit.score, 3), why=why, copies=copies, input_checked=hit.input_checked
        )

    def _near_miss(self, hit: Hit) -> NearMiss:
        capability, reasons = hit.capability, self._judge(hit).objections
        if hit.input_checked and capability.input_schema_json and self.intent.input is not None:
            reasons.append(
                Objection(code=Code.INPUT_INVALID, note=input_fault(capability.input_schema_json, self.intent.input))
            )
        return NearMiss(
            tool_id=capability.tool_id, url=capability.url, description=capability.description, reasons=reasons
        )


def _why_none(plan: Plan) -> str:
    if not plan.considered:
        return "The catalogue has no admitted capability yet."
    codes = list(dict.fromkeys(miss.reasons[0].code for miss in plan.rejected))
    if codes == [Code.EXTERNAL_NOT_INCLUDED]:
        return "What matches the need is external, and includeExternal is not true."
    if codes:
        return f"What matches the need was stopped by {', '.join(codes)}, and nothing eligible does the job."
    return "Nothing in the catalogue does the job: no capability is close enough to the need."
