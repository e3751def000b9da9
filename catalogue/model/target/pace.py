"""How often a healthy route is probed: by how often it has changed, and how often plans return it.

For a given number of requests, copies are freshest when each is fetched at a rate that grows as the square root of its
change rate times its importance (Kolobov and others, "Optimal Freshness Crawl Under Politeness Constraints", 2019).
"""

import math
from enum import IntEnum
from typing import NamedTuple

from catalogue.base.clock import DAY, HOUR, MINUTE

# With an hourly cron job on top, a route is still probed before its terms count as old.
LONGEST_GAP_MS = 20 * HOUR
SHORTEST_GAP_MS = 5 * MINUTE

_PLANS_HALF_LIFE_MS, _CHANGES_HALF_LIFE_MS = 7 * DAY, 30 * DAY
# How many remembered plans or changes it takes to count for as much as the route itself.
_PLANS_FOR_A_ROUTE, _CHANGES_FOR_A_ROUTE = 5, 1 / 3
# A text that holds a live figure changes at every probe, and is no fresher for being asked more.
_MOST_CHANGES = 5
_FORGOTTEN = 0.1


class Wanted(IntEnum):
    """What plans have asked of the scheduler since a route's last probe."""

    NOTHING = 0
    SOONER = 1
    NOW = 2


class Activity(NamedTuple):
    """The plans that returned a route and its changes, as of `at`. Each fades, so that recent ones count for most."""

    plans: float = 0
    changes: float = 0
    at: int = 0
    changed_at: int = 0

    def then(self, now: int, *, plans: int = 0, changed: bool = False) -> "Activity":
        age = max(0, now - self.at)
        faded_plans = self.plans * 0.5 ** (age / _PLANS_HALF_LIFE_MS)
        faded_changes = self.changes * 0.5 ** (age / _CHANGES_HALF_LIFE_MS)
        changes = min(faded_changes + changed, _MOST_CHANGES)
        changed_at = now if changed else min(self.changed_at, now)
        return Activity(round(faded_plans + plans, 3), round(changes, 3), now, changed_at)

    @property
    def stored(self) -> list[float] | None:
        return list(self) if max(self.plans, self.changes) >= _FORGOTTEN else None

    @property
    def gap_ms(self) -> int:
        """It moves in halvings of the longest gap, so that a route keeps its place in its origin's rotation."""
        weight = (1 + self.plans / _PLANS_FOR_A_ROUTE) * (1 + self.changes / _CHANGES_FOR_A_ROUTE)
        return max(SHORTEST_GAP_MS, LONGEST_GAP_MS >> round(math.log2(weight) / 2))
