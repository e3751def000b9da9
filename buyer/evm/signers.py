"""Who signs for the wallet: a key that tollmap opens, an account, or any signer of the official SDK's protocol."""

import asyncio
import inspect
import os
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import Any

from eth_account import Account
from eth_account.messages import encode_typed_data
from eth_account.signers.base import BaseAccount
from eth_account.signers.local import LocalAccount
from eth_keys.constants import SECPK1_N
from eth_utils.address import is_address, to_checksum_address
from hexbytes import HexBytes
from x402.mechanisms.evm.signer import ClientEvmSigner
from x402.mechanisms.evm.types import TypedDataDomain

from buyer.errors import BuyError, BuyErrorCode
from buyer.evm.authorization import recovered
from catalogue.base import limits
from catalogue.base.errors import InputError
from catalogue.base.jsontext import Json, as_object
from catalogue.base.userfiles import read_document

OwnSigner = ClientEvmSigner | BaseAccount

_REASON_CHARS = 300
_SIGNATURE_BYTES = 65


class Signer:
    """The owner's signer, in one form. Whatever goes wrong in it becomes a BuyError.

    `key` is set only where tollmap opened the key itself. What one that `is_hushed` prints goes to standard error,
    since a command's output is the answer.
    """

    def __init__(self, own: OwnSigner, key: bytes | None = None, *, is_hushed: bool = False) -> None:
        if not (is_address(getattr(own, "address", None)) and hasattr(own, "sign_typed_data")):
            raise InputError("A signer needs an EVM `address` and a `sign_typed_data` method.")
        if inspect.iscoroutinefunction(own.sign_typed_data):
            raise InputError("A signer's methods must not be async. tollmap calls them in a thread of their own.")
        self._own: Any = own
        self._is_hushed = is_hushed
        self.address: str = to_checksum_address(own.address)
        self.key = key

    @property
    def can_send(self) -> bool:
        return hasattr(self._own, "sign_transaction")

    def require_sending(self, purpose: str) -> None:
        if not self.can_send:
            said = f"{purpose} needs a transaction, and this signer has no `sign_transaction`."
            raise BuyError(BuyErrorCode.SIGNER_CANNOT_SEND, said)

    def sign_typed_data(self, domain: Any, types: Any, primary_type: str, message: Json) -> bytes:
        """An account is given the whole message, since a hosted one cannot tell the primary type by itself."""
        whole = full_message(domain, types, primary_type, message)
        signable = encode_typed_data(full_message=whole)
        with self._asking():
            if isinstance(self._own, BaseAccount):
                signature = self._own.sign_typed_data(full_message=whole).signature  # type: ignore[attr-defined]
            else:
                signature = HexBytes(self._own.sign_typed_data(domain, types, primary_type, message))
        canonical = _canonical(bytes(signature))
        return canonical if recovered(signable, canonical) == self.address.lower() else bytes(signature)

    def sign_transaction(self, transaction: Json) -> HexBytes:
        """The raw transaction."""
        self.require_sending("This")
        with self._asking():
            signed = self._own.sign_transaction(transaction)
            raw = HexBytes(signed.raw_transaction if isinstance(self._own, BaseAccount) else signed)
            sender = Account.recover_transaction(raw)
        if sender != self.address:
            said = f"The signer's transaction is from {sender}, and the wallet is {self.address}."
            raise BuyError(BuyErrorCode.SIGNER_CANNOT_SEND, said)
        return raw

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            with redirect_stdout(sys.stderr) if self._is_hushed else nullcontext():
                yield
        except Exception as error:  # it is the owner's code, and may raise anything
            said = f"The signer failed with {type(error).__name__}: {str(error)[:_REASON_CHARS]}"
            raise BuyError(BuyErrorCode.SIGNER_FAILED, said) from error


def full_message(domain: Any, types: Any, primary_type: str, message: Json) -> Json:
    """What the SDK asks a signer for, as plain EIP-712."""
    if isinstance(domain, TypedDataDomain):
        domain = {
            "name": domain.name,
            "version": domain.version,
            "chainId": domain.chain_id,
            "verifyingContract": domain.verifying_contract,
        }
    members = {name: [{"name": member.name, "type": member.type} for member in kind] for name, kind in types.items()}
    return {"domain": domain, "types": members, "primaryType": primary_type, "message": message}


def _canonical(signature: bytes) -> bytes:
    """A token takes only a low `s`, and a `v` of 27 or 28. Key services often give the other forms."""
    if len(signature) != _SIGNATURE_BYTES:
        return signature
    s, parity = int.from_bytes(signature[32:64]), signature[64] % 27
    if s * 2 > SECPK1_N:
        s, parity = (SECPK1_N - s) % SECPK1_N, parity ^ 1
    return signature[:32] + s.to_bytes(32) + bytes([27 + parity])


def open_signer(own: OwnSigner | str | None, keystore: Path | None) -> Signer:
    """`own` is a signer, or names a function that makes one. With none, a key is opened."""
    if own is None:
        account = _load_account(keystore)
        return Signer(account, account.key)
    if keystore:
        raise InputError("Give either a signer or a keystore, since only one of them can be the wallet.")
    return Signer(_made_by(own), is_hushed=True) if isinstance(own, str) else Signer(own)


def _made_by(factory: str) -> Any:
    """The current folder is searched last, and only for this."""
    if ":" not in factory:
        raise InputError("Name a signer as MODULE:FACTORY, such as my_wallet:signer. It is never a key.")
    sys.path.append(str(Path.cwd()))
    try:
        with redirect_stdout(sys.stderr):
            made = pkgutil.resolve_name(factory.strip())()
            return asyncio.run(made) if inspect.iscoroutine(made) else made
    except Exception as error:
        said = f"The signer {factory} could not be made: {type(error).__name__}: {str(error)[:_REASON_CHARS]}"
        raise InputError(said) from error
    finally:
        sys.path.remove(str(Path.cwd()))


def _load_account(keystore: Path | None) -> LocalAccount:
    """No message here repeats any part of a key or a password."""
    try:
        if keystore:
            if (password := os.environ.get("TOLLMAP_KEYSTORE_PASSWORD")) is None:
                raise InputError("Set TOLLMAP_KEYSTORE_PASSWORD to open the keystore.")
            key = Account.decrypt(as_object(read_document(keystore, limits.INTENT_BYTES)), password).hex()
        elif not (key := os.environ.get("TOLLMAP_PRIVATE_KEY", "").strip()):
            said = "There is no wallet. Pass --signer MODULE:FACTORY or --keystore FILE, or set TOLLMAP_PRIVATE_KEY."
            raise InputError(said)
        account: LocalAccount = Account.from_key(key)
    except (ValueError, KeyError, TypeError, NotImplementedError):
        said = "The keystore is damaged, or its password is wrong." if keystore else "TOLLMAP_PRIVATE_KEY is not a key."
        raise InputError(said) from None
    return account
