"""Solana on loopback: LiteSVM behind the five RPC methods that the official SDK calls, a facilitator and a merchant."""

import base64
import threading

from fastapi import FastAPI, Response
from solders.account import Account
from solders.keypair import Keypair
from solders.litesvm import LiteSVM
from solders.pubkey import Pubkey
from solders.token import ID as TOKEN_PROGRAM
from solders.token.associated import get_associated_token_address
from solders.token.state import Mint, TokenAccount, TokenAccountState
from solders.transaction import VersionedTransaction
from solders.transaction_metadata import FailedTransactionMetadata
from x402 import x402FacilitatorSync, x402ResourceServer
from x402.http import FacilitatorConfig, HTTPFacilitatorClient
from x402.http.middleware.fastapi import payment_middleware
from x402.http.types import PaymentOption, RouteConfig
from x402.mechanisms.svm import FacilitatorKeypairSigner
from x402.mechanisms.svm.exact import ExactSvmFacilitatorScheme, ExactSvmServerScheme
from x402.schemas import AssetAmount

from tests.chain.merchants import PRICE, facilitating

NETWORK = "solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1"
USDC = "4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU"
_MINT = Pubkey.from_string(USDC)
_LAMPORTS = 10**10


class Solana:
    """Its merchant sells /weather/oslo. Once `keeps_the_money` is set, it settles and then answers 500."""

    def __init__(self, hosts):
        self._svm, self._lock, self.keeps_the_money = LiteSVM(), threading.Lock(), False
        self._svm.set_account(_MINT, Account(_LAMPORTS, bytes(Mint(None, 10**12, 6, True)), TOKEN_PROGRAM))
        self.payer, self.payee, fee_payer = self._wallet(10**9), self._wallet(0), self._wallet(0)
        rpc = FastAPI()
        rpc.post("/")(self._answer)
        self.url = hosts.serve(rpc)
        facilitator = x402FacilitatorSync()
        facilitator.register([NETWORK], ExactSvmFacilitatorScheme(FacilitatorKeypairSigner(fee_payer, self.url)))
        self.weather = hosts.serve(self._merchant(hosts.serve(facilitating(facilitator)))) + "/weather/oslo"

    @property
    def earned(self):
        with self._lock:
            held = self._svm.get_account(get_associated_token_address(self.payee.pubkey(), _MINT))
        return TokenAccount.from_bytes(held.data).amount

    def _wallet(self, tokens):
        key = Keypair()
        self._svm.airdrop(key.pubkey(), _LAMPORTS)
        held = TokenAccount(_MINT, key.pubkey(), tokens, None, TokenAccountState.Initialized, None, 0)
        address = get_associated_token_address(key.pubkey(), _MINT)
        self._svm.set_account(address, Account(_LAMPORTS, bytes(held), TOKEN_PROGRAM))
        return key

    def _merchant(self, facilitator_url):
        server = x402ResourceServer(HTTPFacilitatorClient(FacilitatorConfig(url=facilitator_url)))
        server.register(NETWORK, ExactSvmServerScheme())
        server.initialize()
        option = PaymentOption("exact", str(self.payee.pubkey()), AssetAmount(amount=str(PRICE), asset=USDC), NETWORK)
        routes = {"GET /weather/:city": RouteConfig(option, description="Weather forecast for a city")}
        app, paywall = FastAPI(), payment_middleware(routes, server, sync_facilitator_on_start=False)
        app.get("/weather/{city}")(lambda city: {"city": city})

        @app.middleware("http")
        async def sell(request, onward):
            response = await paywall(request, onward)
            return Response(status_code=500) if self.keeps_the_money and response.status_code == 200 else response

        return app

    def _answer(self, call: dict):
        with self._lock:
            value = self._value(call["method"], (call.get("params") or [None])[0])
        result = value if call["method"] == "sendTransaction" else {"context": {"slot": 1}, "value": value}
        return {"jsonrpc": "2.0", "id": call["id"], "result": result}

    def _value(self, method, first):
        if method == "getLatestBlockhash":
            return {"blockhash": str(self._svm.latest_blockhash()), "lastValidBlockHeight": 150}
        if method == "getAccountInfo":
            found = self._svm.get_account(Pubkey.from_string(first))
            data = [base64.b64encode(found.data).decode(), "base64"]
            return {"data": data, "executable": False, "lamports": 1, "owner": str(found.owner), "rentEpoch": 0}
        if method == "getSignatureStatuses":
            return [
                {"slot": 1, "confirmations": 1, "err": None, "status": {"Ok": None}, "confirmationStatus": "confirmed"}
            ]
        transaction = VersionedTransaction.from_bytes(base64.b64decode(first))
        run = self._svm.send_transaction if method == "sendTransaction" else self._svm.simulate_transaction
        assert not isinstance(run(transaction), FailedTransactionMetadata)
        return str(transaction.signatures[0]) if method == "sendTransaction" else {"err": None}
