"""Whether calls are ones that a mandate permits, and the form in which the wallet sends them."""

from collections.abc import Iterable

from buyer.chain import calldata
from buyer.errors import BuyError, Stop
from buyer.mandates.mandate import Mandate
from buyer.mandates.signatures import Function
from buyer.mandates.wire import Call, Permission

_APPROVE = "approve(address,uint256)"


def approval(token: str, spender: str, amount: int) -> Call:
    return Call(target=token, value="0", data="0x" + calldata(_APPROVE, spender, amount).hex())


def as_approval(call: Call, token: str) -> tuple[str, int] | None:
    """The spender and the amount."""
    words = Function.of(_APPROVE).words(bytes.fromhex(call.data[2:])) if call.target == token else None
    return (f"0x{words[0]:040x}", words[1]) if words else None


def require_inside(mandate: Mandate, calls: list[Call], code: Stop) -> None:
    for index, call in enumerate(calls):
        if why := _fault(mandate, call):
            raise BuyError(code, f"calls[{index}] {why}.", [f"calls[{index}]"])


def clamped(calls: Iterable[Call], token: str, spend: int) -> list[Call]:
    """Approvals add up to at most the declared spend, so a contract that fools the simulation can take no more."""
    sent = []
    for call in calls:
        if approved := as_approval(call, token):
            amount = min(approved[1], spend)
            call, spend = approval(token, approved[0], amount), spend - amount
        sent.append(call)
    return sent


def _fault(mandate: Mandate, call: Call) -> str | None:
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


def _permits(permission: Permission, call: Call, decimals: int) -> bool:
    if call.target != permission.target:
        return False
    words = Function.of(permission.signature).words(bytes.fromhex(call.data[2:]))
    return words is not None and all(rule.holds(words[rule.arg], decimals) for rule in permission.predicates)
