"""Whether calls are ones that a mandate permits, the form in which the wallet sends them, and what they would take."""

from collections.abc import Iterable

from eth_utils.address import to_checksum_address

from buyer.chain import calldata
from buyer.errors import BuyError, BuyErrorCode
from buyer.evm.chain import Chain, Transfer, transfer_in
from buyer.mandates.mandate import Mandate
from buyer.mandates.signatures import SolidityFunction
from buyer.mandates.wire import ContractCall, Permission

_APPROVE = "approve(address,uint256)"


def approval(token: str, spender: str, amount: int) -> ContractCall:
    return ContractCall(target=token, value="0", data="0x" + calldata(_APPROVE, spender, amount).hex())


def as_approval(call: ContractCall, token: str) -> tuple[str, int] | None:
    """The spender and the amount."""
    words = SolidityFunction.of(_APPROVE).words(bytes.fromhex(call.data[2:])) if call.target == token else None
    return (f"0x{words[0]:040x}", words[1]) if words else None


def require_inside(mandate: Mandate, calls: list[ContractCall], code: BuyErrorCode) -> None:
    for index, call in enumerate(calls):
        if why := _fault(mandate, call):
            raise BuyError(code, f"calls[{index}] {why}.", [f"calls[{index}]"])


def clamped(calls: Iterable[ContractCall], token: str, spend: int) -> list[ContractCall]:
    """Approvals add up to at most the declared spend, so a contract that fools the simulation can take no more."""
    sent = []
    for call in calls:
        if approved := as_approval(call, token):
            amount = min(approved[1], spend)
            call, spend = approval(token, approved[0], amount), spend - amount
        sent.append(call)
    return sent


def _fault(mandate: Mandate, call: ContractCall) -> str | None:
    if int(call.value):
        return "sends value"
    if call.target != mandate.token:
        permitted = any(_permits(permission, call, mandate.decimals) for permission in mandate.terms.permissions)
        return None if permitted else "is not a well-formed call that a permission allows"
    if (approved := as_approval(call, mandate.token)) is None:
        return "calls the token, and is not a well-formed approve"
    if approved[0] not in mandate.terms.contracts:
        return "approves a spender that no permission names"
    return "approves more than the cap" if approved[1] > mandate.atomic(mandate.terms.approve_cap_okrw) else None


def _permits(permission: Permission, call: ContractCall, decimals: int) -> bool:
    if call.target != permission.target:
        return False
    words = SolidityFunction.of(permission.signature).words(bytes.fromhex(call.data[2:]))
    return words is not None and all(rule.holds(words[rule.arg], decimals) for rule in permission.predicates)


def outflows(chain: Chain, mandate: Mandate, calls: list[ContractCall], spend: int) -> list[Transfer]:
    """Refuses calls that would revert, move another token, or move more than was declared."""
    wallet = to_checksum_address(mandate.wallet)
    trial = [{"from": wallet, "to": to_checksum_address(call.target), "data": call.data} for call in calls]
    with chain.rpc("eth_simulateV1") as eth:
        results = eth.simulate_v1({"blockStateCalls": [{"calls": trial}]}, "latest")[0]["calls"]
    if [result["status"] for result in results] != [1] * len(calls):
        raise BuyError(BuyErrorCode.EXECUTION_FAILED, "A call would revert, so nothing was sent.")
    transfers = (transfer_in(log) for result in results for log in result["logs"])
    leaving = [transfer for transfer in transfers if transfer and transfer.source == mandate.wallet]
    if any(transfer.token != mandate.token for transfer in leaving):
        raise BuyError(BuyErrorCode.OUTSIDE_MANDATE, "The calls would move another token.")
    if (moved := sum(transfer.amount for transfer in leaving)) > spend:
        raise BuyError(BuyErrorCode.OVER_LIMIT, f"The calls would move {moved} atomic units, and declare only {spend}.")
    return leaving
