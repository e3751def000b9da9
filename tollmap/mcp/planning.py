"""`tollmap_resolve`: plans for one need or a whole errand, cut to what a model needs to choose."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Annotated, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from buyer.client.ledger import Charge, Ledger
from catalogue.base import limits
from catalogue.base.jsontext import Json
from catalogue.base.wire import Strict
from catalogue.intent.compose import narrowed
from catalogue.intent.constraints import Constraints
from catalogue.intent.intent import Intent, JsonInput, Need, Prefer
from catalogue.intent.profile import Profile
from catalogue.model.payment.money import canonical_network, fold_address, price_text
from catalogue.model.plan import Candidate, NearMiss, Plan, Route
from tollmap.mcp.matches import Match, match_of, near_miss, with_request
from tollmap.mcp.sources import Source
from tollmap.mcp.tools import Told, Tool

_ABOUT = (
    "Find the paid API for each need. Costs nothing. Put a whole errand in `needs`. Word a need as one job, such as "
    '"weather forecast", and put its values in `input`. `selected` probably does the job. `possible` might: use one '
    "only if it does the same action on the same subject. In `inputs`, * marks a required name. Inputs fill :name in "
    "the URL, and the rest go in a GET's query or a POST's JSON body. If your keys differ, even for a near miss, "
    "rename them: there is no need to ask again."
)
_USUAL_LIMIT = 5
_SURE = 0.9
_MISSES_SHOWN = 2
# A match with less than this share of the best one's confidence is not worth its words.
_LEAST_SHARE = 0.2


class Step(Strict):
    need: Need
    input: JsonInput = None
    constraints: Constraints = Field(default_factory=Constraints)


class Errand(Strict):
    needs: Annotated[list[Step], Field(min_length=1, max_length=limits.NEEDS_AT_ONCE)] | None = None
    need: Need | None = Field(None, description="For one need, in place of needs.")
    input: JsonInput = None
    constraints: Constraints = Field(default_factory=Constraints, description="For every need.")
    limit: int | None = Field(None, ge=1, le=limits.CANDIDATES, description="To see more matches.")
    prefer: Prefer = "match"

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if (self.need is None) == (self.needs is None):
            raise ValueError("Give either need or needs.")
        if self.needs and self.input is not None:
            raise ValueError("With needs, give each need its own input.")
        return self


class Planned(Told):
    """One need's plan. `selected` is there even when it is null."""

    need: str | None = None
    selected: Annotated[str | None, Field(json_schema_extra={"type": ["string", "null"]})] = None
    why_none: str | None = None
    candidates: list[Match] | None = None
    possible: list[Match] | None = None
    near_misses: list[Match] | None = None
    constraints: Json | None = None
    untrusted: Json | None = None

    @model_serializer(mode="wrap")
    def _with_selected(self, serialise: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        stated = serialise(self)
        return stated if "plans" in stated else {"selected": None} | stated


class PlannedErrand(Planned):
    """With `needs` there are `plans` and a `total`. With one `need` it is itself the plan."""

    plans: list[Planned] | None = None
    total: str | None = Field(None, description="The most that all that is selected can cost.")
    budget_left: str | None = None
    is_over_budget: bool | None = None


def resolve_tool(source: Source, profile: Profile | None, ledger: Ledger | None) -> Tool:
    def plan_of(step: Step, errand: Errand) -> Plan:
        wanted = narrowed(errand.constraints, step.constraints).reaching_external()
        limit = errand.limit or _USUAL_LIMIT
        return source.resolve(
            Intent(need=step.need, input=step.input, limit=limit, prefer=errand.prefer, constraints=wanted)
        )

    def resolve(errand: Errand) -> Planned:
        steps = errand.needs or [Step(need=errand.need or "", input=errand.input)]
        with ThreadPoolExecutor(len(steps)) as threads:  # side by side, since each may wait for a probe
            later = [threads.submit(copy_context().run, plan_of, step, errand) for step in steps[1:]]
            plans = [plan_of(steps[0], errand), *(plan.result() for plan in later)]
        told = [_told(plan, is_whole=errand.limit is not None) for plan in plans]
        if errand.needs is None:
            lists = {name: getattr(told[0], name) or [] for name in ("candidates", "possible", "near_misses")}
            return told[0].model_copy(update=lists | {"constraints": plans[0].constraints})
        for step, one in zip(steps, told, strict=True):
            one.need = step.need
        selected = [plan.selected for plan in plans if plan.selected]
        is_over = ledger is not None and not all(map(ledger.allowance().take, map(Charge.of_offer, selected)))
        left = ledger.left_in_words() if ledger else None
        total = _total([offer.route for offer in selected])
        return PlannedErrand(plans=told, total=total, budget_left=left, is_over_budget=is_over or None)

    return Tool("tollmap_resolve", "Find APIs", _ABOUT, Errand, PlannedErrand, resolve, profile=profile)


def _told(plan: Plan, *, is_whole: bool) -> Planned:
    candidates, possible, misses = (plan.candidates, plan.possible, plan.rejected) if is_whole else _worth_reading(plan)
    shown = [with_request(one) if one is candidates[0] else match_of(one, one.confidence) for one in candidates]
    return Planned(
        selected=plan.selected and plan.selected.tool_id,
        why_none=plan.why_none,
        candidates=shown or None,
        possible=[match_of(one, one.confidence) for one in possible] or None,
        near_misses=list(map(near_miss, misses)) or None,
        untrusted={"notices": plan.notices} if plan.notices else None,  # a mended spelling is a merchant's word
    )


def _worth_reading(plan: Plan) -> tuple[list[Candidate], list[Candidate], list[NearMiss]]:
    """Fewer matches, the surer the best one is. A near miss counts only if it is as likely as one that is shown."""
    callable_matches: list[Candidate | NearMiss] = [*plan.candidates, *plan.possible]
    callable_matches += [miss for miss in plan.rejected if miss.offer]
    floor = _LEAST_SHARE * max((one.confidence or 0 for one in callable_matches), default=0)
    takes_the_input = plan.selected is not None and plan.selected.input_checked and not plan.selected.cautions
    if plan.selected is None:
        room = _USUAL_LIMIT - 1
    else:
        room = 1 if takes_the_input and (plan.selected.confidence or 0) >= _SURE else 3
    candidates = plan.candidates[:room]
    possible = [one for one in plan.possible if (one.confidence or 0) >= floor][: room - len(candidates)]
    least = min((one.confidence or 0 for one in candidates or possible), default=floor)
    misses = [
        miss for miss in plan.rejected if (miss.confidence or 0) >= least and not (takes_the_input and miss.offer)
    ]
    return candidates, possible, misses[:_MISSES_SHOWN]


def _total(routes: list[Route]) -> str:
    """Amounts of different tokens or networks are never added."""
    amounts: Counter[tuple[str, str]] = Counter()
    for route in routes:
        amounts[canonical_network(route.network), fold_address(route.asset)] += int(route.max_cost)
    return " and ".join(price_text(*token, amount) for token, amount in amounts.items()) or "nothing"
