"""All that the client holds: the signer, the policy, the ledger, its own RPCs and the owner's say."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import cached_property

from buyer.client.caller import require_caller
from buyer.client.ledger import DEFAULT_SESSION, Ledger
from buyer.errors import BuyError, BuyErrorCode
from buyer.evm.chain import Networks
from buyer.evm.signers import Signer
from buyer.evm.transactions import GasCap, Sender
from catalogue.base import limits
from catalogue.base.clock import Clock, system_clock
from catalogue.base.jsontext import Json
from catalogue.base.wire import Reply
from catalogue.gates.gates import Gates
from catalogue.gates.rules import Listed
from catalogue.intent.profile import SpendingProfile
from catalogue.model.capability import Capability
from catalogue.model.plan import GateCode, Objection
from catalogue.store.db.database import Database


class ApprovalRequest(Reply):
    """`summary` is for a person to read, and `details` for a program."""

    kind: str
    summary: str
    details: Json


# Only the async client awaits an answer.
Approve = Callable[[ApprovalRequest], bool | Awaitable[bool]]


@dataclass(frozen=True)
class BuyerContext:
    """`wait_seconds` is how long to wait for the chain before answering that something is still pending.

    `proof_seconds` takes its place for a purchase whose proof depends on the chain.
    """

    database: Database
    profile: SpendingProfile
    unlock: Callable[[], Signer]
    networks: Networks
    approve: Approve | None = None
    session: str = DEFAULT_SESSION
    clock: Clock = system_clock
    gas_cap: GasCap = field(default_factory=GasCap)
    wait_seconds: float = 15
    proof_seconds: float = limits.PAID_SECONDS

    @property
    def agent(self) -> str:
        return self.profile.policy.agent_id

    @cached_property
    def signer(self) -> Signer:
        return self.unlock()

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.database, self.profile.policy, self.clock, self.session)

    def sender(self, network: str) -> Sender:
        return Sender(self.signer, self.networks.paying(network), self.gas_cap, self.wait_seconds)

    def require_limit(self) -> None:
        if self.profile.policy.most_for_one_call is None:
            said = "Buying needs a spending limit. Set maxPerRequest or a budget in the profile's policy."
            raise BuyError(BuyErrorCode.POLICY_REJECTED, said, ["maxPerRequest", "budgets"])

    def require_unblocked(self, url: str) -> None:
        """Gates see a route's listed URL, and the policy may block one call of it."""
        bare = url.lower().partition("?")[0].rstrip("/")
        if not Listed.of(self.profile.policy.resources.block or (), allow=False)((url.lower(), bare, f"{bare}/")):
            code = GateCode.RESOURCE_NOT_ALLOWED
            raise BuyError(BuyErrorCode.POLICY_REJECTED, f"{code} (The URL that it calls is blocked.)", [code.value])

    def route_through(self, gates: Gates, capability: Capability) -> int:
        route, objections = gates.check(capability, self.clock())
        if route is None:
            raise refusal_for(objections)
        return route

    def ask(self, request: ApprovalRequest) -> None:
        """Asks the approval hook, if there is one. Anything but True is a refusal."""
        require_caller()
        if self.approve and self.approve(request) is not True:
            raise BuyError(BuyErrorCode.NOT_APPROVED, "The owner did not approve it.")
        require_caller()


def refusal_for(objections: list[Objection]) -> BuyError:
    own_codes = {
        GateCode.SCHEME_INCOMPATIBLE: BuyErrorCode.SCHEME_INCOMPATIBLE,
        GateCode.NETWORK_INCOMPATIBLE: BuyErrorCode.NETWORK_INCOMPATIBLE,
        GateCode.INPUT_INVALID: BuyErrorCode.INPUT_INVALID,
    }
    said = "; ".join(f"{objection.code} ({objection.message})" for objection in objections)
    return BuyError(
        own_codes.get(objections[0].code, BuyErrorCode.POLICY_REJECTED), said, [o.code.value for o in objections]
    )
