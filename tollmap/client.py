"""The Python API, the same over a local database and a remote server."""

import inspect
import time
from collections.abc import Sequence
from contextlib import suppress
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from buyer.client.ledger import DEFAULT_SESSION, under_budgets
from catalogue.base import limits
from catalogue.base.clock import system_clock
from catalogue.base.errors import InputError
from catalogue.base.jsontext import Json
from catalogue.history.dossier import Dossier
from catalogue.intent.constraints import Constraints
from catalogue.intent.intent import Intent, Prefer, StandingProfile, parse_intent
from catalogue.intent.profile import Profile, load_profile
from catalogue.model.browsing import Rivals, Topics, listing_named, require_size
from catalogue.model.payment.terms import SideEffects
from catalogue.model.plan import Plan
from catalogue.model.target.verdicts import Verdict
from catalogue.query.catalogue import Catalogue
from catalogue.query.records import Capabilities, Changes
from catalogue.search.language_model import LanguageModel
from catalogue.store.db.database import Database, StoreError
from tollmap.databases import open_catalogue, open_ledger
from tollmap.remote import RemoteCatalogue

if TYPE_CHECKING:
    from buyer.client.orders import Order, Preview
    from buyer.client.purchaser import Purchaser
    from buyer.client.purchases import Purchase
    from buyer.mandates.approver import Accepted
    from catalogue.query.storefront import Storefront
    from tollmap.buying import Wallet

# Telling the scheduler what was planned takes a write, so a burst of plans shares one.
_SECONDS_BETWEEN_NOTES = 1


class ConstraintArguments(TypedDict, total=False):
    """An intent's constraints as keyword arguments, for type checkers. A test holds it equal to `Constraints`."""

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
    delivered_within_ms: int
    require_stable_schema_for_ms: int
    max_breaking_changes_30d: int
    include_external: bool
    min_confidence: float


class Client:
    """A catalogue to ask and, with a wallet, to buy from. `connect` makes one."""

    def __init__(
        self,
        catalogue: Catalogue | RemoteCatalogue,
        profile: Profile | None = None,
        ledger: Database | None = None,
        purchaser: "Purchaser | None" = None,
        wallet: "Wallet | None" = None,
    ) -> None:
        self._catalogue = catalogue
        self._ledger = ledger
        self._purchaser = purchaser
        self._wallet = wallet
        self._next_note = 0.0
        self._standing = StandingProfile(profile)
        if ledger is not None:
            clock = catalogue.clock if isinstance(catalogue, Catalogue) else system_clock
            session = wallet.session if wallet else DEFAULT_SESSION
            self._standing = under_budgets(profile, lambda: ledger, clock, session)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._note_interest()
        if self._ledger:
            self._ledger.close()
        if isinstance(self._catalogue, Catalogue):
            self._catalogue.database.close()
        else:
            self._catalogue.close()

    def resolve(
        self,
        need: str,
        *,
        input: Json | None = None,
        limit: int = 5,
        prefer: Prefer = "match",
        **constraints: Unpack[ConstraintArguments],
    ) -> Plan:
        """Raises InvalidIntent for a constraint that is unknown or of the wrong type."""
        intent, notices = self._standing.bind(self._intent(need, input, limit, constraints, prefer))
        plan = self._catalogue.resolve(intent)
        plan.notices += notices
        if time.monotonic() >= self._next_note:
            self._note_interest()
        return plan

    def _note_interest(self) -> None:
        self._next_note = time.monotonic() + _SECONDS_BETWEEN_NOTES
        if isinstance(self._catalogue, Catalogue):
            with suppress(StoreError):  # a catalogue that may only be read still gives plans
                self._catalogue.note_interest()

    def do(
        self,
        need: str | None = None,
        *,
        tool: str | None = None,
        plan: "Plan | Preview | None" = None,
        input: Json | None = None,
        key: str | None = None,
        requote: bool = False,
        accept_changes: bool = False,
        prefer: Prefer = "match",
        **constraints: Unpack[ConstraintArguments],
    ) -> "Purchase":
        """Buy one call, by need, by tool id or exactly as an earlier plan has it. One key never pays twice.

        Raises BuyError unless it was delivered.
        """
        from buyer.client.orders import planned_order

        purchaser = self._buyer()
        if plan is None:
            order = self._order(need, tool, input, constraints, prefer)
        elif need or tool or input or requote or constraints:
            raise InputError("A plan fixes the tool, the input and the price, so give none of those with it.")
        else:
            order = planned_order(plan.model_dump(mode="json"))
        return purchaser.buy(order._replace(requote=requote, accept_changes=accept_changes), key)

    def dry_run(
        self,
        need: str | None = None,
        *,
        tool: str | None = None,
        input: Json | None = None,
        accept_changes: bool = False,
        prefer: Prefer = "match",
        **constraints: Unpack[ConstraintArguments],
    ) -> "Preview":
        """What `do` would send and pay. Nothing is signed, reserved or sent to a merchant."""
        order = self._order(need, tool, input, constraints, prefer)
        return self._buyer().preview(order._replace(accept_changes=accept_changes))

    def accept(self, url: str, *, services: str | PathLike[str]) -> "Accepted":
        """Carry out a service's intent. A new mandate, or a change to one, needs the wallet's `approve` hook."""
        from buyer.mandates.approver import MandateApprover
        from buyer.mandates.registry import load_registry

        if self._purchaser is None or self._wallet is None:
            raise InputError("Mandates need a wallet and a profile.")
        return MandateApprover(self._purchaser.context, load_registry(Path(services)), self._wallet.guard).accept(url)

    def capability(self, tool: str) -> Dossier | None:
        """Terms, health and history, by tool id or URL."""
        return next(iter(self._catalogue.dossiers(tool, limit=1)), None)

    def topics(self) -> Topics:
        """What the catalogue has in each topic."""
        return self._storefront.topics()

    def browse(
        self,
        topic: str | None = None,
        *,
        sort: str | None = None,
        fold: bool = False,
        limit: int = 20,
        cursor: str | None = None,
    ) -> Capabilities:
        """A page of capabilities. `sort` is price, latency, uptime or newest. `fold` leaves out copies."""
        listing, storefront = listing_named(topic, sort, fold), self._storefront
        require_size(limit, limits.PAGE_ITEMS)
        if isinstance(storefront, RemoteCatalogue):
            return storefront.browse(listing, limit, cursor)
        return storefront.capabilities(None, Constraints(), limit, cursor, listing=listing)

    def rivals(self, tool: str, limit: int = 10) -> Rivals | None:
        """Other providers' APIs that do the same job, by tool id or URL."""
        require_size(limit, limits.CANDIDATES)
        return self._storefront.rivals(tool, limit=limit)

    @property
    def _storefront(self) -> "Storefront | RemoteCatalogue":
        """A server shows its catalogue under its own profile, and a local one is under this client's."""
        if isinstance(self._catalogue, RemoteCatalogue):
            return self._catalogue
        from catalogue.query.storefront import Storefront

        return Storefront(self._catalogue, self._standing)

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

    def _buyer(self) -> "Purchaser":
        if self._purchaser is None:
            raise InputError("To buy, connect with a wallet and a profile.")
        return self._purchaser

    def _order(
        self, need: str | None, tool: str | None, input: Json | None, constraints: ConstraintArguments, prefer: Prefer
    ) -> "Order":
        from buyer.client.orders import Order

        if bool(need) == bool(tool):
            raise InputError("To buy, give either a need or a tool.")
        intent = self._intent(need or tool or "", input, 1, constraints, prefer)
        return Order(need, tool, input or {}, intent.constraints, prefer=intent.prefer)

    def _intent(
        self, need: str, input: Json | None, limit: int, constraints: ConstraintArguments, prefer: Prefer
    ) -> Intent:
        aliases = {name: field.alias for name, field in Constraints.model_fields.items()}
        wire = {aliases.get(name, name): _on_the_wire(name, value) for name, value in constraints.items()}
        return parse_intent({"need": need, "input": input, "limit": limit, "constraints": wire, "prefer": prefer})


def _on_the_wire(name: str, value: Any) -> Any:
    if name == "max_cost" and type(value) is int:
        return str(value)
    return list(value) if isinstance(value, tuple) else value


def connect(
    where: str | PathLike[str] | None = None,
    *,
    token: str | None = None,
    profile: str | PathLike[str] | None = None,
    wallet: "Wallet | None" = None,
    ledger: str | PathLike[str] | None = None,
    llm: LanguageModel | None = None,
) -> Client:
    """`where` is a database's path or URL, `tollmap.db` by default, or a server's http(s) URL.

    A server is sent `token`, which is TOLLMAP_TOKEN by default. `profile` is a file that binds every plan, and a
    `wallet` lets the client buy. Budgets are kept in the database that `ledger` or else `where` names, and otherwise
    in the user's own ledger. An `llm` decides what a local catalogue's judge is unsure of.
    """
    if wallet and inspect.iscoroutinefunction(wallet.approve):
        raise InputError("An async approve hook needs connect_async.")
    named = None if where is None else fspath(where)
    standing = load_profile(Path(profile)) if profile else None
    server = named if named and named.startswith(("http://", "https://")) else None
    if llm is not None and not isinstance(llm, LanguageModel):
        raise InputError("Write llm as tollmap.LanguageModel(url, name).")
    if server and llm:
        raise InputError("A server makes its own plans, so name the language model there, with --llm-url.")
    catalogue = RemoteCatalogue(server, token) if server else Catalogue(open_catalogue(named), language_model=llm)
    has_own_budgets = standing is not None and (server is None or ledger is not None)
    if wallet is None and not has_own_budgets:
        return Client(catalogue, standing)
    books = open_ledger(fspath(ledger), create=True) if ledger else open_ledger(None if server else named)
    local = catalogue if isinstance(catalogue, Catalogue) else None
    purchaser = wallet.purchaser(local or server or "", books, standing, token) if wallet else None
    return Client(catalogue, standing, books, purchaser, wallet)
