"""Budgets. An amount is reserved before anything is signed, and stays held until the chain says what became of it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from buyer.client.reports import Reports
from buyer.errors import BuyError, BuyErrorCode
from catalogue.base.clock import DAY, HOUR, Clock
from catalogue.base.wire import Reply
from catalogue.intent.budget import Remainder
from catalogue.intent.intent import Intent, StandingProfile
from catalogue.intent.policy import Policy
from catalogue.intent.profile import Profile
from catalogue.model.address import parse_address
from catalogue.model.capability import Capability
from catalogue.model.payment.money import price_text, stablecoin
from catalogue.model.plan import Offer
from catalogue.store.buying.ledger import Spend, add_spend, has_handed_over, held_amount, settle_spend, spends_of
from catalogue.store.db.database import Connection, Database, StoreError

DEFAULT_SESSION = "default"
_SPANS = {"hourly": HOUR, "daily": DAY}


class Charge(NamedTuple):
    """What a spend is counted under. Each field but the last three names a budget scope."""

    merchant: str
    resource: str
    provider: str
    tool: str
    category: str | None
    network: str
    asset: str
    amount: int

    @classmethod
    def of(cls, capability: Capability, route: int) -> "Charge":
        option = capability.options[route]
        names = capability.host, capability.url, capability.provider, capability.tool_id, capability.category
        return cls(*names, option.network, option.asset, option.amount)

    @classmethod
    def of_offer(cls, offer: Offer) -> "Charge":
        names = parse_address(offer.url).host, offer.url, offer.provider, offer.tool_id, offer.category
        return cls(*names, offer.route.network, offer.route.asset, int(offer.route.max_cost))

    def name_in(self, scope: str) -> str | None:
        return None if scope == "agent" else getattr(self, scope)


class Usage(Reply):
    """`name` is which merchant, resource, provider, tool or category. `held` is not yet settled."""

    scope: str
    name: str | None
    window: str
    limit: str
    spent: str
    held: str
    left: str


class Allowance:
    """What the budgets had left at one moment, less the charges taken from it since. It reserves nothing."""

    def __init__(self, scopes: list[str], left: Callable[[str, str | None], int]) -> None:
        self._scopes, self._left = scopes, cache(left)
        self._taken: Counter[tuple[str, str | None]] = Counter()

    def take(self, charge: Charge) -> bool:
        """False, with nothing taken, if some budget cannot cover it."""
        budgets = [(scope, charge.name_in(scope)) for scope in self._scopes]
        if any(self._taken[budget] + charge.amount > self._left(*budget) for budget in budgets):
            return False
        self._taken.update(dict.fromkeys(budgets, charge.amount))
        return True


@dataclass(frozen=True)
class Ledger:
    """One agent's spending, summed against its policy's budgets."""

    database: Database
    policy: Policy
    clock: Clock
    session: str = DEFAULT_SESSION

    def reserve(self, connection: Connection, operation_id: str, charge: Charge) -> None:
        """Within a write, where writers take turns: every window is summed afresh, so two cannot share a remainder."""
        if has_handed_over(connection):
            raise StoreError(f"The ledger has moved from {self.database.name} to your data folder. Start again.")
        if over := self._short(self._rows(connection), charge):
            raise BuyError(BuyErrorCode.POLICY_REJECTED, over, ["budgets"])
        named = {name: value for name, value in charge._asdict().items() if name != "amount"}
        counted = {"agent": self.policy.agent_id, "session": self.session, "counted_at": self.clock()}
        add_spend(connection, named | counted | {"operation_id": operation_id, "reserved": str(charge.amount)})

    def settle(self, connection: Connection, operation_id: str, charged: int) -> None:
        """The charge counts from now, since a merchant may settle late."""
        settle_spend(connection, operation_id, charged, self.clock())

    def shortfalls(self, charges: list[Charge]) -> list[str | None]:
        """For each, which budget could not cover it."""
        with self.database.read() as connection:
            rows = self._rows(connection)
        return [self._short(rows, charge) for charge in charges]

    def allowance(self) -> Allowance:
        with self.database.read() as connection:
            rows = self._rows(connection)
        scopes = [scope for scope, windows in self.policy.budgets.scopes.items() if windows.amounts]
        return Allowance(scopes, lambda scope, name: min(int(usage.left) for usage in self._usage(rows, scope, name)))

    def held(self, network: str, asset: str) -> int:
        with self.database.read() as connection:
            return held_amount(connection, network, asset)

    def charges_by(self, tool_id: str) -> list[str]:
        """The ids of the last day's operations that this tool charged for, or still may, newest first."""
        with self.database.read() as connection:
            rows = spends_of(connection, self.policy.agent_id, self.clock() - DAY, None)
        own = [row for row in rows if row.tool == tool_id and row.charged != "0"]
        return [row.operation_id for row in sorted(own, key=lambda row: -row.counted_at)]

    def usage(self) -> list[Usage]:
        with self.database.read() as connection:
            rows = self._rows(connection)
        return [
            usage
            for scope in self.policy.budgets.scopes
            for name in ([None] if scope == "agent" else sorted({getattr(row, scope) or "" for row in rows}))
            for usage in self._usage(rows, scope, name)
        ]

    def remainders(self) -> list[Remainder]:
        """The budgets that have been drawn on, tightest first."""
        drawn_on = [usage for usage in self.usage() if usage.left != usage.limit]
        drawn_on.sort(key=lambda usage: int(usage.left))
        stated = (usage.model_dump(include={"scope", "name", "window", "left"}) for usage in drawn_on)
        return [Remainder.model_validate(remainder) for remainder in stated]

    def left_in_words(self) -> str | None:
        """Of the tightest of the agent's overall budgets."""
        overall = (usage for usage in self.usage() if usage.scope == "agent")
        tightest, asset = min(overall, key=lambda usage: int(usage.left), default=None), self.policy.assets[0]
        if tightest is None:
            return None
        return f"{price_text(asset.network, asset.address, int(tightest.left))} ({tightest.window})"

    @property
    def reports(self) -> Reports:
        return Reports(self.database, self.policy.agent_id, self.clock)

    def recall(self, intent: Intent, *, with_reports: bool = True) -> Intent:
        """The intent within what is left of the budgets, and without the APIs that the agent has reported."""
        has_budgets = bool(self.policy.budgets.amounts_in_every_scope)
        within = intent.with_budgets_left(self.remainders() if has_budgets else [])
        return within.without(self.reports.set_aside()) if with_reports else within

    def _short(self, rows: list[Spend], charge: Charge) -> str | None:
        for scope in self.policy.budgets.scopes:
            for usage in self._usage(rows, scope, charge.name_in(scope)):
                if charge.amount > int(usage.left):
                    budget = f"The {usage.window} budget of this {scope}"
                    return f"{budget} has {usage.left} left of {usage.limit}, not {charge.amount}."
        return None

    def _usage(self, rows: list[Spend], scope: str, name: str | None) -> Iterator[Usage]:
        windows, now = self.policy.budgets.scopes[scope].amounts, self.clock()
        own = [row for row in rows if scope == "agent" or getattr(row, scope) == name] if windows else []
        for window, limit in windows.items():
            within = [row for row in own if row.session == self.session] if window == "session" else own
            since = now - _SPANS[window] if window in _SPANS else 0
            spent = sum(int(row.charged) for row in within if row.charged is not None and row.counted_at > since)
            held = sum(int(row.reserved) for row in within if row.charged is None)
            figures = {"limit": limit, "spent": spent, "held": held, "left": max(0, limit - spent - held)}
            yield Usage(scope=scope, name=name, window=window, **{key: str(value) for key, value in figures.items()})

    def _rows(self, connection: Connection) -> list[Spend]:
        """Only spends in this policy's unit: amounts in different units are never added."""
        has_session_budget = any(windows.session is not None for windows in self.policy.budgets.scopes.values())
        session = self.session if has_session_budget else None
        rows = spends_of(connection, self.policy.agent_id, self.clock() - DAY, session)
        units = {_unit(asset.network, asset.address) for asset in self.policy.assets}
        return [row for row in rows if _unit(row.network, row.asset) in units]


def under_budgets(
    profile: Profile | None,
    open_ledger: Callable[[], Database],
    clock: Clock,
    session: str = DEFAULT_SESSION,
    *,
    is_shared: bool = False,
) -> StandingProfile:
    """`open_ledger` is called only for a plan under a policy. Reports move no surface that `is_shared`."""

    def recall(intent: Intent, policy: Policy) -> Intent | None:
        try:
            return Ledger(open_ledger(), policy, clock, session).recall(intent, with_reports=not is_shared)
        except StoreError:
            return None

    return StandingProfile(profile, recall)


def _unit(network: str, asset: str) -> object:
    return coin.decimals if (coin := stablecoin(network, asset)) else (network, asset)
