"""Official clients under the guard. Run as a module, it makes many calls at once and prints how each ended."""

import asyncio
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

from eth_account import Account
from x402 import x402Client, x402ClientSync
from x402.mechanisms.evm import EthAccountSigner
from x402.mechanisms.evm.exact import ExactEvmClientScheme
from x402.mechanisms.evm.upto import UptoEvmClientScheme
from x402.mechanisms.svm import KeypairSigner
from x402.mechanisms.svm.exact import ExactSvmClientScheme

from tollmap_client import Refused, guard

TOKEN = "a-token-of-a-buyer"
CALLS = 20


def official(kind, network, key, rpc=None):
    client = kind().set_spend_controls(False)
    if network.startswith("solana:"):
        return client.register(network, ExactSvmClientScheme(KeypairSigner.from_base58(key), rpc_url=rpc))
    signer = EthAccountSigner(Account.from_key(key))
    return client.register(network, ExactEvmClientScheme(signer)).register(network, UptoEvmClientScheme(signer))


def ending(outcome):
    return outcome.error if isinstance(outcome, Refused) else getattr(outcome, "status_code", repr(outcome))


async def call_at_once(server, url, wallet):
    async with guard(official(x402Client, **wallet), server, TOKEN) as http:
        return await asyncio.gather(*(http.get(url) for _ in range(CALLS)), return_exceptions=True)


def call_in_threads(server, url, wallet):
    with guard(official(x402ClientSync, **wallet), server, TOKEN) as http, ThreadPoolExecutor(CALLS) as threads:
        calls = [threads.submit(http.get, url) for _ in range(CALLS)]
        return [call.exception() or call.result() for call in calls]


def die_before_sending(server, url, wallet):
    client = official(x402ClientSync, **wallet).on_after_payment_creation(lambda _: os._exit(9))
    guard(client, server, TOKEN).get(url)


if __name__ == "__main__":
    way, *arguments = json.loads(sys.argv[1])
    print("ready", flush=True)
    sys.stdin.readline()
    ways = {
        "async": lambda *given: asyncio.run(call_at_once(*given)),
        "sync": call_in_threads,
        "die": die_before_sending,
    }
    print(json.dumps(list(map(ending, ways[way](*arguments)))))
