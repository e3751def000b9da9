"""Putting the buyer's two roles together, in one process or across HTTP."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from ipaddress import ip_network
from os import PathLike
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from pydantic import BaseModel
from yarl import URL

from buyer.client.context import Approve, BuyerContext
from buyer.client.ledger import DEFAULT_SESSION
from buyer.client.purchaser import Purchaser
from buyer.errors import BuyError, BuyErrorCode
from buyer.evm.chain import Networks
from buyer.evm.signers import OwnSigner, open_signer
from buyer.evm.transactions import GasCap
from buyer.mandates.ending import withdraw_left_allowances
from buyer.protocol import Description, Forwarded, Payment, Quote, QuoteRequest, Service
from buyer.service.broker import AnswerLimits, Broker
from catalogue.base import limits
from catalogue.base.errors import InputError
from catalogue.intent.intent import Intent
from catalogue.intent.profile import Profile, for_spending
from catalogue.model.address import is_loopback
from catalogue.model.capability import Capability
from catalogue.model.plan import Plan, Resolution
from catalogue.query.catalogue import Catalogue
from catalogue.store.db.database import Database
from crawler.net.guard import Guard
from tollmap.remote import RemoteCatalogue, ServerRefused

ServiceReply = TypeVar("ServiceReply", bound=BaseModel)

# What a service may take beyond the merchant's own time, mostly in waiting for the chain.
_SERVICE_SECONDS = 60


@dataclass(frozen=True)
class Wallet:
    """How to pay. With no `signer`, a key comes from `keystore` or TOLLMAP_PRIVATE_KEY."""

    rpc: Mapping[str, str | Sequence[str]] = field(repr=False)
    keystore: str | PathLike[str] | None = None
    enable_buying: bool = False
    enable_networks: Sequence[str] = ()
    confirmations: int | Mapping[str, int] | None = None
    session: str = DEFAULT_SESSION
    approve: Approve | None = None
    gas_cap: GasCap = field(default_factory=GasCap)
    unsafe_allow_networks: Sequence[str] = ()
    proxy: str | None = field(default=None, repr=False)
    contact: str | None = None
    answer_seconds: float = limits.PAID_SECONDS
    answer_bytes: int = limits.PAID_BODY_BYTES
    signer: OwnSigner | str | None = field(default=None, repr=False)

    @cached_property
    def networks(self) -> Networks:
        return Networks.of(self.rpc, self.enable_networks, self.confirmations)

    @property
    def guard(self) -> Guard:
        return Guard([ip_network(cidr, strict=False) for cidr in self.unsafe_allow_networks], self.proxy, self.contact)

    def context(self, ledger: Database, profile: Profile | None) -> BuyerContext:
        spending = for_spending(profile)
        unlock = partial(open_signer, self.signer, Path(self.keystore) if self.keystore else None)
        return BuyerContext(
            ledger,
            spending,
            unlock,
            self.networks,
            self.approve,
            self.session,
            gas_cap=self.gas_cap,
            proof_seconds=self.answer_seconds,
        )

    def broker(self, catalogue: Catalogue) -> Broker:
        answer_limits = AnswerLimits(self.answer_seconds, min(self.answer_bytes, limits.MOST_PAID_BODY_BYTES))
        return Broker(catalogue, self.networks, self.guard, self.enable_buying, answer_limits=answer_limits)

    def purchaser(
        self, where: Catalogue | str, ledger: Database, profile: Profile | None, token: str | None = None
    ) -> Purchaser:
        """`where` is a local catalogue, or the URL of a service that takes `token`."""
        service: Service = (
            RemoteService(where, token, self.answer_seconds) if isinstance(where, str) else self.broker(where)
        )
        return _WalletPurchaser(self.context(ledger, profile), service, enabled=self.enable_buying)


class _WalletPurchaser(Purchaser):
    """Purchases and mandates share a wallet and its budgets, so they are reconciled together."""

    def watch(self) -> None:
        super().watch()
        withdraw_left_allowances(self.context)


class RemoteService:
    """A `tollmap serve` that has buying enabled. Its token comes from TOLLMAP_TOKEN by default."""

    def __init__(self, url: str, token: str | None, answer_seconds: float) -> None:
        if not url.startswith("https://") and not (url.startswith("http://") and is_loopback(URL(url).host or "")):
            raise InputError("A remote service must be https://, since it is sent a token and signed payments.")
        self._server = RemoteCatalogue(url, token, answer_seconds + _SERVICE_SECONDS)

    def plan(self, intent: Intent) -> Plan:
        return self._call(Resolution, "plan", intent).plan

    def describe(self, tool_id: str) -> Capability:
        return self._call(Description, f"tools/{quote(tool_id, safe='')}").capability

    def quote(self, request: QuoteRequest) -> Quote:
        return self._call(Quote, "quotes", request)

    def execute(self, quote_id: str, payment: Payment) -> Forwarded:
        return self._call(Forwarded, quote(quote_id, safe=""), payment)

    def operation(self, quote_id: str) -> Forwarded:
        return self._call(Forwarded, quote(quote_id, safe=""))

    def _call(self, reply: type[ServiceReply], path: str, body: BaseModel | None = None) -> ServiceReply:
        try:
            return self._server.call(reply, f"/v1/purchases/{path}", body)
        except ServerRefused as refusal:
            problem = refusal.problem
            if problem.error == "not_found":
                raise BuyError(
                    BuyErrorCode.EXTERNAL_EXECUTION_NOT_CONFIGURED, "That server does not have buying enabled."
                ) from None
            if problem.error in BuyErrorCode.__members__:
                raise BuyError(
                    BuyErrorCode(problem.error), problem.message, [fault.field for fault in problem.fields]
                ) from None
            raise
