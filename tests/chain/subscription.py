"""A service with a contract, and the intents and charges that it sends."""

import json
from contextlib import contextmanager
from itertools import count

import httpx
import pytest
from web3.eth import Eth

from buyer.chain import calldata
from buyer.journal import Journal
from buyer.mandates.approver import MandateApprover
from buyer.mandates.ending import end_mandate
from buyer.mandates.registry import Registry
from buyer.mandates.signing import authorization
from buyer.mandates.wire import MerchantCharge, validated
from tests.chain.anvil import NETWORK
from tests.support.hosts import reply

UNIT, FEE, MONTH = 10**6, 9_900, 2_592_000
PAY = "pay(bytes32,uint256,uint256)"
KEY = "acme-news:plan"
_numbers = count()


def call(target, signature, *arguments):
    return {"target": target, "value": "0", "data": "0x" + calldata(signature, *arguments).hex()}


def payment(token, shop, amount=FEE, approved=None, plan=2):
    approve = call(token, "approve(address,uint256)", shop, (amount if approved is None else approved) * UNIT)
    return [approve, call(shop, PAY, bytes(32), plan, amount * UNIT)]


def atomic_payment(token, shop, amount):
    return [call(token, "approve(address,uint256)", shop, amount), call(shop, PAY, bytes(32), 2, amount)]


def post(url, credential, request, path="/merchant/charges", **signing):
    body = json.dumps(request).encode()
    headers = {"authorization": authorization(*credential, body, **{"path": path} | signing)}
    return httpx.post(url + path, content=body, headers=headers, timeout=60)


def monthly(token, shop, now, terms=None, **changes):
    """A year's subscription, whose first month is paid at once."""
    pins = [{"arg": 1, "op": "eq", "uint": "2"}, {"arg": 2, "op": "lte", "okrw": FEE}]
    mandate = {
        "key": KEY,
        "label": "News, monthly",
        "total_okrw": 12 * FEE,
        "per_okrw": FEE,
        "approve_cap_okrw": FEE,
        "calls": 12,
        "days": 360,
        "merchant_charges": True,
        "period": {"seconds": MONTH, "max_runs": 1},
        "permissions": [{"target": shop, "signature": PAY, "predicates": pins}],
    }
    return {
        "type": "agentpay.intent",
        "version": 1,
        "id": f"int_{next(_numbers):08}",
        "service": "acme-news",
        "action": "mandate",
        "summary": "The first month",
        "spend_okrw": FEE,
        "prefund_okrw": FEE,
        "expires_at": now + 900,
        "calls": payment(token, shop),
        "mandate": {name: value for name, value in (mandate | (terms or {})).items() if value is not None},
    } | changes


class Subscription:
    def __init__(self, rig, host):
        self.rig, self.host, self.token = rig, host, rig.anvil.token
        self.shop, self.asked = rig.anvil.deploy("Shop", self.token), []
        self.service = {"id": "acme-news", "origin": host.url(""), "network": NETWORK, "token": self.token}
        self.service |= {"contracts": [self.shop], "merchant_charges": True}

    @property
    def now(self):
        return self.rig.world.now // 1_000

    def wait(self, seconds):
        self.rig.world.now += seconds * 1_000

    def approver(self, rules=None, service=None, **changes):
        defaults = {"clock": lambda: self.rig.world.now, "approve": lambda request: not self.asked.append(request)}
        context = self.rig.context({"budgets": {"daily": 10**12}} | (rules or {}), **defaults | changes)
        return MandateApprover(
            context, Registry(service=[self.service | (service or {})]), self.rig.world.context.guard
        )

    def calls(self, *arguments, **more):
        return payment(self.token, self.shop, *arguments, **more)

    def intent(self, terms=None, **changes):
        return monthly(self.token, self.shop, self.now, terms, **changes)

    def update(self, **update):
        return self.intent(action="mandate.update", spend_okrw=0, calls=[], mandate={"key": KEY}, update=update)

    def offer(self, intent):
        return self.host.on("/intent", reply(200, intent))

    def mint(self, make_intent):
        """A URL that gives a new intent on each fetch."""
        return self.host.on("/minted", lambda _: reply(200, make_intent()))

    def end(self, how):
        return end_mandate(self.approver().context, KEY, how)

    @contextmanager
    def interrupted_after(self, moment, nth):
        """The block meets a Ctrl-C after its nth journal "step" or its nth "send"."""
        step, send, counted = Journal.step, Eth.send_raw_transaction, count(1)

        def perhaps_interrupt(passed):
            if passed == moment and next(counted) == nth:
                raise KeyboardInterrupt

        @contextmanager
        def step_then_interrupt(*arguments):
            with step(*arguments) as connection:
                yield connection
            perhaps_interrupt("step")

        def send_then_interrupt(*arguments):
            send(*arguments)
            perhaps_interrupt("send")

        with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Journal, "step", step_then_interrupt)
            patch.setattr(Eth, "send_raw_transaction", send_then_interrupt)
            yield

    def accept(self, intent, using=None):
        return (using or self.approver()).accept(self.offer(intent))

    def request(self, mandate, **changes):
        charge = {"mandate_id": mandate.id, "charge_id": f"c{next(_numbers)}", "summary": "Another month"}
        return charge | {"spend_okrw": FEE, "calls": self.calls()} | changes

    def charge(self, mandate, using=None, **changes):
        return (using or self.approver()).spender.run(
            mandate, validated(MerchantCharge, self.request(mandate, **changes))
        )

    @property
    def earned(self):
        whole, rest = divmod(self.rig.anvil.balance(self.shop), UNIT)
        assert not rest
        return whole

    @property
    def allowance(self):
        return self.rig.anvil.read("allowance(address,address)", self.rig.account.address, self.shop)

    @property
    def transactions(self):
        """How many the wallet has sent, mined or not."""
        return self.rig.anvil.web3.eth.get_transaction_count(self.rig.account.address, "pending")

    def environment(self):
        (services := self.rig.world.folder / "services.json").write_text(json.dumps({"service": [self.service]}))
        return self.rig.environment(budgets={"daily": 10**12}) | {"TOLLMAP_SERVICES": str(services)}
