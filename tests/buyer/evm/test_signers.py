"""Purchases and mandates with wallets whose key tollmap never sees."""

import json
import os
import shutil
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
import rlp
from eth_account import Account
from eth_keys.constants import SECPK1_N
from hexbytes import HexBytes
from x402.mechanisms.evm import EthAccountSigner
from x402.mechanisms.evm.constants import PERMIT2_ADDRESS

import tollmap
from buyer.mandates.credentials import Credential
from tests.buyer.mandates.test_gateway import post
from tests.chain.anvil import NETWORK
from tests.chain.key_holder import HeldElsewhere
from tests.chain.merchants import PRICE
from tests.chain.rig import FUNDS, stopped
from tests.chain.subscription import FEE, KEY
from tests.support import commands
from tests.support.world import LOOPBACK

NEEDS = ("weather forecast", "translate text", "chat with a model")


def fund(rig, address):
    rig.anvil.ask("anvil_setBalance", address, hex(10**20))
    rig.anvil.send(address, rig.anvil.token, "mint(address,uint256)", address, FUNDS)


def buy_by_every_scheme(rig, signer):
    """Through the manual's own calls. Permit2 needs an approval, which the signer sends."""
    fund(rig, signer.address)
    wallet = tollmap.Wallet(
        {NETWORK: rig.anvil.url}, signer=signer, enable_buying=True, unsafe_allow_networks=[LOOPBACK]
    )
    with tollmap.connect(
        rig.crawl().world.location, profile=rig.environment()["TOLLMAP_PROFILE"], wallet=wallet
    ) as client:
        states = [client.do(need, input={"city": "Oslo"}).payment.state for need in NEEDS]
    assert (states, rig.anvil.balance(signer.address)) == (["paid"] * 3, FUNDS - 3 * PRICE)


def test_a_signer_in_another_process(rig):
    with closing(HeldElsewhere()) as signer:
        buy_by_every_scheme(rig, signer)


def test_a_hosted_account_of_cdp_with_its_http_client_stubbed(rig, monkeypatch):
    monkeypatch.setenv("DISABLE_CDP_USAGE_TRACKING", "true")
    monkeypatch.setenv("DISABLE_CDP_ERROR_REPORTING", "true")
    from cdp import evm_local_account

    hosted = Account.create()

    def request(method, path, body):
        if path.endswith("/sign"):
            answer = {"signature": hosted.unsafe_sign_hash(HexBytes(body["hash"])).signature.to_0x_hex()}
        else:
            chain, nonce, tip, fee, gas, to, value, data, *_ = rlp.decode(HexBytes(body["transaction"])[1:])
            numbers = {"chainId": chain, "nonce": nonce, "maxPriorityFeePerGas": tip, "maxFeePerGas": fee, "gas": gas}
            unsigned = {name: int.from_bytes(raw) for name, raw in (numbers | {"value": value}).items()}
            unsigned |= {"to": to, "data": data}
            answer = {"signedTransaction": hosted.sign_transaction(unsigned).raw_transaction.to_0x_hex()}
        return SimpleNamespace(status=200, data=json.dumps(answer))

    monkeypatch.setattr(evm_local_account, "Urllib3AuthClient", lambda **_: SimpleNamespace(request=request))
    settings = dict.fromkeys(["api_key_id", "api_key_secret", "wallet_secret", "source", "source_version"], "none")
    clients = SimpleNamespace(_cdp_client=SimpleNamespace(**settings, configuration=SimpleNamespace(host=rig.url)))
    account = evm_local_account.EvmLocalAccount(SimpleNamespace(address=hosted.address, api_clients=clients))
    buy_by_every_scheme(rig, account)


class SmartSigner:
    def __init__(self, anvil):
        self.owner = EthAccountSigner(Account.create())
        self.address = anvil.deploy("SmartWallet", self.owner.address)

    def sign_typed_data(self, *asked):
        return self.owner.sign_typed_data(*asked) + b"\1"


def test_a_smart_wallet_is_verified_by_its_contract_and_told_what_it_cannot_do(rig, news):
    wallet = SmartSigner(rig.anvil)
    fund(rig.crawl(), wallet.address)
    buyer = rig.purchaser(**rig.signing(wallet))
    assert "cannot send" in stopped(rig.buy, "translate text", using=buyer).message
    assert stopped(news.accept, news.intent(), news.approver(**rig.signing(wallet))).code == "SIGNER_CANNOT_SEND"
    rig.anvil.send(wallet.address, rig.anvil.token, "approve(address,uint256)", PERMIT2_ADDRESS, FUNDS)
    assert rig.buy("translate text", using=buyer).payment.state == "paid"
    wallet.owner = EthAccountSigner(Account.create())
    assert stopped(rig.buy, "translate text", using=buyer).code == "AUTHORIZATION_REFUSED"
    assert (rig.earned, len(rig.merchant.payments), rig.books) == (PRICE, 1, (PRICE, 0))


def test_a_signer_that_fails_costs_nothing(rig):
    def refuse(*_):
        raise ConnectionError("the vault is away")

    signer = SimpleNamespace(address=rig.account.address, sign_typed_data=refuse)
    error = stopped(rig.crawl().buy, using=rig.purchaser(**rig.signing(signer)))
    assert (error.code, "the vault is away" in error.message, rig.books) == ("SIGNER_FAILED", True, (0, 0))


def under_a_signer(environment, folder):
    (key_file := folder / "key").write_text(environment["TOLLMAP_PRIVATE_KEY"])
    named = {"TOLLMAP_SIGNER": "tests.chain.key_holder:signer", "KEY_FILE": str(key_file), "TOLLMAP_PRIVATE_KEY": ""}
    return environment | named | {"PYTHONPATH": str(Path(__file__).parents[3])}


@pytest.mark.parametrize(
    ("factory", "said"), [("wallet", "MODULE:FACTORY"), ("absent:signer", "absent"), ("builtins:dict", "address")]
)
def test_a_factory_that_gives_no_signer_is_explained(rig, factory, said):
    command = "buy", "weather forecast", "--signer", factory, "--enable-buying"
    assert said in commands.tollmap(*command, env=rig.crawl().environment(), exits=2).stderr


def test_a_credential_outlasts_the_move_from_a_key_to_a_signer(news, tmp_path):
    mandate, _ = news.accept(news.intent({"period": None}))
    held, with_key = Credential.of(news.rig.signer, mandate), news.environment()
    with_signer = under_a_signer(with_key, tmp_path)
    shutil.rmtree(Path(os.environ["XDG_DATA_HOME"], "tollmap/credentials"))  # as an earlier release left it
    assert "once with the key" in commands.tollmap("mandates", "credential", KEY, env=with_signer, exits=2).stderr
    commands.tollmap("mandates", "credential", KEY, env=with_key)
    with commands.served("mandates", "serve", env=with_signer) as (_, client):
        assert post(str(client.base_url), held, news.request(mandate)).status_code == 200
    assert news.earned == 2 * FEE


def test_a_new_credential_needs_no_key(news, tmp_path):
    environment = under_a_signer(news.environment(), tmp_path)
    commands.tollmap("mandates", "approve", news.offer(news.intent({"period": None})), env=environment, input="y\n")
    shown = json.loads(commands.tollmap("mandates", "credential", KEY, env=environment).stdout)
    charge = news.request(news.approver().book.named(KEY))
    with commands.served("mandates", "serve", env=environment) as (_, client):
        assert post(str(client.base_url), Credential(shown["id"], shown["secret"]), charge).status_code == 200
    assert news.earned == 2 * FEE


@pytest.mark.parametrize("form", ["v of 0 or 1", "high s"])
def test_a_signature_in_a_key_services_own_form_is_made_canonical(rig, form):
    def sign(*asked):
        signed = EthAccountSigner(rig.account).sign_typed_data(*asked)
        high = (SECPK1_N - int.from_bytes(signed[32:64])).to_bytes(32) + bytes([55 - signed[64]])
        return signed[:32] + high if form == "high s" else signed[:64] + bytes([signed[64] - 27])

    signer = SimpleNamespace(address=rig.account.address, sign_typed_data=sign)
    assert rig.crawl().buy(using=rig.purchaser(**rig.signing(signer))).payment.state == "paid"


def test_a_signature_that_comes_too_late_is_not_sent(rig, monkeypatch):
    def sign(*asked):
        monkeypatch.setattr("buyer.evm.wallet.time", SimpleNamespace(time=lambda: time.time() + 298))
        return EthAccountSigner(rig.account).sign_typed_data(*asked)

    signer = SimpleNamespace(address=rig.account.address, sign_typed_data=sign)
    error = stopped(rig.crawl().buy, using=rig.purchaser(**rig.signing(signer)))
    assert ("too long" in error.message, rig.merchant.payments, rig.books) == (True, [], (0, 0))
