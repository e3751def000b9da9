"""The table of networks agrees with viem's, which the local chain's tools bring along."""

import json
import subprocess

import pytest

from catalogue.model.payment.money import is_test_network, network_called, network_name, stablecoin
from tests.chain.anvil import HERE
from tests.support.commands import program

pytestmark = pytest.mark.slow

# A few ids were once a test network's too, so an id is one only if all who use it are.
SCRIPT = """
import * as chains from "viem/chains";
import { usdc } from "viem/tokens";
console.log(JSON.stringify(Object.entries(usdc.addresses).map(([id, address]) => {
  const named = Object.values(chains).filter((chain) => chain.id == id);
  return [`eip155:${id}`, address, named.length ? named.every((chain) => chain.testnet) : null];
})));
"""


@pytest.fixture(scope="module")
def deployments():
    call = [program("node", "install Node.js, then run `make test`"), "--input-type=module", "-e", SCRIPT]
    return json.loads(subprocess.run(call, cwd=HERE, capture_output=True, check=True).stdout)


def test_every_usdc_is_a_dollar_on_a_network_with_a_name_of_its_own(deployments):
    assert len(deployments) > 50
    for network, address, _ in deployments:
        assert stablecoin(network, address) == ("USDC", 6), network
        assert network_called(network_name(network)) == network


def test_only_test_networks_are_marked_as_such(deployments):
    stated = {network: is_test for network, _, is_test in deployments if is_test is not None}
    stated |= {"eip155:56": False, "eip155:97": True}
    assert {network: is_test_network(network) for network in stated} == stated
