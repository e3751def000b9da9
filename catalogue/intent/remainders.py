"""What is left of an agent's budgets, as an intent states it."""

from typing import Literal

from pydantic import Field

from catalogue.base.wire import Strict
from catalogue.intent.values import Amount

Scope = Literal["agent", "merchant", "resource", "provider", "tool", "category"]


class Remainder(Strict):
    """What is left of one budget that has been drawn on."""

    scope: Scope
    name: str | None = Field(None, description="Which merchant, resource, provider, tool or category.")
    window: Literal["hourly", "daily", "session"]
    left: Amount
