"""Time as whole milliseconds since the Unix epoch, which is how it is stored and compared."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import TypeVar

SECOND = 1_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
# How far the clocks of two sound machines may disagree.
SKEW = 5 * MINUTE

Clock = Callable[[], int]
_Wait = TypeVar("_Wait", int, float)

_EPOCH = datetime.fromtimestamp(0, UTC)


def system_clock() -> int:
    return time.time_ns() // 1_000_000


def is_future(at: int, now: int) -> bool:
    """Whether a stored time shows that a clock was or is wrong. Such a time opens no gate and ends no hold."""
    return at > now + SKEW


def back_off(failures: int, first: _Wait, longest: _Wait) -> _Wait:
    """The wait after so many failures in a row: `first`, then twice as long each time, up to `longest`."""
    doublings = min(max(failures - 1, 0), 32)
    return min(first * (1 << doublings), longest)


def moment(ms: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=ms)


def moment_or_none(ms: int | None) -> datetime | None:
    return None if ms is None else moment(ms)


def ms_of(time: datetime) -> int:
    """A time with no zone is in UTC."""
    return (time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH) // timedelta(milliseconds=1)
