"""Merchants that a test plays by hand, and which really take the money."""

import asyncio
import base64
import json

from x402.mechanisms.evm import constants

from buyer.chain import calldata
from tests.support.hosts import paywall, reply
from tests.support.offers import challenge

JSON = "application/json"
FORECAST = reply(200, {"temperature": 4}, content_type=JSON)
TICKET = reply(202, {"job": 7}, location="/jobs/7")


def in_turn(*answers):
    """Each answer once, and the last for ever."""
    left = list(answers)
    return lambda request: left.pop(0) if len(left) > 1 else left[0]


def settlement_call(anvil, payment, charge=None):
    """The contract and calldata that settle a payment."""
    signed, accepted = payment["payload"], payment["accepted"]
    signature = bytes.fromhex(signed["signature"][2:])
    if said := signed.get("authorization"):
        times = int(said["validAfter"]), int(said["validBefore"])
        transfer = said["from"], said["to"], int(said["value"]), *times, bytes.fromhex(said["nonce"][2:])
        name = "transferWithAuthorization(address,address,uint256,uint256,uint256,bytes32,uint8,bytes32,bytes32)"
        return anvil.token, calldata(name, *transfer, signature[64], signature[:32], signature[32:64])
    said = signed["permit2Authorization"]
    permit = (anvil.token, int(accepted["amount"])), int(said["nonce"]), int(said["deadline"])
    witness = said["witness"]["to"], said["witness"]["facilitator"], 0
    proxy = anvil.web3.eth.contract(
        constants.X402_UPTO_PERMIT2_PROXY_ADDRESS, abi=constants.X402_UPTO_PERMIT2_PROXY_ABI
    )
    data = proxy.encode_abi("settle", [permit, charge or int(accepted["amount"]), said["from"], witness, signature])
    return proxy.address, bytes.fromhex(data[2:])


class Stall:
    """One paid route on a host of its own. By default it settles each payment and then sends `answer`."""

    def __init__(self, rig, host, answer=FORECAST, amount="10000", route="/forecast", mime_type=None, **declared):
        self.rig, self.host, self.anvil, self.answer = rig, host, rig.anvil, answer
        self.payee, self.operator = self.anvil.account().address, self.anvil.account().address
        self.options = [rig.option(amount, payTo=self.payee)]
        self.mime_type, self.declared, self.payments = mime_type, declared, []
        self.on_quote, self.on_payment = lambda request: None, self.settle
        self.url = host.on(route, self._serve)

    def metered(self, facilitator=None):
        extra = {"facilitatorAddress": facilitator or self.operator, "assetTransferMethod": "permit2"}
        self.options = [self.options[0] | {"scheme": "upto", "extra": extra}]
        return self

    def listed(self):
        self.rig.world.crawl(self.url, everything=True)
        return self

    @property
    def tool(self):
        return self.rig.world.verdict(self.url).tool_id

    @property
    def earned(self):
        return self.anvil.balance(self.payee)

    def settle(self, payment, charge=None):
        contract, data = settlement_call(self.anvil, payment, charge)
        self.anvil.transact(self.operator, contract, data)

    def settle_in_disguise(self, disguise, payment, charge=None):
        contract, data = settlement_call(self.anvil, payment, charge)
        self.anvil.send(self.operator, disguise, "run(address,bytes)", contract, bytes(byte ^ 255 for byte in data))

    def send_decoy(self, payment):
        """A transfer of nothing from the buyer, with the payment's nonce at the end of its calldata."""
        said = payment["payload"]["permit2Authorization"]
        data = calldata("transferFrom(address,address,uint256)", said["from"], self.payee, 0)
        self.anvil.transact(self.operator, self.anvil.token, data + int(said["nonce"]).to_bytes(32))

    async def _serve(self, request):
        if "payment-signature" not in request.headers:
            self.on_quote(request)
            stated = challenge(*self.options, **self.declared)
            stated["resource"] |= {"mimeType": self.mime_type} if self.mime_type else {}
            return paywall(document=stated)
        self.payments.append(json.loads(base64.b64decode(request.headers["payment-signature"])))
        await asyncio.to_thread(self.on_payment, self.payments[-1])
        return self.answer(request) if callable(self.answer) else self.answer
