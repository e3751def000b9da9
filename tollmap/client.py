"""The Python API, the same over a local database and a remote server."""

from collections.abc import Sequence
from contextlib import suppress
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from buyer.client.planning import affordable_plan, within_budget
from catalogue import limits
from catalogue.errors import InputError
from catalogue.history.dossier import Dossier
from catalogue.jsontext import Json
from catalogue.pages import Changes
from catalogue.resolve.constraints import Constraints
from catalogue.resolve.intent import Intent, parse_intent, under_profile
from catalogue.resolve.plan import Plan
from catalogue.resolve.policy import Profile, load_profile
from catalogue.service import Catalogue
from catalogue.store.database import Database, StoreError
from catalogue.terms import SideEffects
from catalogue.verdicts import Verdict
from tollmap.remote import RemoteCatalogue
from tollmap.settings import DEFAULT_DB

if TYPE_CHECKING:
    from buyer.client.purchaser import Purchaser
    from buyer.client.purchases import Purchase
    from buyer.mandates.steward import Accepted
    from tollmap.buying import Wallet


class Limits(TypedDict, total=False):
    """An intent's constraints."""

    max_cost: int | str
    asset: str
    networks: Sequence[str]
    schemes: Sequence[str]
    allowed_providers: Sequence[str]
    blocked_providers: Sequence[str]
    allowed_tools: Sequence[str]
    blocked_tools: Sequence[str]
    categories: Sequence[str]
    max_side_effects: SideEffects
    receipt_required: bool
    evidence_required: bool | Sequence[str]
    required_freshness_ms: int
    max_latency_ms: int
    min_success_rate: float
    require_stable_schema_for_ms: int
    max_breaking_changes_30d: int
    include_external: bool


class Client:
    def __init__(
        self,
        catalogue: Catalogue | RemoteCatalogue,
        profile: Profile | None = None,
        purchaser: "Purchaser | None" = None,
        wallet: "Wallet | None" = None,
    ) -> None:
        self._catalogue, self._profile, self._purchaser, self._wallet = catalogue, profile, purchaser, wallet

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._purchaser:
            self._purchaser.holder.database.close()
        (self._catalogue.database if isinstance(self._catalogue, Catalogue) else self._catalogue).close()

    def resolve(self, need: str, *, input: Json | None = None, limit: int = 5, **constraints: Unpack[Limits]) -> Plan:
        """Raises InvalidIntent for a constraint that is unknown or of the wrong type."""
        intent = self._intent(need, input, limit, constraints)
        if self._purchaser:
            plan = within_budget(self._catalogue.resolve, intent, self._purchaser.holder.ledger)
        elif isinstance(self._catalogue, Catalogue):
            plan = affordable_plan(self._catalogue, intent)
        else:
            plan = self._catalogue.resolve(intent)
        if isinstance(self._catalogue, Catalogue):
            with suppress(StoreError):  # a catalogue that may only be read still gives plans
                self._catalogue.note_interest()
        return plan

    def do(
        self,
        need: str | None = None,
        *,
        tool: str | None = None,
        input: Json | None = None,
        key: str | None = None,
        requote: bool = False,
        **constraints: Unpack[Limits],
    ) -> "Purchase":
        """Buy one call, by need or by tool id. Raises BuyError unless it was delivered. One key never pays twice."""
        from buyer.client.choosing import Order

        if self._purchaser is None or bool(need) == bool(tool):
            raise InputError("To buy, connect with a wallet and a profile, and give either a need or a tool.")
        intent = self._intent(need or tool or "", input, 1, constraints)
        return self._purchaser.buy(Order(need, tool, input or {}, intent.constraints, requote), key)

    def accept(self, url: str, *, services: str | PathLike[str]) -> "Accepted":
        """Carry out a service's intent. A new mandate, or a change to one, needs the wallet's `approve` hook."""
        from buyer.mandates.registry import load_registry
        from buyer.mandates.steward import Steward

        if self._purchaser is None or self._wallet is None:
            raise InputError("Mandates need a wallet and a profile.")
        return Steward(self._purchaser.holder, load_registry(Path(services)), self._wallet.guard).accept(url)

    def capability(self, tool: str) -> Dossier | None:
        """Terms, health and history, by tool id or URL."""
        return next(iter(self._catalogue.dossiers(tool, limit=1)), None)

    def verdicts(self, url: str) -> list[Verdict]:
        """Why a URL, or everything on a host, is or is not listed."""
        page = self._catalogue.verdicts(url, limits.PAGE_ITEMS)
        found = page.verdicts
        while page.next_cursor:
            page = self._catalogue.verdicts(url, limits.PAGE_ITEMS, page.next_cursor)
            found += page.verdicts
        return found

    def changes(self, cursor: str | None = None, limit: int = 100) -> Changes:
        """Pass the result's `next_cursor` to get exactly what came after."""
        return self._catalogue.changes(cursor=cursor, limit=limit)

    def _intent(self, need: str, input: Json | None, limit: int, constraints: Limits) -> Intent:
        aliases = {name: field.alias for name, field in Constraints.model_fields.items()}
        wire = {aliases.get(name, name): _on_the_wire(name, value) for name, value in constraints.items()}
        return under_profile(
            parse_intent({"need": need, "input": input, "limit": limit, "constraints": wire}), self._profile
        )


def _on_the_wire(name: str, value: Any) -> Any:
    if name == "max_cost" and type(value) is int:
        return str(value)
    return list(value) if isinstance(value, tuple) else value


def connect(
    where: str | PathLike[str] = DEFAULT_DB,
    *,
    profile: str | PathLike[str] | None = None,
    wallet: "Wallet | None" = None,
    ledger: str | PathLike[str] = DEFAULT_DB,
) -> Client:
    """`where` is a database's path or URL, or a server's http(s) URL. `profile` is a file that binds every plan.

    A `wallet` lets the client buy. Its budgets are kept in the local catalogue or, with a server, in `ledger`.
    """
    location, standing = fspath(where), load_profile(Path(profile)) if profile else None
    local = None if location.startswith(("http://", "https://")) else Catalogue(Database(location))
    if wallet is None:
        return Client(local or RemoteCatalogue(location), standing)
    from buyer.client.purchaser import Purchaser  # web3 is slow to import

    holder = wallet.holder(local.database if local else Database(fspath(ledger), create=True), standing)
    return Client(
        local or RemoteCatalogue(location), standing, Purchaser(holder, wallet.service(local or location)), wallet
    )
