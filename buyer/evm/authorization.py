"""A signed x402 authorization: what it lets be taken, and whether it is what an option asks for."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from eth_account import Account
from eth_account.messages import SignableMessage, encode_typed_data
from eth_keys.exceptions import BadSignature
from eth_utils.crypto import keccak
from eth_utils.exceptions import ValidationError
from hexbytes import HexBytes
from x402.mechanisms.evm import constants
from x402.mechanisms.evm.types import AUTHORIZATION_TYPES

from buyer.errors import BuyError, BuyErrorCode
from catalogue.base.jsontext import Json, as_object
from catalogue.base.wire import Reply
from catalogue.model.payment.terms import Option

# However long a merchant asks for, no authorization outlives this.
LONGEST_LIFETIME_SECONDS = 3_600
_MALFORMED = (KeyError, TypeError, ValueError, AttributeError, OverflowError, IndexError, BadSignature, ValidationError)

# Whether the contract at an address takes a signature of a hash as its own.
AsksWallet = Callable[[str, bytes, bytes], bool]


class Authorization(Reply):
    """Addresses are lower case. The nonce is 32 bytes in hex."""

    network: str
    asset: str
    payer: str
    pay_to: str
    amount: str
    nonce: str
    deadline: int
    by_permit2: bool
    metered: bool

    @property
    def id(self) -> str:
        return f"{self.network}/{self.payer}/{self.nonce}"


def chain_id(network: str) -> int:
    return int(network.removeprefix("eip155:"))


def lifetime_of(stated: Json, most_seconds: int | None) -> int:
    """How long to sign for. A facilitator asks only that an authorization has not yet expired."""
    return min(int(stated["maxTimeoutSeconds"]), most_seconds or LONGEST_LIFETIME_SECONDS, LONGEST_LIFETIME_SECONDS)


def typed_data(stated: Json, payer: str, nonce: bytes, deadline: int) -> tuple[Json, Json, Json]:
    """The one EIP-712 domain, types and message that pay this option."""
    option, extra = Option.of(stated), as_object(stated.get("extra"))
    if not option.uses_permit2:
        domain = {"name": extra.get("name"), "version": extra.get("version", "1"), "verifyingContract": option.asset}
        transfer = {
            "from": payer,
            "to": option.pay_to,
            "value": option.amount,
            "validAfter": 0,
            "validBefore": deadline,
        }
        types = {"TransferWithAuthorization": AUTHORIZATION_TYPES["TransferWithAuthorization"]}
        return domain | {"chainId": chain_id(option.network)}, types, transfer | {"nonce": nonce}
    metered = option.scheme == "upto"
    permit = {
        "permitted": {"token": option.asset, "amount": option.amount},
        "spender": constants.X402_UPTO_PERMIT2_PROXY_ADDRESS if metered else constants.X402_EXACT_PERMIT2_PROXY_ADDRESS,
        "nonce": int.from_bytes(nonce),
        "deadline": deadline,
        "witness": {"to": option.pay_to, "validAfter": 0}
        | ({"facilitator": extra.get("facilitatorAddress")} if metered else {}),
    }
    domain = {"name": "Permit2", "chainId": chain_id(option.network), "verifyingContract": constants.PERMIT2_ADDRESS}
    return domain, constants.UPTO_PERMIT2_WITNESS_TYPES if metered else constants.PERMIT2_WITNESS_TYPES, permit


def verified(stated: Json, payload: Json, asks_wallet: AsksWallet) -> Authorization:
    """The signature is checked against the option's own recipient and amount, so nothing else can pass."""
    option = Option.of(stated)
    try:
        said: Any = payload["permit2Authorization" if option.uses_permit2 else "authorization"]
        if option.uses_permit2:
            nonce, deadline = int(said["nonce"]).to_bytes(32), int(said["deadline"])
            claimed = said["witness"]["to"], said["permitted"]["amount"]
        else:
            nonce, deadline = bytes.fromhex(said["nonce"].removeprefix("0x")), int(said["validBefore"])
            claimed = said["to"], said["value"]
        payer = said["from"].lower()
        message = encode_typed_data(*typed_data(stated, payer, nonce, deadline))
        signature = bytes(HexBytes(payload["signature"]))
        sound = (claimed[0].lower(), int(claimed[1]), len(nonce)) == (option.pay_to, option.amount, 32)
    except _MALFORMED:
        sound = False
    if not sound:
        raise BuyError(BuyErrorCode.AUTHORIZATION_REFUSED, "The authorization is not for exactly the merchant's terms.")
    if recovered(message, signature) != payer and not asks_wallet(payer, _hash_of(message), signature):
        said = "The signature is not the payer's for these terms. A smart wallet must be deployed, and follow EIP-1271."
        raise BuyError(BuyErrorCode.AUTHORIZATION_REFUSED, said)
    return Authorization(
        network=option.network,
        asset=option.asset,
        payer=payer,
        pay_to=option.pay_to,
        amount=str(option.amount),
        nonce="0x" + nonce.hex(),
        deadline=deadline,
        by_permit2=option.uses_permit2,
        metered=option.scheme == "upto",
    )


def recovered(message: SignableMessage, signature: bytes) -> str | None:
    with suppress(*_MALFORMED):
        return str(Account.recover_message(message, signature=signature)).lower()
    return None


def _hash_of(message: SignableMessage) -> bytes:
    return keccak(b"\x19" + message.version + message.header + message.body)
