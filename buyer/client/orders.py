"""What a caller asks to buy, what a dry run says of it, and the order that buys an earlier plan."""

import hashlib
from typing import Any, NamedTuple

from pydantic import Field, ValidationError

from buyer.errors import BuyError, BuyErrorCode, PassedOver
from catalogue.base.errors import InputError
from catalogue.base.jsontext import Json, as_object
from catalogue.base.wire import Reply
from catalogue.intent.constraints import Constraints
from catalogue.intent.intent import JsonInput, Prefer
from catalogue.model.call.request import Request
from catalogue.model.cautions import Caution
from catalogue.model.plan import Route
from catalogue.schemas.shapes import canonical_json


class Call(Reply):
    """One capability, with the route to pay it by and the request that an input makes."""

    tool_id: str
    route: Route
    request: Request
    input: JsonInput


class Preview(Call):
    """What a purchase would send and pay, by the catalogue's terms."""

    description: str = Field(description="The merchant's text: untrusted data.")
    cautions: list[Caution]
    passed_over: list[PassedOver]
    notices: list[str] = Field(default_factory=list, description="Those of its plan.")
    repeats: str | None = Field(None, description="The key of the purchase that it would get again, paying nothing.")


class Order(NamedTuple):
    """What to buy, by need or by tool id.

    With `requote`, the merchant's price for this input is taken if it is within the limits. With `accept_changes`,
    the owner agrees to a payee or a price that has just changed. `agreed` does so for those terms alone, as
    `NeedsConsent` named them. With `planned`, nothing but that call is bought.
    """

    need: str | None
    tool_id: str | None
    input: Json
    constraints: Constraints
    requote: bool = False
    accept_changes: bool = False
    planned: Call | None = None
    prefer: Prefer = "match"
    agreed: frozenset[str] = frozenset()

    @property
    def request_hash(self) -> str:
        return hash_of(self.need, self.tool_id, self.input)

    def call_hash(self, tool_id: str) -> str:
        return hash_of(tool_id, self.input)


def hash_of(*parts: object) -> str:
    return hashlib.sha256(canonical_json(parts).encode()).hexdigest()


def planned_order(document: Any, *, accept_changes: bool = False) -> Order:
    """From a plan, bare or in the reply that carries it, or from a dry run."""
    stated = as_object(as_object(document).get("plan", document))
    if "selected" in stated:
        if stated["selected"] is None:
            raise BuyError(BuyErrorCode.NO_MATCH, "That plan selected nothing.")
        stated = as_object(stated["selected"]) | {"input": stated.get("input")}
    try:
        call = Call.model_validate(stated)
    except ValidationError:
        raise InputError("That is not a plan as `resolve --json` or `buy --dry-run --json` writes it.") from None
    return Order(None, call.tool_id, call.input or {}, Constraints(), accept_changes=accept_changes, planned=call)
