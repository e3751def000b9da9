"""What is left of an agent's budgets, as an intent states it and as a check on a plan's matches."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from catalogue.base.wire import Strict
from catalogue.gates.gates import Gates
from catalogue.gates.rules import Ceiling
from catalogue.intent.values import Amount
from catalogue.model.capability import Capability
from catalogue.model.plan import GateCode

Scope = Literal["agent", "merchant", "resource", "provider", "tool", "category"]


class Remainder(Strict):
    """What is left of one budget that has been drawn on."""

    scope: Scope
    name: str | None = Field(None, description="Which merchant, resource, provider, tool or category.")
    window: Literal["hourly", "daily", "session"]
    left: Amount


def scope_names(capability: Capability) -> dict[Scope, str | None]:
    """The name that a capability's charges are counted under in each scope."""
    return {
        "agent": None,
        "merchant": capability.host,
        "resource": capability.url,
        "provider": capability.provider,
        "tool": capability.tool_id,
        "category": capability.category,
    }


class Budget:
    """The tightest remainder of each scope and name."""

    def __init__(self, remainders: Iterable[Remainder]) -> None:
        loosest_first = sorted(remainders, key=lambda remainder: -remainder.left)
        self._tightest = {(remainder.scope, remainder.name): remainder for remainder in loosest_first}

    def gates(self, capability: Capability) -> Gates:
        """The ceiling that the budgets put on this capability's options."""
        binding = [self._tightest[key] for key in scope_names(capability).items() if key in self._tightest]
        if not binding:
            return Gates()
        tightest = min(binding, key=lambda remainder: remainder.left)
        budget = f"the {tightest.window} budget of this {tightest.scope}"
        return Gates(option=(Ceiling(GateCode.BUDGET_EXCEEDED, tightest.left, budget=budget),))
