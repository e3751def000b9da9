"""Plans that leave out what the budget cannot cover."""

from collections.abc import Callable

from buyer.client.ledger import DEFAULT_SESSION, Charge, Ledger
from catalogue import limits
from catalogue.identity import parse_address
from catalogue.money import fold_address
from catalogue.resolve.intent import Intent
from catalogue.resolve.plan import Candidate, Code, NearMiss, Objection, Plan
from catalogue.service import Catalogue

_NEAR_MISSES = 5


def within_budget(resolve: Callable[[Intent], Plan], intent: Intent, ledger: Ledger) -> Plan:
    plan = resolve(intent)
    if not any(ledger.shortfalls([_charge(candidate) for candidate in plan.candidates])):
        return plan
    plan = resolve(intent.model_copy(update={"limit": limits.CANDIDATES}))
    judged = list(zip(plan.candidates, ledger.shortfalls(list(map(_charge, plan.candidates))), strict=True))
    missed = [
        NearMiss(
            tool_id=c.tool_id,
            url=c.url,
            description=c.description,
            reasons=[Objection(code=Code.BUDGET_EXCEEDED, note=why)],
        )
        for c, why in judged
        if why
    ]
    plan.candidates = [candidate for candidate, why in judged if not why][: intent.limit]
    plan.selected, plan.rejected = next(iter(plan.candidates), None), (missed + plan.rejected)[:_NEAR_MISSES]
    plan.eligible -= len(missed)
    plan.rejected_counts |= {Code.BUDGET_EXCEEDED: len(missed)} if missed else {}
    if missed and not plan.selected:
        plan.why_none = f"What matches the need is over budget. {missed[0].reasons[0].note}"
    return plan


def _charge(candidate: Candidate) -> Charge:
    names = parse_address(candidate.url).host, candidate.url, candidate.provider, candidate.tool_id, candidate.category
    return Charge(*names, candidate.route.network, fold_address(candidate.route.asset), int(candidate.route.max_cost))


def affordable_plan(catalogue: Catalogue, intent: Intent, session: str = DEFAULT_SESSION) -> Plan:
    """A catalogue's own database is also the ledger of those who buy through it."""
    if intent.profile is None or catalogue.store_is_away:
        return catalogue.resolve(intent)
    return within_budget(
        catalogue.resolve, intent, Ledger(catalogue.database, intent.profile.policy, catalogue.clock, session)
    )
