"""The record of one run: an intent's calls, or a merchant's charge."""

import secrets
from typing import Literal

from pydantic import Field

from buyer.errors import BuyError, BuyErrorCode
from buyer.evm.transactions import Sent
from buyer.journal import Operation
from buyer.mandates.mandate import Mandate
from buyer.mandates.wire import ContractCall
from catalogue.base.jsontext import Json
from catalogue.intent.values import PolicyAmount


class Run(Operation):
    """Its owner is the mandate. Its steps are reserved, signed for each call, clearing, and settled."""

    KIND = "run"

    summary: str
    content_hash: str
    network: str
    wallet: str
    calls: list[ContractCall]
    declared: PolicyAmount
    deadline: int = Field(description="No call is signed after it.")
    window: int = 0
    sent: list[Sent] = Field(default_factory=list, description="One for each call, in order.")
    clearing: list[Sent] = Field(default_factory=list, description="Those that set allowances back to zero.")
    stopped: tuple[BuyErrorCode, str] | None = None
    charged: PolicyAmount = 0
    obstacle: str = Field("", exclude=True, description="What kept it open just now. It is not stored.")

    @classmethod
    def only_clearing(cls, mandate: Mandate) -> "Run":
        """A run with no calls of its own. It uses none of the mandate's limits."""
        return cls(
            owner=mandate.id,
            key=f"clearing:{secrets.token_hex(8)}",
            summary="Set the allowances to zero",
            content_hash="",
            network=mandate.network,
            wallet=mandate.wallet,
            calls=[],
            declared=0,
            deadline=0,
        )

    @property
    def has_calls_left(self) -> bool:
        return sum(sent.state == "succeeded" for sent in self.sent) < len(self.calls)

    @property
    def error(self) -> BuyError | None:
        """Why it has not succeeded."""
        if self.is_open:
            said = "The run is not finished, and may hold an allowance. Repeat the same request: nothing is paid twice."
            return BuyError(BuyErrorCode.SETTLEMENT_PENDING, f"{self.obstacle} {said}".strip(), outcome=self)
        return BuyError(*self.stopped, outcome=self) if self.stopped else None

    @property
    def status(self) -> Literal["pending", "failed", "succeeded"]:
        return "pending" if self.is_open else "failed" if self.stopped else "succeeded"

    @property
    def began(self) -> int:
        return int(self.steps[0].at.timestamp())

    def why_ended(self, mandate: Mandate, now: int) -> BuyError | None:
        """Why none of its calls may be sent any more."""
        try:
            mandate.require_live(now)
        except BuyError as error:
            return error
        if now > self.deadline:
            return BuyError(BuyErrorCode.INTENT_EXPIRED, "The run was interrupted for too long to go on.")
        return None

    def shown(self) -> Json:
        return {
            "id": self.id,
            "mandate_id": self.owner,
            "key": self.key,
            "at": self.began,
            "summary": self.summary,
            "status": self.status,
            "charged": str(self.charged),
            "transactions": [{"hash": sent.hash, "state": sent.state} for sent in self.sent + self.clearing],
        }
