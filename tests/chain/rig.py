"""A crawled merchant and a funded buyer on a local chain."""

import json
import os
from dataclasses import replace

import pytest

from buyer.client.context import BuyerContext
from buyer.client.orders import Order
from buyer.client.purchaser import Purchaser
from buyer.errors import BuyError
from buyer.evm.chain import Networks
from buyer.evm.signers import Signer
from buyer.service.broker import AnswerLimits, Broker
from catalogue.base.clock import system_clock
from catalogue.intent.constraints import Constraints
from catalogue.intent.profile import Profile
from tests.chain.anvil import NETWORK
from tests.chain.merchants import Merchant, facilitator_app
from tests.support.offers import option
from tests.support.world import LOOPBACK
from tollmap.mcp.buying import Buy, buying_tools

FUNDS = 10**12


def stopped(call, *arguments, **more):
    """The BuyError that the call must raise."""
    with pytest.raises(BuyError) as caught:
        call(*arguments, **more)
    return caught.value


class Rig:
    def __init__(self, anvil, hosts, world):
        self.anvil, self.world, self.account = anvil, world, anvil.account(FUNDS)
        self.signer = Signer(self.account, self.account.key)
        self.facilitator = hosts.serve(facilitator_app(anvil))
        self.merchant = Merchant(anvil, self.facilitator)
        self.url = hosts.serve(self.merchant)
        world.now = system_clock()
        self.networks = Networks.of({NETWORK: anvil.url})
        self.broker = Broker(world.catalogue, self.networks, world.context.guard, enabled=True, settle_seconds=0.2)

    def wait_for_answers(self, seconds):
        self.broker = replace(self.broker, answer_limits=AnswerLimits(seconds=seconds))

    def use(self, networks):
        """Both roles read the chain through these."""
        self.networks, self.broker = networks, replace(self.broker, networks=networks)

    def crawl(self):
        self.world.crawl(f"{self.url}/weather/oslo", f"POST {self.url}/translate", f"POST {self.url}/chat")
        return self

    def option(self, amount="10000", **changes):
        """For a merchant that a test plays by hand."""
        stated = option(amount, network=NETWORK, asset=self.anvil.token, payTo=self.merchant.payee)
        return stated | {"extra": {"name": "Test Dollar", "version": "1"}} | changes

    def signing(self, own):
        """What makes a context sign with another signer."""
        return {"unlock": lambda: Signer(own)}

    def profile(self, **rules):
        assets = [{"network": NETWORK, "address": self.anvil.token, "decimals": 6}]
        policy = {"networks": [NETWORK], "assets": assets, "schemes": ["exact", "upto"], "allowPermit2Approval": True}
        return {
            "policy": {
                key: value
                for key, value in (policy | {"budgets": {"daily": 100_000}} | rules).items()
                if value is not None
            }
        }

    def context(self, rules=None, **changes):
        profile = Profile.model_validate(
            self.profile(**(rules or {})) | {"intentDefaults": changes.pop("defaults", {})}
        )
        return replace(
            BuyerContext(
                self.world.database, profile, lambda: self.signer, self.networks, wait_seconds=0.2, proof_seconds=1
            ),
            **changes,
        )

    def purchaser(self, rules=None, service=None, **changes):
        return Purchaser(self.context(rules, **changes), service or self.broker, enabled=True)

    def buy(self, need="weather forecast", key=None, using=None, requote=False, tool=None, **given):
        given = ({"city": "Oslo"} if need == "weather forecast" else {}) | given
        return (using or self.purchaser()).buy(Order(None if tool else need, tool, given, Constraints(), requote), key)

    def buy_over_mcp(self, **arguments):
        """What a model is told by the `tollmap_buy` tool."""
        return buying_tools(self.purchaser())[0].run(Buy.model_validate(arguments)).facts

    @property
    def earned(self):
        return self.anvil.balance(self.merchant.payee)

    @property
    def paid(self):
        """What has left the wallet, as the chain has it."""
        return FUNDS - self.anvil.balance(self.account.address)

    @property
    def books(self):
        """What the ledger has as spent and as held."""
        (daily,) = self.context().ledger.usage()
        return int(daily.spent), int(daily.held)

    def environment(self, **rules):
        (profile := self.world.folder / "profile.json").write_text(json.dumps(self.profile(**rules), indent=2))
        return {
            "TOLLMAP_DB": self.world.location,
            "TOLLMAP_PROFILE": str(profile),
            "TOLLMAP_RPC": f"{NETWORK}={self.anvil.url}",
            "TOLLMAP_PRIVATE_KEY": self.account.key.to_0x_hex(),
            "TOLLMAP_UNSAFE_ALLOW_NETWORK": LOOPBACK,
            "XDG_DATA_HOME": os.environ.get("XDG_DATA_HOME", str(self.world.folder)),
        }
