"""Whoever waits for a purchase or a run from another thread, and may stop waiting before it ends."""

from contextvars import ContextVar
from typing import Protocol

from buyer.errors import BuyError, BuyErrorCode


class Caller(Protocol):
    def has_left(self) -> bool: ...

    def receive(self, outcome: object) -> bool:
        """Waits until the caller has the outcome, or has left. True if it has the outcome."""


# Unset for a plain blocking call, whose caller cannot leave.
current_caller: ContextVar[Caller | None] = ContextVar("current_caller", default=None)


def require_caller() -> None:
    """Comes before each step that would commit the wallet to something new."""
    caller = current_caller.get()
    if caller and caller.has_left():
        raise BuyError(BuyErrorCode.INTERRUPTED, "The call was cancelled.")


def hand_to_caller(outcome: object) -> None:
    """Raises if the caller has left, so that the outcome is kept for the repeat."""
    caller = current_caller.get()
    if caller and not caller.receive(outcome):
        raise BuyError(BuyErrorCode.INTERRUPTED, "The call was cancelled. Its outcome is kept for the repeat.")
