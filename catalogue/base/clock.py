"""Time as whole milliseconds since the Unix epoch, which is how it is stored and compared."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

SECOND = 1_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
# How far the clocks of two sound machines may disagree.
SKEW = 5 * MINUTE

Clock = Callable[[], int]

_EPOCH = datetime.fromtimestamp(0, UTC)


def system_clock() -> int:
    return time.time_ns() // 1_000_000


def is_future(at: int, now: int) -> bool:
    """Whether a stored time shows that a clock was or is wrong. Such a time opens no gate and ends no hold."""
    return at > now + SKEW


def moment(ms: int) -> datetime:
    return _EPOCH + timedelta(milliseconds=ms)


def moment_or_none(ms: int | None) -> datetime | None:
    return None if ms is None else moment(ms)


def ms_of(time: datetime) -> int:
    """A time with no zone is in UTC."""
    return (time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH) // timedelta(milliseconds=1)
