"""A signer whose key lives in another process. Run as a module, it is that process."""

import json
import os
import subprocess
import sys
from pathlib import Path

from eth_account import Account
from hexbytes import HexBytes

from buyer.evm.signers import full_message


class HeldElsewhere:
    """A signer of the SDK's protocol. With no `key_file`, its key is new and never written down."""

    def __init__(self, key_file=None):
        command = [sys.executable, "-m", __name__, *([str(key_file)] if key_file else [])]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen(command, cwd=Path(__file__).parents[2], text=True, **pipes)
        self.address = self._process.stdout.readline().strip()

    def sign_typed_data(self, domain, types, primary_type, message):
        return HexBytes(self._ask(full_message(domain, types, primary_type, message)))

    def sign_transaction(self, transaction):
        return self._ask(transaction)

    def close(self):
        self._process.communicate()

    def _ask(self, request):
        print(json.dumps(request, default=lambda raw: "0x" + raw.hex()), file=self._process.stdin, flush=True)
        return self._process.stdout.readline().strip()


def signer():
    return HeldElsewhere(os.environ["KEY_FILE"])


if __name__ == "__main__":
    account = Account.from_key(Path(sys.argv[1]).read_text()) if sys.argv[1:] else Account.create()
    print(account.address, flush=True)
    for asked in map(json.loads, sys.stdin):
        is_typed = "primaryType" in asked
        signed = account.sign_typed_data(full_message=asked) if is_typed else account.sign_transaction(asked)
        print((signed.signature if is_typed else signed.raw_transaction).to_0x_hex(), flush=True)
