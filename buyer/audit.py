"""Test purchases: each capability is bought once with its merchant's own example, to see whether it delivers.

They are ordinary purchases, so the policy, the ledger and the catalogue's record of deliveries all apply.
"""

import json
import secrets
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import Field, computed_field

from buyer.client.ledger import Charge
from buyer.client.orders import Order
from buyer.client.purchaser import Purchaser
from buyer.client.purchases import Purchase
from buyer.errors import BuyError, BuyErrorCode
from catalogue.base.clock import DAY, is_future
from catalogue.base.errors import InputError, TollmapError
from catalogue.base.jsontext import Json, as_object
from catalogue.base.wire import Reply
from catalogue.gates.gates import DELIVERS, Gates
from catalogue.intent.compose import compose, narrowed
from catalogue.intent.constraints import Constraints
from catalogue.model.capability import Capability
from catalogue.model.plan import GateCode
from catalogue.model.target.reasons import State
from catalogue.query.catalogue import Catalogue
from catalogue.schemas.safety import check_input
from catalogue.store.buying.journal import AuditRecord, audit_records, begin_audit, end_audit
from catalogue.store.db.locks import Lock
from catalogue.store.read.capabilities import capabilities_where
from catalogue.store.read.filters import targets_in_state
from crawler.inputs import is_placeholder

_HARMLESS = Constraints.model_validate({"maxSideEffects": "read"})
_LEFT_FOR_THE_NEXT_AUDIT = (
    BuyErrorCode.CHAIN_UNAVAILABLE,
    BuyErrorCode.INSUFFICIENT_FUNDS,
    BuyErrorCode.DELIVERY_PENDING,
)
_AUDITED_LATELY, _NO_EXAMPLE, _OVER_THE_LIMIT = "AUDITED_LATELY", "NO_EXAMPLE", "OVER_THE_LIMIT"


class AuditFinding(Reply):
    """How one test purchase went. Amounts are atomic units of the policy's unit."""

    tool_id: str
    outcome: Literal["planned", "delivered", "referred", "failed", "not_bought"]
    price: str
    cost: str = Field(description="The most that it could be charged.")
    charged: str = "0"
    held: str = Field("0", description="What the merchant can still settle.")
    key: str | None = None
    error: BuyErrorCode | None = None
    message: str | None = Field(None, description="It may quote the merchant: untrusted data.")


class AuditReport(Reply):
    """One audit, or what one would buy."""

    dry_run: bool
    audited: list[AuditFinding] = Field(default_factory=list)
    skipped: dict[str, int] = Field(default_factory=dict, description="How many were left out, by reason.")
    stopped: str | None = Field(None, description="Why it could not go on.")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcomes(self) -> dict[str, int]:
        return dict(Counter(finding.outcome for finding in self.audited))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def cost(self) -> str:
        return str(sum(int(finding.cost) for finding in self.audited))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def spent(self) -> str:
        return str(sum(int(finding.charged) for finding in self.audited))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def held(self) -> str:
        return str(sum(int(finding.held) for finding in self.audited))

    def skip(self, reason: str) -> None:
        self.skipped[reason] = self.skipped.get(reason, 0) + 1


class _TestPurchase(NamedTuple):
    """A capability to buy. `open_key` is that of a signed purchase which an earlier audit did not see to its end."""

    capability: Capability
    route: int
    record: AuditRecord
    open_key: str | None = None

    @property
    def charge(self) -> Charge:
        return Charge.of(self.capability, self.route)

    @property
    def urgency(self) -> tuple[bool, int, int, int]:
        """Less comes first."""
        return self.open_key is None, -self.record.plans, self.record.tried_at or 0, self.capability.target_id


@dataclass(frozen=True)
class Audit:
    """Tries at most `limit` of the capabilities that `wanted` allows, and none that was bought within `every_ms`."""

    purchaser: Purchaser
    catalogue: Catalogue
    wanted: Constraints
    limit: int
    every_ms: int

    def preview(self) -> AuditReport:
        """What `run` would buy. It contacts nobody, and writes nothing."""
        self._require_budget()
        report, allowance = AuditReport(dry_run=True), self.purchaser.context.ledger.allowance()
        for test in self._within_limit(report):
            if test.open_key or allowance.take(test.charge):
                price, cost = test.capability.options[test.route].price, str(test.charge.amount)
                report.audited.append(
                    AuditFinding(tool_id=test.capability.tool_id, outcome="planned", price=price, cost=cost)
                )
            else:
                report.skip(GateCode.BUDGET_EXCEEDED)
        return report

    def run(self) -> AuditReport:
        self._require_budget()
        if not self.purchaser.context.networks.chains:
            raise InputError("No RPC is configured. Give one, as in --rpc eip155:84532=URL.")
        self.purchaser.require_ready()
        with Lock(self.catalogue.database, "audit") as lock:
            if not lock.take():
                raise TollmapError("Another audit of this catalogue is running.")
            self.purchaser.watch()
            return self._buy_all()

    def _buy_all(self) -> AuditReport:
        report, ledger = AuditReport(dry_run=False), self.purchaser.context.ledger
        allowance = ledger.allowance()
        for test in self._within_limit(report):
            if not test.open_key and not allowance.take(test.charge):
                report.skip(GateCode.BUDGET_EXCEEDED)
                continue
            finding = self._buy(test)
            if finding.error is BuyErrorCode.CHAIN_UNAVAILABLE:  # the next capability would meet it too
                report.stopped = f"{finding.error}: {finding.message}"
                break
            if finding.error is BuyErrorCode.INSUFFICIENT_FUNDS:
                report.skip(finding.error)
                continue
            report.audited.append(finding)
            allowance = ledger.allowance()
        if (
            BuyErrorCode.INSUFFICIENT_FUNDS in report.skipped
            and not report.audited
            and _AUDITED_LATELY not in report.skipped
        ):
            report.stopped = (
                report.stopped or f"{BuyErrorCode.INSUFFICIENT_FUNDS}: The wallet can pay for none of them."
            )
        return report

    def _buy(self, test: _TestPurchase) -> AuditFinding:
        """The key is stored first, so that an audit which is killed is resumed and pays nothing twice."""
        capability = test.capability
        key = test.open_key or f"audit_{secrets.token_hex(12)}"
        with self.catalogue.database.write() as connection:
            begin_audit(connection, capability.target_id, key)
        order = Order(None, capability.tool_id, _example(capability), self._constraints)
        try:
            with self.purchaser.buying(order, key) as purchase:
                finding = _finding(purchase)
        except BuyError as error:
            price = capability.options[test.route].price
            finding = AuditFinding(tool_id=capability.tool_id, outcome="not_bought", price=price, cost="0")
            finding.error, finding.message = error.code, error.message
        if finding.error not in _LEFT_FOR_THE_NEXT_AUDIT:
            was_bought = finding.outcome != "not_bought"
            with self.catalogue.database.write() as connection:
                end_audit(connection, capability.target_id, self.catalogue.clock(), was_bought=was_bought)
        return finding

    def _within_limit(self, report: AuditReport) -> Iterator[_TestPurchase]:
        """The most urgent first, for as long as the report has room. What is left out is counted in it."""
        context = self.purchaser.context
        gates = compose(self._constraints, context.profile).gates + self._wallet_gates + DELIVERS
        with self.catalogue.database.read() as connection:
            records = audit_records(connection)
            admitted = [found for _, found in capabilities_where(connection, targets_in_state(State.ADMITTED)) if found]
        tests = []
        for capability in admitted:
            test = self._test_of(capability, records.get(capability.target_id, AuditRecord()), gates)
            if isinstance(test, str):
                report.skip(test)
            else:
                tests.append(test)
        for test in sorted(tests, key=lambda test: test.urgency):
            if len(report.audited) >= self.limit:
                report.skip(_OVER_THE_LIMIT)
            elif test.open_key or _has_usable_example(test.capability):
                yield test
            else:
                report.skip(_NO_EXAMPLE)

    def _test_of(self, capability: Capability, record: AuditRecord, gates: Gates) -> _TestPurchase | str:
        """Or else the reason to leave it out."""
        now = self.catalogue.clock()
        route, objections = gates.check(capability, now)
        if record.open_key and self.purchaser.has_signed(record.open_key):
            return _TestPurchase(capability, route or 0, record, record.open_key)
        if _is_within(record.bought_at, self.every_ms, now) or _is_within(
            record.tried_at, min(self.every_ms, DAY), now
        ):
            return _AUDITED_LATELY
        if route is None:
            return objections[0].code
        if any(capability.changes(option, now) for option in capability.options):
            return BuyErrorCode.CHANGES_NOT_ACCEPTED
        return _TestPurchase(capability, route, record)

    @property
    def _wallet_gates(self) -> Gates:
        """A dry run with no RPC shows what an audit with one for each network would buy."""
        networks = self.purchaser.context.networks
        if networks.chains:
            return networks.gates
        return Gates(networks.gates.capability)

    @property
    def _constraints(self) -> Constraints:
        return narrowed(self.wanted, _HARMLESS).reaching_external()

    def _require_budget(self) -> None:
        if not self.purchaser.context.profile.policy.budgets.amounts:
            raise InputError("An audit needs a budget. Set budgets.hourly, daily or session in the profile's policy.")


def _is_within(at: int | None, span_ms: int, now: int) -> bool:
    return at is not None and now - at < span_ms and not is_future(at, now)


def _example(capability: Capability) -> Json:
    return as_object(json.loads(capability.input_example_json or "null"))


def _has_usable_example(capability: Capability) -> bool:
    """A merchant is not blamed for input that we made up. Only a schema can say that no example is needed."""
    example, endpoint = _example(capability), capability.endpoint
    is_undeclared = endpoint.schema is None and not endpoint.preset_query
    if not example and (endpoint.has_body or is_undeclared):
        return False
    if any(isinstance(value, str) and value and is_placeholder(value) for value in example.values()):
        return False
    return not capability.request(example).missing and check_input(capability.input_schema_json, example) is not False


def _finding(purchase: Purchase) -> AuditFinding:
    state, cost = purchase.delivery.state, purchase.route.max_cost
    finding = AuditFinding(tool_id=purchase.tool_id, outcome="failed", price=purchase.route.price, cost=cost)
    finding.key, finding.charged = purchase.key, purchase.payment.charged
    finding.held = cost if purchase.is_open else "0"
    if purchase.abandoned:
        finding.outcome, finding.cost = "not_bought", "0"
    elif purchase.delivery.is_answered:
        finding.outcome = "delivered" if state == "delivered" else "referred"
    if purchase.error:
        finding.error = purchase.error
        finding.message = purchase.delivery.note or purchase.explanation
    return finding
