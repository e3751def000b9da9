"""An intent, parsed strictly: a restriction that silently disappears is worse than an error."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationError

from catalogue.base import limits
from catalogue.base.errors import InputError
from catalogue.base.jsontext import Json, JsonError, parse_strict
from catalogue.base.wire import Fault, Strict, faults
from catalogue.intent.budget import Remainder
from catalogue.intent.constraints import Constraints
from catalogue.intent.policy import Policy
from catalogue.intent.profile import Profile
from catalogue.intent.values import Omittable


class InvalidIntent(InputError):
    def __init__(self, found: list[Fault]) -> None:
        super().__init__("; ".join(map(str, found)))
        self.faults = found


def _has_words(need: str) -> str:
    if not need.strip():
        raise ValueError("must say what is needed")
    return need


def _is_json(value: Json | None) -> Json | None:
    try:
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except (TypeError, ValueError):
        raise ValueError("must hold only JSON values and whole Unicode characters") from None
    return value


JsonInput = Annotated[Json | None, AfterValidator(_is_json)]
Prefer = Literal["match", "price", "latency"]


Need = Annotated[str, Field(max_length=limits.NEED_CHARS), AfterValidator(_has_words)]


class Intent(Strict):
    need: Need = Field(
        description="One job in a few English words: the action and its subject. Put particular values in `input`.",
        examples=["weather forecast"],
    )
    input: JsonInput = Field(None, description="Checked against each candidate's declared schema.")
    constraints: Constraints = Field(default_factory=Constraints)
    limit: int = Field(5, ge=1, le=limits.CANDIDATES, description="How many candidates, and how many possible matches.")
    prefer: Prefer = Field("match", description="What orders the candidates. It never promotes a possible match.")
    profile: Omittable[Profile] = Field(None, description="A standing policy, which this intent can only narrow.")
    budgets_left: Omittable[Annotated[list[Remainder], Field(max_length=limits.LIST_ENTRIES)]] = Field(
        None, description="What is left of the profile's budgets, from a caller that keeps its own ledger."
    )

    def without(self, tool_ids: list[str]) -> Self:
        if not tool_ids:
            return self
        blocked = [*(self.constraints.blocked_tools or ()), *tool_ids][: limits.LIST_ENTRIES]
        return self.model_copy(update={"constraints": self.constraints.model_copy(update={"blocked_tools": blocked})})

    def with_budgets_left(self, remainders: list[Remainder]) -> Self:
        """`remainders` come tightest first, since only so many are kept."""
        return self.model_copy(update={"budgets_left": remainders[: limits.LIST_ENTRIES]})


def parse_intent(document: Any) -> Intent:
    try:
        return Intent.model_validate(document)
    except ValidationError as error:
        raise InvalidIntent(faults(error, Intent)) from None


def intent_from_bytes(body: bytes) -> Intent:
    try:
        return parse_intent(parse_strict(body.decode("utf-8-sig")))
    except (JsonError, UnicodeDecodeError) as error:
        raise InvalidIntent([Fault(field="", message=f"the body is not valid JSON: {error}")]) from None


def parse_constraints(stated: Json) -> Constraints:
    """From parameters or flags, where None means that one was not given."""
    try:
        return Constraints.model_validate({key: value for key, value in stated.items() if value is not None})
    except ValidationError as error:
        raise InvalidIntent(faults(error, Constraints)) from None


def under_profile(intent: Intent, profile: Profile | None) -> Intent:
    if profile and intent.profile:
        raise InvalidIntent(
            [Fault(field="profile", message="a profile is already in force; narrow it with constraints")]
        )
    return intent.model_copy(update={"profile": profile}) if profile else intent


@dataclass(frozen=True)
class StandingProfile:
    """What binds every plan of one surface. `recall` adds what the ledger knows, or gives None if it cannot be read."""

    profile: Profile | None = None
    recall: Callable[[Intent, Policy], Intent | None] | None = None

    def bind(self, intent: Intent, *, for_stranger: bool = False, is_away: bool = False) -> tuple[Intent, list[str]]:
        """The intent under the profile, its budgets and its agent's reports, with any notices for its plan.

        An intent that states `budgetsLeft` is taken at its word. The ledger is not read for a stranger's own profile,
        or a guessed agent id would show the operator's spending. Nor is a store that `is_away` asked again.
        """
        has_strangers_profile = for_stranger and intent.profile is not None
        intent = under_profile(intent, self.profile)
        policy = intent.profile.policy if intent.profile else None
        if self.recall is None or policy is None or intent.budgets_left is not None or has_strangers_profile:
            return intent, []
        if recalled := None if is_away else self.recall(intent, policy):
            return recalled, []
        notice = "The ledger cannot be read just now, so this plan does not allow for what has been spent."
        return intent, [notice] if policy.budgets.amounts_in_every_scope else []
