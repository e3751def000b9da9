"""One mandate: what was approved, what is used, and whether a run still fits. Times are Unix seconds."""

import secrets
from fractions import Fraction
from typing import Literal

from pydantic import BaseModel, Field

from buyer.errors import BuyError, BuyErrorCode
from buyer.mandates.registry import RegisteredService
from buyer.mandates.wire import GrantIntent, MandateTerms, TokenAmount, Update, in_atomic_units, written
from catalogue.base.jsontext import Json
from catalogue.intent.values import PolicyAmount

DAY_SECONDS = 86_400
_LATEST_START_DAYS = 300
# A run that moves nothing is not counted, but it does cost gas, so a service may not fail without end.
_FAILURES_IN_A_ROW = 5

Ending = Literal["revoked", "released"]
MandateState = Literal["active", "revoked", "released", "expired"]


class MandateUsage(BaseModel):
    """In atomic units. A run that is still open counts at its declared spend."""

    runs: int = 0
    spent: PolicyAmount = 0


class Mandate(BaseModel):
    """`terms` stay as approved. The four limits after them are the ones in force, which an update raises."""

    id: str = Field(default_factory=lambda: f"mnd_{secrets.token_hex(12)}")
    kind: Literal["purchase", "mandate"]
    service: str
    wallet: str
    network: str
    token: str
    decimals: int
    valid_after: int
    terms: MandateTerms
    total_okrw: TokenAmount
    per_okrw: TokenAmount
    calls: int
    valid_until: int
    ended: Ending | None = None
    intents_applied: list[str] = Field(default_factory=list)
    used: MandateUsage = Field(default_factory=MandateUsage)
    window: int = 0
    used_in_window: MandateUsage = Field(default_factory=MandateUsage)
    failures: int = 0
    has_credential_from_key: bool = True
    unreported: dict[str, str] = Field(
        default_factory=dict,
        description="The ids of intents whose outcome nobody has received, by the hash of the URL that gave each.",
    )

    @classmethod
    def proposed(
        cls, intent: GrantIntent, service: RegisteredService, wallet: str, decimals: int, now: int
    ) -> "Mandate":
        terms = intent.mandate
        start = now if terms.valid_after is None else terms.valid_after
        if start > now + _LATEST_START_DAYS * DAY_SECONDS:
            raise BuyError(BuyErrorCode.INTENT_INVALID, f"mandate.valid_after is over {_LATEST_START_DAYS} days ahead.")
        for amount in terms.amounts:
            in_atomic_units(amount, decimals)
        return cls(
            kind=intent.action,
            service=service.id,
            wallet=wallet,
            network=service.network,
            token=service.token,
            decimals=decimals,
            valid_after=start,
            terms=terms,
            total_okrw=terms.total_okrw,
            per_okrw=terms.per_okrw,
            calls=1 if intent.action == "purchase" else terms.calls,
            valid_until=start + terms.days * DAY_SECONDS,
        )

    def atomic(self, tokens: Fraction) -> int:
        return in_atomic_units(tokens, self.decimals)

    @property
    def largest_run(self) -> int:
        """The most that one run may spend, in atomic units."""
        period = self.terms.period
        if period and period.max_spend_okrw is not None:
            return self.atomic(min(self.per_okrw, period.max_spend_okrw))
        return self.atomic(self.per_okrw)

    def state(self, now: int) -> MandateState:
        return self.ended or ("expired" if now >= self.valid_until else "active")

    def require_live(self, now: int) -> None:
        if (state := self.state(now)) != "active":
            raise BuyError(BuyErrorCode(f"MANDATE_{state.upper()}"), f"The mandate is {state}.")

    def require_room(self, amount: int, now: int) -> None:
        self.require_live(now)
        if now < self.valid_after:
            raise BuyError(BuyErrorCode.OUTSIDE_MANDATE, "The mandate has not started yet.")
        overruns = {
            "It is above the limit for one run.": amount > self.atomic(self.per_okrw),
            "No run is left.": self.used.runs >= self.calls,
            "It is above what is left of the total.": self.used.spent + amount > self.atomic(self.total_okrw),
            f"{_FAILURES_IN_A_ROW} runs in a row have failed.": self.failures >= _FAILURES_IN_A_ROW,
        }
        if why := next((why for why, is_over in overruns.items() if is_over), None):
            raise BuyError(BuyErrorCode.OVER_LIMIT, why)
        if period := self.terms.period:
            _, used = self.window_at(now)
            if period.max_runs is not None and used.runs >= period.max_runs:
                raise BuyError(BuyErrorCode.PERIOD_LIMIT, "No run is left in this period.")
            if period.max_spend_okrw is not None and used.spent + amount > self.atomic(period.max_spend_okrw):
                raise BuyError(BuyErrorCode.PERIOD_LIMIT, "It is above what is left for this period.")

    def take(self, amount: int, now: int) -> None:
        self.require_room(amount, now)
        self.window, self.used_in_window = self.window_at(now)
        self._count(self.window, 1, amount)

    def settle(self, window: int, taken: int, moved: int, *, had_effect: bool, cost_gas: bool) -> None:
        self._count(window, 0 if had_effect else -1, moved - taken)
        self.failures = 0 if had_effect else self.failures + cost_gas

    def widen(self, update: Update, now: int) -> None:
        self.require_live(now)
        if self.kind == "purchase":
            raise BuyError(BuyErrorCode.OUTSIDE_MANDATE, "A purchase cannot be changed.")
        total = self.total_okrw + update.add_total_okrw
        per = self.per_okrw if update.per_okrw is None else update.per_okrw
        if not self.atomic(self.per_okrw) <= self.atomic(per) <= self.atomic(total):
            bounds = f"from {written(self.per_okrw)} to {written(total)}"
            raise BuyError(BuyErrorCode.INTENT_INVALID, f"update.per_okrw must be {bounds}.")
        self.total_okrw, self.per_okrw, self.failures = total, per, 0
        self.calls += update.add_calls
        self.valid_until += update.add_days * DAY_SECONDS

    def shown(self, now: int) -> Json:
        window, used = self.window_at(now)
        facts = self.model_dump(
            mode="json", exclude={"intents_applied", "unreported", "has_credential_from_key"}, exclude_none=True
        )
        return facts | {"state": self.state(now), "window": window, "used_in_window": used.model_dump(mode="json")}

    def window_at(self, now: int) -> tuple[int, MandateUsage]:
        """A clock that is set back does not reopen an earlier window."""
        window = (now - self.valid_after) // self.terms.period.seconds if self.terms.period else 0
        return (window, MandateUsage()) if window > self.window else (self.window, self.used_in_window)

    def _count(self, window: int, runs: int, spent: int) -> None:
        for tally in [self.used, self.used_in_window] if window == self.window else [self.used]:
            tally.runs += runs
            tally.spent += spent
