"""What calls would take from the wallet, found by running them on the RPC without sending them."""

from eth_utils.address import to_checksum_address

from buyer.chain import Chain, Transfer, transfer_in
from buyer.errors import BuyError, Stop
from buyer.mandates.mandate import Mandate
from buyer.mandates.wire import Call


def outflows(chain: Chain, mandate: Mandate, calls: list[Call], spend: int) -> list[Transfer]:
    """Refuses calls that would revert, move another token, or move more than was declared."""
    wallet = to_checksum_address(mandate.wallet)
    trial = [{"from": wallet, "to": to_checksum_address(call.target), "data": call.data} for call in calls]
    with chain.rpc("eth_simulateV1") as eth:
        results = eth.simulate_v1({"blockStateCalls": [{"calls": trial}]}, "latest")[0]["calls"]
    if [result["status"] for result in results] != [1] * len(calls):
        raise BuyError(Stop.EXECUTION_FAILED, "A call would revert, so nothing was sent.")
    transfers = (transfer_in(log) for result in results for log in result["logs"])
    leaving = [transfer for transfer in transfers if transfer and transfer.source == mandate.wallet]
    if any(transfer.token != mandate.token for transfer in leaving):
        raise BuyError(Stop.OUTSIDE_MANDATE, "The calls would move another token.")
    if (moved := sum(transfer.amount for transfer in leaving)) > spend:
        raise BuyError(Stop.OVER_LIMIT, f"The calls would move {moved} atomic units, and declare only {spend}.")
    return leaving
