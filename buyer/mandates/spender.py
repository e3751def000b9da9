"""Spending under a mandate: check it against the mandate and the agent's policy, simulate, reserve, and run."""

import logging
import sys
from collections.abc import Iterable

from buyer.client.caller import require_caller
from buyer.client.context import BuyerContext
from buyer.client.ledger import Charge
from buyer.errors import BuyError, BuyErrorCode
from buyer.evm.transactions import Sender
from buyer.mandates.book import Book, changing
from buyer.mandates.calls import clamped, outflows, require_inside
from buyer.mandates.mandate import Mandate
from buyer.mandates.registry import RegisteredService, Registry
from buyer.mandates.runner import Runner, clearing_calls
from buyer.mandates.runs import Run
from buyer.mandates.summaries import atomic_tokens
from buyer.mandates.wire import ContractCall, GrantIntent, MerchantCharge
from buyer.proof import Proof
from catalogue.intent.compose import compose, narrowed
from catalogue.intent.constraints import Constraints
from catalogue.intent.from_policy import as_constraints
from catalogue.model.address import parse_address, provider_of
from catalogue.model.capability import Capability
from catalogue.model.payment.terms import Option

log = logging.getLogger(__name__)

_CHARGE_SECONDS = 900


def allowed_charge(
    context: BuyerContext, service: RegisteredService, mandate: Mandate, amount: int, paid: Iterable[str] = ()
) -> Charge:
    """Every contract of the mandate, and everyone who would be `paid`, must pass. Rules on health or proof deny."""
    address = parse_address(service.origin)
    # A service is never probed, so the default limit on age is lifted. A policy's own limit still denies.
    any_age = Constraints().reaching_external().model_copy(update={"required_freshness_ms": sys.maxsize})
    (gates, constraints), domain = compose(any_age, context.profile), provider_of(address.host)
    if Proof.required(constraints, context.profile.policy, frozenset()) != Proof():
        raise BuyError(BuyErrorCode.POLICY_REJECTED, "The profile requires proof, and a mandate's runs have none.")
    for payee in {*mandate.terms.contracts, *paid}:
        option = Option("exact", mandate.network, mandate.token, payee, amount, timeout_seconds=0, uses_permit2=False)
        capability = Capability(
            target_id=0,
            tool_id=mandate.terms.key.lower(),
            method="POST",
            url=address.url,
            host=address.host,
            domain=domain,
            provider=domain,
            options=(option,),
            accepts_json="[]",
            observed_at=0,
            category=service.category,
        )
        context.route_through(gates, capability)
    for asset in context.profile.policy.assets:
        if (asset.network, asset.address) == (mandate.network, mandate.token) and asset.decimals != mandate.decimals:
            raise BuyError(
                BuyErrorCode.POLICY_REJECTED, f"The token has {mandate.decimals} decimals, unlike the policy's."
            )
    return Charge.of(capability, 0)


def policy_warnings(context: BuyerContext, mandate: Mandate) -> list[str]:
    """What the mandate allows and the policy will refuse. A rule that refuses every amount has already stopped it."""
    ceiling = narrowed(as_constraints(context.profile.policy), context.profile.intent_defaults).max_cost
    if ceiling is None or ceiling >= mandate.largest_run:
        return []
    return [
        f"WARNING: Your policy will refuse every charge above {atomic_tokens(mandate, ceiling)}, and this mandate "
        f"is for up to {atomic_tokens(mandate, mandate.largest_run)} a run. To pay that, raise the profile's "
        "limit for one payment or its lowest budget"
    ]


def _key(work: GrantIntent | MerchantCharge) -> str:
    return work.id if isinstance(work, GrantIntent) else f"charge:{work.charge_id}"


class Spender:
    def __init__(self, context: BuyerContext, registry: Registry) -> None:
        self.context, self.registry = context, registry
        self.book = Book.of(context)
        self.journal = self.book.journal

    def run(self, mandate: Mandate, work: GrantIntent | MerchantCharge) -> Run:
        """Returns a run that succeeded, or raises BuyError. The same id always gets the same run."""
        run = self.attempt(mandate, work)
        if error := run.error:
            raise error
        return run

    def attempt(self, mandate: Mandate, work: GrantIntent | MerchantCharge, url_hash: str | None = None) -> Run:
        """Returns the run however it went. With `url_hash`, a new run is unreported from the moment it is reserved."""
        sender = self.context.sender(mandate.network)
        with sender.alone(self.context.database):
            obstacle = self._finish_open(sender)
            if (run := self.journal.by_key(mandate.id, _key(work))) is None:
                if obstacle:
                    said = f"An earlier run of this wallet is unresolved. {obstacle} Try again later."
                    raise BuyError(BuyErrorCode.WALLET_BUSY, said)
                run = self._reserve(self.book.named(mandate.id), work, url_hash)
                obstacle = self._finish_open(sender)
            run = self._reread(run, obstacle)
        if run.content_hash != work.content_hash:
            raise BuyError(BuyErrorCode.CHARGE_ID_REUSED, "That id was already used with other content.")
        return run

    def resume(self, run: Run) -> Run:
        """Takes a run as far as it will go, and returns it however it went."""
        obstacle = ""
        if run.is_open:
            sender = self.context.sender(run.network)
            with sender.alone(self.context.database):
                obstacle = self._finish_open(sender)
        return self._reread(run, obstacle)

    def vet(self, mandate: Mandate, work: GrantIntent | MerchantCharge) -> tuple[list[ContractCall], Charge]:
        """Everything that can be checked without reserving. Gives the calls as they will be sent."""
        service, spend = self.registry.called(mandate.service), mandate.atomic(work.spend_okrw)
        is_charge, sender = isinstance(work, MerchantCharge), self.context.sender(mandate.network)
        mandate.require_live(self.book.now)
        service.require_standing(mandate.terms, charging=is_charge)
        if (mandate.network, mandate.token, mandate.wallet) != (service.network, service.token, self.wallet):
            raise BuyError(BuyErrorCode.OUTSIDE_MANDATE, "The mandate is for another wallet, network or token.")
        require_inside(
            mandate, work.calls, BuyErrorCode.OUTSIDE_MANDATE if is_charge else BuyErrorCode.INTENT_CALL_OUTSIDE_MANDATE
        )
        if not work.calls:
            return [], allowed_charge(self.context, service, mandate, 0)
        mandate.require_room(spend, self.book.now)
        allowed_charge(self.context, service, mandate, spend)
        if sender.chain.read(mandate.token, "balanceOf(address)", mandate.wallet) < spend:
            raise BuyError(BuyErrorCode.INSUFFICIENT_FUNDS, "The wallet does not hold that much.")
        asked = clearing_calls(sender.chain, mandate) + work.calls  # an older allowance would be a way round the clamp
        leaving = outflows(sender.chain, mandate, asked, spend)
        if (calls := clamped(asked, mandate.token, spend)) != asked:
            leaving = outflows(sender.chain, mandate, calls, spend)
        return calls, allowed_charge(self.context, service, mandate, spend, [transfer.to for transfer in leaving])

    def watch(self) -> None:
        """Finish the runs that a crash or a slow chain left open, unless another process is at it."""
        for network in {run.network for run in self._open()} & set(self.context.networks.usable):
            sender = self.context.sender(network)
            with sender.alone(self.context.database, wait=False) as alone:
                if alone:
                    self._finish_open(sender)

    @property
    def wallet(self) -> str:
        return self.context.signer.address.lower()

    def _reserve(self, mandate: Mandate, work: GrantIntent | MerchantCharge, url_hash: str | None) -> Run:
        calls, charge = self.vet(mandate, work)
        require_caller()
        now = self.book.now
        run = Run(
            owner=mandate.id,
            key=_key(work),
            summary=work.summary,
            content_hash=work.content_hash,
            network=mandate.network,
            wallet=mandate.wallet,
            calls=calls,
            declared=charge.amount,
            deadline=work.expires_at if isinstance(work, GrantIntent) else now + _CHARGE_SECONDS,
            window=mandate.window_at(now)[0],
        )
        with self.journal.step(run, "reserved") as connection, changing(connection, mandate.id) as current:
            current.take(charge.amount, now)
            self.context.ledger.reserve(connection, run.id, charge)
            if url_hash:
                current.unreported[url_hash] = run.key
        return run

    def _reread(self, run: Run, obstacle: str) -> Run:
        current = self.journal.by_key(run.owner, run.key) or run
        current.obstacle = obstacle if current.is_open else ""
        return current

    def _finish_open(self, sender: Sender) -> str:
        """Why a run is still open, or nothing."""
        try:
            Runner(sender, self.journal, self.context.ledger).finish_open()
        except BuyError as error:
            log.warning("A run is still open: %s", error)
            return error.message
        return ""

    def _open(self) -> list[Run]:
        return [run for run in self.journal.find(is_open=True) if run.wallet == self.wallet]
