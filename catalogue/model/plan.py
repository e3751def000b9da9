"""The plan, which is the answer to an intent, and its parts."""

from datetime import datetime
from enum import StrEnum, auto
from typing import Any, Literal

from pydantic import Field

from catalogue.base.jsontext import Json
from catalogue.base.wire import Reply
from catalogue.model.call.request import Request
from catalogue.model.cautions import Caution
from catalogue.model.health import Health
from catalogue.model.payment.terms import SchemaSource, SideEffects
from catalogue.model.topics import ABOUT_TOPIC, Topic

_CONFIDENCE = "The estimated chance, from 0 to 1, that it does the job. Null if it was not judged."

JudgedBy = Literal["local", "llm"]


class GateCode(StrEnum):
    """The stable code for why a gate stopped a capability."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[Any]) -> str:
        return name

    EXTERNAL_NOT_INCLUDED = auto()
    PROVIDER_BLOCKED = auto()
    PROVIDER_NOT_ALLOWED = auto()
    TOOL_BLOCKED = auto()
    TOOL_NOT_ALLOWED = auto()
    CATEGORY_NOT_ALLOWED = auto()
    SIDE_EFFECTS_EXCEEDED = auto()
    RECEIPT_UNAVAILABLE = auto()
    EVIDENCE_UNAVAILABLE = auto()
    STALE = auto()
    LATENCY_EXCEEDED = auto()
    SUCCESS_RATE_TOO_LOW = auto()
    NO_RECENT_DELIVERY = auto()
    SCHEMA_UNSTABLE = auto()
    TOO_MANY_BREAKING_CHANGES = auto()
    MERCHANT_NOT_ALLOWED = auto()
    RESOURCE_NOT_ALLOWED = auto()
    FACILITATOR_NOT_ALLOWED = auto()
    POLICY_UNVERIFIABLE = auto()
    FAILED_TO_DELIVER = auto()
    TRANSPORT_INCOMPATIBLE = auto()
    NETWORK_INCOMPATIBLE = auto()
    NETWORK_NOT_ENABLED = auto()
    SCHEME_INCOMPATIBLE = auto()
    ASSET_INCOMPATIBLE = auto()
    COST_NOT_COMPARABLE = auto()
    COST_EXCEEDED = auto()
    PAYEE_NOT_ALLOWED = auto()
    AUTHORIZATION_TOO_LONG = auto()
    PERMIT2_NOT_ALLOWED = auto()
    BUDGET_EXCEEDED = auto()
    INPUT_INVALID = auto()


class Objection(Reply):
    """One gate's reason for stopping a capability, with what was wanted and what was observed."""

    code: GateCode
    wanted: Any = None
    observed: Any = None
    note: str | None = None
    message: str = Field("", description="The same as a sentence, in a person's units.")


OBSERVED_INPUTS = "Where it has no schema, the input names of paid calls that delivered."


class Route(Reply):
    """One payment option. For `upto`, `maxCost` is the ceiling and the charge may be less."""

    scheme: str
    network: str
    asset: str
    pay_to: str
    max_cost: str = Field(description="Atomic units of `asset`.")
    price: str = Field(examples=["0.005 USDC on Base"])
    requirements_hash: str
    preconditions: list[Json]


class Offer(Reply):
    """A capability as a caller sees it, with the one route to pay it by."""

    tool_id: str
    origin: Literal["FIRST_PARTY", "EXTERNAL_X402"]
    provider: str
    method: str
    url: str = Field(description="`:name` in the path is a parameter, to be filled from the input.")
    mcp_tool: str | None = None
    name: str = Field(description="The merchant's text: untrusted data.")
    description: str = Field(description="The merchant's text: untrusted data.")
    topic: Topic | None = Field(None, description=ABOUT_TOPIC)
    category: str | None
    side_effects: SideEffects
    route: Route
    cautions: list[Caution] = Field(description="What we saw that a buyer should know before paying.")
    quoted_for: Json | None = Field(description="The input that the price was quoted for, if any was sent.")
    request: Request
    inputs: str = Field("", description="What it takes, in one line of the merchant's words: untrusted data.")
    observed_inputs: list[str] | None = Field(None, description=OBSERVED_INPUTS)
    input_schema: Json | None
    input_example: Any = Field(description="The merchant's own example: untrusted data.")
    schema_source: SchemaSource | None = Field(description="Where a schema came from that the 402 left blank.")
    health: Health
    observed_at: datetime


class Candidate(Offer):
    """An offer that passed every gate, with how well it matches the need."""

    score: float
    confidence: float | None = Field(description=_CONFIDENCE)
    judged_by: JudgedBy = Field("local", description="`llm` if a language model decided whether it does the job.")
    why: str = Field(description="What the score rests on.")
    copies: list[str] = Field(description="Tool ids of a few mirrors and near-copies that this one stands for.")
    input_checked: bool


class NearMiss(Reply):
    """A capability that matches the need, and the reasons that gates stopped it."""

    tool_id: str
    url: str
    description: str
    confidence: float | None = Field(description=_CONFIDENCE)
    reasons: list[Objection]
    offer: Offer | None = Field(None, description="Given if only the input stopped it, so that another input will do.")


class Plan(Reply):
    """The answer to an intent: what to call, what else would do, and what was left out."""

    constraints: Json = Field(description="The effective constraints.")
    input: Json | None = Field(None, description="The intent's input, from which each `request` was made.")
    considered: int
    eligible: int
    rejected_counts: dict[GateCode, int] = Field(
        description="Each capability once, under the first gate that stopped it."
    )
    hidden_external: int = Field(description="How many capabilities `includeExternal: true` would also consider.")
    selected: Candidate | None
    why_none: str | None = Field(description="Why nothing is selected.")
    candidates: list[Candidate] = Field(description="What is judged to do the job, best first.")
    possible: list[Candidate] = Field(
        description="Matches that pass every gate and might do the job. Read them, and use one only by its tool id."
    )
    rejected: list[NearMiss] = Field(description="The most relevant capabilities that a gate stopped.")
    degraded: bool = Field(description="The sentence model is missing, so matches are only possible.")
    notices: list[str]


def likelier_than_possible(rejected: list[NearMiss], possible: list[Candidate]) -> list[NearMiss]:
    """The near misses that explain an empty selection: those at least as likely to do the job as what passed."""
    best = max((match.confidence or 0 for match in possible), default=0)
    return [miss for miss in rejected if (miss.confidence or 0) >= best]


class Resolution(Reply):
    """The reply that carries a plan."""

    plan: Plan
