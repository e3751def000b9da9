"""A local chain with a token, the real Permit2, and stand-ins for the two x402 proxies."""

import json
import re
import subprocess
import time
from functools import cache
from pathlib import Path

from eth_abi import encode
from eth_account import Account
from web3 import HTTPProvider, Web3
from x402.mechanisms.evm import constants

from buyer.chain import calldata
from tests.support.commands import program, wait_for
from tests.support.hosts import free_port

HERE = Path(__file__).parent
# Permit2's bytecode has a wrong domain separator cached for anvil's default id.
NETWORK = "eip155:1337"
_HINT = "install Node.js, then run `make test`"


@cache
def compiled():
    output = subprocess.run([program("node", _HINT), HERE / "compile.js"], capture_output=True, check=True).stdout
    return {name: contract["evm"] for name, contract in json.loads(output).items()}


class Anvil:
    def __enter__(self):
        binary = program("anvil", _HINT, *HERE.glob("node_modules/@foundry-rs/anvil-*/bin"))
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self._process = subprocess.Popen(
            [binary, "--host", "127.0.0.1", "--port", str(port), "--chain-id", "1337", "--quiet"]
        )
        self.web3 = Web3(HTTPProvider(self.url, exception_retry_configuration=None))
        try:
            wait_for(self.web3.is_connected)
            self._set_up()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def _set_up(self):
        self.token = self.deploy("Token")
        source = (HERE / "node_modules/@uniswap/v4-periphery/lib/permit2/test/utils/DeployPermit2.sol").read_text()
        self.ask("anvil_setCode", constants.PERMIT2_ADDRESS, "0x" + re.search(r'hex"(\w+)"', source)[1])
        self.place("ExactProxy", constants.X402_EXACT_PERMIT2_PROXY_ADDRESS)
        self.place("UptoProxy", constants.X402_UPTO_PERMIT2_PROXY_ADDRESS)

    def ask(self, method, *parameters):
        return self.web3.manager.request_blocking(method, parameters)

    def place(self, name, address):
        self.ask("anvil_setCode", address, "0x" + compiled()[name]["deployedBytecode"]["object"])

    def deploy(self, name, *addresses):
        code = compiled()[name]["bytecode"]["object"] + encode(["address"] * len(addresses), addresses).hex()
        return self._transact({"from": self.web3.eth.accounts[0], "data": "0x" + code})["contractAddress"]

    def send(self, sender, contract, signature, *arguments):
        return self.transact(sender, contract, calldata(signature, *arguments))

    def transact(self, sender, contract, data):
        self.ask("anvil_impersonateAccount", sender)
        return self._transact({"from": sender, "to": contract, "data": data})

    def read(self, signature, *arguments):
        return int.from_bytes(self.web3.eth.call({"to": self.token, "data": calldata(signature, *arguments)}))

    def balance(self, address):
        return self.read("balanceOf(address)", address)

    def account(self, tokens=0):
        account = Account.create()
        self.ask("anvil_setBalance", account.address, hex(10**20))
        self.send(self.web3.eth.accounts[0], self.token, "mint(address,uint256)", account.address, tokens)
        return account

    def pass_time(self, seconds):
        """Only for the end of a test, or with an injected clock: clients sign by the wall clock."""
        self.ask("evm_mine", int(time.time()) + seconds)

    def _transact(self, call):
        receipt = self.web3.eth.wait_for_transaction_receipt(self.web3.eth.send_transaction(call), poll_latency=0.01)
        assert receipt["status"] == 1
        return receipt
